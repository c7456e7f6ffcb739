"""Repair, on real redesigns and on synthetic ones of shops."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from benchmarks import peers
from benchmarks.accuracy import shops
from benchmarks.accuracy.floors import Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import ADDRESS, Case, print_misses, rule, run_all, scored_apart
from scrapline.domain.deadline import Deadline
from scrapline.domain.items import Item
from scrapline.domain.spec.repairs import RepairVerdict
from scrapline.files.reader import read_keys
from scrapline.learn.candidate import tried
from scrapline.learn.repair import LastGood, find_repair
from scrapline.learn.repair.misreads import misread_field
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError

Judge = Callable[[Case, list[Item] | None], str]  # "right", "wrong" or "refused"

_SEEDS = 10


@dataclass(frozen=True, kw_only=True)
class Result:
    case: Case
    verdict: RepairVerdict
    mark: str
    is_held_back: bool  # The old selectors gave a result, and it was refused as a misreading.


def score(folder: Path, misses: bool) -> Scores:
    pairs = list(rule(folder)["cases"]())
    among = [case | {"pages": pages} for case, *pages in pairs]
    results = run_all(partial(_real, folder), among)
    if misses:
        print_misses(among, map(_miss, results))
    shop_cases = [{"kind": kind, "seed": seed} for kind in shops.KINDS for seed in range(_SEEDS)]
    synthetic = [result for both in run_all(_synthetic, shop_cases) for result in both]
    return scored_apart("redesigns", among, results, _measures) | {
        "redesigns.wholly_real": _measures([r for r in results if not r.case.get("constructed")]),
        "redesigns.synthetic_shops": _measures(synthetic),
    }


def compare(folder: Path) -> None:
    """Installs the peers' repairers, and prints how they do on the same redesigns."""
    theirs = rule(folder)
    broken = [p for p in theirs["cases"]() if p[0]["after"] and p[0]["old_scrap"] != "works"]
    for peer, answers in peers.repairers([[c["scrap"], *html] for c, *html in broken]).items():
        marks = Counter(
            theirs["score"](case, _typed(case, items))
            for (case, *_), items in zip(broken, answers, strict=True)
        )
        print(f"redesigns, {peer}: {dict(marks)}")


def _real(folder: Path, case: Case) -> Result:
    old, new = case.pop("pages")
    return attempt(case, old, new, rule(folder)["score"])


def _miss(result: Result) -> str:
    case, wanted = result.case, "refused" if result.case["after"] is None else "right"
    is_unsure = case["same_content"] and result.verdict != "sure"
    is_miss = case["old_scrap"] != "works" and (result.mark != wanted or is_unsure)
    return f"{result.mark}, {result.verdict}" if is_miss else ""


def _typed(case: Case, items: list[Item] | None) -> list[Item] | None:
    """A peer gives text, which is converted for it as Scrapline would."""
    recipe = read_keys({"url": ADDRESS, **case["scrap"]})[1].recipe
    types = recipe.field_types or {}

    def value(name: str, text: str | None) -> object:
        if text is None or types[name] == "url":
            return text and urljoin(ADDRESS, text)
        try:
            return convert(" ".join(text.split()), types[name] or "text", recipe.locale)
        except UnreadableError:
            return None

    return items and [{name: value(name, text) for name, text in item.items()} for item in items]


def _synthetic(shop_case: Case) -> list[Result]:
    """A listing in which a fifth of the prices have dropped, and a single product."""

    def judge(case: Case, items: list[Item] | None) -> str:
        found = {item["name"]: (item["price"] or {}).get("amount") for item in items or ()}
        return "refused" if not items else "right" if found == case["after"] else "wrong"

    seed, results = shop_case["seed"], []
    shop = shops.Shop(seed, shop_case["kind"])
    first, *_ = names = list(shop.prices)
    shop.reduce(*names[seed % 2 :: 5])
    for scrap, old, new, after in (
        (shops.LISTING, shop.old_listing(), shop.new_listing(), shop.prices),
        (shops.ONE_ITEM, shop.old_item(), shop.new_item(), {first: shop.prices[first]}),
    ):
        keys = dict(read_keys({"url": ADDRESS, **scrap})[1].keys)
        page = tried(keys, HtmlDocument(ADDRESS, old), Deadline(60))
        assert page
        same = scrap is shops.LISTING or seed % 2 == 1
        case = {"scrap": scrap, "before": page.items, "after": after, "old_scrap": "fails"}
        results.append(attempt(case | {"same_content": same}, old, new, judge))
    return results


def attempt(case: Case, before: str, after: str, judge: Judge) -> Result:
    keys = read_keys({"url": ADDRESS, **case["scrap"]})[1].keys
    old, new, deadline = HtmlDocument(ADDRESS, before), HtmlDocument(ADDRESS, after), Deadline(60)
    repair = find_repair(keys, LastGood(items=case["before"], document=old), new, deadline)
    page = tried(dict(keys), new, deadline)
    misread = page and misread_field(keys, case["before"], page.items, new, lambda: old, deadline)
    mark = judge(case, repair.items or None)
    return Result(case=case, verdict=repair.verdict, mark=mark, is_held_back=bool(misread))


def _measures(results: list[Result]) -> Measures:
    controls = [r for r in results if r.case["old_scrap"] == "works"]
    negatives = [r for r in results if r.case["after"] is None]
    broken = [r for r in results if r.case["after"] is not None and r.case["old_scrap"] != "works"]
    unchanged = [r for r in broken if r.case["same_content"]]
    silent = [r for r in broken if r.case["old_scrap"] == "wrong values"]
    measures = {
        "cases": size(results),
        "right": count(r.mark == "right" for r in broken),
        "wrong": faults(r.mark == "wrong" for r in broken),
        "wrong_and_sure": faults(r.mark == "wrong" and r.verdict == "sure" for r in results),
        "sure_with_same_content": count(r.verdict == "sure" for r in unchanged),
        "negatives_refused": count(r.mark == "refused" for r in negatives),
        "silent_caught": count(r.is_held_back for r in silent),
        "controls_held_back": faults(r.is_held_back for r in controls),
    }
    return {name: measure for name, measure in measures.items() if measure.of}
