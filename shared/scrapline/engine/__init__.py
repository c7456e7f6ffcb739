"""The steps of the protocol, the same on Lambda and on a laptop."""
