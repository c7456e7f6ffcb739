"""Finding a scrap or a run that somebody named."""

import re
from fnmatch import fnmatchcase
from unicodedata import normalize

from scrapline.domain.errors import BadInputError, NotFoundError, quoted, suggest
from scrapline.domain.items import clean
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.store import runs, scraps
from scrapline.store.connection import Database

_NAMES_TO_SUGGEST_FROM = 2000


def find_stored(db: Database, name: str) -> Scrap | Damaged:
    name = normalize("NFC", clean(name))
    if found := scraps.by_names(db, [name]).get(name):
        return found
    names = scraps.names(db, _NAMES_TO_SUGGEST_FROM)
    hint = suggest(name, names) or " See `scrapline ls`, or store it with `scrapline apply`."
    if members := sorted(other for other in names if other.startswith(f"{name}/")):
        hint = f" Name one of its `each` values, such as {members[0]!r}."
    raise NotFoundError(f"There is no scrap named {quoted(name)} in {db.label}.{hint}")


def find_scrap(db: Database, name: str) -> Scrap:
    found = find_stored(db, name)
    if isinstance(found, Damaged):
        raise BadInputError(found.message)
    return found


def find_scraps(db: Database, pattern: str) -> list[Scrap]:
    """By name, or else by a glob such as `prices/*`."""
    pattern = normalize("NFC", clean(pattern))
    if not re.search(r"[*?[]", pattern) or scraps.by_names(db, [pattern]):
        return [find_scrap(db, pattern)]
    found = [s for s in scraps.every(db) if isinstance(s, Scrap) and fnmatchcase(s.name, pattern)]
    if not found:
        raise NotFoundError(
            f"No scrap in {db.label} matches {quoted(pattern)}. See `scrapline ls`."
        )
    return found


def find_run(db: Database, run_id: str) -> Run:
    if run := runs.by_id(db, clean(run_id)):
        return run
    raise NotFoundError(f"There is no run {quoted(run_id)}. It may have expired.")
