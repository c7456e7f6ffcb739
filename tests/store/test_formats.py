"""A database of each stored format opens whole, and carries on where it left off."""

import pytest

from scrapline.manage import control
from scrapline.manage.status import list_scraps
from scrapline.store import migrations
from scrapline.store.documents import FORMAT
from tests.store import samples


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_database_opens_and_carries_on(world, site, version):
    samples.load(world.db, f"{version}.jsonl", site)
    migrations.prepare(world.db)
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
    site["/"] = "<li><i>Blue</i><b>€6</b></li>"
    (pending,) = world.webhooks()
    world.run("mugs")
    (fresh,) = world.webhooks()
    assert [hook["data"]["changes"][0]["old"]["amount"] for hook in (pending, fresh)] == ["10", "8"]
    assert [run.outcome for run in world.runs("running")] == ["crashed"]
    assert world.run("retrying").fire.attempt == 2
