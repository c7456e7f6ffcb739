"""Score the reader against public test sets, and fail if a score is below its floor.

docs/performance.md says what FOLDER holds, and where each set comes from.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.accuracy import (
    discovery,
    floors,
    histories,
    imports,
    products,
    reading,
    repair,
    shuffles,
    swaps,
    values,
    wcxb,
)

# Each scorer is given the subfolder of its name, unless it borrows the pages of another set.
SETS: dict[str, Callable[[Path, bool], floors.Scores]] = {
    **dict.fromkeys(values.READERS, values.score),
    "product-pages": lambda *given: products.score(*given) | swaps.score_products(*given),
    "pages": discovery.score,
    "wcxb": wcxb.score,
    "histories": histories.score,
    "redesigns": repair.score,
    "shuffles": shuffles.score,
    "imports": imports.score,
}
BORROWED = {"shuffles": "product-pages"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=SETS, nargs="+", default=list(SETS))
    parser.add_argument("--misses", action="store_true", help="name each that is not held out")
    parser.add_argument("--record", action="store_true", help="make these scores the floors")
    parser.add_argument("--peers", action="store_true", help="also install and measure the peers")
    options = parser.parse_args()
    folders = {name: options.folder / BORROWED.get(name, name) for name in options.only}
    present = [name for name in options.only if folders[name].is_dir()]
    if not present:
        sys.exit(f"{options.folder} holds no test set. docs/performance.md says how to get one.")
    known, scores = floors.read_floors(), floors.Scores()
    for name in options.only:
        if name not in present:
            print(f"{name}: not in {options.folder}, so not scored")
            continue
        for table, measures in SETS[name](folders[name], options.misses).items():
            scores[table] = measures
            _report(table, measures, known.get(table, {}))
    if options.peers and "product-pages" in present:
        reading.compare(options.folder / "product-pages")
    if options.peers and "redesigns" in present:
        repair.compare(options.folder / "redesigns")
    if options.record:
        floors.record(scores)
    elif problems := list(floors.shortfalls(scores, known)):
        sys.exit("\n".join(problems))


def _report(table: str, measures: floors.Measures, known: dict[str, float]) -> None:
    parts = (f"{name} {one.value} of {one.of}" for name, one in measures.items() if name != "cases")
    print(f"{table}: {'; '.join(parts)}", flush=True)
    if not floors.is_comparable(measures, known):
        print(f"  Its floors are for {known['cases']} cases, so they do not apply.")


if __name__ == "__main__":
    main()
