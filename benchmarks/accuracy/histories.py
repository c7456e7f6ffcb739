"""Real pages, version after version: the scrap that `try URL` proposes is run on each."""

import json
import lzma
from functools import partial
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.accuracy.floors import Measures, Scores, count, faults, size
from benchmarks.accuracy.series import made_up
from benchmarks.accuracy.sets import Case, cases, print_misses, run_all, scored_apart, snapshot_of
from benchmarks.accuracy.watches import Watch, differing_lines
from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.documents import parsed
from scrapline.learn.discover.discovery import discover

Step = tuple[str, str | None]  # its label, and its fault if it has one


def score(folder: Path, misses: bool) -> Scores:
    among = cases(folder)
    both = run_all(partial(_followed, folder), among)
    ours, plain = [pair[0] for pair in both], [pair[1] for pair in both]
    if misses:
        found = ({n: fault for n, (_, fault) in enumerate(steps, 1) if fault} for steps in ours)
        print_misses(among, found)
    synthetic = [_steps(*series) for series in made_up()]
    return {
        **scored_apart("histories", among, ours, _measures),
        "histories.plain_diff": _measures(plain),
        "histories.synthetic": _measures([pair[0] for pair in synthetic]),
        "histories.synthetic.plain_diff": _measures([pair[1] for pair in synthetic]),
    }


def versions_of(folder: Path, case: Case) -> list[Snapshot]:
    texts = json.loads(lzma.decompress((folder / case["file"]).read_bytes()))
    return [snapshot_of(text.encode(), f"{case['content_type']}; charset=utf-8") for text in texts]


def _followed(folder: Path, case: Case) -> tuple[list[Step], list[Step]]:
    return _steps(case["steps"], versions_of(folder, case))


def _steps(steps: list[Case], pages: list[Snapshot]) -> tuple[list[Step], list[Step]]:
    """By the proposed scrap, and by a plain diff of the visible text."""
    watch = Watch(discover(parsed(pages[0], Deadline(60)), Deadline(60)).best.keys, pages[0])
    texts, ours, plain = [_visible_text(pages[0])], [], []
    for step, page in zip(steps[1:], pages[1:], strict=True):
        ours.append((step["label"], _fault(step, watch.alert_on(page))))
        texts.append(_visible_text(page))
        differences = [differing_lines(*texts[-2:])] if texts[-2] != texts[-1] else []
        plain.append((step["label"], _fault(step, differences)))
        page.parsed.clear()
    return ours, plain


def _visible_text(page: Snapshot) -> str:
    """As the peers take it: a line for each run of text, and data as it stands."""
    if "html" not in page.content_type:
        return page.body.decode()
    tree = LexborHTMLParser(page.body)
    tree.strip_tags(["head", "script", "style", "noscript", "template"])
    return tree.text(separator="\n", strip=True, skip_empty=True)


def _fault(step: Case, changes: list[str] | None) -> str | None:
    """`changes` is None if the run failed."""
    if step["label"] == "noise" and changes is None:
        return None if step.get("broken") else "failed"
    if step["label"] == "noise":
        return "false_alert" if changes else None
    if step["label"] != "real":
        return None
    if not changes:
        return "held_back" if changes is None else "silent"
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
        "real_held_back": faults(fault == "held_back" for fault in real),
        "phrase_missing": faults(fault == "phrase_missing" for fault in real),
        "false_alerts": faults(fault == "false_alert" for fault in noise),
        "false_failures": faults(fault == "failed" for fault in noise),
        "faultless_series": count(not any(fault for _, fault in steps) for steps in series),
    }
