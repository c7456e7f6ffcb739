"""The runs that found changes, a page at a time."""

from dataclasses import dataclass, replace

from scrapline.domain.scheduling.run import Run
from scrapline.manage.lookup import searched_ids
from scrapline.store import runs
from scrapline.store.connection import Database

ON_A_PAGE = 20
_LOOKED_THROUGH = 500  # for one page, so that a kind that is rare cannot make it slow


@dataclass(frozen=True, slots=True)
class FeedPage:
    runs: list[Run]  # newest first, each with only its changes of the kind
    more_from: int | None  # the `start` of the next page


def page(
    db: Database, start: int, *, name: str | None, tag: str | None, kind: str | None
) -> FeedPage:
    ids = None if name is None and tag is None else searched_ids(db, name, tag)
    most = _LOOKED_THROUGH if kind else ON_A_PAGE
    found: list[Run] = []
    # More than one beyond the page, in case some are damaged.
    for position, run in runs.with_changes(db, ids, start, most + ON_A_PAGE):
        if position >= start + most or len(found) == ON_A_PAGE:
            return FeedPage(found, position)
        if changes := tuple(one for one in run.changes if kind in (None, one.kind)):
            found.append(replace(run, changes=changes))
    return FeedPage(found, None)
