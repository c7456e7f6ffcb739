"""Values as they are stored. A field at its default is left out.

Specs are JSON text, and items and changes are compressed JSON. Whatever a page or a user
wrote is therefore never a BSON key, an operator or a number that BSON cannot hold.
"""

import json
import zlib
from dataclasses import MISSING, fields
from datetime import datetime
from functools import cache
from typing import Any, get_args

from scrapline.domain import limits
from scrapline.domain.changes.comparison import Change
from scrapline.domain.hashing import stable_hash
from scrapline.domain.items import encode
from scrapline.domain.scheduling.run import Delivery, Run
from scrapline.domain.scheduling.scrap import (
    Baseline,
    Damaged,
    Fire,
    LastRun,
    Lease,
    Mode,
    Quota,
    Request,
    Scrap,
)
from scrapline.domain.spec.spec import Spec
from scrapline.store.connection import Document

# What reading a damaged document can raise.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, zlib.error)
_RUN_BYTES = 14 * limits.MB
_PARTS = {"fire": Fire, "request": Request, "lease": Lease, "baseline": Baseline, "last": LastRun}
_VALUES = {*_PARTS.values(), Quota, Delivery}
_CHECKED: dict[object, type] = {datetime: datetime, datetime | None: datetime, int: int, str: str}


def pack(value: Any) -> bytes:
    return zlib.compress(encode(value).encode(), 3)


def unpack(blob: bytes) -> Any:
    return json.loads(zlib.decompress(blob))


def scrap_document(scrap: Scrap) -> Document:
    document = _document(scrap) | _derived(scrap)
    document |= {"mode": scrap.mode, "rev": scrap.rev, "broken": scrap.broken}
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
        for name, part in _PARTS.items():
            if name in document:
                values[name] = _read(part, document[name])
        values["trend"] = tuple(document.get("trend", ()))
        if document["mode"] not in get_args(Mode) or "rev" not in document:
            raise ValueError("no valid mode or rev")
        scrap: Scrap = _read(Scrap, values)
    except MALFORMED as error:
        return Damaged(document["_id"], str(document.get("name", document["_id"])), describe(error))
    return scrap


def describe(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]


def run_document(run: Run) -> Document:
    """Raises ScrapeError if MongoDB could not hold it."""
    document = _document(run)
    document["_id"] = document.pop("id")
    if run.items is not None:
        document["items"] = pack(run.items)
    if run.changes:
        document["changes"] = pack([[c.kind, c.key, c.item, c.old, c.rules] for c in run.changes])
    if run.history:
        document["changed"] = True
    if len(document.get("items", b"")) + len(document.get("changes", b"")) > _RUN_BYTES:
        raise limits.too_large(
            "The items and their changes are over the 14 MB that one run can store",
            "Extract fewer or shorter fields",
        )
    return document


def read_run(document: Document) -> Run:
    values = document | {"id": document["_id"], "fire": _read(Fire, document["fire"])}
    if "baseline" in document:
        values["baseline"] = _read(Baseline, document["baseline"])
    if "items" in document:
        values["items"] = unpack(document["items"])
    if "changes" in document:
        values["changes"] = tuple(
            Change(kind, key, item, old, tuple(rules))
            for kind, key, item, old, rules in unpack(document["changes"])
        )
    values["deliveries"] = tuple(_read(Delivery, d) for d in document.get("deliveries", ()))
    values |= {name: tuple(document.get(name, ())) for name in ("warnings", "evidence")}
    run: Run = _read(Run, values)
    return run


def _derived(scrap: Scrap) -> Document:
    """The spec, with the parts of it that queries need."""
    spec = scrap.spec
    return {
        "spec": spec.json,
        "host": spec.host,
        "priority": spec.priority,
        "timeout_ms": round(spec.timeout.total_seconds() * 1000),
        "spread": stable_hash(scrap.name),
        "cadence": encode(spec.schedule.cadence),
        "offset_s": int(spec.schedule.offset(scrap.name).total_seconds()),
    }


@cache
def _defaults(cls: type) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in fields(cls)]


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
            values[name] = _read(Quota, value) if name == "quota" else value
    return cls(**values)
