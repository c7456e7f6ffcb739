"""One condition of a rule: an event, as `price drops 10%`, or a state, as `price < 400`."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.memory import Amounts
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
STATES = {*COMPARE, "matches", "contains"}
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
    other: str = ""  # a field in the place of a number
    since_alert: bool = False
    negated: bool = False

    @property
    def is_state(self) -> bool:
        return self.verb in STATES

    @property
    def kind(self) -> str:
        """Of the change that an event is."""
        return "changed" if self.field else "added" if self.verb == "new" else self.verb

    def holds_for(self, item: Item) -> bool:
        return self._is_true_of(item) != self.negated

    def happened_in(self, change: Change, past: Past) -> bool:
        return self._happened(change, past) != self.negated

    def _is_true_of(self, item: Item) -> bool:
        value = item.get(self.field)
        if value is None:
            return False
        if self.verb == "matches":
            return patterns.search(self.operand, show(value)) is not None
        if self.verb == "contains":
            return _folded(self.operand) in _folded(show(value))
        limit = item.get(self.other) if self.other else self.operand
        number, bound = number_of(value), number_of(limit) if self.other else Decimal(self.operand)
        if number is None or bound is None or in_two_currencies(value, limit):
            return False
        return bool(COMPARE[self.verb](number, bound))

    def _happened(self, change: Change, past: Past) -> bool:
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
            return wanted in ("null", "none")
        if isinstance(value, bool):
            return BOOLS.get(wanted) is value
        if (number := as_number(value)) is not None:
            return re.fullmatch(NUMBER, wanted) is not None and number == Decimal(wanted)
        return show(value).casefold() == wanted


def percent_moved(old: Any, new: Any) -> Decimal | None:
    return percent_change(numeric(old), numeric(new))


def in_two_currencies(one: Any, two: Any) -> bool:
    return len({currency_of(one), currency_of(two)} - {None}) > 1


def _folded(text: str) -> str:
    return " ".join(essence(text).casefold().split())
