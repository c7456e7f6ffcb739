"""Adding up the signals for and against a guess."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

_SAMPLE = 20


def weighed(signals: Iterable[tuple[float, object]]) -> float:
    """Each is a weight, and either a number from 0 to 1 or whether the signal is present."""
    return sum(
        weight * (present if isinstance(present, int | float) else bool(present))
        for weight, present in signals
    )


def share(among: Sequence[T], holds: Callable[[T], object]) -> float:
    """From 0 to 1, by a sample from all through them."""
    sample = among[:: max(1, len(among) // _SAMPLE)]
    return sum(bool(holds(one)) for one in sample) / len(sample) if sample else 0
