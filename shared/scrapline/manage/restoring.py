"""Putting a dump into a database. A scrap is written after all that belongs to it, and in one
write, so a restore that is killed has left no scrap with half a memory.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from scrapline.domain.errors import BadInputError, BusyError
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.admission import Limits
from scrapline.domain.scheduling.scrap import Quota, Scrap
from scrapline.engine.logins import make_key_if_needed
from scrapline.manage.control import remove_stored
from scrapline.store import belongings, dump_file, meta, scraps
from scrapline.store.connection import Database, Document
from scrapline.store.documents import read_scrap
from scrapline.store.dump_file import Record

# What is left alone: "present" is the same scrap, as after an earlier restore; "removed" is the
# same one, whose history may be newer; and "taken" is another of its name.
Action = Literal["restored", "replaced", "present", "removed", "taken"]

_AT_ONCE = {"history": 1000, "runs": 100}  # any other kind of document may be large
_SNAPSHOT = re.compile(r"snapshots/\w+/\w+\.gz", re.ASCII)


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored:
    name: str
    action: Action
    secrets: list[str]  # that it names


def checked(path: Path) -> int:
    """How many scraps it has. Raises BadInputError unless all of it can be restored."""
    count = 0
    for kind, document in dump_file.read(path):
        count += kind == "scraps"
        is_unreadable = kind == "scraps" and not isinstance(read_scrap(document), Scrap)
        # A snapshot's name becomes a path on this machine.
        if is_unreadable or (kind == "snapshots" and not _SNAPSHOT.fullmatch(str(document["_id"]))):
            raise BadInputError(f"{path} holds what no dump does. Dump it again.")
    return count


def restore(
    db: Database, artifacts: Artifacts, secrets: Secrets, path: Path, *, replace: bool
) -> Iterator[Restored]:
    """Call `checked` first."""
    for _, records in groupby(_numbered(dump_file.read(path)), lambda pair: pair[0]):
        own = (record for _, record in records)
        kind, document = next(own)
        if kind == "limits":
            _restore_limits(db, document, replace=replace)
        elif isinstance(scrap := read_scrap(document), Scrap):
            action = _make_way(db, scrap, replace=replace)
            if action in ("restored", "replaced"):
                make_key_if_needed(secrets, [scrap.spec])
                fence = max(scrap.fence, _put_belongings(db, artifacts, own))
                if not scraps.write_many(db, [(None, transitions.moved(scrap, fence))]):
                    action = "taken"  # by an `apply` since the look
            yield Restored(name=scrap.name, action=action, secrets=scrap.spec.secret_names)


def _numbered(records: Iterator[Record]) -> Iterator[tuple[int, Record]]:
    """Each with the number of the scrap that it belongs to."""
    number = 0
    for record in records:
        number += record[0] == "scraps"
        yield number, record


def _restore_limits(db: Database, dumped: Document, *, replace: bool) -> None:
    """Those that somebody has set here stay, unless they are to be replaced."""
    own, usual = meta.read(db).limits, Limits()
    for cap in ("concurrency", "per_host"):
        if replace or getattr(own, cap) == getattr(usual, cap):
            meta.set_caps(db, **{cap: dumped[cap]})
    for quota in (Quota(**keys) for keys in dumped["quotas"]):
        if replace or quota.account not in own.quotas:
            meta.set_quota(db, quota.account, quota)


def _make_way(db: Database, scrap: Scrap, *, replace: bool) -> Action:
    named = scraps.by_names(db, [scrap.name]).get(scrap.name)
    if named and not replace:
        return "present" if named.id == scrap.id else "taken"
    same = scraps.by_id(db, scrap.id)
    if isinstance(same, Scrap) and not replace:
        return "removed"
    if isinstance(same, Scrap) and same.lease:
        raise BusyError(f"{scrap.name!r} is running. Pause it, and restore again when it is done.")
    if named:
        remove_stored(db, named, meta.read(db).now)
    if same:
        belongings.clear(db, scrap.id)
    return "replaced" if named else "restored"


def _put_belongings(db: Database, artifacts: Artifacts, records: Iterator[Record]) -> int:
    """Gives the highest fence among them, which a run may have raised during the dump."""
    fence = 0
    for kind, same_kind in groupby(records, lambda record: record[0]):
        documents = (document for _, document in same_kind)
        while batch := list(islice(documents, _AT_ONCE.get(kind, 1))):
            fence = max(fence, *(document.get("fence", 0) for document in batch))
            files = {one["_id"]: one.pop("file") for one in batch if kind == "snapshots"}
            belongings.put(db, kind, batch)  # first, so that no file is left unlisted
            for key, content in files.items():
                artifacts.put(key, content)
    return fence
