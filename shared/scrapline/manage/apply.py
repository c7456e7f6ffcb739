"""Making the stored scraps match a set of specs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.hashes import new_id
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.applied import Location
from scrapline.domain.spec.repairs import after_edit, selectors_of
from scrapline.domain.spec.revisions import Origin
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.engine.edits import follow_edits
from scrapline.engine.run.logins import make_key_if_needed
from scrapline.manage.control import remove_stored
from scrapline.manage.forecast import baseline_after
from scrapline.manage.ownership import Ownership
from scrapline.results import Applied
from scrapline.store import meta, revisions, scraps
from scrapline.store.connection import Database, batches

Stored = Mapping[str, Scrap | Damaged]


def apply(
    db: Database,
    specs: Mapping[str, Spec],
    *,
    artifacts: Artifacts | None = None,  # with the snapshots on which edits are tried
    secrets: Secrets | None = None,  # among which a key for saved logins is made
    files: Mapping[str, Location] | None = None,  # by scrap; keys that a program gave have none
    paths: Sequence[Location] = (Location(),),  # that those were found in
    prune: bool = False,
    force: bool = False,
    dry_run: bool = False,
    sources: Mapping[str, str] | None = None,  # where each spec came from, for errors
    families: Collection[str] = (),  # the names before the slash of those that are rows of `each`
) -> list[Applied]:
    """Nothing is written until every spec is known to be acceptable."""
    now, stored = meta.read(db).now, stored_by_name(db, list(specs))
    ownership = Ownership(db, specs, stored, files or {}, paths)
    left: set[str] = set()  # as the dashboard made them

    def plan(name: str, old: Scrap | Damaged | None) -> Scrap:
        try:
            if not force and ownership.leaves(old) and isinstance(old, Scrap):
                left.add(name)
                new = old
            else:
                new = planned(name, specs[name], old, now, "file")
        except BadInputError as error:
            raise type(error)(f"{(sources or {}).get(name, name)}: {error}") from None
        return transitions.applied_from(new, ownership.applied(name, old))

    wanted = {name: plan(name, stored.get(name)) for name in specs}
    unwanted = stored_by_name(db, ownership.dropped()) if prune else {}
    archive = Archive(db, artifacts) if artifacts else None
    report = [
        Applied(name=name, action="unchanged", edited=True)
        if name in left
        else _with_cautions(_describe(db, archive, name, spec, stored.get(name)), wanted[name])
        for name, spec in specs.items()
    ]
    if not dry_run:
        if secrets:
            make_key_if_needed(secrets, specs.values())
        _note_moves(db, {n: file for n, file in ownership.moved.items() if n not in specs})
        for batch in batches(list(wanted.items())):
            _write(db, dict(batch), stored, now, plan)
        for scrap in unwanted.values():
            remove_stored(db, scrap, now)
        edited = (stored.get(one.name) for one in report if {"keep", "notify"} & set(one.keys))
        follow_edits(db, [scrap.id for scrap in edited if scrap])
    if not prune:
        members = (one for family in families for one in scraps.starting_with(db, f"{family}/"))
        report += [
            Applied(name=one.name, action="rowless") for one in members if one.name not in specs
        ]
    return report + [Applied(name=name, action="removed") for name in sorted(unwanted)]


def stored_by_name(db: Database, names: list[str]) -> Stored:
    """By name: the scrap, or else one that was removed and can be brought back."""
    found: dict[str, Scrap | Damaged] = {}
    for batch in batches(names):
        found |= scraps.removed_by_names(db, batch)
        found |= scraps.by_names(db, batch)
    return found


def planned(
    name: str, spec: Spec, stored: Scrap | Damaged | None, now: datetime, origin: Origin
) -> Scrap:
    if not isinstance(stored, Scrap):
        return transitions.created(new_id(), name, spec, now, origin)
    if stored.mode == "deleted":
        return transitions.restored(stored, spec, now, origin)
    return transitions.edited(stored, spec, now, origin)


def _note_moves(db: Database, files: Mapping[str, Location]) -> None:
    """So that a later `--prune` of the new path finds the scraps that it no longer holds."""
    for name, scrap in stored_by_name(db, list(files)).items():
        if isinstance(scrap, Scrap) and scrap.applied:
            moved = replace(scrap.applied, file=files[name])
            scraps.change(db, scrap, partial(transitions.applied_from, applied=moved))


def _write(
    db: Database,
    wanted: dict[str, Scrap],
    stored: Stored,
    now: datetime,
    plan: Callable[[str, Scrap | Damaged | None], Scrap],
) -> None:
    while True:
        writes = []
        for name, new in wanted.items():
            old = stored.get(name)
            if isinstance(old, Damaged):
                scraps.repair(db, old, new)
            elif new is not old:
                writes.append((old, new))
        revisions.keep(
            db, [old for old, new in writes if old and old.revision != new.revision], now
        )
        if not writes or scraps.write_many(db, writes):
            return
        # A tick or another apply came between the read and the write: plan those again.
        stored = stored_by_name(db, [new.name for _, new in writes])
        wanted = {new.name: plan(new.name, stored.get(new.name)) for _, new in writes}


def _with_cautions(entry: Applied, scrap: Scrap) -> Applied:
    """Two ways for silence not to mean that nothing changed."""
    if entry.action == "unchanged":
        return entry
    spec, needs_baseline = scrap.spec, entry.new_baseline or scrap.baseline is None
    return replace(
        entry,
        baseline_waits="cron" in spec.keys and needs_baseline,
        tells_nobody=bool(spec.keys.get("alerts")) and not spec.channels,
    )


def _describe(
    db: Database, archive: Archive | None, name: str, spec: Spec, stored: Scrap | Damaged | None
) -> Applied:
    if stored is None:
        return Applied(name=name, action="created")
    if isinstance(stored, Damaged):
        return Applied(name=name, action="updated", new_baseline=True, baseline="new")
    removed = stored.mode == "deleted"
    spec, repairs = after_edit(stored.spec, stored.repairs, spec)
    repair: Literal["kept", "replaced"] | None = "kept" if repairs.written else None
    if stored.repairs.written and selectors_of(spec) != selectors_of(stored.spec):
        repair = "replaced"
    if stored.spec.json == spec.json and not removed:
        return Applied(name=name, action="unchanged", repair=repair)
    old, new = stored.spec.keys, spec.keys
    baseline = baseline_after(db, archive, stored, spec)
    return Applied(
        name=name,
        action="created" if removed else "updated",
        keys=tuple(key for key in {**new, **old} if old.get(key) != new.get(key)),
        new_baseline=baseline == "new",
        baseline=baseline,
        restored=removed,
        repair=repair,
    )
