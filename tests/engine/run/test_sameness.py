import pytest

from scrapline.domain.sameness import essence
from tests.support.watching import HOOK, PRICE, change, told

LINKS = "items: a\nfields: {title: ':scope', link: '@href'}\n"


@pytest.mark.parametrize("key", ["key: link", ""])
@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ("?id=1&utm_campaign=a&fbclid=x", "?utm_campaign=b&id=1", False),
        ("?PHPSESSID=" + "a" * 26, "?PHPSESSID=" + "b" * 26, False),
        (";jsessionid=A1?id=1", ";jsessionid=B2?id=1", False),
        ("?id=1&utm_source=a", "?id=2&utm_source=a", True),
        ("?sid=12", "?sid=13", True),
        ("?session_id=2026", "?session_id=2027", True),
    ],
)
def test_tracking_in_a_link_is_no_change(world, key, before, after, is_change):
    world.apply(LINKS + key)
    change(world, f'<a href="/p{before}">Mug</a>')
    assert bool(change(world, f'<a href="/p{after}">Mug</a>').changes) == is_change
    assert world.items()[0]["link"].endswith(after)
    assert is_change or len(world.history()) == 1


@pytest.mark.parametrize(
    "same", ["Café \u200e mug", "Cafe\u0301 mug", "\u202aCafé m\u00adug\u202c"]
)
def test_a_change_that_cannot_be_seen_is_none(world, same):
    world.apply("items: $[*]\nkey: name")
    change(world, [{"name": "Café mug", "about": "Café mug"}])
    assert change(world, [{"name": same, "about": same}]).changes == ()
    assert world.items() == [{"name": same, "about": same}]


def test_another_currency_crosses_no_threshold(world):
    world.apply(f"{HOOK}{PRICE}alerts: [price < 300]")
    for price in ("599 SEK", "54 EUR", "599 SEK"):
        change(world, f"<b>{price}</b>")
    assert told(world) == []
    change(world, "<b>299 SEK</b>")
    assert len(told(world)) == 1


def test_a_text_that_starts_with_a_path_is_compared_to_its_end():
    assert essence("/a?utm_source=x\n/b\n/c") != essence("/a?utm_source=x\n/b\n/d")
