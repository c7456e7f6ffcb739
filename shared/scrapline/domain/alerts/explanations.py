"""What a rule compares in one item, for messages and digests. It needs no scrap."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from scrapline.domain.alerts.conditions import Condition
from scrapline.domain.alerts.expressions import Side, Value, order_of, worked_out
from scrapline.domain.alerts.rules import Rule, parse_rule
from scrapline.domain.errors import BadInputError
from scrapline.domain.items import Item
from scrapline.domain.money import Money

_CENT = Decimal("0.01")


@dataclass(frozen=True, slots=True, kw_only=True)
class Compared:
    """One state of a rule. Its values are as an item would hold them, so `show` takes them."""

    left: str  # as written
    verb: str  # <, <=, >, >=, =, !=, contains or matches. A bare bool is `= true`.
    right: str
    left_value: Any
    right_value: Any
    is_constant: bool  # the right side says its own value
    negated: bool  # it stands under a `not`
    holds: bool  # with that `not`
    gap: Any = None  # left less right, if both are amounts in one currency


def explain(rule_text: str, item: Item, today: date | None = None) -> list[Compared]:
    """The states of the clauses that the item meets; or of all, if it meets none."""
    rule = _rule(rule_text, item)
    clauses = [[one for one in clause if one.is_state] for clause in rule.clauses] if rule else []
    met = [c for c in clauses if all(one.holds_for(item, today) for one in c)] or clauses
    return [_compared(one, item, today) for one in dict.fromkeys(one for c in met for one in c)]


def is_of_states(rule_text: str, item: Item | None = None) -> bool:
    """Whether it has no event. An item's fields tell a bool from a word of a text."""
    rule = _rule(rule_text, item)
    return rule is not None and not rule.with_events


def holds(rule_text: str, item: Item, today: date | None = None) -> bool:
    """Whether it is true of the item as it stands, with no event."""
    rule = _rule(rule_text, item)
    return rule is not None and rule.on(today).holds_for(item)


def uses_today(rule_text: str, item: Item | None = None) -> bool:
    """Whether it can come true with no change to the item."""
    rule = _rule(rule_text, item)
    return rule is not None and rule.uses_today


def mentions_in(rule_text: str, item: Item) -> list[Condition]:
    rule = _rule(rule_text, item) if "mentions" in rule_text.lower() else None
    conditions = rule.conditions if rule else ()
    return [one for one in conditions if one.verb == "mentions" and not one.negated]


def _rule(text: str, item: Item | None) -> Rule | None:
    for fields in (tuple(item) if item else None, None):
        try:
            return parse_rule(text, fields)
        except BadInputError:
            continue
    return None


def _compared(one: Condition, item: Item, today: date | None) -> Compared:
    def shown(side: Side) -> Any:
        return item[side.text] if side.text in item else _as_held(side.value(item, today))

    values, gap = [item.get(one.field), one.operand], None
    if one.sides:
        values = [shown(side) for side in one.sides]
        left, right = (side.value(item, today) for side in one.sides)
        if isinstance(left, Decimal | Money) and order_of(left, right) is not None:
            gap = _as_held(worked_out(left, "-", right))
    return Compared(
        left=one.field,
        verb=one.verb,
        right=one.other or one.operand,
        left_value=values[0],
        right_value=values[1],
        is_constant=not (one.sides and (one.sides[1].names or one.sides[1].uses_today)),
        negated=one.negated,
        holds=one.holds_for(item, today),
        gap=gap,
    )


def _as_held(value: Value | None) -> Any:
    if isinstance(value, Money):
        return Money(_rounded(value.amount), value.currency).to_json()
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral() else float(_rounded(value))
    if isinstance(value, timedelta):
        return f"{value.days}d"
    return value and value.isoformat()


def _rounded(amount: Decimal) -> Decimal:
    """44.6405 is shown as 44.64, and a fraction of a cent keeps three figures."""
    places = max(2, 2 - amount.adjusted()) if 0 < abs(amount) < _CENT else 2
    has_more = -int(amount.as_tuple().exponent) > places
    return Decimal(f"{amount:.{places}f}") if has_more else amount
