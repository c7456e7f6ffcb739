"""Scores, and the file of floors that they must not fall below."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

FLOORS = Path(__file__).with_name("floors.toml")
_HEADER = """\
# `make accuracy` fails when a score is worse than its line here.
# After an improvement, `python -m benchmarks.accuracy FOLDER --record` raises the floors.
"""

Floors = dict[str, dict[str, float]]


@dataclass(frozen=True, slots=True)
class Measure:
    value: float
    of: int  # the number of cases that it was taken over
    is_fault: bool = False  # Fewer is better, so its line in the file is a ceiling.

    def is_worse_than(self, floor: float) -> bool:
        return self.value > floor if self.is_fault else self.value < floor


Measures = dict[str, Measure]  # The one named "cases" is the size of the set.
Scores = dict[str, Measures]


def count(marks: Iterable[object], *, is_fault: bool = False) -> Measure:
    """How many of the marks are true."""
    given = list(map(bool, marks))
    return Measure(sum(given), len(given), is_fault)


def faults(marks: Iterable[object]) -> Measure:
    return count(marks, is_fault=True)


def size(results: Iterable[object]) -> Measure:
    return count(True for _ in results)


def read_floors(file: Path = FLOORS) -> Floors:
    return tomllib.loads(file.read_text())


def is_comparable(measures: Measures, floors: dict[str, float]) -> bool:
    """False for another edition of a set, such as a whole clone where the floors are of a part."""
    return measures["cases"].value == floors.get("cases", measures["cases"].value)


def shortfalls(scores: Scores, floors: Floors) -> Iterator[str]:
    """A sentence for each score that is worse than its floor, or has none."""
    for table, measures in scores.items():
        own = floors.get(table, {})
        for name, measure in measures.items() if is_comparable(measures, own) else ():
            if name not in own:
                yield f"{table}: {name} has no floor. Add it with --record."
            elif measure.is_worse_than(own[name]):
                limit = "at most" if measure.is_fault else "at least"
                yield f"{table}: {name} is {measure.value}, and must be {limit} {own[name]}."


def record(scores: Scores, file: Path = FLOORS) -> None:
    """Writes these scores as floors, and keeps the tables of the sets that were not scored."""
    blocks = file.read_text().strip().split("\n\n")[1:]
    tables = {block.partition("\n")[0]: block for block in blocks}
    for table, measures in scores.items():
        lines = [
            f"{name} = {measure.value}" + "  # at most" * measure.is_fault
            for name, measure in measures.items()
        ]
        tables[f'["{table}"]'] = "\n".join([f'["{table}"]', *lines])
    file.write_text("\n\n".join([_HEADER.strip(), *tables.values()]) + "\n")
