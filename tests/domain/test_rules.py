"""What rules mean, which are refused, and how they are explained."""

from datetime import UTC, date, datetime

import pytest

from scrapline.domain.alerts.explanations import explain, holds, is_of_states
from scrapline.domain.alerts.rules import day_for, parse_rule
from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import BadInputError
from tests.support.world import specs_from


def money(amount, currency="EUR"):
    return {"amount": amount, "currency": currency}


ITEM = {
    "price": money("44.77"),
    "ours": money("46.99"),
    "theirs": money("50", "GBP"),
    "in_stock": True,
    "sale": False,
    "state": "Open now",
    "slot": "None",
    "note": None,
    "date": "2027-01-20T23:30:00-05:00",
    "col-1": 4,
    "size (m2)": "20.00",
    "zero": 0,
}
TRUE = """state = open now; state != closed; slot = none; note = none; note != open; state != none
in_stock; not sale; sale is false; price < ours and in_stock; sale or in_stock; not note
in_stock contains true; in_stock contains yes; sale contains false; price = 44.770; price != ours
date < 2027-02-01; date = 2027-01-20; date >= today + 14d; date = today+2w; today < date
date - today <= 14d; price < ours * 0.96; price < ours - 2; price + 2.22 = ours; price / ours < 1
col-1 < 5; col-1 = 4; size (m2) = 20; size (m2) > col-1; price < ours-2; 5 < price
state = closed or open now; state != closed or full
state contains 'open' and in_stock; state contains "shut" or price != 3"""
FALSE = """state = closed or full; state != closed or open now; state = 'open now or closed'
state = open; slot != none; note != none; note is false; note is true; sale
in_stock contains false; date < 2027-01-20; date > today + 14d; price < ours * 0.95
price < theirs; price < theirs * 2; price < ours + theirs; price != theirs; price < ours / zero
price > note + 1; price < date; date > 5; price < __import__('os')"""


@pytest.mark.parametrize("fields", [None, tuple(ITEM)])
@pytest.mark.parametrize("rules", [TRUE, FALSE], ids=["true", "false"])
def test_states(rules, fields):
    for text in rules.replace("\n", "; ").split("; "):
        rule = parse_rule(text, fields).on(date(2027, 1, 6))
        assert rule.holds_for(ITEM) == (rules is TRUE), text


def test_a_field_may_be_called_today():
    assert parse_rule("price < today", ("price", "today")).holds_for({"price": 1, "today": 2})
    assert parse_rule("price < today").holds_for({"price": 1, "today": 2})


def test_today_is_in_the_scraps_zone():
    keys = "fields: {d: {from: b, type: date}}\nalerts: [d < today]\ntimezone: Asia/Tokyo\n"
    recipe = specs_from(keys, "https://example.org")["s"].recipe
    assert day_for(recipe, datetime(2027, 1, 5, 15, 0, tzinfo=UTC)) == "2027-01-06"


TERMS = "Security\nWe keep logs for {} days.\nPrices\nA refund takes a week, as a rule."


@pytest.mark.parametrize(
    ("word", "fires"), [("LOGS", True), ("30 days", True), ("90", True), ("refund", False)]
)
def test_a_mention_is_in_a_paragraph_that_changed(word, fires):
    change = Change("changed", None, {"text": TERMS.format(90)}, {"text": TERMS.format(30)})
    assert parse_rule(f"change mentions {word}").fires(change) is fires


def test_a_mention_may_be_in_the_heading_or_in_any_value_of_a_new_item():
    rule = parse_rule("change mentions security")
    assert rule.fires(Change("changed", None, {"text": TERMS.format(9)}, {"text": TERMS.format(3)}))
    item = {"name": "Security fix", "price": 2}
    assert rule.fires(Change("added", "a", item)) and rule.fires(Change("removed", "a", item))
    assert not rule.fires(Change("changed", "a", item, {"price": 1}))


