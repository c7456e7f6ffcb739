"""`try URL`, `--want` and `product: true` on real pages that are clear about their kind."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.accuracy import products
from benchmarks.accuracy.floors import Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import (
    Case,
    cases,
    document,
    print_misses,
    rule,
    run_all,
    scored_apart,
)
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.learn.discover.discovery import discover
from scrapline.learn.teach import teach


@dataclass(frozen=True, kw_only=True)
class Result:
    is_right: bool
    is_sure: bool
    is_taught: bool | None  # For a listing: whether one row's values lead to the right scrap.


def score(folder: Path, misses: bool) -> Scores:
    among = cases(folder)
    results = run_all(partial(_tried, folder), among)
    if misses:
        print_misses(among, (r if not r.is_right or r.is_taught is False else "" for r in results))
    labelled = products.among_pages(folder)
    return scored_apart("pages", among, results, _measures) | products.scored(
        "pages.products", labelled, misses
    )


def _tried(folder: Path, case: Case) -> Result:
    page, right = document(folder / case["file"], case["content_type"]), rule(folder)["right"]
    try:
        found = discover(page, Deadline(60))
        items, is_sure = found.best.page.items, not found.doubts
    except ScrapeError:
        items, is_sure = [], False
    is_taught = None
    if case["kind"] == "listing":
        wanted = {name: value for name, value in case["expected"]["samples"][0].items() if value}
        try:
            is_taught = right(case, {"items": teach(page, wanted, Deadline(60)).best.page.items})
        except ScrapeError:
            is_taught = False
    return Result(is_right=right(case, {"items": items}), is_sure=is_sure, is_taught=is_taught)


def _measures(results: list[Result]) -> Measures:
    return {
        "cases": size(results),
        "right": count(r.is_right for r in results),
        "sure_and_wrong": faults(r.is_sure and not r.is_right for r in results),
        "want_right": count(r.is_taught for r in results if r.is_taught is not None),
    }
