"""The geometry of the dashboard's charts, in a box of 100 by 100."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from scrapline.domain.changes.history import Entry, comparable_values
from scrapline.domain.items import currency_of, number_of
from scrapline.domain.spec.recipe import Recipe

_MOST_CHARTS, _MOST_MARKS = 8, 120


@dataclass(frozen=True, slots=True)
class Point:
    at: datetime
    value: Any
    number: Decimal | None  # None is a gap


@dataclass(frozen=True, slots=True, kw_only=True)
class Chart:
    name: str
    path: str
    marks: list[tuple[float, float, Point]]
    ticks: list[str]  # for the axis, from the top
    lowest: Point
    highest: Point
    start: datetime

    @property
    def is_flat(self) -> bool:
        return self.lowest.number == self.highest.number


def sparkline(values: Sequence[float]) -> str:
    low, high = min(values), max(values)
    return " ".join(
        f"{100 * i / (len(values) - 1):.1f},{_height(v, low, high)}" for i, v in enumerate(values)
    )


def of_item(entries: Sequence[Entry], recipe: Recipe, now: datetime) -> list[Chart]:
    found = islice(series(entries, recipe), _MOST_CHARTS)
    return [_chart(name, points, now) for name, points in found]


def series(entries: Sequence[Entry], recipe: Recipe) -> Iterator[tuple[str, list[Point]]]:
    """One for each of an item's numbers, and for each currency that it has been in."""
    # History misses the moves of a field that is not watched, so its line would be wrong.
    names = recipe.watch or dict.fromkeys(name for entry in entries for name in entry.item)
    items = comparable_values(entries)
    for name in (name for name in names if name not in recipe.item_key):
        pairs = zip(entries, items, strict=True)
        values = [None if entry.kind == "removed" else item.get(name) for entry, item in pairs]
        points = [Point(e.at, v, number_of(v)) for e, v in zip(entries, values, strict=True)]
        known = [point.value for point in points if point.number is not None]
        if known and not _is_a_code(known):
            for currency in dict.fromkeys(map(currency_of, reversed(known))):
                yield name, _steps(points, currency)


def _is_a_code(values: list[Any]) -> bool:
    """A text of digits alone that never changes, such as an SKU."""
    return (
        isinstance(values[0], str) and values[0].isdigit() and all(v == values[0] for v in values)
    )


def _steps(points: list[Point], currency: str | None) -> list[Point]:
    steps: list[Point] = []
    for point in points:
        own = point if currency_of(point.value) == currency else Point(point.at, None, None)
        if own.number != (steps[-1].number if steps else None):
            steps.append(own)
    return steps


def _chart(name: str, points: list[Point], now: datetime) -> Chart:
    """A value holds until it changes, so the line is in steps."""
    numbers = {point.number: point for point in reversed(points) if point.number is not None}
    low, high, start = min(numbers), max(numbers), points[0].at
    span = max(now - start, timedelta(seconds=1))
    path, marks, is_drawing = [], [], False
    for point in points:
        x = round(1 + 97 * min((point.at - start) / span, 1), 2)
        if is_drawing:
            path.append(f"H{x}")
        if point.number is not None:
            y = _height(float(point.number), float(low), float(high))
            path.append(f"V{y}" if is_drawing else f"M{x},{y}")
            marks.append((x, y, point))
        is_drawing = point.number is not None
    return Chart(
        name=name,
        path="".join(path) + ("H100" if is_drawing else ""),
        marks=marks if len(marks) <= _MOST_MARKS else [],
        ticks=_ticks(high, low),
        lowest=numbers[low],
        highest=numbers[high],
        start=start,
    )


def _ticks(high: Decimal, low: Decimal) -> list[str]:
    """The middle one has no more decimals than the values, or is left out if it needs them."""
    places = max(len(f"{number:f}".partition(".")[2]) for number in (high, low))
    middle = f"{(high + low) / 2:,.{places}f}"
    is_near = abs(Decimal(middle.replace(",", "")) - (high + low) / 2) * 20 <= high - low
    return [f"{high:,.{places}f}", middle if is_near else "", f"{low:,.{places}f}"]


def _height(value: float, low: float, high: float) -> float:
    return round(90 - 80 * (value - low) / (high - low), 1) if high > low else 50
