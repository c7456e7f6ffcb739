"""Why a change was worth an alert: each rule that fired, with the values that it compared."""

import re
from datetime import date

from scrapline.domain.alerts.explanations import Compared, explain
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item, abridged, as_number, show

_SELF_EVIDENT = frozenset({"added", "removed", "changed", "new"})
_OF_SIZE = ("<", "<=", ">", ">=")
_WORKED_OUT = re.compile(r"[+*/]| - ")
_LONGEST_VALUE = 60


def reasons_for(change: Change, today: date | None = None) -> list[str]:
    return [reason(rule, change.item, today) for rule in change.rules if rule not in _SELF_EVIDENT]


def reason(rule: str, item: Item, today: date | None = None) -> str:
    """For example, 'price < ours (price 44.77 EUR, ours 46.99 EUR: 2.22 EUR under)'."""
    values = [_values(one) for one in explain(rule, item, today) if one.verb in _OF_SIZE]
    return f"{rule} ({'; '.join(values)})" if values else rule


def _values(one: Compared) -> str:
    sides = [(one.left, one.left_value), *[(one.right, one.right_value)] * (not one.is_constant)]
    said = ", ".join(
        f"{name}{' =' * bool(_WORKED_OUT.search(name))} {abridged(show(value), _LONGEST_VALUE)}"
        for name, value in sides
        if value is not None
    )
    if not (gap := as_number(one.gap)):
        return said
    return f"{said}: {show(one.gap).lstrip('-')} {'under' if gap < 0 else 'over'}"
