"""Pickles that earlier releases wrote, and the script that writes them."""
