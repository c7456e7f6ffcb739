"""The past on demand: items, differences and pages, or why they are not kept."""

import random
from datetime import timedelta

import pytest

from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.engine.archive import Archive
from scrapline.manage.kept_pages import pages_at
from scrapline.manage.versions import difference, items_at, versions
from tests.support.clock import let_documents_expire
from tests.support.profile import documents_read
from tests.support.watching import PRICE, change

ROWS = "items: $[*]\nkey: id\nexpect: {max_shrink: 100%}\n"
INSTANT = timedelta(milliseconds=1)


def stock(world, **prices):
    return change(world, [{"id": name, "price": p} for name, p in prices.items()]).started_at


def prices_at(world, moment):
    return sorted((item["id"], item["price"]) for item in items_at(world.db, world.scrap(), moment))


def page_at(world, moment):
    return pages_at(Archive(world.db, world.artifacts), world.scrap(), moment)[1][0].body.decode()


def wait(world, days):
    """Backdates the past, and lets it expire."""
    times = {
        "history": ("at", "ended_at", "expire_at"),
        "runs": ("started_at", "expire_at"),
        "snapshots": ("seen_at", "keep_until"),
    }
    for name, field in ((name, field) for name, fields in times.items() for field in fields):
        earlier = {"$set": {field: {"$subtract": [f"${field}", days * 86_400_000]}}}
        world.db.raw[name].update_many({field: {"$type": "date"}}, [earlier])
    let_documents_expire(world.db, world.now)
    Archive(world.db, world.artifacts).sweep(world.now)
    return timedelta(days)


@pytest.mark.parametrize("says_when_it_ended", [True, False], ids=["format 3", "older"])
def test_every_version_and_difference_is_as_the_site_had_it(world, says_when_it_ended):
    world.apply(ROWS)
    rng = random.Random(29)
    shops = [
        {n: rng.randint(1, 2) for n in rng.sample("abcd", rng.randint(0, 4))} for _ in range(9)
    ]
    past = [(stock(world, **shop), shop) for shop in shops]
    if not says_when_it_ended:
        world.db.history.update_many({}, {"$unset": {"ended_at": ""}})
        world.apply(ROWS + "keep: {changes: forever}")
    for position, (start, old) in enumerate(past):
        assert prices_at(world, start) == sorted(old.items())
        for end, new in past[position:]:
            found = difference(world.db, world.scrap(), start, end)
            assert {c.key: (c.kind, c.old.get("price")) for c in found} == (
                dict.fromkeys(new.keys() - old, ("added", None))
                | dict.fromkeys(old.keys() - new, ("removed", None))
                | {n: ("changed", old[n]) for n in old.keys() & new if old[n] != new[n]}
            )


def test_items_that_share_a_key_are_all_there(world):
    world.apply(ROWS)
    then = change(world, [{"id": "a", "price": 1}, {"id": "a", "price": 2}]).started_at
    now = change(world, [{"id": "a", "price": 1}, {"id": "a", "price": 3}]).started_at
    assert [prices_at(world, at) for at in (then, now)] == [
        [("a", 1), ("a", 2)],
        [("a", 1), ("a", 3)],
    ]
    assert [one.old for one in difference(world.db, world.scrap(), then, None)] == [{"price": 2}]


def test_a_difference_has_what_lies_outside_the_rows(world):
    world.apply("items: li\nkey: name\nfields: {name: i}\nrest: true\n")
    page = "<main><p>Bids close {}.</p><ul><li><i>a</i></li><li><i>b</i></li></ul></main>"
    first, second, *_ = (
        change(world, page.format(word)).started_at for word in ("soon", "late", "never", "late")
    )
    (found,) = difference(world.db, world.scrap(), first, None)
    assert found.key is None and "soon" in found.old["rest"] and "late" in found.item["rest"]
    assert difference(world.db, world.scrap(), second, None) == []


def test_a_difference_of_texts_has_its_passages_under_the_pages_headings(world):
    world.apply()
    page = "<main><h2>fees.</h2><p>It is {}.</p><h2>Data</h2><p>We {} it.</p><p>Bye.</p></main>"
    first, *_ = (
        change(world, page.format(*words)).started_at
        for words in (("free", "keep"), ("dear", "keep"), ("dear", "sell"))
    )
    (found,) = difference(world.db, world.scrap(), first, None)
    assert [(one.heading, one.new) for one in found.passages_in("text")] == [
        ("fees.", "It is dear."),
        ("Data", "We sell it."),
    ]


@pytest.mark.parametrize("keys", [ROWS, "fields: {price: '$[0].price'}\n"])
def test_a_version_that_is_not_kept_is_never_its_neighbour(world, keys):
    world.apply(keys)
    first, second = stock(world, a=1, b=1), stock(world, a=2, b=1)
    for read in (prices_at, page_at):
        with pytest.raises(NotFoundError, match="history begins at"):
            read(world, first - INSTANT)
        with pytest.raises(BadInputError, match="future"):
            read(world, first + timedelta(2))
    ago = wait(world, 400)
    world.apply(keys + "keep: {changes: forever}")
    for read in (prices_at, page_at):
        with pytest.raises(NotFoundError, match="is not kept"):
            read(world, first - ago)
    assert "2" in page_at(world, second - ago) and "2" in page_at(world, None)
    assert items_at(world.db, world.scrap(), world.now)[0]["price"] == 2


def test_pages_last_as_long_as_changes_and_so_does_the_first(world):
    world.apply(PRICE)
    pages = ["<b>€1</b>", "<b>€1</b>", "<b>€2</b>", "broken", "<b>€3</b>"]
    times = [change(world, page).started_at for page in pages]
    ago = wait(world, 300)
    assert [page_at(world, at - ago)[4] for at in times] == list("11223")
    listed = versions(world.db, world.scrap())
    assert [(one.at + ago, one.changes, one.is_baseline, one.has_page) for one in listed] == [
        (times[4], 1, False, True),
        (times[2], 1, False, True),
        (times[0], 0, True, True),
    ]


def test_a_page_that_was_never_kept_or_has_gone_is_said_to_be(world):
    world.apply(PRICE)
    first = change(world, "<b>€1</b>")
    world.apply(PRICE + "keep: {pages: 0}")
    second = change(world, "<b>€2</b>")
    world.apply(PRICE)
    change(world, "<b>€3</b>")
    with pytest.raises(NotFoundError, match="kept no page"):
        page_at(world, second.started_at)
    world.artifacts.delete(first.snapshots[0].file)
    with pytest.raises(NotFoundError, match="is missing"):
        page_at(world, first.started_at)


def test_only_the_scraps_own_entries_are_read(world):
    world.apply(ROWS)
    then, _ = stock(world, a=1, b=1), stock(world, a=2, b=1)
    entry = world.db.history.find_one()
    world.db.history.insert_many(entry | {"_id": str(n), "scrap_id": "other"} for n in range(2000))
    scrap = world.scrap()
    with documents_read(world.db) as read:
        assert len(items_at(world.db, scrap, then)) == 2
        assert len(difference(world.db, scrap, then, None)) == 1
    assert 0 < read["history"] <= 10
