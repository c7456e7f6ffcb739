"""The `alerts` language. A rule is parsed into conditions; it is never evaluated as code.

A condition is an event (`price drops 10%`) or a state (`price < 400`). A rule with an event
fires whenever all its conditions hold. A rule of states alone fires as they become true.
"""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import Item, as_number, currency_of, percent_change, show
from scrapline.domain.spec.recipe import Recipe

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_STATES = {*_COMPARE, "matches"}
_NUMERIC = {*_COMPARE, "drops", "rises"}
_BOOLS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = r"-?(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})"
_FIELD = r"(?P<field>[^<>=!]+?)"
_CONDITIONS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<verb>added|removed|changed)",
        rf"{_FIELD}\s+(?P<verb>becomes|matches)\s+(?P<operand>.+)",
        rf"{_FIELD}\s+(?P<verb>changes)",
        rf"{_FIELD}\s*(?P<verb><=|>=|<|>)\s*(?P<operand>{_NUMBER})",
        rf"{_FIELD}\s+(?P<verb>drops|rises)(?:\s+(?:by\s+)?(?P<operand>(?!-){_NUMBER})\s*%)?",
    )
]
_GIVE_A_TYPE = "Give the field `type: number` or `type: money`."
_GRAMMAR = (
    "Write added, removed, changed, F changes, F < N (or <=, >, >=), F drops N%, F rises N%, "
    "F becomes V or F matches RE, joined by `and`. N is a plain number, such as 1299.50."
)


def _numeric(value: Any) -> Any:
    """Many APIs give a price as the text "20.00"."""
    return float(value) if isinstance(value, str) and re.fullmatch(_NUMBER, value) else value


@dataclass(frozen=True, slots=True)
class _Condition:
    verb: str
    field: str
    operand: str

    def holds_for(self, item: Item) -> bool:
        value = item.get(self.field)
        if self.verb == "matches":
            return value is not None and patterns.search(self.operand, show(value)) is not None
        number = as_number(_numeric(value))
        return number is not None and _COMPARE[self.verb](number, Decimal(self.operand))

    def happened_in(self, change: Change) -> bool:
        if not self.field:
            return change.kind == self.verb
        if self.field not in change.old:
            return False
        old, new = change.old[self.field], change.item.get(self.field)
        if self.verb == "changes":
            return True
        if self.verb == "becomes":
            return self._is_operand(new) and not self._is_operand(old)
        percent = percent_change(_numeric(old), _numeric(new)) or Decimal(0)
        moved = -percent if self.verb == "drops" else percent
        return moved > 0 and moved >= Decimal(self.operand or 0)

    def _is_operand(self, value: Any) -> bool:
        wanted = self.operand.casefold()
        if value is None:
            return wanted in ("null", "none")
        if isinstance(value, bool):
            return _BOOLS.get(wanted) is value
        if (number := as_number(value)) is not None:
            return re.fullmatch(_NUMBER, wanted) is not None and number == Decimal(wanted)
        return show(value).casefold() == wanted


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    events: tuple[_Condition, ...]
    states: tuple[_Condition, ...]

    @property
    def is_threshold(self) -> bool:
        return not self.events and any(state.verb in _COMPARE for state in self.states)

    def fires(self, change: Change) -> bool:
        if not self.holds_for(change.item):
            return False
        if self.events:
            return all(event.happened_in(change) for event in self.events)
        if change.kind == "changed":
            was = change.item | change.old
            return not (self.holds_for(was) or self._changes_currency(was, change.item))
        return change.kind == "added"

    def check(self, recipe: Recipe) -> None:
        """Refuse a rule that could never fire. A type of None is known only at run time."""
        types = recipe.field_types
        kinds = {event.verb if not event.field else "changed" for event in self.events}
        if len(kinds) > 1:
            raise self._refusal(
                "can never fire: an item is added, removed or changed.", "Make it two rules."
            )
        if recipe.items and not recipe.item_key and any(event.field for event in self.events):
            raise self._refusal("must follow an item from run to run.", "Add `key`.")
        for condition in filter(lambda c: c.field, self.events + self.states):
            name, verb = condition.field, condition.verb
            if types is not None and name not in types:
                raise self._refusal(
                    f"names the unknown field {quoted(name)}.",
                    suggest(name, types).strip() or f"The fields are: {', '.join(types)}.",
                )
            kind = types[name] if types else None
            numeric = kind in ("money", "number", "int")
            if verb in _NUMERIC and kind and not numeric:
                raise self._refusal(
                    f"compares {name}, which is {kind}, with a number.",
                    "Remove its `all`." if kind == "a list" else _GIVE_A_TYPE,
                )
            operand = condition.operand.casefold()
            if verb == "becomes" and operand not in ("null", "none"):
                if kind == "bool" and operand not in _BOOLS:
                    raise self._refusal(
                        f"can never fire: {name} is a bool.", "Write true or false."
                    )
                if numeric and not re.fullmatch(_NUMBER, operand):
                    raise self._refusal(f"can never fire: {name} is {kind}.", "Write a number.")
            if (
                recipe.watch
                and name not in recipe.watch
                and (verb not in _STATES or not self.events)
            ):
                raise self._refusal(f"needs {name}, which is not watched.", "Add it to `watch`.")

    def warning(self, items: Sequence[Item]) -> str | None:
        """What `check` could not know of untyped JSON: that the rule has nothing to go on."""
        for condition in filter(lambda c: c.field and items, self.events + self.states):
            name, idle = condition.field, f"The rule {quoted(self.text)} cannot fire"
            if not any(name in item for item in items):
                return f"{idle}: no item has {quoted(name)}.{suggest(name, items[0])}"
            values = [item[name] for item in items if item.get(name) not in (None, "")]
            numbers = (as_number(_numeric(value)) for value in values)
            if condition.verb in _NUMERIC and values and all(n is None for n in numbers):
                return f"{idle}: {name} is {quoted(show(values[0]))}. {_GIVE_A_TYPE}"
        return None

    def holds_for(self, item: Item) -> bool:
        return all(state.holds_for(item) for state in self.states)

    def _changes_currency(self, old: Item, new: Item) -> bool:
        """599 SEK becoming 54 EUR crosses no threshold."""
        compared = (state.field for state in self.states if state.verb in _COMPARE)
        pairs = ({currency_of(old.get(name)), currency_of(new.get(name))} for name in compared)
        return any(len(pair - {None}) > 1 for pair in pairs)

    def _refusal(self, cause: str, cure: str) -> BadInputError:
        return BadInputError(f"The rule {quoted(self.text)} {cause} {cure}")


