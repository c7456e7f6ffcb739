"""Making the stored scraps match a set of specs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.hashing import new_id
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.manage.control import remove_stored
from scrapline.store import meta, scraps
from scrapline.store.connection import Database

_BATCH = 1000


@dataclass(frozen=True, slots=True)
class Applied:
    name: str
    action: Literal["created", "updated", "unchanged", "removed"]
    keys: tuple[str, ...] = ()  # those that an update changes
    new_baseline: bool = False
    restored: bool = False  # it had been removed, and has its history back


def apply(
    db: Database,
    specs: Mapping[str, Spec],
    *,
    prune: bool = False,
    dry_run: bool = False,
    sources: Mapping[str, str] | None = None,
) -> list[Applied]:
    """Nothing is written until every spec is known to be acceptable. `sources` is for errors."""
    now, stored = meta.read(db).now, _stored(db, list(specs))
    wanted = {}
    for name, spec in specs.items():
        try:
            wanted[name] = _wanted(name, spec, stored.get(name), now)
        except BadInputError as error:
            raise BadInputError(f"{(sources or {}).get(name, name)}: {error}") from None
    unwanted = _stored(db, [n for n in scraps.names(db) if n not in specs]) if prune else {}
    if not dry_run:
        pairs = list(wanted.items())
        for start in range(0, len(pairs), _BATCH):
            _write(db, dict(pairs[start : start + _BATCH]), stored, now)
        for scrap in unwanted.values():
            remove_stored(db, scrap, now)
    report = [_describe(name, spec, stored.get(name)) for name, spec in specs.items()]
    return report + [Applied(name, "removed") for name in sorted(unwanted)]


def add(db: Database, specs: Mapping[str, Spec]) -> None:
    """Like `apply`, but it never replaces a scrap."""
    if taken := sorted(scraps.by_names(db, list(specs))):
        raise BadInputError(f"There is already a scrap named {taken[0]!r}. Change `name`.")
    apply(db, specs)


def _stored(db: Database, names: list[str]) -> dict[str, Scrap | Damaged]:
    """By name: the scrap, or else one that was removed and can be brought back."""
    found: dict[str, Scrap | Damaged] = {}
    for start in range(0, len(names), _BATCH):
        batch = names[start : start + _BATCH]
        found |= scraps.removed_by_names(db, batch)
        found |= scraps.by_names(db, batch)
    return found


def _wanted(name: str, spec: Spec, stored: Scrap | Damaged | None, now: datetime) -> Scrap:
    if isinstance(stored, Scrap) and stored.mode == "deleted":
        return transitions.restored(stored, spec, now)
    if isinstance(stored, Scrap):
        return transitions.edited(stored, spec, now)
    return transitions.created(new_id(), name, spec, now)


def _write(
    db: Database, wanted: dict[str, Scrap], stored: Mapping[str, Scrap | Damaged], now: datetime
) -> None:
    while True:
        writes = []
        for name, new in wanted.items():
            old = stored.get(name)
            if isinstance(old, Damaged):
                scraps.repair(db, old, new)
            elif new is not old:
                writes.append((old, new))
        if not writes or scraps.write_many(db, writes):
            return
        # A tick or another apply came between the read and the write: plan those again.
        stored = _stored(db, [new.name for _, new in writes])
        wanted = {
            new.name: _wanted(new.name, new.spec, stored.get(new.name), now) for _, new in writes
        }


def _describe(name: str, spec: Spec, stored: Scrap | Damaged | None) -> Applied:
    if stored is None:
        return Applied(name, "created")
    if isinstance(stored, Damaged):
        return Applied(name, "updated", new_baseline=True)
    if stored.mode == "deleted":
        return Applied(name, "created", new_baseline=stored.spec.shape != spec.shape, restored=True)
    old, new = stored.spec.keys, spec.keys
    if stored.spec.json == spec.json:
        return Applied(name, "unchanged")
    keys = tuple(key for key in {**new, **old} if old.get(key) != new.get(key))
    return Applied(name, "updated", keys, new_baseline=stored.spec.shape != spec.shape)
