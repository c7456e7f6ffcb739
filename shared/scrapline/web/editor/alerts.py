"""A rule in plain words."""

import re
from collections.abc import Iterator
from decimal import Decimal

from scrapline.domain.alerts.conditions import BOOLS, EQUALITY, NULLS, Condition
from scrapline.domain.alerts.grammar import Clause
from scrapline.domain.alerts.rules import rule_in
from scrapline.domain.spec.recipe import Recipe

OF_ITEMS = {
    "added": "an item is added",
    "new": "an item appears for the first time",
    "removed": "an item is removed",
    "changed": "any value changes",
}
_VERBS = {
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "=": "is",
    "!=": "is not",
    "lowest": "is the lowest so far",
    "highest": "is the highest so far",
}
_OF_DATES = {"<": "is before", "<=": "is on or before", ">": "is after", ">=": "is on or after"}
_GAP = re.compile(r"(?P<base>[^\W\d][\w ]*?) *(?P<sign>[-+*]) *(?P<size>\d+(\.\d+)?)")
_FROM_TODAY = re.compile(r"today *(?P<sign>[-+]) *(?P<days>\d+) *d(ays?)?", re.I)


def in_words(recipe: Recipe, text: str, blank: str | None = None) -> str:
    """`blank` stands in the place of its number, date or text."""
    types, clauses = recipe.field_types or {}, rule_in(recipe, text).clauses
    return ", or ".join(" and ".join(_of_clause(one, types, blank)) for one in clauses)


def _of_clause(clause: Clause, types: dict[str, str | None], blank: str | None) -> Iterator[str]:
    left = list(clause)
    while left:
        one = left.pop(0)
        if left and (span := _span(one, left[0], blank)):
            left.pop(0)
            yield span
        else:
            words = _words(one, types.get(one.field), blank)
            yield f"it is not so that {words}" if one.negated else words


def _span(one: Condition, two: Condition, blank: str | None) -> str | None:
    """For a date between today and some days from it."""
    far = _FROM_TODAY.fullmatch(two.other)
    if not far or (one.field, one.other) != (two.field, "today") or one.negated or two.negated:
        return None
    spans = {(">=", "<=", "+"): "next", ("<=", ">=", "-"): "last"}
    which = spans.get((one.verb, two.verb, far["sign"]))
    return which and f"{_name(one.field)} is within the {which} {_days(far, blank)}"


def _words(condition: Condition, kind: str | None, blank: str | None) -> str:
    verb, name, written = condition.verb, _name(condition.field), condition.operand
    operand = blank or written
    if verb == "mentions":
        return f"the change mentions {blank or f'“{written}”'}"
    if not name:
        return OF_ITEMS[verb]
    if verb in ("drops", "rises"):
        since = " since the last alert" if condition.since_alert else ""
        return f"{name} {verb}" + (f" by {operand}%" if operand else "") + since
    if verb in ("becomes", *EQUALITY) and kind in ("bool", None) and written.lower() in BOOLS:
        return _of_a_bool(name, verb, is_true=BOOLS[written.lower()] == (verb != "!="))
    if verb in EQUALITY and written.lower() in NULLS:
        return f"{name} {'is empty' if verb == '=' else 'has a value'}"
    if condition.sides:
        return f"{name} {_comparison(verb, condition.sides[1].text, kind, blank)}"
    is_text = verb in ("contains", "matches") or (kind == "text" and written)
    shown = f"“{written}”" if is_text and not blank else operand
    return f"{name} {_VERBS.get(verb, verb)} {shown}".strip()


def _of_a_bool(name: str, verb: str, *, is_true: bool) -> str:
    if name != "in stock":
        return f"{name} {'becomes' if verb == 'becomes' else 'is'} {'yes' if is_true else 'no'}"
    if verb == "becomes":
        return "it is back in stock" if is_true else "it sells out"
    return "it is in stock" if is_true else "it is sold out"


def _comparison(verb: str, other: str, kind: str | None, blank: str | None) -> str:
    if far := _FROM_TODAY.fullmatch(other):
        when = f"{_days(far, blank)} {'from now' if far['sign'] == '+' else 'ago'}"
        return f"{(_VERBS | _OF_DATES)[verb]} {when}"
    if kind == "date" or other == "today":
        return f"{(_VERBS | _OF_DATES)[verb]} {blank or _name(other)}"
    if (gap := _GAP.fullmatch(other)) and verb not in EQUALITY:
        is_a_share, size = gap["sign"] == "*", Decimal(gap["size"])
        size = (size - 1) * 100 if is_a_share else size if gap["sign"] == "+" else -size
        if size and (size < 0) == verb.startswith("<"):
            amount = f"{blank or f'{abs(size).normalize():f}'}{'%' if is_a_share else ''}"
            how, side = "at least" if "=" in verb else "more than", "under" if size < 0 else "over"
            return f"is {how} {amount} {side} {_name(gap['base'])}"
    return f"{_VERBS[verb]} {blank or _name(other)}"


def _days(found: re.Match[str], blank: str | None) -> str:
    return "1 day" if found["days"] == "1" and not blank else f"{blank or found['days']} days"


def _name(text: str) -> str:
    return text.replace("_", " ").replace("*", "×")
