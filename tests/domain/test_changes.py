from datetime import UTC, datetime

import pytest

from scrapline.domain import limits
from scrapline.domain.alerts.assessment import assess
from scrapline.domain.alerts.rules import parse_rule
from scrapline.domain.changes import references
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.formers import Former, Reference
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.spec.spec import Spec


def euros(amount):
    return {"amount": amount, "currency": "EUR"}


def listing(**keys):
    return Spec.from_keys({"url": "https://a.example", "items": "li", **keys})


def comparison(**keys):
    return Comparison(listing(**keys).recipe)


def reviewed(before, after, reach="whole", **keys):
    spec, at = listing(**keys), datetime.now(UTC)
    reference = references.silent(spec.recipe, Memory(), before)
    memory = assess(
        spec, Memory(), reference, Scraped.of(before), lambda _: {}, run_id="a", at=at
    ).memory
    scraped = Scraped.of(after, coverage=Coverage(reach=reach))
    return assess(
        spec,
        memory,
        Reference([Former(one.item, one) for one in memory.remembered], Coverage()),
        scraped,
        lambda _: {},
        run_id="b",
        at=at,
    )


def summary(before, after, **keys):
    return [(c.kind, c.key, c.old) for c in reviewed(before, after, **keys).changes]


def test_without_a_key_order_still_does_not_matter():
    a, b = {"n": "a"}, {"n": "b"}
    assert summary([a, b], [b, a]) == []
    assert summary([a], [b]) == [("added", None, {}), ("removed", None, {})]


def test_values_are_compared_by_type():
    assert summary([{"k": 1, "p": euros("6.40")}], [{"k": 1, "p": euros("6.4")}], key=["k"]) == []
    assert summary([{"k": 1, "p": 1}], [{"k": 1, "p": True}], key=["k"]) == [
        ("changed", 1, {"p": 1})
    ]


def test_only_watched_fields_are_compared():
    before, after = [{"k": 1, "p": 1, "views": 5}], [{"k": 1, "p": 2, "views": 6}]
    assert summary(before, after, key=["k"], watch=["p"]) == [("changed", 1, {"p": 1})]


def test_duplicate_keys_are_reported_and_not_merged():
    before, after = [{"k": 1, "p": 1}, {"k": 1, "p": 2}], [{"k": 1, "p": 3}, {"k": 1, "p": 1}]
    assert summary(before, after, key=["k"]) == [("changed", 1, {"p": 2})]
    assert "2 items have a duplicate key (1)" in comparison(key=["k"]).duplicate_warning(after)


def test_a_merge_drops_the_longest_unseen_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "ITEMS", 3)
    before, after = [{"k": 3}, {"k": 2}, {"k": 1}], [{"k": 4}, {"k": 3}]
    merged = reviewed(before, after, "broken", key=["k"]).memory.items
    assert [item["k"] for item in merged] == [4, 3, 2]


def changed(old, new):
    return Change("changed", None, {"name": "black and white", "price": euros("350")} | new, old)


@pytest.mark.parametrize(
    ("rule", "change", "fires"),
    [
        ("price < 400", changed({"price": euros("449")}, {}), True),
        ("price < 400", changed({"price": euros("399")}, {}), False),
        ("price < 400", changed({"price": None}, {}), True),
        ("price<=350", Change("added", 1, {"price": euros("350.00")}), True),
        ("price < 400", Change("removed", 1, {"price": euros("350")}), False),
        ("price drops 30%", changed({"price": euros("500")}, {}), True),
        ("price drops 31%", changed({"price": euros("500")}, {}), False),
        ("price drops 10%", changed({"price": {"amount": "500", "currency": "USD"}}, {}), False),
        ("price rises 10%", changed({"price": euros("300")}, {}), True),
        ("price rises 10%", changed({"price": euros("0")}, {}), False),
        ("ok becomes true", changed({"ok": False}, {"ok": True}), True),
        ("ok becomes true", changed({"ok": True}, {"ok": False}), False),
        ("name becomes Black and White", changed({"name": "red"}, {}), True),
        ("name matches '^black and' and price changes", changed({"price": euros("1")}, {}), True),
        ("name matches white", changed({"price": euros("1")}, {}), False),
        ("added and price > 400", Change("added", 1, {"price": euros("350")}), False),
    ],
)
def test_rules(rule, change, fires):
    assert parse_rule(rule).fires(change) is fires
