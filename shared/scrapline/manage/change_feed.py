"""Changes for a script: oldest first, and each once.

They are in the order in which their runs started. A run may finish after one that started later,
so the feed stops short of the oldest run that has yet to be recorded. It reads the runs themselves,
so it need not wait for a projection.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby, takewhile

from scrapline.domain.changes.change_ids import Bookmark, not_an_id
from scrapline.domain.changes.comparison import key_digest
from scrapline.domain.items import show
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage.history import infos_of
from scrapline.results import ChangeInfo
from scrapline.store import leases, runs
from scrapline.store.connection import Database


def changes_after(
    db: Database,
    scraps: Sequence[Scrap] | None,  # None for all
    last: Bookmark,
    *,
    key: str | None = None,
    since: datetime | None = None,
) -> Iterator[ChangeInfo]:
    ids = None if scraps is None else [scrap.id for scrap in scraps]
    # This comes before the runs are read, or one could be recorded behind the reader.
    until, start = leases.recorded_until(db, ids), max(last.at, since or last.at)
    if ids is None:
        found = runs.find(db, changed=True, since=start, oldest_first=True)
    else:
        found = runs.of_scraps(db, ids, changed=True, since=start, oldest_first=True)
    settled = takewhile(lambda run: run.started_at < until, found)
    for _, together in groupby(settled, lambda run: run.started_at):
        for run in sorted(together, key=lambda run: run.id):
            for info in _unread(run, last):
                if key is None or key_digest(show(info.key)) == key_digest(key):
                    yield info


def _unread(run: Run, last: Bookmark) -> Iterator[ChangeInfo]:
    infos = infos_of(run, run.changes)
    if run.id == last.run_id:
        # A webhook also has the thresholds that were already met, after the changes.
        if not any(one.id == last.id for each in (infos, infos_of(run, run.met)) for one in each):
            raise not_an_id(last.id)
        return infos
    return infos if (run.started_at, run.id) > (last.at, last.run_id) else iter(())
