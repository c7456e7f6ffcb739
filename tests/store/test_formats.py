"""A database of each stored format opens whole, and carries on where it left off."""

from pathlib import Path

import pytest
from bson import json_util

from scrapline.manage import control
from scrapline.manage.status import list_scraps
from scrapline.store import schema


@pytest.mark.parametrize("version", range(1, schema.FORMAT + 1))
def test_a_stored_database_opens_and_carries_on(world, site, version):
    world.db.meta.delete_many({})
    sample = (Path(__file__).parent / f"formats/{version}.jsonl").read_text()
    for collection, document in map(json_util.loads, sample.replace("SITE", site.url).splitlines()):
        if "expire_at" in document:  # or MongoDB would remove the sample's history
            document["expire_at"] = document["expire_at"].replace(year=2999)
        world.db.raw[collection].insert_one(document)
    schema.prepare(world.db)
    states = {scrap.name: scrap.state for scrap in list_scraps(world.db)}
    assert states == {
        "mugs": "ok",
        "paused": "paused",
        "retrying": "retrying",
        "running": "running",
    }
    limits = control.limits(world.db)
    assert (limits.concurrency, limits.per_host, limits.quotas["acme"].limit) == (7, 3, 100)
    assert world.items("mugs") == [{"name": "Blue", "price": {"amount": "8", "currency": "EUR"}}]
    world.pass_time(days=365)
    # The sample reaches the site as its proxy, because the baseline is tied to a fixed `url`.
    site["/"] = "<li><i>Blue</i><b>€6</b></li>"
    (pending,) = world.webhooks()
    world.run("mugs")
    (fresh,) = world.webhooks()
    assert [hook["data"]["changes"][0]["old"]["amount"] for hook in (pending, fresh)] == ["10", "8"]
    assert [run.outcome for run in world.runs("running")] == ["crashed"]
    assert world.run("retrying").fire.attempt == 2
