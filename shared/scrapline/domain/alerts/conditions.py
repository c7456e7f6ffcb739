"""One condition of a rule: an event, as `price drops 10%`, or a state, as `price < 400`."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.alerts.expressions import Side, order_of, value_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.memory import Amounts
from scrapline.domain.diff.passages import Setting, passages
from scrapline.domain.items import (
    NUMBER,
    Item,
    as_number,
    currency_of,
    number_of,
    numeric,
    percent_change,
    show,
)
from scrapline.domain.sameness import essence

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EQUALITY = {"=": operator.eq, "!=": operator.ne}
SEARCHES = {"matches", "contains"}
STATES = {*COMPARE, *EQUALITY, *SEARCHES}
_AS_TYPED = str.maketrans("‘’ʼ“”„‐‑‒–", "'''\"\"\"----")
NULLS = ("null", "none")
NUMERIC = {*COMPARE, "drops", "rises", "lowest", "highest"}
BOOLS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True, slots=True, kw_only=True)
class Past:
    """What is remembered of one item, for one rule."""

    amounts: Amounts = field(default_factory=dict)  # up to the one that this change replaces
    was_seen: bool = False
    at_last_alert: Mapping[str, Any] = field(default_factory=dict)

    def alike(self, name: str, new: Any) -> list[Any]:
        """A field's earlier amounts in the currency of its new one, oldest first."""
        return [one for one in self.amounts.get(name, ()) if currency_of(one) == currency_of(new)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Condition:
    verb: str
    field: str = ""
    operand: str = ""
    other: str = ""  # a field or a sum in the place of a number
    choices: tuple[str, ...] = ()  # the parts of an operand such as `closed or cancelled`
    since_alert: bool = False
    negated: bool = False
    sides: tuple[Side, Side] | None = None  # of a comparison of amounts or dates
    # In `a = b` of JSON without types, b is a field if the item has it, and otherwise a word.
    possible_sides: tuple[Side, Side] | None = None

    @property
    def is_state(self) -> bool:
        return self.verb in STATES

    @property
    def kind(self) -> str | None:
        """Of the change that an event is. None if it may be any."""
        if self.verb == "mentions":
            return None
        return "changed" if self.field else "added" if self.verb == "new" else self.verb

    @property
    def names(self) -> list[str]:
        """Of the fields that it reads."""
        if self.sides:
            return [name for side in self.sides for name in side.names]
        return [self.field] if self.field else []

    @property
    def uses_today(self) -> bool:
        return any(side.uses_today for side in self.sides or ())

    def holds_for(self, item: Item, today: date | None = None) -> bool:
        return self._is_true_of(item, today) != self.negated

    def happened_in(self, change: Change, past: Past) -> bool:
        return self._happened(change, past) != self.negated

    def _is_true_of(self, item: Item, today: date | None) -> bool:
        if (sides := self.possible_sides) and all(name in item for name in sides[1].names):
            return replace(self, sides=sides, possible_sides=None)._is_true_of(item, today)
        if self.sides:
            order = order_of(*(side.value(item, today) for side in self.sides))
            if order is not None:
                return bool((COMPARE | EQUALITY)[self.verb](order, 0))
            if self.verb in COMPARE or not all(side.is_field for side in self.sides):
                return False
            one, two = (item.get(side.text) for side in self.sides)
            if one is None or two is None or in_two_currencies(one, two):
                return False
            return bool(EQUALITY[self.verb](_folded(show(one)), _folded(show(two))))
        value = item.get(self.field)
        if self.verb in EQUALITY:
            return self._equals(value) == (self.verb == "=")
        if value is None:
            return False
        if isinstance(value, bool) and self._is_operand(value):
            return True
        if self.verb == "matches":
            return patterns.search(self.operand, show(value)) is not None
        return _folded(self.operand) in _folded(show(value))

    def _equals(self, value: Any) -> bool:
        if any(replace(self, operand=one, choices=())._equals(value) for one in self.choices):
            return True
        if value in ("", []):
            return self.operand.casefold() in ("", *NULLS)
        if self._is_operand(value) or _folded(show(value)) == _folded(self.operand):
            return True
        is_a_time = len(self.operand) > len("2027-02-01") and "-" in self.operand
        return not is_a_time and order_of(value_of(value), value_of(self.operand)) == 0

    def _is_mentioned(self, change: Change) -> bool:
        olds = change.old or dict.fromkeys(change.item)
        pairs = ((old, change.item.get(name)) for name, old in olds.items())
        return any(self.is_said_in(_changed_words(*pair, change.setting)) for pair in pairs)

    def is_said_in(self, texts: Iterable[str]) -> bool:
        wanted = list(map(_folded, self.choices or [self.operand]))
        return any(one in text for text in map(_folded, texts) for one in wanted)

    def _happened(self, change: Change, past: Past) -> bool:
        if self.verb == "mentions":
            return self._is_mentioned(change)
        if not self.field:
            return change.kind == self.kind and not (self.verb == "new" and past.was_seen)
        if self.field not in change.old:
            return False
        old, new = change.old[self.field], change.item.get(self.field)
        if self.verb == "changes":
            return True
        if self.verb == "becomes":
            return self._is_operand(new) and not self._is_operand(old)
        alike = past.alike(self.field, new)
        if self.verb in ("lowest", "highest"):
            passes = COMPARE["<" if self.verb == "lowest" else ">"]
            number = number_of(new)
            return (
                bool(alike)
                and number is not None
                and all(passes(number, number_of(v) or 0) for v in alike)
            )
        if self.since_alert:
            last = past.at_last_alert.get(self.field)
            is_usable = last is not None and currency_of(last) == currency_of(new)
            old = last if is_usable else next(iter(alike), None)
        elif alike:
            old = alike[-1]  # so 100, sold out, 50 is a drop
        percent = percent_moved(old, new) or Decimal(0)
        moved = -percent if self.verb == "drops" else percent
        return moved > 0 and moved >= Decimal(self.operand or 0)

    def _is_operand(self, value: Any) -> bool:
        wanted = self.operand.casefold()
        if value is None:
            return wanted in NULLS
        if isinstance(value, bool):
            return BOOLS.get(wanted) is value
        if (number := as_number(value)) is not None:
            return re.fullmatch(NUMBER, wanted) is not None and number == Decimal(wanted)
        return show(value).casefold() == wanted


def percent_moved(old: Any, new: Any) -> Decimal | None:
    return percent_change(numeric(old), numeric(new))


def in_two_currencies(one: Any, two: Any) -> bool:
    return len({currency_of(one), currency_of(two)} - {None}) > 1


def _changed_words(old: Any, new: Any, setting: Setting) -> list[str]:
    if isinstance(old, str) and isinstance(new, str) and "\n" in old + new:
        found = (one for one in passages(old, new, setting) if one.kind in ("changed", "moved"))
        return [text for one in found for text in (one.heading, *one.sections, one.old, one.new)]
    if isinstance(old, list) and isinstance(new, list):
        return list({*map(show, old)} ^ {*map(show, new)})
    return [show(value) for value in (old, new) if value is not None]


def _folded(text: str) -> str:
    return " ".join(essence(text).casefold().translate(_AS_TYPED).split())
