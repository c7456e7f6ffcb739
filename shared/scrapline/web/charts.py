"""The geometry of the dashboard's charts, in a box of 100 by 100."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from scrapline.domain.items import as_number


@dataclass(frozen=True, slots=True)
class History:
    path: str
    marks: list[tuple[float, float, datetime, Any]]
    lowest: Any
    highest: Any
    start: datetime | None  # None if it has never changed


def sparkline(values: Sequence[float]) -> str:
    low, high = min(values), max(values)
    return " ".join(
        f"{100 * i / (len(values) - 1):.1f},{_height(v, low, high)}" for i, v in enumerate(values)
    )


def history(points: Sequence[tuple[datetime, Any]], now: datetime) -> History:
    """A value holds until it changes, so the line is in steps. A missing value leaves a gap."""
    known = [
        (float(number), value) for _, value in points if (number := as_number(value)) is not None
    ]
    (low, lowest), (high, highest) = min(known, key=lambda k: k[0]), max(known, key=lambda k: k[0])
    start = points[0][0]
    span = max(now - start, timedelta(seconds=1))
    path, marks, drawing = [], [], False
    for at, value in points:
        x = round(1 + 97 * min((at - start) / span, 1), 2)
        if drawing:
            path.append(f"H{x}")
        if (number := as_number(value)) is not None:
            y = _height(float(number), low, high)
            path.append(f"V{y}" if drawing else f"M{x},{y}")
            marks.append((x, y, at, value))
        drawing = number is not None
    if drawing:
        path.append("H100")
    return History("".join(path), marks, lowest, highest, start if len(points) > 1 else None)


def _height(value: float, low: float, high: float) -> float:
    return round(90 - 80 * (value - low) / (high - low), 1) if high > low else 50