FIELDS = """fields:
  name: h3
  price: {from: b, type: money}
  ours: {from: u, type: money}
  in_stock: {from: i, type: bool}
  date: {from: time, type: date}
"""


def checked(rule, more=""):
    return specs_from(f'{FIELDS}{more}alerts: ["{rule}"]\n', "https://example.org")


@pytest.mark.parametrize(
    "rule",
    """price > 10 and price < 5; price > 5 and price <= 5; price = 3 and price > 4; removed; new
price < ours and price > ours; price < price; in_stock and in_stock is false; added and price < 3
in_stock and not in_stock; name = a and name = b; price drops and price rises; price drops 150%
date < 2027-01-01 and date > 2027-02-01; date < today and date > today + 3d; date < 5
price < today; price < ours / 0; date < date * 2; in_stock = maybe; in_stock contains stock
price = cheap; date = soon; price becomes 3 and price > 4; price changes and not changed
price = none and price > 1""".replace("\n", "; ").split("; "),
)
def test_a_rule_that_can_never_fire_is_refused(rule):
    with pytest.raises(BadInputError, match="This can never fire"):
        checked(rule)


@pytest.mark.parametrize(
    "rule",
    """price >= 5 and price <= 5; price > 10 or price < 5; price > 1 and price < 1.01
removed or price drops; not price < 5 and not price >= 5; name != a and name != b; in_stock
date < today and date > 2027-02-01; date = today; price < ours * 0.95 and price > ours / 2
price drops and price rises since alert; name = 555-1234; change mentions terms and conditions
price != ours; name contains a and name contains b""".replace("\n", "; ").split("; "),
)
def test_one_that_can_is_not(rule):
    assert checked(rule)["s"].recipe.alerts == (rule,)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("name changes", "is the key"),
        ("name", "for a bool"),
        ("in_stok", "Did you mean"),
        ("date < 2027-02-31", "not understood"),
        ("name < 2027-02-01", "type: date"),
        ("price < ourz * 2", "unknown field 'ourz'"),
    ],
)
def test_other_refusals_name_their_cause(rule, cause):
    with pytest.raises(BadInputError, match=cause):
        checked(rule, "items: li\nkey: name\n")


def test_a_rule_is_explained_by_its_values_and_their_gap():
    cheaper, stocked = explain("price < ours * 0.96 and in_stock or price > 99", ITEM)
    assert (cheaper.left, cheaper.verb, cheaper.right) == ("price", "<", "ours * 0.96")
    assert (cheaper.right_value, cheaper.gap) == (money("45.11"), money("-0.34"))
    assert (stocked.left_value, stocked.holds, stocked.gap) == (True, True, None)
    assert explain("price < theirs", ITEM)[0].gap is None
    assert explain("date < today + 3d", ITEM, date(2027, 1, 1))[0].right_value == "2027-01-04"
    assert explain("price drops 10%", ITEM) == []
    assert is_of_states("price < ours and in_stock") and not is_of_states("added and price < 3")
    assert holds("price < ours and in_stock", ITEM)


@pytest.mark.parametrize(
    ("rule", "cure"),
    [
        ("10 < price < 45", "price > 10 and price < 45"),
        ("price < ours - 5%", "ours * 0.95"),
        ("due < today + 1mo", "days or weeks"),
        ("price < €40", "Leave out the currency"),
        ("price < 40 EUR", "Leave out the currency"),
        ("due < 2027-02-30", "no such day"),
        ("price <> 5", "write !="),
    ],
)
def test_a_common_slip_gets_its_own_cure(rule, cure):
    fields = (
        "{price: {from: b, type: money}, ours: {from: i, type: money}, due: {from: u, type: date}}"
    )
    with pytest.raises(BadInputError) as refusal:
        specs_from(f'fields: {fields}\nalerts: ["{rule}"]', "https://a.example")
    assert cure in str(refusal.value)
