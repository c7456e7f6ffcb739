"""Putting a dump into a database. A scrap is written after all that belongs to it, and in one
write, so a restore that is killed has left no scrap with half a memory.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Literal, cast

from scrapline.domain.alerts.bundles import reminders_for
from scrapline.domain.errors import BadInputError, BusyError
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.admission import Limits
from scrapline.domain.scheduling.conclusion import contents_of, due_at_of
from scrapline.domain.scheduling.scrap import Damaged, Quota, Scrap
from scrapline.engine.run.logins import make_key_if_needed
from scrapline.manage.control import remove_stored
from scrapline.store import dump_file, meta, migrations, outbox, reminders, runs, scraps
from scrapline.store.belongings import Arrival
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
        is_unreadable |= kind == "limits" and not all(map(_is_a_quota, document["quotas"]))
        # A snapshot's name becomes a path on this machine.
        if is_unreadable or (kind == "snapshots" and not _SNAPSHOT.fullmatch(str(document["_id"]))):
            raise BadInputError(f"{path} holds what no dump does. Dump it again.")
    return count


def _is_a_quota(keys: Document) -> bool:
    try:
        return isinstance(Quota(**keys).account, str)
    except TypeError:
        return False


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
            action = _action_for(db, scrap, replace=replace)
            if action in ("restored", "replaced"):
                make_key_if_needed(secrets, [scrap.spec])
                arrival = Arrival(db, scrap.id, replaces=action == "replaced")
                _put_belongings(arrival, artifacts, own)
                document, arrival.memory = migrations.of_dump(db, (document, arrival.memory))
                scrap = cast(Scrap, read_scrap(document))
                _queue_pending(db, scrap, arrival.runs_with_pending)
                if not _put_in_place(db, scrap, arrival, replace=replace):
                    action = "taken"  # by an `apply` since the look
                reminders.add(db, reminders_for(scrap.spec, meta.read(db).now))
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


def _action_for(db: Database, scrap: Scrap, *, replace: bool) -> Action:
    named = scraps.by_names(db, [scrap.name]).get(scrap.name)
    if named and not replace:
        return "present" if named.id == scrap.id else "taken"
    same = scraps.by_id(db, scrap.id)
    if isinstance(same, Scrap) and not replace:
        return "removed"
    _refuse_if_running(same)
    return "replaced" if named else "restored"


def _refuse_if_running(scrap: Scrap | Damaged | None) -> None:
    if isinstance(scrap, Scrap) and scrap.lease:
        raise BusyError(f"{scrap.name!r} is running. Pause it, and restore again when it is done.")


def _put_belongings(arrival: Arrival, artifacts: Artifacts, records: Iterator[Record]) -> None:
    for kind, same_kind in groupby(records, lambda record: record[0]):
        documents = (document for _, document in same_kind)
        while batch := list(islice(documents, _AT_ONCE.get(kind, 1))):
            files = {one["_id"]: one.pop("file") for one in batch if kind == "snapshots"}
            arrival.add(kind, batch)  # first, so that no file is left unlisted
            for key, content in files.items():
                artifacts.put(key, content)


def _put_in_place(db: Database, scrap: Scrap, arrival: Arrival, *, replace: bool) -> bool:
    """Only now that its replacement is whole does a scrap that is here give way."""
    now, same = meta.read(db).now, scraps.by_id(db, scrap.id)
    named = scraps.by_names(db, [scrap.name]).get(scrap.name) if replace else None
    _refuse_if_running(same)
    here = same if isinstance(same, Scrap) else scrap
    # Past the fence and the rev that it has here, so that no late write can pass for a newer one.
    arrival.fence = max(arrival.fence, scrap.fence, here.fence)
    moved = transitions.moved(scrap, arrival.fence, max(scrap.rev, here.rev))
    other = named if named and named.id != scrap.id else None
    if same is None:
        arrival.finish()
    if other:
        remove_stored(db, other, now)
    is_in_place = False
    try:
        is_in_place = (
            scraps.put_in_place(db, same, moved) if same else scraps.write_many(db, [(None, moved)])
        )
    finally:
        if not is_in_place and isinstance(other, Scrap):
            scraps.change(db, other, lambda one: transitions.restored(one, other.written, now))
    if same and not is_in_place:
        raise BusyError(f"{scrap.name!r} has just changed. Pause it, and restore again.")
    if same:
        arrival.finish()
    return is_in_place


def _queue_pending(db: Database, scrap: Scrap, run_ids: list[str]) -> None:
    """With the ids that they had, so that a receiver can tell if both databases send one."""
    found = filter(None, (runs.by_id(db, run_id) for run_id in run_ids))
    for run in sorted(found, key=lambda run: run.fence):
        pending = [delivery for delivery in run.deliveries if delivery.state == "pending"]
        contents = contents_of(run)
        due_at = {one.id: due_at_of(scrap, run, one, run.started_at) for one in pending}
        outbox.add(
            db, list(outbox.documents(run, {one.id: contents[one.id] for one in pending}, due_at))
        )
