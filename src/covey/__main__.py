"""`python -m covey`: run a program under `covey.patch`."""

from covey._patch.command import main

main()
