"""The weights of named signals. `python -m benchmarks.accuracy.fit FOLDER` fits and writes them."""

import math
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("weights.toml")


@cache
def weights_of(table: str) -> dict[str, float]:
    weights: dict[str, float] = tomllib.loads(FILE.read_text())[table]
    return weights


def chance_of_content(signals: Iterable[str]) -> float:
    """That a block with these signals is part of the page's main content."""
    weights = weights_of("content")
    return 1 / (1 + math.exp(-sum(weights.get(name, 0) for name in signals)))
