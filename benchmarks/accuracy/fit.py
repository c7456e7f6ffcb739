"""Fit discovery's weights on labelled pages: python -m benchmarks.accuracy.fit FOLDER

It is logistic regression, on the sites that may be tuned on. It rewrites `weights.toml`.
"""

import argparse
import gzip
import math
import random
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import Indel

from benchmarks.accuracy import wcxb
from benchmarks.accuracy.histories import versions_of
from benchmarks.accuracy.sets import Case, cases, document, is_held_out, parsed, run_all
from scrapline.domain.deadline import Deadline
from scrapline.learn.discover.blocks import MARKS, Blocks
from scrapline.learn.discover.discovery import readings_of
from scrapline.learn.discover.fitted import FILE
from scrapline.learn.discover.groups import groups_of
from scrapline.page.outline import outline_of

Signals = Mapping[str, float]
_HEADER = (
    "# Written by `python -m benchmarks.accuracy.fit FOLDER`. docs/discovery.md explains it.\n"
)
_RUN = 4  # words in a row that show a block to be in the labelled text


@dataclass(frozen=True, slots=True)
class Choice:
    """One labelled example: the signals of each option, and which of them is right."""

    options: Sequence[Signals]
    right: int
    weight: float = 1


def fitted(
    choices: list[Choice],
    rounds: int,
    shrinking: float,
    prior: Signals,
    never_for: Collection[str] = (),
) -> dict[str, float]:
    """By Adagrad. `shrinking` pulls each weight towards its `prior`, or else towards 0.

    A signal in `never_for` can only speak against, whatever these few sites suggest.
    """
    weights, steps = defaultdict(float, prior), defaultdict[str, float](lambda: 1e-3)
    uses: defaultdict[str, float] = defaultdict(float)
    for choice in choices:
        for name in {name for option in choice.options for name in option}:
            uses[name] += 1
    order = random.Random(1)
    for _ in range(rounds):
        order.shuffle(choices)
        for choice in choices:
            odds = [math.exp(sum(weights[n] * s for n, s in o.items())) for o in choice.options]
            for number, option in enumerate(choice.options):
                error = (odds[number] / sum(odds) - (number == choice.right)) * choice.weight
                for name, strength in option.items():
                    pull = shrinking * (weights[name] - prior.get(name, 0)) / uses[name]
                    slope = error * strength + pull
                    steps[name] += slope * slope
                    weights[name] -= 0.15 * slope / math.sqrt(steps[name])
                    if name in never_for and weights[name] > 0:
                        weights[name] = 0
    return {name: round(weight, 2) for name, weight in sorted(weights.items())}


def blocks_of(case: Case) -> list[Choice]:
    """Each block is content or not. A page weighs the same whatever its size."""
    outline = outline_of(document(case["file"], url=case["url"]))
    if outline is None or not (labelled := _words(case["main_content"] or "")):
        return []
    blocks = Blocks(outline, groups_of(outline))
    texts = [_words(block.text) for block in blocks.all]
    marks = _are_labelled(texts, labelled)
    size = sum(block.size for block, mark in zip(blocks.all, marks, strict=True) if mark)
    return [
        Choice(({}, dict.fromkeys(signals, 1)), int(mark), (block.size + 20) / max(size, 1500))
        for block, signals, mark in zip(blocks.all, blocks.signals(), marks, strict=True)
    ]


def kind_of(case: Case) -> Choice | None:
    """None if the page cannot be read as what it is, or as anything else."""
    page = parsed(case["body"]) if "body" in case else document(case["file"], url=case["url"])
    signals = readings_of(page, Deadline(60))[1]
    if case["kind"] not in signals or len(signals) < 2:
        return None
    return Choice(list(signals.values()), list(signals).index(case["kind"]), case.get("weight", 1))


def _other_pages(folder: Path) -> list[Case]:
    """The pages that are clear about their kind count twice, as do those that people watch."""
    found = []
    for case in (one for one in cases(folder / "pages") if not is_held_out(one)):
        body = gzip.decompress((folder / "pages" / case["file"]).read_bytes())
        kind = "text" if case["kind"] == "article" else case["kind"]
        found.append({"body": body, "kind": kind, "weight": 2})
    for case in (one for one in cases(folder / "histories") if not is_held_out(one)):
        if case["content_type"] == "text/html":
            body = versions_of(folder / "histories", case)[0].body
            found.append({"body": body, "kind": case["kind"], "weight": 2})
    return found


def _are_labelled(texts: list[list[str]], labelled: list[str]) -> list[bool]:
    """A long block is found by its runs of words, and a short one by its place among the others."""
    runs = {tuple(labelled[n : n + _RUN]) for n in range(len(labelled))}
    steps = Indel.opcodes([word for text in texts for word in text], labelled)
    shared = {n for one in steps if one.tag == "equal" for n in range(one.src_start, one.src_end)}
    marks, start = [], 0
    for text in texts:
        own = [tuple(text[n : n + _RUN]) in runs for n in range(len(text) - _RUN + 1)]
        found = own or [n in shared for n in range(start, start + len(text))]
        marks.append(sum(found) * 2 > len(found))
        start += len(text)
    return marks


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pages = [case for case in wcxb.labelled(folder / "wcxb") if not is_held_out(case)]
    blocks = [choice for own in run_all(blocks_of, pages) for choice in own]
    content = fitted(blocks, 4, 0.5, {}, never_for=MARKS)
    pages += _other_pages(folder)
    kinds = fitted(list(filter(None, run_all(kind_of, pages))), 40, 3, {"score": 0.5})
    # No labelled page is bare, so there a point of a reading's score stays a point.
    _write({"content": content, "kind": kinds | {"score_on_a_bare_page": 1}})


def _write(tables: Mapping[str, Signals]) -> None:
    parts = (
        "\n".join([f"[{table}]", *(f'"{name}" = {w}' for name, w in weights.items() if w)])
        for table, weights in tables.items()
    )
    FILE.write_text(_HEADER + "\n" + "\n\n".join(parts) + "\n")


if __name__ == "__main__":
    main()
