"""Whether a run notices that its address now gives another real page."""

import gzip
from pathlib import Path

from benchmarks.accuracy.floors import Measures, Scores, count, size
from benchmarks.accuracy.products import labelled_at_zyte
from benchmarks.accuracy.sets import Case, print_misses, run_all, scored_apart, snapshot_of
from benchmarks.accuracy.watches import Watch
from scrapline.domain.snapshots import Snapshot
from scrapline.learn.discover.columns import Keys


def with_partners(among: list[Case]) -> list[Case]:
    """Each with another page: of its site if there is one, or else of its kind."""
    partnered = []
    for number, case in enumerate(among):
        others = [one for one in among[number + 1 :] + among[:number] if one["url"] != case["url"]]
        other = min(
            others,
            key=lambda one: (one["site"] != case["site"], one.get("kind") != case.get("kind")),
            default=case,
        )
        partnered.append(
            case | {"other": other["file"], "is_same_site": other["site"] == case["site"]}
        )
    return partnered


def is_caught(keys: Keys, case: Case) -> bool | None:
    """The other page comes at the same address, with no redirect to give it away."""
    watch = Watch(keys, _at(case["file"], case["url"]))
    return None if watch.held_back else watch.alert_on(_at(case["other"], case["url"])) is None


def score_products(folder: Path, misses: bool) -> Scores:
    among = with_partners(labelled_at_zyte(folder))
    results = run_all(_as_a_product, among)
    if misses:
        print_misses(among, ("another page passes" * (one is False) for one in results))
    return scored_apart("product-pages.swapped", among, results, _measures)


def _as_a_product(case: Case) -> bool | None:
    return is_caught({"product": True}, case)


def _at(file: Path, url: str) -> Snapshot:
    return snapshot_of(gzip.decompress(file.read_bytes()), url=url)


def _measures(results: list[bool | None]) -> Measures:
    return {"cases": size(results), "swap_caught": count(r for r in results if r is not None)}
