"""Most runs find nothing. After two days, a day's worth of them is folded into the last one.

That run's document then has `earlier`: the ids of the others, and what else was their own. So
whatever dumps, expires or purges runs needs to know nothing of this.
"""

import heapq
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count

from pymongo import DeleteMany, UpdateMany

from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import MALFORMED, pack, unpack

# Until then a run's own document keeps a late worker or reaper from recording it again.
_FOLDED_AFTER = timedelta(hours=48)
_LONGEST_STRETCH = timedelta(days=1)  # by which one may outlive `keep`
_LOOKED_AT = 200
_NOT_QUIET = (
    "changes",
    "met",
    "snapshots",
    "deliveries",
    "silent",
    "projection",
    "repair",
    "earlier",
)
_OWN = ("_id", "fence", "fire", "started_at", "duration_ms", "expire_at", "baseline")
_UNFOLDED: Document = {"earlier": {"$exists": False}}
_MS = timedelta(milliseconds=1)


@translated
def fold(db: Database, scrap_id: str, now: datetime) -> None:
    """It can be repeated, or cut off anywhere: a run is deleted only once another holds it."""
    old = {"scrap_id": scrap_id, "started_at": {"$lt": now - _FOLDED_AFTER}}
    # Only whether it has them matters, and they can be large.
    marks = {
        name: {"$cond": [f"${name}", True, "$$REMOVE"]} for name in ("changes", "met", "projection")
    }
    newest: list[Document] = [
        {"$match": old},
        {"$sort": {"started_at": -1}},
        {"$limit": _LOOKED_AT},
    ]
    found = list(db.runs.aggregate([*newest, {"$set": marks}], hint="of_scrap"))
    held = {raw.hex() for one in found for raw in one.get("earlier", {}).get("ids", ())}
    spent = [one["_id"] for one in found if one["_id"] in held]
    writes: list[UpdateMany | DeleteMany] = []
    for last, *others in _stretches(
        one for one in found if _is_quiet(one) and one["_id"] not in held
    ):
        earlier = {
            "ids": [bytes.fromhex(one["_id"]) for one in others],
            "rows": _rows(last, others),
        }
        if (
            others
            and db.runs.update_one(
                {"_id": last["_id"]} | _UNFOLDED, {"$set": {"earlier": earlier}}
            ).modified_count
        ):
            spent += [one["_id"] for one in others]
    if spent:
        writes.append(DeleteMany({"_id": {"$in": spent}} | _UNFOLDED))
    # A run's copy of the baseline serves only to settle it, which a later run shows is done.
    if settled := [one["_id"] for one in found if "baseline" in one]:
        writes.append(UpdateMany({"_id": {"$in": settled}}, {"$unset": {"baseline": ""}}))
    if writes:
        db.runs.bulk_write(writes)


def folded(db: Database, run_id: str) -> Document | None:
    """The document of a run that has been folded into another."""
    if not _is_an_id(run_id):
        return None
    holder = db.runs.find_one({"earlier.ids": bytes.fromhex(run_id)}, hint="folded")
    return next((one for one in _earlier(holder) if one["_id"] == run_id), None) if holder else None


def unfolded(documents: Iterable[Document]) -> Iterator[Document]:
    """Newest first, as they come, with each folded run in its place."""
    waiting: list[tuple[float, int, Document]] = []
    ids, order = set[str](), count()
    for document in documents:
        while waiting and waiting[0][2]["started_at"] > document["started_at"]:
            ids.discard(waiting[0][2]["_id"])
            yield heapq.heappop(waiting)[2]
        if document["_id"] not in ids:  # as it is, if a fold was cut off before its deletion
            yield document
        for one in _earlier(document):
            if one["_id"] not in ids:
                ids.add(one["_id"])
                heapq.heappush(waiting, (-one["started_at"].timestamp(), next(order), one))
    yield from (one for *_, one in sorted(waiting))


def _is_quiet(run: Document) -> bool:
    is_plain = run.get("outcome") == "ok" and run.get("fire", {}).get("attempt") == 1
    return is_plain and run.keys().isdisjoint(_NOT_QUIET) and _is_an_id(run["_id"])


def _is_an_id(text: str) -> bool:
    return len(text) == 24 and set(text) <= set("0123456789abcdef")


def _stretches(runs: Iterable[Document]) -> list[list[Document]]:
    """Of runs that differ only in their ids and times. Each is newest first."""
    stretches: list[list[Document]] = []
    open_ones: dict[str, list[Document]] = {}
    for run in runs:
        common = repr([_without(run, _OWN), _without(run["fire"], ("id", "at"))])
        stretch = open_ones.get(common)
        if stretch is None or stretch[0]["started_at"] - run["started_at"] > _LONGEST_STRETCH:
            stretches.append(stretch := [])
            open_ones[common] = stretch
        stretch.append(run)
    return stretches


def _rows(last: Document, others: list[Document]) -> bytes:
    def row(run: Document) -> list[object]:
        times = run["started_at"], run["fire"]["at"]
        before = [(last["started_at"] - time) // _MS for time in times]
        return [run["fence"], run["fire"]["id"], run["duration_ms"], *before]

    return pack(list(map(row, others)))


def _earlier(last: Document) -> Iterator[Document]:
    try:
        common, rows = _without(last, ("earlier", "baseline")), unpack(last["earlier"]["rows"])
    except MALFORMED:
        return  # it holds no others; or they are damaged, and cost only themselves
    for raw, (fence, fire_id, duration_ms, *before) in zip(
        last["earlier"]["ids"], rows, strict=True
    ):
        started_at, fire_at = (last["started_at"] - ms * _MS for ms in before)
        own = {
            "_id": raw.hex(),
            "fence": fence,
            "started_at": started_at,
            "duration_ms": duration_ms,
        }
        yield common | own | {"fire": last["fire"] | {"id": fire_id, "at": fire_at}}


def _without(document: Document, names: Iterable[str]) -> Document:
    return {name: document[name] for name in sorted(document.keys() - set(names))}
