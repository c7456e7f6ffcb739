"""A time limit for the writes that set a test up."""

import pymongo


def patience():
    """The product's limit suits a few documents. On a busy machine, hundreds can take longer."""
    return pymongo.timeout(120)
