"""Whether the conditions of a clause can all be true at once. If in doubt, they can."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations, product
from typing import Any

from scrapline.domain.alerts.conditions import COMPARE, EQUALITY, Condition
from scrapline.domain.alerts.expressions import Value, value_of
from scrapline.domain.alerts.grammar import Clause
from scrapline.domain.money import Money

ANY_DAY = date(2001, 1, 1)
_OPPOSED = ({"drops", "rises"}, {"lowest", "highest"}, {"lowest", "rises"}, {"highest", "drops"})
_A_LITTLE = Decimal("1e-9")


def contradiction_in(clause: Clause) -> str | None:
    """In words."""
    events = [one for one in clause if not one.is_state]
    kinds = {one.kind for one in events if not one.negated} - {None}
    ruled_out = {one.verb for one in events if one.negated} & {"added", "removed", "changed"}
    if len(kinds) > 1 or kinds & ruled_out or len(ruled_out) == 3:
        return "an item is added, removed or changed"
    for one, two in combinations(clause, 2):
        if one == replace(two, negated=not two.negated):
            return "it asks for a condition and for its opposite"
        if one.field and one.field == two.field and _are_opposed(one, two):
            return f"{one.field} cannot move in both ways at once"
    groups: dict[tuple[frozenset[str], bool], list[Condition]] = {}
    for one in filter(None, map(_as_plain_state, clause)):
        # Any day will do as today, so long as no fixed date is set against it.
        groups.setdefault((frozenset(one.names), one.uses_today), []).append(one)
    for (names, _), states in groups.items():
        values = list(_worth_trying(states))
        items = (dict(zip(names, v, strict=True)) for v in product(values, repeat=len(names)))
        if not any(all(one.holds_for(item, ANY_DAY) for one in states) for item in items):
            return f"no value of {' and '.join(sorted(names)) or 'any field'} makes it true"
    return None


def _are_opposed(one: Condition, two: Condition) -> bool:
    if one.is_state or two.is_state:
        return False
    if one.negated or two.negated:
        return one.negated != two.negated and (one if one.negated else two).verb == "changes"
    return {one.verb, two.verb} in _OPPOSED and not (one.since_alert or two.since_alert)


def _as_plain_state(one: Condition) -> Condition | None:
    """If it sets a field against a constant, or against another field."""
    if one.verb == "becomes" and not one.negated:
        return replace(one, verb="=")
    if one.verb not in (*COMPARE, *EQUALITY) or one.possible_sides:
        return None
    is_plain = all(side.is_field or not side.names for side in one.sides or ())
    return one if is_plain and (one.names or not one.uses_today) else None


def _worth_trying(states: list[Condition]) -> Iterator[Any]:
    """Each constant, and a value on either side of it."""
    yield from (None, True, False, 0, 1, "\0")
    for one in states:
        constants: list[Value | None] = [value_of(one.operand)]
        if one.sides:
            constants = [side.value({}, ANY_DAY) for side in one.sides]
        else:
            yield one.operand
        for constant, step in product(constants, (-1, 0, 1)):
            if isinstance(constant, Decimal):
                yield Money(constant + step * _A_LITTLE * (abs(constant) or 1)).to_json()
            elif isinstance(constant, date) and date.min < constant < date.max:
                yield (constant + timedelta(step)).isoformat()
