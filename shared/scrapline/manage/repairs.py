"""Accepting and undoing repairs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scrapline.domain.errors import BadInputError, BusyError, UnavailableError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.repairs import in_words, selectors_of
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control, editor
from scrapline.manage.decisions import open_question
from scrapline.manage.lookup import find_scraps, is_several
from scrapline.results import RepairInfo
from scrapline.store import meta, scraps
from scrapline.store.connection import Database

Examine = Callable[[Scrap, dict[str, Any]], RepairInfo]  # is given the keys that mended another

_SECONDS_FOR_OTHERS = 20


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
    written = _selectors_alone(own.written)
    return [own] + [
        other
        for other in others
        if isinstance(other, Scrap) and other.id != own.id
        if (other.spec.host, _selectors_alone(other.written)) == (own.spec.host, written)
    ]


def accept(db: Database, seen: Scrap, repair: RepairInfo) -> RepairInfo:
    """`seen` is the scrap as it was when the repair was found. Its next run is queued."""
    if repair.spec is None or repair.in_effect:
        return repair
    put_in_effect(db, seen, Spec.from_keys(repair.spec))
    return replace(repair, in_effect=True, accepted=True)


def proposal(db: Database, scrap: Scrap) -> dict[str, Any] | None:
    """The repair that waits for its user."""
    question = open_question(db, scrap)
    return question.proposal if question else None


def accept_together(db: Database, seen: Scrap, proposed: dict[str, Any], examine: Examine) -> None:
    """For the others of its `each` too. Those that there is no time to look at are run instead."""
    others = family(db, seen.name, None)[1:]
    accept_proposal(db, seen, proposed)
    selectors = in_words(proposed["old"], proposed["new"])
    give_up = time.monotonic() + _SECONDS_FOR_OTHERS
    for other in others:
        own = proposal(db, other)
        with suppress(BusyError, UnavailableError):  # it keeps its own proposal
            if own and in_words(own["old"], own["new"]) == selectors:
                accept_proposal(db, other, own)
            elif time.monotonic() < give_up:
                accept(db, other, examine(other, proposed["new"]))
            elif other.mode == "active":
                control.queue_run(db, other.name)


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

    def undone(scrap: Scrap) -> Scrap:
        # Its state is that of the repair until it has run without it.
        return transitions.requested(transitions.repair_undone(scrap, now, origin), now)

    return editor.revise(db, seen, seen.revision.number, undone)


def _selectors_alone(spec: Spec) -> dict[str, Any]:
    """Each scrap of an `each` may have constants of its own."""
    keys, selected = selectors_of(spec), spec.recipe.selected
    return keys | {"fields": {n: v for n, v in keys.get("fields", {}).items() if n in selected}}
