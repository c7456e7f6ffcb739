"""Values as they are stored. A field at its default is left out.

Specs are JSON text, and items and changes are compressed JSON. Whatever a page or a user
wrote is therefore never a BSON key, an operator or a number that BSON cannot hold.
"""

import json
import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import MISSING, astuple, fields, replace
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, get_args

from scrapline.domain.alerts.deliveries import Delivery
from scrapline.domain.changes.baseline import Baseline
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.diff.passages import Setting
from scrapline.domain.hashes import stable_hash
from scrapline.domain.items import encode
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import (
    Damaged,
    Fire,
    LastRun,
    Lease,
    Mode,
    Quota,
    Request,
    Scrap,
)
from scrapline.domain.snapshots import KeptSnapshot
from scrapline.domain.spec.applied import AppliedFrom, Location
from scrapline.domain.spec.repairs import Repairs
from scrapline.domain.spec.revisions import Revision
from scrapline.domain.spec.spec import Spec
from scrapline.store.connection import Document

FORMAT = 3

# What reading a damaged document can raise.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, zlib.error)
# The values that are stored as documents of their own, by the field that holds them.
_NESTED: dict[str, type] = {
    "fire": Fire,
    "request": Request,
    "lease": Lease,
    "quota": Quota,
    "baseline": Baseline,
    "coverage": Coverage,
    "last": LastRun,
    "revision": Revision,
    "repairs": Repairs,
    "applied": AppliedFrom,
    "file": Location,
}
_VALUES = {*_NESTED.values(), Delivery}
_CHECKED: dict[object, type] = {datetime: datetime, datetime | None: datetime, int: int, str: str}

T = TypeVar("T")
_log = logging.getLogger(__name__)


def pack(value: Any) -> bytes:
    return zlib.compress(encode(value).encode(), 3)


def unpack(blob: bytes) -> Any:
    return json.loads(zlib.decompress(blob).decode())


def scrap_document(scrap: Scrap) -> Document:
    document = _document(scrap) | {k: v for k, v in _derived(scrap).items() if v != []}
    document |= {"format": FORMAT, "mode": scrap.mode, "rev": scrap.rev, "broken": scrap.broken}
    document["_id"] = document.pop("id")
    return document


def scrap_update(old: Scrap, new: Scrap) -> Document:
    """The update that turns one into the other. An emptied field is unset: null is indexed."""
    put: Document = {} if new.spec is old.spec else _derived(new)
    drop = {}
    for name, _ in _defaults(Scrap):
        value = getattr(new, name)
        if value is getattr(old, name) or name == "spec":
            continue
        if value is None:
            drop[name] = ""
        else:
            put[name] = _stored(value)
    if new.broken != old.broken:
        put["broken"] = new.broken
    return {"$set": put, "$unset": drop} if drop else {"$set": put}


def read_scrap(document: Document) -> Scrap | Damaged:
    try:
        if "damaged" in document:
            raise ValueError(document["damaged"])
        values = document | {"id": document["_id"], "spec": Spec.from_json(document["spec"])}
        if document["mode"] not in get_args(Mode) or "rev" not in document:
            raise ValueError("no valid mode or rev")
        scrap: Scrap = _read(Scrap, values)
    except MALFORMED as error:
        return Damaged(document["_id"], str(document.get("name", document["_id"])), describe(error))
    return scrap


def readable(
    read: Callable[[Document], T], documents: Iterable[Document], what: str
) -> Iterator[T]:
    """A damaged document costs only itself."""
    for document in documents:
        try:
            yield read(document)
        except MALFORMED as error:
            _log.warning(
                "The stored %s %s is damaged (%s).", what, document["_id"], describe(error)
            )


def describe(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]


def run_document(run: Run) -> Document:
    document = _document(replace(run, changes=(), met=(), snapshots=()))
    document["_id"] = document.pop("id")
    if run.changes:
        document |= {"changes": _pack_changes(run.changes), "changed": True}
    if run.met:
        document["met"] = _pack_changes(run.met)
    if run.snapshots:
        document["snapshots"] = pack_snapshots(run.snapshots)
    return document


def read_run(document: Document) -> Run:
    values = document | {"id": document["_id"]}
    for name in document.keys() & {"changes", "met"}:
        values[name] = unpack_changes(document[name])
    if "snapshots" in document:
        values["snapshots"] = unpack_snapshots(document["snapshots"])
    values["deliveries"] = tuple(map(read_delivery, document.get("deliveries", ())))
    run: Run = _read(Run, values)
    return run


def read_delivery(document: Document) -> Delivery:
    delivery: Delivery = _read(Delivery, document)
    return delivery


def read_location(document: Document) -> Location:
    location: Location = _read(Location, document)
    return location


def unpack_changes(blob: bytes) -> tuple[Change, ...]:
    return tuple(
        Change(kind, key, item, old, tuple(rules), Setting(*setting))
        for kind, key, item, old, rules, *setting in unpack(blob)
    )


def pack_snapshots(snapshots: Sequence[KeptSnapshot]) -> bytes:
    return pack([[kept.file, kept.url, kept.status, kept.headers] for kept in snapshots])


def unpack_snapshots(blob: bytes) -> tuple[KeptSnapshot, ...]:
    return tuple(
        KeptSnapshot(file=file, url=url, status=status, headers=headers)
        for file, url, status, headers in unpack(blob)
    )


def _pack_changes(changes: Sequence[Change]) -> bytes:
    def setting(one: Setting) -> tuple[object, ...]:
        return astuple(one) if one.title or one.headings or one.stamps else ()

    return pack([[c.kind, c.key, c.item, c.old, c.rules, *setting(c.setting)] for c in changes])


def lane(place: str | None, priority: int) -> int | str:
    """A place has lanes of its own in the index of due scraps, which no other tick reads."""
    return priority if place is None else f"{place}:{priority}"


def _derived(scrap: Scrap) -> Document:
    """The spec, with the parts of it that queries need."""
    spec = scrap.spec
    return {
        "spec": spec.json,
        "host": spec.host,
        "tags": spec.tags,
        "priority": lane(spec.place, spec.priority),
        "timeout_ms": round(spec.timeout.total_seconds() * 1000),
        "spread": stable_hash(scrap.name),
        "cadence": encode(spec.schedule.cadence),
        "offset_s": int(spec.schedule.offset(scrap.name).total_seconds()),
    }


@cache
def _defaults(cls: type) -> list[tuple[str, Any]]:
    return [
        (field.name, field.default if field.default_factory is MISSING else field.default_factory())
        for field in fields(cls)
    ]


@cache
def _expected(cls: type) -> dict[str, type | None]:
    return {field.name: _CHECKED.get(field.type) for field in fields(cls)}


def _document(value: Any) -> Document:
    cls: type = type(value)
    return {
        name: _stored(member)
        for name, default in _defaults(cls)
        if (member := getattr(value, name)) != default or default is MISSING
    }


def _stored(value: Any) -> Any:
    if type(value) in _VALUES:
        return _document(value)
    return [_stored(member) for member in value] if isinstance(value, tuple) else value


def _read(cls: type, document: Document) -> Any:
    expected = _expected(cls)
    values = {}
    for name, value in document.items():
        if name in expected:
            if (kind := expected[name]) and not isinstance(value, kind):
                raise TypeError(f"{name} is not a {kind.__name__}")
            plain = tuple(value) if isinstance(value, list) else value
            values[name] = _read(_NESTED[name], value) if name in _NESTED else plain
    return cls(**values)
