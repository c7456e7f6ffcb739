"""Score the readers against public test sets: python -m benchmarks.accuracy FOLDER [--misses]

docs/performance.md says what FOLDER holds, and where each set comes from.
"""

import argparse
from pathlib import Path

from benchmarks.accuracy import discovery, imports, products, reading, repair, values

SETS = {
    "values": values.score,
    "products": products.score,
    "discovery": discovery.score,
    "repair": repair.score,
    "reading": reading.score,
    "imports": imports.score,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--misses", action="store_true", help="name each, but none that is held out"
    )
    parser.add_argument("--only", choices=SETS)
    options = parser.parse_args()
    for name, score in SETS.items():
        if options.only in (None, name):
            score(options.folder, misses=options.misses)


if __name__ == "__main__":
    main()
