import pytest

from tests.support.watching import HOOK, PRICE, change, told


def alerted(world, prices):
    """The prices at which a message went."""
    found = []
    for price in prices:
        assert change(world, f"<b>€{price}</b>").outcome == "ok"
        found += [price] * len(world.webhooks())
    return found


@pytest.mark.parametrize(
    ("keys", "prices", "alerts_at"),
    [
        ("alerts: [price drops 10%]", [100, 93, 86, 79, 72], []),
        ("alerts: [price drops 10% since alert]", [100, 93, 86, 79, 72], [86, 72]),
        ("alerts: [price is lowest]", [100, 90, 95, 92, 90, 89], [90, 89]),
        ("alerts: [price < 5 or price > 20]", [10, 4, 3, 10, 21], [4, 21]),
        ("alerts: [changed and not (price > 5 and price < 20)]", [10, 11, 4, 3, 12], [4, 3]),
        ("confirm: 2", [10, 11, 10, 11, 10, 12, 12, 12], [12]),
    ],
)
def test_what_fires(world, keys, prices, alerts_at):
    world.apply(f"{PRICE}{HOOK}{keys}")
    assert alerted(world, prices) == alerts_at


def test_a_change_held_by_a_cooldown_is_still_in_history(world):
    world.apply(f"{PRICE}{HOOK}cooldown: 1d")
    assert alerted(world, [10, 11, 12]) == [11]
    assert len(world.history()) == 3


def test_where_keeps_only_the_items_that_meet_it(world):
    world.apply(
        "items: li\nkey: title\nfields: {title: b}\n"
        "where: title matches cloud or title contains hosting"
    )
    change(world, "<li><b>cloud</b><li><b>roads</b><li><b>web hosting</b>")
    assert [item["title"] for item in world.items()] == ["cloud", "web hosting"]


def test_new_is_an_item_that_history_has_never_held(world):
    world.apply(f"items: li\nkey: title\nfields: {{title: b}}\n{HOOK}alerts: [new]")
    for titles in ("ab", "a", "abc"):
        change(world, "".join(f"<li><b>{title}</b>" for title in titles))
    assert told(world) == [("changed", "c added")]


def test_one_field_against_another_fires_as_it_is_crossed(world):
    fields = "fields: {price: {from: b, type: money}, ours: {value: '9.50', type: money}}\n"
    world.apply(f"{fields}{HOOK}alerts: [price < ours]")
    assert alerted(world, [10, 11, 9, 8, 10, 7]) == [9, 7]
