"""The runs that found changes, a page at a time."""

from dataclasses import dataclass, replace

from scrapline.domain.changes.comparison import Change
from scrapline.domain.scheduling.run import Run
from scrapline.domain.searches import has_all, texts_of, wanted_in
from scrapline.manage.lookup import searched_ids
from scrapline.store import runs
from scrapline.store.connection import Database

ON_A_PAGE = 20
_LOOKED_THROUGH = 500  # for one page, so that a kind that is rare cannot make it slow
_CHANGES_SEARCHED = 10_000  # likewise


@dataclass(frozen=True, slots=True)
class FeedPage:
    runs: list[Run]  # newest first, each with only the changes that were asked for
    more_from: int | None  # the `start` of the next page


def page(
    db: Database, start: int, *, name: str | None, tag: str | None, kind: str | None, search: str
) -> FeedPage:
    ids = None if name is None and tag is None else searched_ids(db, name, tag)
    most = _LOOKED_THROUGH if kind or search else ON_A_PAGE
    found: list[Run] = []
    seen = 0
    # More than one beyond the page, in case some are damaged.
    for position, run in runs.with_changes(db, ids, start, most + ON_A_PAGE):
        if position >= start + most or len(found) == ON_A_PAGE or seen > _CHANGES_SEARCHED:
            return FeedPage(found, position)
        seen += len(run.changes) if search else 0
        if changes := matching(run, search, kind):
            found.append(replace(run, changes=changes))
    return FeedPage(found, None)


def matching(run: Run, search: str, kind: str | None = None) -> tuple[Change, ...]:
    words = wanted_in(search)
    return tuple(
        change
        for change in run.changes
        if kind in (None, change.kind) and (not words or _has(change, run.scrap, words))
    )


def _has(change: Change, scrap: str, words: list[str]) -> bool:
    """Of a text, only the passages that changed count, or every change of it would be found."""
    names = [scrap, change.setting.title]
    if not has_all(words, [*names, *texts_of(change.item), *texts_of(change.old)]):
        return False
    texts = {name: found for name in change.old if (found := change.passages_in(name)) is not None}
    others = (
        {n: v for n, v in side.items() if n not in texts} for side in (change.item, change.old)
    )
    passages = (f"{one.heading} {one.old} {one.new}" for found in texts.values() for one in found)
    return has_all(
        words, [*names, *(text for side in others for text in texts_of(side)), *passages]
    )
