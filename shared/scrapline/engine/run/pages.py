"""Which of a run's pages are kept. Whatever goes wrong here costs them, and never the run."""

from collections.abc import Sequence
from dataclasses import replace

from scrapline.domain.changes.review import with_pages
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.domain.scheduling.conclusion import Findings
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import KeptSnapshot, Snapshot
from scrapline.engine.run.judge import Judgement
from scrapline.engine.run.past import Past
from scrapline.store.snapshots import Occasion

_LONGEST_WRITE_SECONDS = 20


def with_pages_kept(
    scrap: Scrap, judgement: Judgement, past: Past, deadline: Deadline
) -> tuple[Scraped, Findings]:
    assert scrap.lease and scrap.lease.started_at
    seen, review, warnings = judgement.seen, judgement.review, list(past.warnings)
    occasion = Occasion(scrap.lease.started_at, scrap.spec.keep, is_evidence=bool(seen.error))

    def keep(pages: Sequence[Snapshot]) -> tuple[KeptSnapshot, ...]:
        if not (occasion.keep.good_pages and pages):
            return ()
        try:
            seconds = min(deadline.remaining(), _LONGEST_WRITE_SECONDS)
            kept = past.archive.keep(scrap.id, pages, occasion, seconds)
        except (UnavailableError, ScrapeError) as error:
            warnings.append(f"Its snapshots were not kept. {error}")
            return ()
        past.archive.sweep(occasion.at, scrap.id)
        return kept

    kept: tuple[KeptSnapshot, ...] | None = None
    if review is None:
        kept = keep(seen.snapshots)
    elif review.memory:
        known = past.baseline
        # The kept pages still stand if only the order, or a field that is not watched, has changed.
        are_the_same = (
            known
            and not (review.has_moved or seen.glance)
            and all(review.memory.remembered[position].origin for position in review.sightings)
            and (known.shape, known.coverage.reach) == (scrap.spec.shape, seen.coverage.reach)
        )
        if not (are_the_same and past.memory.snapshots and occasion.keep.good_pages):
            kept = keep(seen.snapshots)
        followed = {id(p): p for one in review.sightings.values() for p in one.details if p}
        details = dict(zip(followed, keep(list(followed.values())), strict=False))
        review = with_pages(review, kept, details)
    findings = Findings(review=review, snapshots=kept or (), held_back=judgement.held_back)
    return replace(seen, warnings=tuple(dict.fromkeys((*seen.warnings, *warnings)))), findings
