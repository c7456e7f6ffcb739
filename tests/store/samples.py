"""Databases as each release stored them. In formats/, SITE stands for the test's site.

A sample's scraps reach the site as their proxy, because a baseline is tied to a fixed `url`.
"""

from collections import defaultdict
from pathlib import Path

from bson import json_util

from tests.support.emptying import empty
from tests.support.patience import patience

_DATES = json_util.JSONOptions(tz_aware=True)


def read(name, site):
    return (Path(__file__).parent / "formats" / name).read_text().replace("SITE", site.url)


def documents(name, site):
    for line in read(name, site).splitlines():
        collection, document = json_util.loads(line, json_options=_DATES)
        if "expire_at" in document:  # or MongoDB would remove the sample's history
            document["expire_at"] = document["expire_at"].replace(year=2999)
        yield collection, document


def load(db, name, site):
    empty(db)
    by_collection = defaultdict(list)
    for collection, document in documents(name, site):
        by_collection[collection].append(document)
    for collection, batch in by_collection.items():
        with patience():
            db.raw[collection].insert_many(batch)
