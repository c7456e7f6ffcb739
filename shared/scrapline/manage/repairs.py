"""Accepting and undoing repairs."""

from collections.abc import Callable
from dataclasses import replace

from scrapline.domain.errors import BusyError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.repairs import selectors_of
from scrapline.domain.spec.spec import Spec
from scrapline.engine.lookup import find_scraps, is_several
from scrapline.results import RepairInfo
from scrapline.store import meta, revisions, scraps
from scrapline.store.connection import Database


def family(db: Database, name: str | None, tag: str | None) -> list[Scrap]:
    """The scraps that a name or a glob stands for, then the others of their `each`."""
    if name is None or is_several(db, name, tag):
        return find_scraps(db, name, tag)
    members = [s for s in scraps.starting_with(db, f"{name}/") if isinstance(s, Scrap)]
    named = find_scraps(db, name) if scraps.by_names(db, [name]) or not members else members
    if len(named) > 1 or "/" not in named[0].name:
        return named
    (own,) = named
    others = scraps.starting_with(db, own.name.partition("/")[0] + "/")
    written = selectors_of(own.written)
    return [own] + [
        other
        for other in others
        if isinstance(other, Scrap) and other.id != own.id
        if (other.spec.host, selectors_of(other.written)) == (own.spec.host, written)
    ]


def accept(db: Database, seen: Scrap, repair: RepairInfo) -> RepairInfo:
    """`seen` is the scrap as it was when the repair was found. Its next run is queued."""
    if repair.spec is None or repair.in_effect:
        return repair
    spec, now = Spec.from_keys(repair.spec), meta.read(db).now
    _revise(
        db, seen, lambda scrap: transitions.requested(transitions.repaired(scrap, spec, now), now)
    )
    return replace(repair, in_effect=True, accepted=True)


def undo(db: Database, seen: Scrap) -> Scrap:
    now = meta.read(db).now
    return _revise(db, seen, lambda scrap: transitions.repair_undone(scrap, now))


def _revise(db: Database, seen: Scrap, transition: Callable[[Scrap], Scrap]) -> Scrap:
    def unless_edited(current: Scrap) -> Scrap:
        # An edit, or another repair, may have come since this one was looked at.
        if current.revision != seen.revision or current.mode == "deleted":
            raise BusyError(f"{seen.name!r} has just been changed. Look at it again.")
        return transition(current)

    revisions.keep(db, [seen], meta.read(db).now)
    return scraps.change(db, seen, unless_edited) or seen
