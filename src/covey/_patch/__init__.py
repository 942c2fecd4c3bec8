"""Running an unchanged program on covey: `patch`, and `python -m covey`."""