@lru_cache(maxsize=256)
def parse_rule(text: str) -> Rule:
    if len(text) > 1000:
        raise BadInputError(f"The rule {quoted(text)} is over 1,000 characters. Split it.")
    conditions: list[_Condition] = []
    pieces = re.split(r"(\s+and\s+)", text.strip(), flags=re.IGNORECASE)
    part = pieces[0]
    for joint, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if _goes_on(part, piece):
            part += joint + piece
        else:
            conditions.append(_parse_condition(part, text))
            part = piece
    conditions.append(_parse_condition(part, text))
    return Rule(
        text,
        events=tuple(c for c in conditions if c.verb not in _STATES),
        states=tuple(c for c in conditions if c.verb in _STATES),
    )


def _match(part: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(part) for pattern in _CONDITIONS)), None)


def _goes_on(part: str, following: str) -> bool:
    """Whether an `and` belongs to the text before it, as in `title matches black and white`."""
    found = _match(part)
    if not found or found["verb"].lower() not in ("becomes", "matches"):
        return False
    operand = found["operand"]
    if operand[0] in "'\"/":
        return operand[0] not in operand[1:]
    return not re.search(
        r"[<>]|\b(added|removed|change[sd]|drops|rises|becomes|matches)\b", following
    )


def _parse_condition(part: str, rule: str) -> _Condition:
    if not (found := _match(part)):
        cure = "A comma parts rules: write numbers as 1299.50." if rule[:1].isdigit() else _GRAMMAR
        raise BadInputError(f"The rule {quoted(rule)} is not understood. {cure}")
    parts = found.groupdict("")
    verb, operand = parts["verb"].lower(), parts.get("operand", "")
    if len(operand) > 1 and operand[0] == operand[-1] and operand[0] in "'\"/":
        operand = operand[1:-1]
    if verb == "matches":
        patterns.compile_pattern(operand)
    return _Condition(verb, parts.get("field", ""), operand)
