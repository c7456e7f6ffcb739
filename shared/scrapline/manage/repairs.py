"""Accepting and undoing repairs."""

import json
from dataclasses import replace
from typing import Any

from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.repairs import selectors_of
from scrapline.domain.spec.spec import Spec
from scrapline.manage import editor
from scrapline.manage.lookup import find_scraps, is_several
from scrapline.results import RepairInfo
from scrapline.store import meta, runs, scraps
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
    put_in_effect(db, seen, Spec.from_keys(repair.spec))
    return replace(repair, in_effect=True, accepted=True)


def proposal(db: Database, scrap: Scrap) -> dict[str, Any] | None:
    """The repair that its last run proposed, unless the scrap has been changed since."""
    run = runs.by_id(db, scrap.last.run_id) if scrap.last and scrap.last.error else None
    if not (run and run.repair) or (scrap.revision.at and scrap.revision.at > run.started_at):
        return None
    return dict(json.loads(run.repair))


def accept_proposal(db: Database, seen: Scrap, proposed: dict[str, Any]) -> None:
    keys = {**seen.spec.keys, **proposed["new"]}
    put_in_effect(db, seen, Spec.from_keys({k: v for k, v in keys.items() if v is not None}))


def put_in_effect(db: Database, seen: Scrap, spec: Spec) -> None:
    now = meta.read(db).now

    def repaired(scrap: Scrap) -> Scrap:
        return transitions.requested(transitions.repaired(scrap, spec, now), now)

    editor.revise(db, seen, seen.revision.number, repaired)


def undo(db: Database, seen: Scrap) -> Scrap:
    if not seen.repairs.written:
        raise BadInputError(f"{seen.name!r} has no repair in effect, so there is none to undo.")
    now, writers = meta.read(db).now, editor.origins(db, seen)
    origin = writers[-1] if writers else "file"
    return editor.revise(
        db, seen, seen.revision.number, lambda one: transitions.repair_undone(one, now, origin)
    )
