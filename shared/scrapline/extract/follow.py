"""Joining to each item the fields of the pages that it links to, fetching no more than is due."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.alerts.rules import filter_of
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.memory import Remembered, Trail
from scrapline.domain.changes.scraped import Scraped, Sighting
from scrapline.domain.changes.states import State
from scrapline.domain.errors import ScrapeError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, digest_of_item, encode
from scrapline.domain.plurals import count
from scrapline.domain.spec.recipe import REST, Follow
from scrapline.domain.spec.spec import Spec
from scrapline.extract.details import Detail, Details, OutOfTime
from scrapline.extract.follow_pages import FollowedPages
from scrapline.extract.follow_work import TRIES, Work, in_turn
from scrapline.extract.rechecks import Rechecker, named_steps

_WITNESSES = 2  # other pages that are asked whether all are broken


class Follower:
    def __init__(
        self,
        spec: Spec,
        details: Details,
        now: datetime,
        as_stored: Callable[[Item], Item],  # with its secrets masked
    ) -> None:
        self._recipe, self._steps, self._details = spec.recipe, spec.recipe.follow, details
        self._where = filter_of(spec.recipe, now)
        # An edit to these makes every page due again.
        self._reading = encode(
            [
                [step.get(key) for key in ("from", "fields", "product")]
                for step in spec.keys["follow"]
            ]
        )
        self._now, self._as_stored = int(now.timestamp()), as_stored
        self._read_at, self._named = self._now, named_steps(spec.recipe)
        self._pages = FollowedPages(self._steps, details)

    def join(self, listing: Scraped, known: Sequence[Remembered]) -> Scraped:
        works = self._plan(listing.sightings, known)
        # Runs within one second must still take their turns in order.
        self._read_at = max([self._now, *(max(w.trail.fetched_at) + 1 for w in works)])
        with suppress(OutOfTime):
            for work in in_turn(works):
                if not self._pages.may_fetch(range(len(self._steps))):
                    break
                self._complete(work)
        if self._pages.have_all_failed:
            self._refuse_if_all_are_broken(works)
        self._details.turn_to_rechecks()
        not_rechecked = Rechecker(self._recipe, self._pages, self._read_at).oldest_first(works)
        for work in works:
            self._let_it_wait(work)
        items = [work.item for work in works]
        if len(encode(items)) > limits.RESULT_BYTES:
            raise limits.too_much_text()
        return replace(
            listing,
            sightings=[self._sighting(work) for work in works],
            warnings=(*listing.warnings, *self._warnings(works, not_rechecked)),
        )

    def _sighting(self, work: Work) -> Sighting:
        steps = range(len(self._steps)) if work.details else ()
        return replace(
            work.seen,
            item=work.item,
            trail=work.trail,
            unknown=tuple(sorted({*work.unread, *work.seen.unknown})),
            details=tuple(map(work.details.get, steps)),
        )

    def _plan(self, sightings: Sequence[Sighting], known: Sequence[Remembered]) -> list[Work]:
        comparison = Comparison(self._recipe)
        unmatched: dict[str, list[Remembered]] = {}
        for one in known:
            unmatched.setdefault(comparison.history_key(one.item), []).append(one)
        works = []
        for seen in sightings:
            masked = self._as_stored(seen.item)
            # `rest` holds a row's stamps, which would make its page due in every run.
            own = masked | {REST: None} if self._recipe.has_rest_field else masked
            digest = fingerprint(digest_of_item(own) + self._reading)[:12]
            candidates = unmatched.get(comparison.history_key(masked), [])
            same = (one for one in candidates if one.trail and one.trail.own == digest)
            stored = next(same, candidates[0] if candidates else None)
            if stored:
                candidates.remove(stored)
            works.append(self._work(seen, digest, stored))
        # A new item that has left the listing before its turn came is still owed its alert.
        for one in (one for left in unmatched.values() for one in left):
            if one.trail and one.state is State.NEW_AWAITING_DETAILS:
                own = {name: value for name, value in one.item.items() if name not in one.unknown}
                works.append(self._work(Sighting(own), one.trail.own, one))
        return works

    def _work(self, seen: Sighting, digest: str, stored: Remembered | None) -> Work:
        own = seen.item
        names = [name for step in self._steps for name in step.field_types if name not in own]
        values, was = (stored.item, stored.trail) if stored else ({}, None)
        is_current = was is not None and was.own == digest
        trail = Trail(
            own=digest,
            fetched_at=was.fetched_at if was and is_current else (0,) * len(self._steps),
            failures=was.failures if was else 0,
            has_details=was.has_details if was else stored is not None,
            documents=was.documents if was else (),
            validators=was.validators if was and is_current else (),
        )
        # If the listing alone shows that `where` leaves it out, its pages are not worth reading.
        is_wanted = self._where is None or self._where.may_hold_for(own, names)
        return Work(
            own=own,
            item=own | {name: values.get(name) for name in names},
            trail=trail,
            unread={n for n in names if n not in values or (stored and n in stored.unknown)},
            stored=stored,
            seen=seen,
            is_wanted=is_wanted,
            due=[
                is_wanted and self._is_due(*pair)
                for pair in zip(self._steps, trail.fetched_at, strict=True)
            ],
        )

    def _is_due(self, step: Follow, fetched_at: int) -> bool:
        stale = step.refresh and self._now - fetched_at >= step.refresh.total_seconds()
        return bool(stale or not fetched_at)

    def _complete(self, work: Work) -> None:
        """It changes nothing if time runs out half way."""
        item, times = dict(work.item), list(work.trail.fetched_at)
        failures, details = 0, dict[int, Detail]()
        for index, step in enumerate(self._steps):
            if not work.due[index] and item.get(step.source) == work.item.get(step.source):
                continue
            try:
                detail = details[index] = self._pages.read(index, item)
            except ScrapeError as error:
                self._pages.note_failure(error, item.get(step.source), work)
                if error.permanent:  # so asking again is for `refresh`, or a change in the listing
                    times[index:] = [self._read_at] * len(times[index:])
                else:
                    failures, times[index] = work.trail.failures + 1, 0
                break
            item |= {name: value for name, value in detail.values.items() if name not in work.own}
            times[index] = self._read_at
        work.was_tried, work.trail = True, replace(work.trail, failures=failures)
        if not 0 < failures < TRIES:
            work.due, work.trail = [], replace(work.trail, has_details=True)
            work.take(item, details, times, self._named)

    def _refuse_if_all_are_broken(self, works: list[Work]) -> None:
        """The few that were due may all be broken while the site is sound, so others are asked."""
        source = self._steps[0].source
        others = [
            w for w in works if not w.was_tried and w.item.get(source) and not w.trail.failures
        ]
        if others and not self._pages.has_new_failure:
            return
        # By preference pages that have worked, and from parts of the listing that are far apart.
        others = [work for work in others if not work.unread] or others
        for work in others[:: -max(1, len(others) // _WITNESSES)][:_WITNESSES]:
            try:
                self._pages.read(0, work.item)
            except OutOfTime:
                return
            except ScrapeError:
                continue
            return
        first = self._pages.errors[0]
        raise first.reworded(f"None of its items' pages could be read. {first}")

    def _let_it_wait(self, work: Work) -> None:
        """An item is reported once, when it is whole. Until then it stays as it was."""
        stored = work.stored
        if any(work.due) and stored and stored.trail and stored.trail.own:
            work.item, work.seen = stored.item, Sighting(stored.item)
            work.trail = replace(stored.trail, failures=work.trail.failures)

    def _warnings(self, works: list[Work], not_rechecked: int) -> list[str]:
        warnings = self._pages.warnings
        if waiting := sum(any(work.due) and not work.was_tried for work in works):
            warnings.append(
                f"The pages of {count(waiting, 'item')} are left for later runs. "
                "To catch up sooner, raise `max` in `follow`, or `timeout`."
            )
        elif not_rechecked:
            warnings.append(
                f"The pages of {count(not_rechecked, 'item')} wait their turn to be read "
                "again. To read all in every run, raise `max` in `follow`, or `timeout`."
            )
        return warnings
