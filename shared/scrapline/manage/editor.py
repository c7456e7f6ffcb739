"""Creating and editing scraps one by one, where another person may be doing the same."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count

from scrapline.domain.errors import BusyError, ConflictError, NotFoundError
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.channels import Channel
from scrapline.domain.spec.repairs import Repairs, selectors_of
from scrapline.domain.spec.revisions import Origin
from scrapline.domain.spec.spec import Spec
from scrapline.engine.edits import follow_edits
from scrapline.engine.run.logins import make_key_if_needed
from scrapline.manage.apply import planned, stored_by_name
from scrapline.manage.lookup import find_scrap, is_taken
from scrapline.store import meta, revisions, scraps
from scrapline.store.connection import Database


def create(
    db: Database, secrets: Secrets, specs: Mapping[str, Spec], *, with_history: bool = True
) -> None:
    """It never replaces a scrap. The same request twice, as from a double click, is no error.

    One that takes a removed scrap's name goes on `with_history`, or else starts from nothing.
    """
    now = meta.read(db).now
    while True:
        stored, writes = stored_by_name(db, list(specs)), []
        for name, spec in specs.items():
            old = stored.get(name)
            if old is None or (isinstance(old, Scrap) and old.mode == "deleted"):
                old = old if with_history else None
                writes.append((old, planned(name, spec, old, now, "dashboard")))
            elif not (isinstance(old, Scrap) and old.written.json == spec.json):
                raise ConflictError(
                    f"There is already a scrap named {name!r}. Choose another name."
                )
        make_key_if_needed(secrets, specs.values())
        revisions.keep(db, [old for old, _ in writes if old], now)
        # If somebody takes a name between the read and this write, the next round says so.
        if not writes or scraps.write_many(db, writes):
            return


def edit(db: Database, secrets: Secrets, name: str, spec: Spec, seen: int) -> Scrap:
    """`seen` is the revision that the edit was made from."""
    scrap, now = find_scrap(db, name), meta.read(db).now
    if spec.json == scrap.spec.json:
        return scrap
    make_key_if_needed(secrets, [spec])

    def edited(current: Scrap) -> Scrap:
        if current.repairs.written and _reads_as(spec, current.spec):
            # Given as it was written, so that the repair stays one, and can still be undone.
            written = Spec.from_keys({**spec.keys, **selectors_of(current.written)})
            return transitions.edited(current, written, now, "dashboard")
        new = _as_given(current, spec, now)
        # Without a run, it would be shown as failing at its old address until its next fire.
        is_corrected = current.state == "failing" and current.spec.url != spec.url
        return transitions.requested(new, now) if is_corrected else new

    return revise(db, scrap, seen, edited)


def earlier_spec(db: Database, scrap: Scrap, number: int) -> Spec:
    earlier = {one.number: text for one, text in revisions.of_scrap(db, scrap)}
    if number not in earlier:
        raise NotFoundError(f"{scrap.name!r} has no revision {number}. It may have expired.")
    return Spec.from_json(earlier[number])


def restore(db: Database, name: str, number: int, seen: int) -> Scrap:
    """An earlier revision's spec becomes a new revision."""
    scrap, now = find_scrap(db, name), meta.read(db).now
    spec = earlier_spec(db, scrap, number)
    if spec.json == scrap.spec.json:
        return scrap
    return revise(db, scrap, seen, lambda one: _as_given(one, spec, now))


def revise(db: Database, scrap: Scrap, seen: int, transition: Callable[[Scrap], Scrap]) -> Scrap:
    """Raises BusyError unless the scrap is still at the revision that was `seen`."""

    def unless_edited(current: Scrap) -> Scrap:
        # Another person's edit, or a repair, may have come since this one was looked at.
        if current.revision.number != seen or current.mode == "deleted":
            raise BusyError(f"{scrap.name!r} has just been changed. Look at it again.")
        return transition(current)

    revisions.keep(db, [scrap], meta.read(db).now)
    revised = scraps.change(db, scrap, unless_edited) or scrap
    follow_edits(db, [scrap.id])
    return revised


def removed(db: Database, name: str) -> Scrap | None:
    """A scrap of that name that can still be brought back."""
    return scraps.removed_by_names(db, [name]).get(name)


def removed_among(db: Database, names: Sequence[str]) -> list[Scrap]:
    """The removed scraps whose history new ones of these names would take on."""
    found = stored_by_name(db, list(names)).values()
    return [one for one in found if isinstance(one, Scrap) and one.mode == "deleted"]


def name_for_address(db: Database, stem: str, url: str) -> tuple[str, bool]:
    """A name from `stem` that no other address has or had, and whether a scrap has it now."""
    for number in count(1):
        name = f"{stem}-{number}" if number > 1 else stem
        found = stored_by_name(db, [name]).get(name)
        if found is None or (isinstance(found, Scrap) and found.written.url == url):
            break
    return name, isinstance(found, Scrap) and found.mode != "deleted"


def bring_back(db: Database, scrap_id: str) -> Scrap:
    """As it was, paused or not. Asking twice is no error."""
    while found := scraps.by_ids(db, [scrap_id]):
        (old,), now = found, meta.read(db).now
        if old.mode != "deleted":
            return old
        if is_taken(db, old.name):
            raise ConflictError(f"Another scrap is now called {old.name!r}. Remove that one first.")
        new = transitions.restored(old, old.written, now, "dashboard")
        revisions.keep(db, [old], now)
        scraps.write_many(db, [(old, transitions.paused(new) if old.was_paused else new)])
    raise NotFoundError("That scrap can no longer be brought back. Add it again.")


def origins(db: Database, scrap: Scrap) -> list[Origin]:
    """Of the revisions that people wrote, oldest first."""
    return [one.origin for one, _ in revisions.of_scrap(db, scrap) if one.origin != "repair"]


def channels_in_use(db: Database) -> list[Channel]:
    """Some of those that scraps have, each once."""
    specs = (spec for spec in scraps.specs_with(db, "notify") if not spec.credentials)
    found = (channel for spec in specs for channel in spec.channels)
    return list({json.dumps(channel): channel for channel in found}.values())


def _as_given(scrap: Scrap, spec: Spec, now: datetime) -> Scrap:
    """Without any repair, which would otherwise stand in for the selectors as they were written."""
    unrepaired = replace(scrap, repairs=Repairs()) if scrap.repairs.written else scrap
    return transitions.edited(unrepaired, spec, now, "dashboard")


def _reads_as(one: Spec, other: Spec) -> bool:
    return (one.url, selectors_of(one)) == (other.url, selectors_of(other))
