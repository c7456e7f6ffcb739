"""Reading a test set's folder, and dividing its cases by site."""

import gzip
import json
import runpy
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

from benchmarks.accuracy.floors import Measures, Scores
from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document

Case = dict[str, Any]
T = TypeVar("T")

ADDRESS = "http://127.0.0.1/page.html"  # The sets' labels assume that a page has this address.
HTML = "text/html; charset=utf-8"
_SUFFIXES = PublicSuffixList()


def cases(folder: Path) -> list[Case]:
    return [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]


@cache
def rule(folder: Path) -> dict[str, Any]:
    """The functions of the set's own `score.py`."""
    return runpy.run_path(str(folder / "score.py"))


def site_of(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return _SUFFIXES.privatesuffix(host) or host


def is_held_out(case: Case) -> bool:
    """True for a third of the sites. Nobody looks at their pages while working on the reader."""
    return sha256(case["site"].encode()).digest()[0] % 3 == 0


def run_all(run: Callable[[Case], T], among: Iterable[Case]) -> list[T]:
    """Runs the cases on every core."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(run, among))


def scored_apart(
    name: str, among: Sequence[Case], results: Sequence[T], measure: Callable[[list[T]], Measures]
) -> Scores:
    """One table for the sites that may be tuned on, and one for those that are held out."""
    pairs = list(zip(among, results, strict=True))
    return {
        f"{name}.{part}": measure([result for case, result in pairs if is_held_out(case) == held])
        for part, held in (("tuned", False), ("held_out", True))
    }


def print_misses(among: Sequence[Case], misses: Iterable[object]) -> None:
    """`misses` has what went wrong in each case, if anything. Held-out cases are never named."""
    for case, miss in zip(among, misses, strict=True):
        if miss and not is_held_out(case):
            print(f"  {case['id']}: {miss}")


def document(file: Path, content_type: str = HTML, url: str = ADDRESS) -> Document:
    return parsed(gzip.decompress(file.read_bytes()), content_type, url)


def parsed(body: bytes, content_type: str = HTML, url: str = ADDRESS) -> Document:
    return read_document(snapshot_of(body, content_type, url), Deadline(60))


def snapshot_of(body: bytes, content_type: str = HTML, url: str = ADDRESS) -> Snapshot:
    return Snapshot(url=url, body=body, headers={"content-type": content_type})
