"""Real job files of urlwatch, and a backup of changedetection.io with the pages that it watched."""

import json
import re
import tempfile
from contextlib import closing
from pathlib import Path

import scrapline
from benchmarks.accuracy.floors import Measure, Measures, Scores, count, size
from scrapline.domain.items import Item, as_number
from scrapline.files.importers import changedetection, urlwatch
from scrapline.files.importers.output import write_all
from scrapline.files.reader import read_sources
from tests.support.site import Reply, Site

_SERVED_AT = "http://127.0.0.1:8701"


def score(folder: Path, misses: bool) -> Scores:
    with tempfile.TemporaryDirectory() as scratch:
        jobs = _score_jobs(folder / "urlwatch", Path(scratch), misses)
        watches = _score_watches(folder / "changedetection", Path(scratch) / "backup", misses)
    return {"imports.urlwatch": jobs, "imports.changedetection": watches}


def _score_jobs(folder: Path, scratch: Path, misses: bool) -> Measures:
    """Their addresses are real, so they are only read and never fetched."""
    results = []
    for path in sorted(folder.glob("*.yaml")):
        for one in write_all(urlwatch.read_jobs(path, "hourly"), path, scratch / path.stem):
            results.append(one.result)
            if misses and one.result == "skipped" and "`command`" not in one.notes[0]:
                print(f"  {one.name}: {one.notes[0]}")
        read_sources([scratch / path.stem])
    return {
        "cases": size(results),
        "exact": count(result == "exact" for result in results),
        "imported": count(result in ("exact", "approximate") for result in results),
    }


def _score_watches(folder: Path, scratch: Path, misses: bool) -> Measures:
    list(write_all(changedetection.read_jobs(folder / "backup.zip"), folder, scratch))
    specs = {one.spec.url.removeprefix(_SERVED_AT): one.spec for one in read_sources([scratch])}
    stored = [one for one in json.loads((folder / "expected.json").read_text()) if one["last_text"]]
    agreed = 0
    with closing(Site()) as site, scrapline.Client(home=scratch) as client:
        for watch in stored:
            path, spec = watch["path"], specs[watch["path"]]
            media = "application/json" if path.endswith(".json") else "text/html"
            site[path] = Reply(
                (folder / f"pages/v2{path}").read_bytes(), 200, {"Content-Type": media}
            )
            keys = json.loads(re.sub(r"\$\{secret:\w+}", "a-secret", spec.json))
            keys = {k: v for k, v in keys.items() if k != "notify"} | {"url": site.url + path}
            # It stores the lines that it ignores, where a scrap leaves them out.
            keys.get("text", {}).pop("drop", None)
            found = client.scrape(keys)
            is_same = bool(found.items) and _words(_as_stored(found.items[0])) == _words(
                watch["last_text"]
            )
            agreed += is_same
            if misses and not is_same:
                print(f"  {path}: {found.error or found.items} and not {watch['last_text']!r}")
    return {"cases": size(stored), "same_words": Measure(agreed, len(stored))}


def _as_stored(item: Item) -> str:
    if "text" in item:
        return str(item["text"])
    return f"In Stock: {item['in_stock']} - Price: {float(as_number(item['price']) or 0)}"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
