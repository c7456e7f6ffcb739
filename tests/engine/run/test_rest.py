"""`rest` and stamps, through whole runs."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.site import Reply
from tests.support.watching import HOOK, change

LISTING = HOOK + "items: li.item\nkey: name\nfields: {name: i, price: {from: b, type: money}}\n"
WITH_REST = LISTING + "rest: true\n"


def shop(note="Open daily.", badge="New", menu=3, price=5, names="ab", css="item", ago=2):
    links = "".join(f'<a href="/{n}">Aisle {"abcdefg"[n]}</a> ' for n in range(menu))
    rows = "".join(
        f'<li class="{css}"><i>{name}</i> <b>€{price}</b> <em>{badge}</em></li>' for name in names
    )
    return (
        f'<html><body><div class="toolbar">{links}</div><h1>Shop</h1><p>{note}</p>'
        f"<p>{len(names)} results, checked {ago} hours ago</p><ul>{rows}</ul>"
        f'<div class="side">{links}</div><footer>Imprint {menu}</footer></body></html>'
    )


def told(world):
    changes = (one for hook in world.webhooks() for one in hook["data"]["changes"])
    return [(one["key"], one.get("field", one["kind"])) for one in changes]


def as_json(value):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"})


def started(world, keys, page):
    world.site["/"] = page
    world.apply(keys)
    world.run()


def test_each_item_gains_the_words_that_its_fields_leave_out(world):
    started(world, WITH_REST, shop())
    assert [item["rest"] for item in world.items()] == ["New", "New"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (shop(badge="Last one"), [("a", "rest"), ("b", "rest")]),
        (shop(note="Closed in May."), [(None, "rest")]),
        (shop(price=4), [("a", "price"), ("b", "price")]),
        (shop(names="abc"), [("c", "added")]),
        (shop(css="item sold-out", names="ab"), [("a", "rest"), ("b", "rest")]),
        (shop(menu=5), []),
        (shop(ago=3), []),
    ],
    ids=["row", "page", "field", "total", "class", "menus", "stamp"],
)
def test_what_is_told_with_rest(world, page, expected):
    started(world, WITH_REST, shop())
    change(world, page)
    assert told(world) == expected


def test_without_rest_only_the_fields_are_watched(world):
    started(world, LISTING, shop())
    change(world, shop(note="Closed in May.", badge="Last one"))
    assert told(world) == []


def test_the_content_outside_the_rows_is_no_item(world):
    started(world, WITH_REST, shop())
    run = change(world, shop(note="Closed in May."))
    assert (run.item_count, len(world.items())) == (2, 2)


def test_a_rule_about_a_field_says_nothing_of_the_page(world):
    started(world, WITH_REST + "alerts: [added, price drops, not price < 6]\n", shop())
    change(world, shop(note="Closed in May."))
    assert told(world) == []


def test_rest_takes_the_keys_of_text(world):
    started(world, LISTING + "rest: {remove: em, drop: daily|May}\n", shop())
    change(world, shop(note="Closed in May.", badge="Last one"))
    assert told(world) == []


@pytest.mark.parametrize(("second", "expected"), [("Closed.", [(None, "rest")]), (None, [])])
def test_the_page_s_rest_awaits_confirm(world, second, expected):
    started(world, WITH_REST + "confirm: 2\n", shop())
    change(world, shop(note="Closed."))
    assert told(world) == []
    change(world, shop(note=second) if second else shop())
    assert told(world) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LISTING, WITH_REST),
        (WITH_REST, WITH_REST.replace("name: i,", "name: i, badge: em,")),
        (WITH_REST, LISTING + "rest: {drop: daily}\n"),
        (WITH_REST, LISTING),
    ],
)
def test_an_edit_that_moves_words_into_or_out_of_rest_is_no_change(world, before, after):
    started(world, before, shop())
    world.apply(after)
    world.run()
    assert told(world) == []


def test_a_change_of_the_page_at_an_edit_is_told(world):
    started(world, WITH_REST, shop())
    world.apply(WITH_REST.replace("name: i,", "name: li i,"))
    change(world, shop(note="Closed in May."))
    assert told(world) == [(None, "rest")]


def test_a_redesign_that_is_repaired_is_no_change_of_rest(world):
    started(world, WITH_REST + "repair: auto\n", shop(names="abcdef"))
    run = change(world, shop(names="abcdef", css="card", badge="Fresh", note="A new look."))
    assert (run.outcome, told(world)) == ("ok", [])


def status(incidents=(), at="2027-01-01T10:00:00Z", place=1):
    api = {"id": "api", "status": "up", "position": place, "updated_at": at, "region": "eu"}
    return {"page": {"updated_at": at}, "components": [api], "incidents": list(incidents)}


@pytest.mark.parametrize("fields", ["", "fields: {id: $.id, status: $.status}\n"])
def test_in_json_rest_is_every_other_value_but_its_stamps(world, fields):
    keys = f"{HOOK}items: $.components[*]\nkey: id\nrest: true\n{fields}"
    started(world, keys, as_json(status()))
    change(world, as_json(status(at="2027-01-02T08:00:00Z", place=2)))
    assert told(world) == []
    change(world, as_json(status([{"name": "Slow answers"}])))
    (hook,) = world.webhooks()
    assert "incidents.name = Slow answers" in hook["data"]["changes"][0]["new"]


def test_a_whole_json_text_overlooks_its_stamps(world):
    started(world, HOOK, as_json(status()))
    change(world, as_json(status(at="2027-01-02T08:00:00Z")))
    assert told(world) == []


def test_a_clock_is_no_change_and_the_stored_text_stays_whole(world):
    started(world, HOOK, "<p>Ferries run all day.</p><p>03:14:15</p>")
    clock = datetime.now(UTC).strftime("%H:%M:01")
    change(world, f"<p>Ferries run all day.</p><p>{clock}</p>")
    assert told(world) == []
    assert world.items() == [{"text": f"Ferries run all day.\n{clock}"}]


def test_an_optional_date_that_stops_parsing_leaves_the_others_watched(world):
    def page(day, price):
        rows = (
            f"<li class=item><i>n{n}</i><b>€{n or price}</b><u>{day}</u></li>" for n in range(12)
        )
        return "".join(rows)

    dated = LISTING.replace("name: i,", "name: i, day: {from: u, type: date, optional: true},")
    started(world, dated, page("2027-03-04", 50))
    run = change(world, page("week 53/Q9", 40))
    assert (run.outcome, told(world)) == ("ok", [("n0", "price")])
    assert "'day'" in run.warnings[0]
