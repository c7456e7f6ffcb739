"""`try URL` on the dev split of web-content-extraction-benchmark, in that repository's layout."""

import json
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, quantiles

from selectolax.lexbor import LexborHTMLParser

from benchmarks.accuracy.floors import Measure, Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import (
    Case,
    document,
    print_misses,
    run_all,
    scored_apart,
    site_of,
    snapshot_of,
)
from benchmarks.accuracy.swaps import is_caught, with_partners
from benchmarks.accuracy.watches import Watch
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.learn.discover.discovery import discover
from scrapline.learn.discover.reading import Reading
from scrapline.page.documents.document import Document

_KINDS = dict.fromkeys(("article", "documentation", "service"), "text")
_KINDS |= {"collection": "listing", "listing": "listing", "product": "product"}


@dataclass(frozen=True, kw_only=True)
class Result:
    is_right_kind: bool = False
    is_sure: bool = False
    text_f1: float = 0
    seconds: float = 0  # of CPU, for discovery
    # Each is None if the page has no snippet to edit, or is a product's.
    sees_edit: bool | None = None
    sees_boilerplate: bool | None = None
    catches_a_swap: bool | None = None

    @property
    def is_miss(self) -> bool:
        checks = self.is_right_kind, self.sees_edit, self.catches_a_swap
        return False in checks or bool(self.sees_boilerplate)


def score(folder: Path, misses: bool) -> Scores:
    among = with_partners(labelled(folder))
    results = run_all(_tried, among)
    if misses:
        print_misses(among, (result if result.is_miss else "" for result in results))
    slow = quantiles([result.seconds for result in results] * 2, n=20)[-1]
    print(f"wcxb: discovery takes at most {slow:.2f} s of CPU on 95% of the pages")
    return scored_apart("wcxb", among, results, _measures)


def labelled(folder: Path) -> list[Case]:
    """Without the kinds of page that the rule does not cover, such as forums."""
    split, found = folder / "dev", []
    for file in sorted(split.glob("ground-truth/*.json")):
        labels = json.loads(file.read_text())
        if kind := _KINDS.get(labels["_internal"]["page_type"]["primary"]):
            url, page = labels["url"], split / f"html/{file.stem}.html.gz"
            about = {"id": file.stem, "url": url, "site": site_of(url), "kind": kind, "file": page}
            found.append(labels["ground_truth"] | about)
    return found


def _tried(case: Case) -> Result:
    page = document(case["file"], url=case["url"])
    began = time.process_time()
    try:
        found = discover(page, Deadline(60))
    except ScrapeError:
        return Result()
    # The best text is always among the alternatives, and is what `--as text` would take.
    texts = (r.page.items[0]["text"] for r in (found.best, *found.alternatives) if r.kind == "text")
    is_edited = case["kind"] != "product"
    return Result(
        seconds=time.process_time() - began,
        is_right_kind=found.best.kind == case["kind"],
        is_sure=not found.doubts,
        text_f1=word_f1(next(texts, ""), case["main_content"] or ""),
        sees_edit=_sees(found.best, page, case["with"]) if is_edited else None,
        sees_boilerplate=_sees(found.best, page, case["without"]) if is_edited else None,
        catches_a_swap=is_caught(found.best.keys, case),
    )


def _sees(proposed: Reading, page: Document, snippets: list[str]) -> bool | None:
    if (markup := edited(page.text, snippets)) is None:
        return None
    watch = Watch(proposed.keys, snapshot_of(page.text.encode(), url=page.url))
    return bool(watch.alert_on(snapshot_of(markup.encode(), url=page.url)))


def edited(markup: str, snippets: list[str]) -> str | None:
    """The page with a word put into the first snippet that stands once in the body's text."""
    tree = LexborHTMLParser(markup)
    nodes = [
        node
        for node in (tree.body.traverse(include_text=True) if tree.body else ())
        if node.is_text_node and node.parent and node.parent.tag not in ("script", "style")
    ]
    texts = [" ".join((node.text_content or "").split()) for node in nodes]
    whole = " ".join(filter(None, texts))
    for snippet in (" ".join(snippet.split()) for snippet in snippets):
        for node, text in zip(nodes, texts, strict=True) if whole.count(snippet) == 1 else ():
            if snippet in text:
                first, _, rest = snippet.partition(" ")
                node.replace_with(f" {text.replace(snippet, f'{first} zebra {rest}')} ")
                return tree.html
    return None


def word_f1(found: str, expected: str) -> float:
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, expected))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1


def _measures(results: list[Result]) -> Measures:
    text_f1 = round(fmean([r.text_f1 for r in results] or [0]), 3)
    boilerplate = [r.sees_boilerplate for r in results if r.sees_boilerplate is not None]
    return {
        "cases": size(results),
        "kind_right": count(r.is_right_kind for r in results),
        "sure_and_wrong": faults(r.is_sure and not r.is_right_kind for r in results),
        "text_f1": Measure(text_f1, len(results)),
        "edit_seen": count(r.sees_edit for r in results if r.sees_edit is not None),
        "boilerplate_seen": faults(boilerplate),
        "swap_caught": count(r.catches_a_swap for r in results if r.catches_a_swap is not None),
    }
