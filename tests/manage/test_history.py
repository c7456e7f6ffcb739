"""Every item's history, from its first sighting."""

import csv
import io
import json
from datetime import timedelta

from scrapline.domain.changes.comparison import key_digest
from scrapline.manage import catalogue, history
from scrapline.manage.export import export
from scrapline.web import charts
from tests.support.clock import let_documents_expire
from tests.support.profile import documents_read
from tests.support.watching import PRICE, change

ROWS = "items: $[*]\nkey: id\n"


def stock(world, **prices):
    return change(world, [{"id": name, "price": price} for name, price in prices.items()])


def story(world, key=None):
    rows = history.rows(world.db, [world.scrap()], key=key)
    return [(row["kind"], row["item"]["price"]) for row in rows]


def chart(world, key):
    past = catalogue.past_of(world.db, world.scrap(), key_digest(key), [])
    ((_, points),) = charts.series(past.entries, world.scrap().spec.recipe)
    return [point.value for point in points]


def test_a_price_that_never_moved_is_in_the_history_and_its_export(world):
    world.apply(PRICE)
    first, _ = (change(world, "<b>€9.50</b>") for _ in range(2))
    text = "".join(export(world.db, [world.scrap()], "csv", of="history"))
    (row,) = csv.DictReader(io.StringIO(text[1:]))
    assert (row["kind"], row["item.price"], row["item.price.currency"]) == ("first", "9.50", "EUR")
    assert row["at"] == first.started_at.isoformat(timespec="seconds")


def test_an_item_that_misses_a_run_goes_on_from_where_it_returns(world):
    world.apply(ROWS)
    stock(world, a=379.99, b=1)
    stock(world, b=1)
    stock(world, a=299.0, b=1)
    assert story(world, "a") == [("first", 379.99), ("removed", 379.99), ("added", 299.0)]
    assert chart(world, "a") == [379.99, None, 299.0]


def test_one_items_history_reads_only_its_own(world):
    world.apply(ROWS)
    stock(world, a=10, b=0)
    for price in range(40):
        stock(world, a=9, b=price)
    with documents_read(world.db) as read:
        (found,) = history.changes(world.db, [world.scrap()], key="a")
    assert (found.old, found.new, read["history"], read["runs"]) == (10, 9, 2, 0)


def test_history_goes_on_through_an_edit(world):
    world.apply("items: li\nkey: id\nfields: {id: i, price: {from: s, type: int}}")
    change(world, "<li><i>a</i><s>99</s><b>50</b>")
    world.apply("items: li\nkey: id\nfields: {id: i, price: {from: b, type: int}}")
    world.run()
    change(world, "<li><i>a</i><s>99</s><b>45</b>")
    assert chart(world, "a") == [50, 45]  # 99 was another element's, and never its price
    assert [found.new for found in history.changes(world.db, [world.scrap()], key="a")] == [45]


def test_only_the_last_value_of_an_item_that_is_present_never_expires(world):
    world.apply(ROWS + "keep: {changes: 10d}")
    stock(world, still=1, moved=2, gone=3, back=4)
    stock(world, still=1, moved=20)
    stock(world, still=1, moved=20, back=40)
    let_documents_expire(world.db, world.now + timedelta(days=9))
    assert len(story(world)) == 8
    let_documents_expire(world.db, world.now + timedelta(days=4000))
    assert story(world) == [("first", 1), ("changed", 20), ("added", 40)]


def test_a_damaged_entry_costs_only_itself(world, caplog):
    world.apply(ROWS)
    for price in (1, 2, 3):
        stock(world, a=price)
    world.db.history.update_one({"kind": "changed"}, {"$set": {"values": b"?"}})
    assert story(world) == [("first", 1), ("changed", 3)]
    assert "is damaged" in caplog.text


def test_one_items_history_and_the_exports(world, site):
    world.apply("items: $[*]\nkey: id")
    change(world, [{"id": 1, "v": -1}])
    change(world, [{"id": 1, "v": -2}, {"id": 2, "v": "=1+1", "later": 'a,"b"\né'}])
    last = change(
        world,
        [
            {"id": 1, "v": {"amount": "-3.50", "currency": "EUR"}},
            {"id": 2, "v": "=1+1", "later": 'a,"b"\né'},
        ],
    )
    scrap = world.scrap()

    def table(**options):
        text = "".join(export(world.db, [scrap], "csv", **options))
        assert text.startswith("\ufeff")
        return list(csv.reader(io.StringIO(text[1:], newline="")))

    assert table() == [
        ["id", "v", "v.currency", "later"],
        ["1", "-3.50", "EUR", ""],
        ["2", "'=1+1", "", 'a,"b"\né'],
    ]
    assert [row[3] for row in table(of="changes")] == ["kind", "changed", "added", "changed"]
    recent = [
        json.loads(line)
        for line in export(world.db, [scrap], "jsonl", of="changes", since=last.started_at)
    ]
    assert [entry["old"] for entry in recent] == [-2]
    assert [found.field for found in history.changes(world.db, [scrap], key="1")] == ["v", "v"]
