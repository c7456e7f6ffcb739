"""Each scrap's memory. It never expires."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from pymongo.errors import DuplicateKeyError

from scrapline.domain import limits
from scrapline.domain.changes.memory import Memory, Origin, Remembered, Trail
from scrapline.domain.changes.states import State
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import KeptSnapshot
from scrapline.store.connection import Database, Document, time_for, translated
from scrapline.store.documents import pack, pack_snapshots, readable, unpack, unpack_snapshots

_AS_THEY_ARE = ("entry", "outdated", "unknown", "amounts", "doubts", "unrepaired")
_ITEMS_AT_ONCE, _AS_LARGE_AS_ITEMS = 5000, 25  # since one item may be a long text


@translated
def memory(db: Database, scrap_id: str) -> Memory | None:
    document = db.latest.find_one({"_id": scrap_id})
    return None if document is None else _read(document)


@translated
def memories(db: Database, scrap_ids: Sequence[str]) -> dict[str, Memory]:
    """By scrap, and without any that is damaged."""
    found = db.latest.find({"_id": {"$in": list(scrap_ids)}})
    return dict(readable(lambda one: (one["_id"], _read(one)), found, "baseline"))


def in_turn(db: Database, scraps: Sequence[Scrap]) -> Iterator[tuple[Scrap, Memory | None]]:
    """Small ones are read many at a time. None for one that is missing or damaged."""
    batch: list[Scrap] = []
    size = 0
    for scrap in scraps:
        batch.append(scrap)
        size += _AS_LARGE_AS_ITEMS + (scrap.baseline.count if scrap.baseline else 0)
        if size >= _ITEMS_AT_ONCE or scrap is scraps[-1]:
            found = memories(db, [one.id for one in batch])
            yield from ((one, found.get(one.id)) for one in batch)
            batch, size = [], 0


def _read(document: Document) -> Memory:
    pages = unpack_snapshots(document["pages"])
    return Memory(
        remembered=tuple(_remembered(row, pages) for row in unpack(document["remembered"])),
        spec_json=document["spec"],
        snapshots=pages[: document["latest_pages"]],
        alerted=unpack(document["alerted"]),
        rest=_remembered(unpack(document["rest"]), pages) if document.get("rest") else None,
        day=document.get("day"),
    )


def memory_document(memory: Memory) -> Document:
    """Raises ScrapeError if MongoDB could not hold it."""
    pages = _Pages(memory.snapshots)
    remembered = pack([_row(one, pages) for one in memory.remembered])
    rest = pack(_row(memory.rest, pages)) if memory.rest else None
    if len(remembered) + len(rest or b"") > limits.STORED_BYTES:
        raise limits.too_large(
            f"Even compressed, the result is over {limits.STORED_BYTES // limits.MB} MB",
            "Extract fewer or shorter fields",
        )
    return {
        "remembered": remembered,
        "rest": rest,
        "spec": memory.spec_json,
        "pages": pack_snapshots(pages.listed),
        "latest_pages": len(memory.snapshots),
        "alerted": pack(memory.alerted),
        "day": memory.day,
    }


def advance(db: Database, scrap_id: str, fence: int, document: Document) -> None:
    # The fence keeps a worker that wakes late from overwriting a newer run's items:
    # its filter misses, and the upsert then collides with the document that is there.
    older = {"_id": scrap_id, "fence": {"$lt": fence}}
    with suppress(DuplicateKeyError), time_for(len(document["remembered"]) // 50_000):
        db.latest.update_one(older, {"$set": document | {"fence": fence}}, upsert=True)


class _Pages:
    """Each snapshot is stored once, and items name it by its number."""

    def __init__(self, latest: Sequence[KeptSnapshot]) -> None:
        self.listed = list(latest)
        self._numbers = {(page.file, page.url): number for number, page in enumerate(latest)}

    def number_of(self, page: KeptSnapshot) -> int:
        number = self._numbers.setdefault((page.file, page.url), len(self.listed))
        if number == len(self.listed):
            self.listed.append(page)
        return number


def _row(one: Remembered, pages: _Pages) -> Document:
    origin = one.origin
    rare = {
        "origin": origin and [list(map(pages.number_of, origin.pages)), origin.row, origin.rows],
        "details": [page and pages.number_of(page) for page in one.details],
        "trail": one.trail and asdict(one.trail),
        **{name: getattr(one, name) for name in _AS_THEY_ARE},
    }
    row = {"item": one.item, "state": one.state, "was_listed": one.was_listed}
    return row | {name: value for name, value in rare.items() if value}


def _remembered(row: Document, pages: Sequence[KeptSnapshot]) -> Remembered:
    values = _with_tuples(row)
    values["state"] = State(row["state"])
    if origin := row.get("origin"):
        values["origin"] = Origin(tuple(pages[number] for number in origin[0]), *origin[1:])
    if trail := row.get("trail"):
        values["trail"] = Trail(**_with_tuples(trail))
    if details := row.get("details"):
        values["details"] = tuple(None if number is None else pages[number] for number in details)
    return Remembered(**values)


def _with_tuples(row: Document) -> Document:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in row.items()}
