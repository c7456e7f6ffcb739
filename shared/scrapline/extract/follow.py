"""Joining to each item the fields of the pages that it links to, fetching no more than is due."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest

from scrapline.domain import limits
from scrapline.domain.alerts.rules import filter_of
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.memory import Remembered, Trail
from scrapline.domain.changes.scraped import Scraped, Sighting
from scrapline.domain.changes.states import State
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, as_text, digest_of_item, encode
from scrapline.domain.plurals import count
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Follow
from scrapline.domain.spec.spec import Spec
from scrapline.extract.details import Detail, Details, OutOfTime
from scrapline.extract.rechecks import is_named_as_a_document, named_steps
from scrapline.fetch.login_page import asks_for_a_login
from scrapline.fetch.validators import NotModified

TRIES = 3  # runs for which an item waits on a broken page
_WITNESSES = 2  # other pages that are asked whether all are broken
_WARNINGS_SHOWN = 5
_HELD_BYTES = 50 * limits.MB  # of followed pages; the ones past this are not kept
_NEW = (State.NEW_AWAITING_DETAILS, State.NEW_AWAITING_CONFIRM)


@dataclass(slots=True, kw_only=True)
class _Work:
    """One item, on its way to being whole."""

    own: Item  # as the listing gave it, so that an address still has any secret in it
    item: Item
    trail: Trail
    unread: set[str]
    stored: Remembered | None
    seen: Sighting  # where the listing shows it
    details: dict[int, Snapshot | None] = field(default_factory=dict)  # read in this run, by step
    due: list[bool] = field(default_factory=list)  # for each page
    is_wanted: bool = True  # the listing alone does not show that `where` leaves it out
    was_tried: bool = False

    @property
    def is_new(self) -> bool:
        return self.stored is None or self.stored.state in _NEW

    @property
    def last_read(self) -> int:
        return min(self.stored.trail.fetched_at) if self.stored and self.stored.trail else 0


def _in_turn(works: list[_Work]) -> list[_Work]:
    """New items first and failing ones last. A catch-up alternates with the rest."""
    due = [work for work in works if any(work.due)]
    sound = [work for work in due if not (work.trail.failures or work.is_new)]
    catching_up = [work for work in sound if not work.trail.has_details]
    known = sorted((work for work in sound if work.trail.has_details), key=lambda w: w.last_read)
    return [
        *(work for work in due if work.is_new and not work.trail.failures),
        *(work for pair in zip_longest(known, catching_up) for work in pair if work),
        *sorted((work for work in due if work.trail.failures), key=lambda w: w.trail.failures),
    ]


class Follower:
    def __init__(
        self,
        spec: Spec,
        details: Details,
        now: datetime,
        as_stored: Callable[[Item], Item],  # with its secrets masked
    ) -> None:
        self._recipe, self._steps, self._details = spec.recipe, spec.recipe.follow, details
        self._where = filter_of(spec.recipe)
        # An edit to these makes every page due again.
        self._reading = encode(
            [
                [step.get(key) for key in ("from", "fields", "product")]
                for step in spec.keys["follow"]
            ]
        )
        self._now, self._as_stored = int(now.timestamp()), as_stored
        self._read_at = self._now
        self._fetches: Counter[int] = Counter()  # by step
        self._named = named_steps(spec.recipe)
        self._pages: dict[tuple[int, str], Detail] = {}
        self._unmodified: dict[tuple[int, str], Mapping[str, str] | None] = {}  # by its validator
        self._held_bytes = self._not_rechecked = 0
        self._errors: list[ScrapeError] = []
        self._has_new_failure = self._is_throttled = False

    def join(self, listing: Scraped, known: Sequence[Remembered]) -> Scraped:
        works = self._plan(listing.sightings, known)
        # Runs within one second must still take their turns in order.
        self._read_at = max([self._now, *(max(w.trail.fetched_at) + 1 for w in works)])
        with suppress(OutOfTime):
            for work in _in_turn(works):
                if not self._may_fetch(range(len(self._steps))):
                    break
                self._complete(work)
        if self._errors and not (self._pages or self._is_throttled):
            self._refuse_if_all_are_broken(works)
        self._recheck_oldest_first(works)
        for work in works:
            self._let_it_wait(work)
        items = [work.item for work in works]
        if len(encode(items)) > limits.RESULT_BYTES:
            raise limits.too_much_text()
        return replace(
            listing,
            sightings=[self._sighting(work) for work in works],
            warnings=(*listing.warnings, *self._warnings(works)),
        )

    def _may_fetch(self, steps: Sequence[int]) -> bool:
        return not self._is_throttled and all(self._fetches[i] < self._steps[i].max for i in steps)

    def _sighting(self, work: _Work) -> Sighting:
        steps = range(len(self._steps)) if work.details else ()
        return replace(
            work.seen,
            item=work.item,
            trail=work.trail,
            unknown=tuple(sorted(work.unread)),
            details=tuple(map(work.details.get, steps)),
        )

    def _plan(self, sightings: Sequence[Sighting], known: Sequence[Remembered]) -> list[_Work]:
        comparison = Comparison(self._recipe)
        unmatched: dict[str, list[Remembered]] = {}
        for one in known:
            unmatched.setdefault(comparison.history_key(one.item), []).append(one)
        works = []
        for seen in sightings:
            masked = self._as_stored(seen.item)
            digest = fingerprint(digest_of_item(masked) + self._reading)[:12]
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

    def _work(self, seen: Sighting, digest: str, stored: Remembered | None) -> _Work:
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
        return _Work(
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

    def _complete(self, work: _Work) -> None:
        """It changes nothing if time runs out half way."""
        item, unread, times = dict(work.item), set(work.unread), list(work.trail.fetched_at)
        failures, details = 0, dict[int, Detail]()
        for index, step in enumerate(self._steps):
            if not work.due[index] and item.get(step.source) == work.item.get(step.source):
                continue
            try:
                detail = details[index] = self._detail(index, item)
            except ScrapeError as error:
                self._note_failure(error, item.get(step.source), work)
                if error.permanent:  # so asking again is for `refresh`, or a change in the listing
                    times[index:] = [self._read_at] * len(times[index:])
                else:
                    failures, times[index] = work.trail.failures + 1, 0
                break
            item |= {name: value for name, value in detail.values.items() if name not in work.own}
            unread -= detail.values.keys()
            times[index] = self._read_at
        work.was_tried, work.trail = True, replace(work.trail, failures=failures)
        if not 0 < failures < TRIES:
            work.due, work.trail = [], replace(work.trail, has_details=True)
            self._take(work, item, details, times)
            work.unread = unread

    def _take(self, work: _Work, item: Item, details: dict[int, Detail], times: list[int]) -> None:
        validators, documents = dict(enumerate(work.trail.validators)), set(work.trail.documents)
        for index, detail in details.items():
            documents = documents | {index} if detail.is_document else documents - {index}
            validators[index] = detail.validator if index in (*self._named, *documents) else None
        marks = tuple(map(validators.get, range(len(times)))) if any(validators.values()) else ()
        # A page that was read again for nothing is not kept, or each run would store them all.
        if work.was_tried or item != work.item:
            work.details |= {index: detail.snapshot for index, detail in details.items()}
        work.item = item
        work.trail = replace(
            work.trail,
            fetched_at=tuple(times),
            documents=tuple(sorted(documents)),
            validators=marks,
        )

    def _recheck_oldest_first(self, works: list[_Work]) -> None:
        """With what is left of `max`. No item waits for this, and no failure here is the run's."""
        owed = [(work, steps) for work in works if (steps := self._to_recheck(work))]
        owed.sort(key=lambda pair: min(pair[0].trail.fetched_at[index] for index in pair[1]))
        self._details.turn_to_rechecks()
        self._not_rechecked = len(owed)
        with suppress(OutOfTime):
            for work, steps in owed:
                if self._may_fetch(steps):
                    self._recheck(work, steps)
                    self._not_rechecked -= 1

    def _to_recheck(self, work: _Work) -> list[int]:
        if any(work.due) or not work.is_wanted or (work.was_tried and work.trail.failures):
            return []
        return [
            index
            for index, step in enumerate(self._steps)
            if (address := work.item.get(step.source))
            if not step.refresh and work.trail.fetched_at[index] < self._read_at
            if index in (*self._named, *work.trail.documents)
            or is_named_as_a_document(as_text(address))
        ]

    def _recheck(self, work: _Work, steps: list[int]) -> None:
        """If a page fails, the item keeps what it had, and goes to the back of the line."""
        item, times, details = dict(work.item), list(work.trail.fetched_at), dict[int, Detail]()
        known, failures = dict(enumerate(work.trail.validators)), 0
        for index in steps:
            times[index] = self._read_at
        for index, step in enumerate(self._steps):
            has_moved = item.get(step.source) != work.item.get(step.source)
            if index not in steps and not has_moved:
                continue
            try:
                detail = self._detail(index, item, None if has_moved else known.get(index))
            except NotModified:
                continue
            except ScrapeError as error:
                self._note_failure(error, item.get(step.source), work, is_needed=False)
                item, details, failures = work.item, {}, 1
                break
            item |= {name: value for name, value in detail.values.items() if name not in work.own}
            details[index], times[index] = detail, self._read_at
        work.unread -= {name for detail in details.values() for name in detail.values}
        work.trail = replace(work.trail, failures=failures)
        self._take(work, item, details, times)

    def _detail(self, index: int, item: Item, known: Mapping[str, str] | None = None) -> Detail:
        step = self._steps[index]
        if (address := item.get(step.source)) in (None, ""):
            return Detail(dict.fromkeys(step.field_types))
        if (page := (index, as_text(address))) in self._pages:
            return self._pages[page]
        if known and self._unmodified.get(page) == known:
            raise NotModified
        self._fetches[index] += 1
        sku = item.get("sku")
        try:
            detail = self._details.read(step, page[1], sku and as_text(sku), known)
        except NotModified:
            self._unmodified[page] = known
            raise
        self._held_bytes += len(detail.snapshot.body) if detail.snapshot else 0
        is_held = self._held_bytes <= _HELD_BYTES
        self._pages[page] = detail if is_held else replace(detail, snapshot=None)
        return self._pages[page]

    def _note_failure(
        self, error: ScrapeError, address: object, work: _Work, *, is_needed: bool = True
    ) -> None:
        # Only the first time, or one page that is locked for good would cost a login in every run.
        is_lapse = self._details.may_log_in and asks_for_a_login(error) and not work.trail.failures
        if is_lapse or (is_needed and error.code == ErrorCode.NO_BROWSER):
            raise error
        self._errors.append(error.reworded(f"{address}: {error}"))
        self._has_new_failure |= work.trail.failures < TRIES
        self._is_throttled |= error.status == 429 or error.retry_after is not None

    def _refuse_if_all_are_broken(self, works: list[_Work]) -> None:
        """The few that were due may all be broken while the site is sound, so others are asked."""
        source = self._steps[0].source
        others = [
            w for w in works if not w.was_tried and w.item.get(source) and not w.trail.failures
        ]
        if others and not self._has_new_failure:
            return
        # By preference pages that have worked, and from parts of the listing that are far apart.
        others = [work for work in others if not work.unread] or others
        for work in others[:: -max(1, len(others) // _WITNESSES)][:_WITNESSES]:
            try:
                self._detail(0, work.item)
            except OutOfTime:
                return
            except ScrapeError:
                continue
            return
        first = self._errors[0]
        raise first.reworded(f"None of its items' pages could be read. {first}")

    def _let_it_wait(self, work: _Work) -> None:
        """An item is reported once, when it is whole. Until then it stays as it was."""
        stored = work.stored
        if any(work.due) and stored and stored.trail and stored.trail.own:
            work.item, work.seen = stored.item, Sighting(stored.item)
            work.trail = replace(stored.trail, failures=work.trail.failures)

    def _warnings(self, works: list[_Work]) -> list[str]:
        warnings = [*self._details.warnings.values(), *map(str, self._errors[:_WARNINGS_SHOWN])]
        if (more := len(self._errors) - _WARNINGS_SHOWN) > 0:
            warnings.append(f"{count(more, 'more page')} could not be read.")
        if waiting := sum(any(work.due) and not work.was_tried for work in works):
            warnings.append(
                f"The pages of {count(waiting, 'item')} are left for later runs. "
                "To catch up sooner, raise `max` in `follow`, or `timeout`."
            )
        elif self._not_rechecked:
            warnings.append(
                f"The pages of {count(self._not_rechecked, 'item')} wait their turn to be read "
                "again. To read all in every run, raise `max` in `follow`, or `timeout`."
            )
        return warnings
