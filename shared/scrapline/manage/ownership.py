"""Whose a stored scrap is: `apply` replaces only what the same file gave, and nobody has edited."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from scrapline.domain.errors import ConflictError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.applied import AppliedFrom, Location, copies_of
from scrapline.domain.spec.sheet_rows import SheetRow, kept_names
from scrapline.domain.spec.spec import Spec
from scrapline.store import revisions, scraps
from scrapline.store.connection import Database

_LONGEST_VALUE = 300


class Ownership:
    """For one `apply` of `paths`, in which each of `specs` has its file in `files`."""

    def __init__(
        self,
        db: Database,
        specs: Mapping[str, Spec],
        stored: Mapping[str, Scrap | Damaged],
        files: Mapping[str, Location],
        paths: Sequence[Location],
    ) -> None:
        self._db, self._specs, self._paths = db, specs, list(paths)
        self._files = {name: files.get(name, Location()) for name in specs}
        elsewhere = {
            name
            for name, scrap in stored.items()
            if isinstance(scrap, Scrap) and scrap.applied and scrap.mode != "deleted"
            if scrap.written.url == specs[name].url
            and not self._files[name].holds(scrap.applied.file)
        }
        before = scraps.files(db) if elsewhere else {}
        # By name: where each scrap of a folder that was copied or renamed now belongs.
        self.moved: dict[str, Location] = {}
        for given in paths if elsewhere else ():
            for original in copies_of(given, self._files, before, elsewhere & before.keys()):
                self.moved |= {
                    name: Location(path=given.path + file.path.removeprefix(original.path))
                    for name, file in before.items()
                    if original.holds(file)
                }

    def applied(self, name: str, stored: Scrap | Damaged | None) -> AppliedFrom:
        file = self._files[name]
        before = stored.applied.file if isinstance(stored, Scrap) and stored.applied else file
        # Another clone of the same file is no reason to write.
        is_the_same = file.is_of_a_clone(before) and file.holds(before)
        return AppliedFrom(
            file=before if is_the_same else file, digest=_digest(self._specs[name].json)
        )

    def dropped(self) -> list[str]:
        """The scraps that came from the paths, and are no longer in them."""
        return [
            name
            for name, file in (scraps.files(self._db) | self.moved).items()
            if name not in self._specs and any(path.holds(file) for path in self._paths)
        ]

    def leaves(self, stored: Scrap | Damaged | None) -> bool:
        """Whether the dashboard's edit stays. Raises ConflictError if something would be lost."""
        if not isinstance(stored, Scrap) or stored.mode == "deleted":
            return False
        spec, file = self._specs[stored.name], self._files[stored.name]
        if spec.json in (stored.written.json, stored.spec.json):
            return False
        last_applied = _last_applied(self._db, stored)
        if last_applied == _digest(spec.json):
            return True
        if last_applied != _digest(stored.written.json):
            made = "edited" if last_applied else "made"
            raise ConflictError(
                f"{stored.name!r} was {made} in the dashboard, and this file says otherwise.\n"
                + "".join(_both(stored.written, spec))
                + "Copy what you want to keep into the file, and add --force."
            )
        other = self.moved.get(stored.name, stored.applied.file if stored.applied else file)
        if other.path and file.path and not file.holds(other) and spec.url != stored.written.url:
            raise ConflictError(
                f"The name {stored.name!r} is taken by {other.path}, which watches "
                f"{stored.written.shown_url}. Give this one another `name`, or add --force to "
                "replace that scrap."
            )
        return False


def names_of_rows(
    db: Database, rows: Mapping[str, SheetRow], files: Mapping[str, Location]
) -> dict[str, str]:
    """By the name that each row would get if it were new. `files` is of all that is applied."""
    families: dict[str, dict[str, SheetRow]] = defaultdict(dict)
    for name, row in rows.items():
        families[row.family][name] = row
    names: dict[str, str] = {}
    for family, own in families.items():
        file, others = files[next(iter(own))], files.keys() - own.keys()
        live = list(scraps.starting_with(db, f"{family}/"))
        stored = {
            scrap.name: scrap.written
            for scrap in live
            if isinstance(scrap, Scrap) and scrap.name not in others and _is_from(db, scrap, file)
        }
        # A row that comes back finds its history, unless a live scrap has its name or address.
        urls = {spec.url for spec in stored.values()}
        others |= {scrap.name for scrap in live} - stored.keys()
        removed = {
            scrap.name: scrap.written
            for scrap in scraps.removed_starting_with(db, f"{family}/", None)
            if isinstance(scrap, Scrap) and scrap.name not in others and _is_from(db, scrap, file)
            if scrap.written.url not in urls
        }
        names |= kept_names(own, removed | stored, others)
    return names


def _is_from(db: Database, scrap: Scrap, file: Location) -> bool:
    """From that file, wherever its folder now is. An earlier release did not note which file."""
    if not scrap.applied:
        return _last_applied(db, scrap) is not None
    return PurePath(scrap.applied.file.path).name == PurePath(file.path).name


def _last_applied(db: Database, scrap: Scrap) -> str | None:
    if scrap.applied:
        return scrap.applied.digest
    if scrap.revision.origin == "file":
        return _digest(scrap.written.json)
    by_people = [pair for pair in revisions.of_scrap(db, scrap) if pair[0].origin != "repair"]
    if not by_people or by_people[-1][0].origin == "file":
        return _digest(scrap.written.json)
    return next((_digest(spec) for one, spec in by_people[::-1] if one.origin == "file"), None)


def _digest(spec_json: str) -> str:
    return fingerprint(spec_json)[:16]


def _both(in_dashboard: Spec, in_file: Spec) -> Iterator[str]:
    sides = {"dashboard": in_dashboard.shown, "file": in_file.shown}
    for key in {**in_dashboard.keys, **in_file.keys}:
        if in_dashboard.keys.get(key) != in_file.keys.get(key):
            for side, keys in sides.items():
                value = json.dumps(keys[key], ensure_ascii=False) if key in keys else "(not set)"
                yield f"  {side:<9}  {key}: {value[:_LONGEST_VALUE]}\n"
