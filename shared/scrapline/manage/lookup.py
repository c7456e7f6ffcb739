"""Finding a scrap or a run that somebody named."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from unicodedata import normalize

from scrapline.domain.errors import BadInputError, NotFoundError, quoted, suggest
from scrapline.domain.items import clean
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.store import runs, scraps
from scrapline.store.connection import Database

_NAMES_TO_SUGGEST_FROM = 2000
_WILDCARD = re.compile(r"[*?[]")


def find_stored(db: Database, name: str) -> Scrap | Damaged:
    name = stored_name(name)
    if found := scraps.by_names(db, [name]).get(name):
        return found
    names = scraps.names(db, _NAMES_TO_SUGGEST_FROM)
    hint = suggest(name, names) or " See `scrapline ls`, or store it with `scrapline apply`."
    if members := sorted(other for other in names if other.startswith(f"{name}/")):
        hint = (
            f" Name one of its `each` values, such as {members[0]!r}, or all with {name + '/*'!r}."
        )
    raise NotFoundError(f"There is no scrap named {quoted(name)} in {db.label}.{hint}")


def find_scrap(db: Database, name: str) -> Scrap:
    found = find_stored(db, name)
    if isinstance(found, Damaged):
        raise BadInputError(found.message)
    return found


def is_several(db: Database, name: str | None, tag: str | None) -> bool:
    """Whether they are a selection, and not one scrap's name. An exact name wins over a glob."""
    if name is None or tag is not None:
        return True
    name = stored_name(name)
    return bool(_WILDCARD.search(name)) and not scraps.by_names(db, [name])


def select(db: Database, name: str | None, tag: str | None) -> Iterator[Scrap | Damaged]:
    """By name: those that match a glob such as `prices/*`, and have the tag."""
    pattern = stored_name(name or "*")
    if tag is None and not is_several(db, pattern, None):
        return iter([find_stored(db, pattern)])
    found = scraps.starting_with(db, _WILDCARD.split(pattern)[0], stored_tag(tag))
    return (one for one in found if _matches(one.name, pattern))


def select_removed(db: Database, name: str | None, tag: str | None) -> list[Scrap | Damaged]:
    """As `select`, among those that were removed and still have their history."""
    pattern = stored_name(name or "*")
    found = scraps.removed_starting_with(db, _WILDCARD.split(pattern)[0], stored_tag(tag))
    return [one for one in found if _matches(one.name, pattern)]


def searched_ids(db: Database, text: str | None, tag: str | None) -> list[str]:
    """Of the scrap of that name; or else of those that match it as a glob or as a part."""
    pattern = stored_name(text or "*")
    if _WILDCARD.search(pattern):
        ids = scraps.ids_by_name(db, _WILDCARD.split(pattern)[0], stored_tag(tag))
        return [ids[pattern]] if pattern in ids else [ids[n] for n in ids if _matches(n, pattern)]
    if is_taken(db, pattern):
        ids = scraps.ids_by_name(db, pattern, stored_tag(tag))
        return [ids[pattern]] if pattern in ids else []
    ids = scraps.ids_by_name(db, "", stored_tag(tag))
    return [ids[name] for name in ids if pattern.casefold() in name.casefold()]


def is_taken(db: Database, name: str) -> bool:
    return bool(scraps.by_names(db, [name]))


def stored_tag(tag: str | None) -> str | None:
    return None if tag is None else clean(tag).strip().lower()


def find_selected(db: Database, name: str | None, tag: str | None) -> list[Scrap | Damaged]:
    """Raises NotFoundError if there is none."""
    if found := list(select(db, name, tag)):
        return found
    asked = [f"matches {quoted(name)}"] if name else []
    asked += [f"has the tag {quoted(tag)}"] if tag is not None else []
    raise NotFoundError(
        f"No scrap in {db.label} {' and '.join(asked) or 'exists'}. See `scrapline ls`."
    )


def find_scraps(db: Database, name: str | None, tag: str | None = None) -> list[Scrap]:
    """The selected scraps that can be read. It is an error if that leaves none."""
    selected = find_selected(db, name, tag)
    damaged = [one for one in selected if isinstance(one, Damaged)]
    if len(damaged) == len(selected):
        raise BadInputError(damaged[0].message)
    return [one for one in selected if isinstance(one, Scrap)]


def find_run(db: Database, run_id: str) -> Run:
    if run := runs.by_id(db, clean(run_id)):
        return run
    raise NotFoundError(f"There is no run {quoted(run_id)}. It may have expired.")


def scrap_of(db: Database, run: Run) -> Scrap | None:
    """None if it has been removed."""
    return next((one for one in scraps.by_ids(db, [run.scrap_id]) if one.mode != "deleted"), None)


def stored_name(typed: str) -> str:
    return normalize("NFC", clean(typed))


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
