"""A chosen value, while unrelated blocks around it are inserted, removed and reordered.

The pages are real and the edits are synthetic. The scrap must keep its value or fail.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.accuracy import products
from benchmarks.accuracy.floors import Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import ADDRESS, Case, document, print_misses, run_all, scored_apart
from scrapline.domain.deadline import Deadline
from scrapline.domain.spec.spec import Spec
from scrapline.files.reader import read_keys
from scrapline.learn.candidate import tried
from scrapline.learn.inducer import selector_for_one
from scrapline.learn.names import positional_step
from scrapline.learn.repair.misreads import displaced_field
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.outline import Element, Outline

Outcome = Literal["kept", "failed", "another"]

MARK = "data-scrapline-chosen"
_BLOCKS = frozenset("div p li tr section article ul ol table dl aside".split())
_VALUES, _EDITS = 2, 2
_WORDS = "gift delivery bundle extra trade student weekend spare refill deposit".split()


def score(folder: Path, misses: bool) -> Scores:
    among = products.labelled_at_zyte(folder)
    results = run_all(_trials, among)
    if misses:
        print_misses(
            among,
            (
                [t for t in trials if t[1] == ("failed" if t[0] == "real" else "another")]
                for trials in results
            ),
        )
    return scored_apart("shuffles", among, results, _measures)


def shuffled(html: str, chance: random.Random) -> str:
    """With three edits among the blocks around the element that has the attribute `MARK`."""
    tree = LexborHTMLParser(html)
    for _ in range(3):
        chosen = tree.css_first(f"[{MARK}]")
        assert chosen
        # Its own line or row stays whole, since that holds its label.
        around = [node for node in _lineage(chosen) if node.tag in _BLOCKS]
        own = chance.choice(around[: chance.choice((1, 2, 4, 12))] or [chosen])
        assert own.parent
        others = [n for n in own.parent.iter() if n.tag in _BLOCKS and n.mem_id != own.mem_id]
        edit = chance.choice(("add", "add a lookalike", "remove", "reorder")[: 4 if others else 2])
        if edit.startswith("add"):
            _insert_like(chance.choice([own, *others]), own, chance, is_plain=edit == "add")
            continue
        other = chance.choice(others)
        if edit == "reorder":
            chance.choice((own.insert_before, own.insert_after))(other)
        other.decompose()
    return tree.html or ""


def outcome(fields: Case, old: HtmlDocument, new: HtmlDocument) -> Outcome:
    """Of a run on the new page, as the judge sees it."""
    keys = dict(read_keys({"url": ADDRESS, "fields": fields})[1].keys)
    before, after = (tried(keys, page, Deadline(60)) for page in (old, new))
    assert before
    recipe = Spec.from_keys(keys).recipe
    if not after or displaced_field(recipe, before.items, after.items, new, lambda: old):
        return "failed"
    return "kept" if after.items == before.items else "another"


def by_position(element: Element) -> str:
    """As a browser's "Copy selector" gives it."""
    steps = [positional_step(one).css for one in element.lineage()]
    return " > ".join(["body", *reversed(steps[:-1])])


def _insert_like(
    model: LexborNode, own: LexborNode, chance: random.Random, *, is_plain: bool
) -> None:
    """With a neighbour's tags, and its classes unless plain, but other words and figures."""
    own.insert_before(model)
    copy = own.prev
    assert copy
    for node in list(copy.traverse(include_text=True)):
        if node.is_text_node and (text := node.text_content or "").strip():
            text = re.sub(r"[^\W\d]{3,}", lambda _: chance.choice(_WORDS), text)
            node.replace_with(re.sub(r"\d", lambda _: chance.choice("123456789"), text))
        elif node.is_element_node:
            for name in [n for n in node.attributes if is_plain or n in (MARK, "id")]:
                del node.attrs[name]


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node and node.tag != "body":
        yield node
        node = node.parent


def _trials(case: Case) -> list[tuple[str, Outcome, str]]:
    """Each with how its selector was made, and that selector."""
    page, chance = document(case["file"]), random.Random(case["id"])
    tree = LexborHTMLParser(page.text)
    tree.strip_tags(["script", "style", "svg"])
    old = HtmlDocument(ADDRESS, tree.html or "")
    outline = Outline.of(old)
    values = [
        e
        for e in outline.elements
        if e.own_size == e.size and 1 < e.size < 40 and re.search(r"\d", e.text)
        if not (e.is_hidden or e.is_furniture or e.is_beside or e.tag == "a")
    ]
    trials = []
    for element in chance.sample(values[:30], min(_VALUES, len(values))):
        element.node.attrs[MARK] = ""
        html = old.tree.html or ""
        del element.node.attrs[MARK]
        html = re.sub(r' data-scrapline-(?!chosen)[\w-]+=""', "", html)
        selectors = {"chosen": selector_for_one(outline, element), "counted": by_position(element)}
        for _ in range(_EDITS):
            new = HtmlDocument(ADDRESS, shuffled(html, chance))
            trials += [
                (how, outcome({"value": css}, old, new), css)
                for how, css in selectors.items()
                if css
            ]
        changed = HtmlDocument(ADDRESS, _with_its_value_changed(html))
        trials += [
            ("real", outcome({"value": s}, old, changed), s) for s in selectors.values() if s
        ]
    return trials


def _with_its_value_changed(html: str) -> str:
    """The control: a run that fails on this has held back a real change."""
    tree = LexborHTMLParser(html)
    for node in list(tree.css(f"[{MARK}]")[0].traverse(include_text=True)):
        if node.is_text_node:
            node.replace_with(
                re.sub(r"\d", lambda d: str(int(d[0]) % 9 + 1), node.text_content or "")
            )
    return tree.html or ""


def _measures(results: list[list[tuple[str, Outcome, str]]]) -> Measures:
    measures = {"cases": size(results)}
    for way in ("chosen", "counted"):
        ends = [end for trials in results for how, end, _ in trials if how == way]
        measures[f"{way}_kept"] = count(end == "kept" for end in ends)
        measures[f"{way}_failed"] = faults(end == "failed" for end in ends)
        measures[f"{way}_another"] = faults(end == "another" for end in ends)
    real = [end for trials in results for how, end, _ in trials if how == "real"]
    return measures | {"real_changes_failed": faults(end == "failed" for end in real)}
