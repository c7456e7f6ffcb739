"""From a change that was not worth telling to the keys that leave it out. Nothing is stored."""

from contextlib import suppress
from datetime import datetime, timedelta

from scrapline.domain.changes.comparison import Change
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, NotFoundError, ScrapeError, quoted
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.recipe import REST
from scrapline.engine.archive import Archive
from scrapline.fetch.documents import parsed
from scrapline.learn.quieting import Quieting, of_passage
from scrapline.manage import history, versions
from scrapline.manage.events import Unwanted
from scrapline.manage.kept_pages import pages_at
from scrapline.manage.lookup import find_run, find_scrap
from scrapline.page.documents.document import Document

_SECONDS = 30
_AN_INSTANT = timedelta(milliseconds=1)


def quieting(archive: Archive, unwanted: Unwanted) -> Quieting:
    """A passage of a text is left out by itself, and any other field as a whole."""
    db, name = archive.db, unwanted.field
    scrap, run = find_scrap(db, unwanted.scrap), find_run(db, unwanted.run_id)
    recipe = scrap.spec.recipe
    is_a_text = recipe.text_watch if name == "text" else name == REST and recipe.rest
    if not (unwanted.passage and is_a_text) or name in recipe.fields:
        return _without_field(archive, scrap, name)
    start, changes = run.started_at - _AN_INSTANT, list(run.changes)
    if unwanted.since:
        start = find_run(db, unwanted.since).started_at
        changes = versions.difference(db, scrap, start, run.started_at)
    for change in (change for change in changes if name in change.old):
        for passage in change.passages_in(name) or ():
            if passage.mark == unwanted.passage:
                documents = _documents(archive, scrap, start, run.started_at)
                if found := of_passage(scrap.spec, name, passage, _texts(change, name), documents):
                    return found
                raise BadInputError(
                    "That passage cannot be told apart from the rest of the page, so it cannot be "
                    "left out by itself. Edit the scrap to watch only the values that matter."
                )
    raise NotFoundError("That passage is no longer among the changes that are kept.")


def _without_field(archive: Archive, scrap: Scrap, name: str) -> Quieting:
    recipe = scrap.spec.recipe
    found = (field for item in history.items(archive.db, scrap) for field in item)
    every = [*(recipe.field_types or found), *[REST] * bool(recipe.rest and recipe.items)]
    watched = list(dict.fromkeys(recipe.watch or every))
    if name not in watched:
        raise BadInputError(f"Changes to {quoted(name)} are already ignored.")
    if not (others := [field for field in watched if field != name]):
        raise BadInputError(f"{quoted(name)} is all that it watches. Pause the scrap instead.")
    where = " in any of its items" if recipe.items else ""
    return Quieting(
        {"watch": others}, f"Every change to {quoted(name)}{where}. It is still read and shown"
    )


def _texts(change: Change, name: str) -> list[str]:
    return [change.old[name], change.item[name]]


def _documents(archive: Archive, scrap: Scrap, *moments: datetime) -> list[Document]:
    """The first page at each, or none if one of them is not kept."""
    deadline = Deadline(_SECONDS)
    with suppress(NotFoundError, ScrapeError):
        return [parsed(pages_at(archive, scrap, moment)[1][0], deadline) for moment in moments]
    return []
