"""`try URL` and `--want` on real pages."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.accuracy.sets import Case, cases, document, is_held_out, rule
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.learn.discover.discovery import discover
from scrapline.learn.teach import teach

Rule = Callable[[Case, dict[str, Any]], bool]


@dataclass(frozen=True, kw_only=True)
class Result:
    case: Case
    is_right: bool
    is_sure: bool
    seconds: float
    is_taught: bool | None  # right from one row's values, if it is a listing


def score(folder: Path, *, misses: bool) -> None:
    pages = folder / "pages"
    right: Rule = rule(pages)["right"]
    results = [_tried(pages, case, right) for case in cases(pages)]
    seen = [result for result in results if not is_held_out(result.case)]
    for result in seen if misses else ():
        if not result.is_right or result.is_taught is False:
            how = "--want" if result.is_right else "sure" if result.is_sure else "unsure"
            print(f"  {result.case['id']} ({result.case['kind']}): wrong, {how}")
    _report("seen", seen)
    _report("held out", [result for result in results if is_held_out(result.case)])
    _report("all", results)
    times = sorted(result.seconds for result in results)
    middle, high = times[len(times) // 2], times[round(0.95 * len(times)) - 1]
    print(f"discovery's CPU: median {middle:.2f} s, 95% {high:.2f} s, most {times[-1]:.2f} s")


def _tried(folder: Path, case: Case, right: Rule) -> Result:
    file, began = folder / case["file"], time.process_time()
    try:
        found = discover(document(file, case["content_type"]), Deadline(60))
        items, is_sure = found.best.page.items, not found.doubts
    except ScrapeError:
        items, is_sure = [], False
    seconds, is_taught = time.process_time() - began, None
    if case["kind"] == "listing":
        wanted = {name: value for name, value in case["expected"]["samples"][0].items() if value}
        try:
            taught = teach(document(file, case["content_type"]), wanted, Deadline(60))
            is_taught = right(case, {"items": taught.best.page.items})
        except ScrapeError:
            is_taught = False
    is_right = right(case, {"items": items})
    return Result(
        case=case, is_right=is_right, is_sure=is_sure, seconds=seconds, is_taught=is_taught
    )


def _report(label: str, results: list[Result]) -> None:
    totals = Counter(result.case["kind"] for result in results)
    rights = Counter(result.case["kind"] for result in results if result.is_right)
    kinds = ", ".join(f"{kind} {rights[kind]}/{total}" for kind, total in sorted(totals.items()))
    print(
        f"discovery, {label}: {rights.total()} of {len(results)} right ({kinds}); "
        f"{sum(r.is_sure and not r.is_right for r in results)} sure and wrong; "
        f"{sum(not r.is_sure for r in results)} unsure; "
        f"--want {sum(bool(r.is_taught) for r in results)} of {totals['listing']}"
    )
