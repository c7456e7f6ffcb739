"""Measurements. Run them with `make bench` and `make accuracy`."""
