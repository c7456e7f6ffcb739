"""Repair, on real redesigns and on synthetic ones of shops."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import urljoin

from benchmarks import peers
from benchmarks.accuracy import shops
from benchmarks.accuracy.sets import ADDRESS, Case, is_held_out, rule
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
    is_held_back: bool  # though its old selectors gave a result
    seconds: float


def score(folder: Path, *, misses: bool) -> None:
    theirs = rule(folder / "redesigns")
    pairs = list(theirs["cases"]())
    results = [attempt(case, old, new, theirs["score"]) for case, old, new in pairs]
    seen = [result for result in results if not is_held_out(result.case)]
    for result in seen if misses else ():
        case, wanted = result.case, "refused" if result.case["after"] is None else "right"
        is_unsure = case["same_content"] and result.verdict != "sure"
        if case["old_scrap"] != "works" and (result.mark != wanted or is_unsure):
            print(f"  {case['id']}: {result.mark}, {result.verdict}")
    report("seen", seen)
    report("held out", [result for result in results if is_held_out(result.case)])
    report("wholly real", [result for result in results if not result.case.get("constructed")])
    report("all", results)
    report("synthetic shops", list(_synthetic()))
    broken = [pair for pair in pairs if pair[0]["after"] and pair[0]["old_scrap"] != "works"]
    for peer, answers in peers.repairers([[c["scrap"], *html] for c, *html in broken]).items():
        given = (
            theirs["score"](c, _typed(c, items))
            for (c, *_), items in zip(broken, answers, strict=True)
        )
        print(f"repair, {peer}: {marks(given)}")
    times = sorted(result.seconds for result in results)
    print(
        f"repair's CPU: median {times[len(times) // 2]:.2f} s, 95% "
        f"{times[round(0.95 * len(times)) - 1]:.2f} s"
    )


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


def _synthetic() -> Iterator[Result]:
    """Listings in which a fifth of the prices have dropped, and single products."""

    def judge(case: Case, items: list[Item] | None) -> str:
        found = {item["name"]: (item["price"] or {}).get("amount") for item in items or ()}
        return "refused" if not items else "right" if found == case["after"] else "wrong"

    for kind, seed in product(shops.KINDS, range(_SEEDS)):
        shop = shops.Shop(seed, kind)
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
            yield attempt(case | {"same_content": same}, old, new, judge)


def attempt(case: Case, before: str, after: str, judge: Judge) -> Result:
    keys = read_keys({"url": ADDRESS, **case["scrap"]})[1].keys
    old, new, deadline = HtmlDocument(ADDRESS, before), HtmlDocument(ADDRESS, after), Deadline(60)
    began = time.process_time()
    repair = find_repair(keys, LastGood(items=case["before"], document=old), new, deadline)
    seconds = time.process_time() - began
    page = tried(dict(keys), new, deadline)
    misread = page and misread_field(keys, case["before"], page.items, new, lambda: old, deadline)
    mark = judge(case, repair.items or None)
    return Result(
        case=case, verdict=repair.verdict, mark=mark, is_held_back=bool(misread), seconds=seconds
    )


def report(label: str, results: list[Result]) -> None:
    controls = [r for r in results if r.case["old_scrap"] == "works"]
    negatives = [r for r in results if r.case["after"] is None]
    broken = [r for r in results if r.case["after"] is not None and r.case["old_scrap"] != "works"]
    unchanged = [r for r in broken if r.case["same_content"]]
    silent = [r for r in broken if r.case["old_scrap"] == "wrong values"]
    print(
        f"repair, {label}: {marks(r.mark for r in broken)}; "
        f"wrong and sure {sum(r.mark == 'wrong' and r.verdict == 'sure' for r in results)}; "
        f"sure with the same content {sum(r.verdict == 'sure' for r in unchanged)} of "
        f"{len(unchanged)}; "
        f"negatives refused {sum(r.mark == 'refused' for r in negatives)} of {len(negatives)}; "
        f"silent caught {sum(r.is_held_back for r in silent)} of {len(silent)}; "
        f"controls held back {sum(r.is_held_back for r in controls)} of {len(controls)}"
    )


def marks(given: Iterable[str]) -> str:
    counts = Counter(given)
    return f"{counts['right']} right, {counts['wrong']} wrong, {counts['refused']} refused"
