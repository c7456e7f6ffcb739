"""The page that a scrap had at some time, as it was kept."""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from mimetypes import guess_extension
from pathlib import Path
from urllib.parse import quote

from scrapline.disk import unwritable, write_whole
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import KeptSnapshot, Snapshot
from scrapline.engine.archive import Archive
from scrapline.manage.versions import not_kept, refuse_the_future, why_no_version
from scrapline.results import SnapshotInfo
from scrapline.store import history, memories, meta, runs, snapshots
from scrapline.store.connection import Database


def pages_at(
    archive: Archive, scrap: Scrap, moment: datetime | None
) -> tuple[datetime, list[Snapshot]]:
    """When they were fetched, and the pages. Raises NotFoundError, saying why, if not kept."""
    moment = moment or meta.read(archive.db).now
    refuse_the_future(archive.db, moment)
    at, kept = _kept_at(archive.db, scrap, moment)
    try:
        return at, [archive.read(one, mark_lost=False) for one in kept]
    except UnavailableError as error:
        why = f"{error} Pages go after `keep.pages`, or sooner to make room."
        raise not_kept("page", scrap, moment, why) from None


def save_pages(
    archive: Archive, scrap: Scrap, moment: datetime | None, to: Path, *, is_a_folder: bool
) -> Iterator[SnapshotInfo]:
    """A listing's later pages go beside its first, as page.2.html does beside page.html."""
    at, pages = pages_at(archive, scrap, moment)
    if is_a_folder:
        to /= quote(scrap.name, safe=" ") + ending_of(pages[0])
    for number, page in enumerate(pages, 1):
        file = to if number == 1 else to.with_name(f"{to.stem}.{number}{to.suffix}")
        if file.exists() and not file.is_file():
            raise BadInputError(f"{file} is not an ordinary file. Give another name.")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, page.body)
        except OSError as error:
            raise unwritable(file, error) from None
        yield SnapshotInfo(
            scrap=scrap.name,
            at=at,
            url=page.url,
            sha256=sha256(page.body).hexdigest(),
            content_type=page.content_type,
            file=str(file),
        )


def ending_of(page: Snapshot) -> str:
    return guess_extension(page.content_type.partition(";")[0].strip()) or ".txt"


def _kept_at(
    db: Database, scrap: Scrap, moment: datetime
) -> tuple[datetime, tuple[KeptSnapshot, ...]]:
    moved_at = history.last_time(db, scrap.id, moment)
    # A run from before the items last moved has another version's page.
    run = next(runs.find(db, scrap.id, versions=True, since=moved_at, until=moment, limit=1), None)
    if run and run.snapshots:
        return run.started_at, run.snapshots
    # The baseline's pages outlast their run.
    memory = memories.memories(db, [scrap.id]).get(scrap.id)
    if memory and memory.snapshots:
        file = memory.snapshots[0].file
        seen_at = snapshots.seen_at(db, [file]).get(file)
        if seen_at and (moved_at or seen_at) <= seen_at <= moment:
            return seen_at, memory.snapshots
    if run:
        why = "Its run kept no page: `keep.pages` was 0, or the run's warnings say why."
    else:
        why = "Its run has expired." if moved_at else why_no_version(db, scrap, moment)
    raise not_kept("page", scrap, moment, why)
