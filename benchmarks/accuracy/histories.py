"""Real pages, version after version: the scrap that `try URL` proposes is run on each."""

import json
import lzma
from functools import partial
from pathlib import Path

from benchmarks.accuracy.floors import Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import (
    ADDRESS,
    Case,
    cases,
    parsed,
    print_misses,
    run_all,
    scored_apart,
)
from benchmarks.accuracy.watches import reported
from scrapline.domain.deadline import Deadline
from scrapline.domain.spec.spec import Spec
from scrapline.learn.candidate import tried
from scrapline.learn.discover.discovery import discover

Step = tuple[str, str | None]  # its label, and its fault if it has one


def score(folder: Path, misses: bool) -> Scores:
    among = cases(folder)
    results = run_all(partial(_followed, folder), among)
    if misses:
        found = ({n: fault for n, (_, fault) in enumerate(steps, 1) if fault} for steps in results)
        print_misses(among, found)
    return scored_apart("histories", among, results, _measures)


def _followed(folder: Path, case: Case) -> list[Step]:
    versions = json.loads(lzma.decompress((folder / case["file"]).read_bytes()))
    pages = (parsed(text.encode(), f"{case['content_type']}; charset=utf-8") for text in versions)
    proposed = discover(next(pages), Deadline(60)).best
    recipe = Spec.from_keys({"url": ADDRESS} | proposed.keys).recipe
    baseline, steps = proposed.page.items, []
    for step, page in zip(case["steps"][1:], pages, strict=True):
        read = tried(proposed.keys, page, Deadline(60))
        changes = reported(recipe, baseline, read.items) if read else None
        steps.append((step["label"], _fault(step, changes)))
        baseline = read.items if read else baseline
    return steps


def _fault(step: Case, changes: list[str] | None) -> str | None:
    """`changes` is None if the run failed."""
    if step["label"] == "noise" and changes is None:
        return None if step.get("broken") else "failed"
    if step["label"] == "noise":
        return "false_alert" if changes else None
    if step["label"] != "real":
        return None
    if not changes:
        return "silent"
    told = _folded(" ".join(changes))
    return None if all(_folded(phrase) in told for phrase in step["must"]) else "phrase_missing"


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace(",", ".").split())


def _measures(series: list[list[Step]]) -> Measures:
    real = [fault for steps in series for label, fault in steps if label == "real"]
    noise = [fault for steps in series for label, fault in steps if label == "noise"]
    return {
        "cases": size(series),
        "real_told": count(fault is None for fault in real),
        "real_silent": faults(fault == "silent" for fault in real),
        "false_alerts": faults(fault == "false_alert" for fault in noise),
        "false_failures": faults(fault == "failed" for fault in noise),
        "faultless_series": count(not any(fault for _, fault in steps) for steps in series),
    }
