"""One side of a comparison, such as `ours * 0.95` or `today + 14d`. It is data, and never code."""

import operator
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from scrapline.domain.items import Item, number_of
from scrapline.domain.money import Money

Value = Decimal | Money | date | timedelta
Step = str | Decimal | date | timedelta  # an operator, a name or a constant

TODAY = "today"
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TOKEN = re.compile(
    rf"(?P<day>{_DAY})|(?P<length>[0-9]{{1,5}})\s*(?P<unit>days?|d|weeks?|w)\b"
    r"|(?P<number>[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})|(?P<sign>[-+*/()])"
    # A hyphen between letters is part of a name.
    r"|(?P<name>[^\W\d](?:[\w.]|[ -](?=[^\W\d]))*)",
    re.IGNORECASE,
)
_DEEPEST = 20


@dataclass(frozen=True, slots=True)
class Side:
    text: str
    steps: tuple[Step, ...]  # each operator follows its operands
    knows_today: bool = True  # no field has taken that name

    @property
    def names(self) -> list[str]:
        """Of the fields that it reads."""
        words = (step for step in self.steps if isinstance(step, str) and step not in _OPERATORS)
        return [word for word in words if not self._is_today(word)]

    @property
    def uses_today(self) -> bool:
        return any(map(self._is_today, self.steps))

    @property
    def is_field(self) -> bool:
        return self.names == [self.text]

    def value(self, item: Item, today: date | None) -> Value | None:
        """None if a field is null, or the sum cannot be done."""
        if self.text in item:  # in JSON any text may be a field's name
            return value_of(item[self.text])
        stack: list[Value | None] = []
        for step in self.steps:
            if not isinstance(step, str):
                stack.append(step)
            elif step in _OPERATORS:
                right, left = stack.pop(), stack.pop()
                stack.append(worked_out(left, step, right))
            else:
                stack.append(today if self._is_today(step) else value_of(item.get(step)))
        return stack[0]

    def _is_today(self, step: Step) -> bool:
        return self.knows_today and isinstance(step, str) and step.lower() == TODAY


def side_of(text: str, fields: Collection[str] = ()) -> Side | None:
    """None if it is no arithmetic."""
    with suppress(ValueError, IndexError):
        left = list(_tokens(text, sorted(fields, key=len, reverse=True)))[::-1]
        steps = _sum(left, 0)
        return None if left else Side(text, tuple(steps), TODAY not in fields)
    return None


def field_side(name: str) -> Side:
    return Side(name, (name,), knows_today=False)


def value_of(value: Any) -> Value | None:
    """A time counts as the day on which the page puts it."""
    if isinstance(value, str) and re.match(rf"{_DAY}($|[T ][0-9])", value):
        with suppress(ValueError):
            return date.fromisoformat(value[:10])
    return Money.of(value) or number_of(value)


def worked_out(left: Value | None, sign: str, right: Value | None) -> Value | None:
    sums = [one for one in (left, right) if isinstance(one, Money)]
    currencies = {one.currency for one in sums} - {None}
    if len(currencies) > 1:
        return None
    try:
        result: Value = _OPERATORS[sign](_bare(left), _bare(right))
    except (TypeError, ArithmeticError):  # a null, a date times a number, a division by zero
        return None
    is_a_ratio = sign == "/" and isinstance(right, Money)
    if sums and isinstance(result, Decimal) and not is_a_ratio:
        return Money(result, next(iter(currencies), None))
    return result


def order_of(left: Value | None, right: Value | None) -> int | None:
    """Negative if the left is less. None if they cannot be compared."""
    if type(_bare(left)) is not type(_bare(right)) or worked_out(left, "-", right) is None:
        return None
    return int(_bare(left) > _bare(right)) - int(_bare(left) < _bare(right))


def _bare(value: Value | None) -> Any:
    return value.amount if isinstance(value, Money) else value


def _tokens(text: str, longest_first: list[str]) -> Iterator[Step]:
    while text := text.lstrip():
        found = _TOKEN.match(text)
        own = (n for n in longest_first if re.match(rf"{re.escape(n)}\s*($|[-+*/)])", text))
        if name := next(own, None):
            yield name
        elif found is None:
            raise ValueError(text)
        elif found["day"]:
            yield date.fromisoformat(found["day"])
        elif found["length"]:
            yield timedelta(int(found["length"]) * (7 if found["unit"][0] in "wW" else 1))
        else:
            yield Decimal(found["number"]) if found["number"] else found[0]
        text = text[len(name or (found[0] if found else "")) :]


def _sum(left: list[Step], depth: int) -> list[Step]:
    steps = _product(left, depth)
    while left[-1:] in (["+"], ["-"]):
        sign = left.pop()
        steps += [*_product(left, depth), sign]
    return steps


def _product(left: list[Step], depth: int) -> list[Step]:
    steps = _term(left, depth)
    while left[-1:] in (["*"], ["/"]):
        sign = left.pop()
        steps += [*_term(left, depth), sign]
    return steps


def _term(left: list[Step], depth: int) -> list[Step]:
    token = left.pop()
    if depth > _DEEPEST or token in ("+", "*", "/", ")"):
        raise ValueError(token)
    if token == "-":
        return [Decimal(0), *_term(left, depth + 1), "-"]
    if token != "(":
        return [token]
    steps = _sum(left, depth + 1)
    if left.pop() != ")":
        raise ValueError(token)
    return steps
