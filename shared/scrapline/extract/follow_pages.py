"""The pages that one run follows: each is fetched once, and counted against its `max`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, as_text
from scrapline.domain.plurals import count
from scrapline.domain.spec.recipe import Follow
from scrapline.extract.details import Detail, Details
from scrapline.extract.follow_work import TRIES, Work
from scrapline.fetch.login_page import asks_for_a_login
from scrapline.fetch.validators import NotModified

_WARNINGS_SHOWN = 5
_HELD_BYTES = 50 * limits.MB  # of followed pages; the ones past this are not kept


class FollowedPages:
    def __init__(self, steps: Sequence[Follow], details: Details) -> None:
        self._steps, self._details = steps, details
        self._fetches: Counter[int] = Counter()  # by step
        self._pages: dict[tuple[int, str], Detail] = {}
        self._unmodified: dict[tuple[int, str], Mapping[str, str] | None] = {}  # by its validator
        self._held_bytes = 0
        self.errors: list[ScrapeError] = []
        self.has_new_failure = self.is_throttled = False

    @property
    def have_all_failed(self) -> bool:
        return bool(self.errors) and not (self._pages or self.is_throttled)

    @property
    def warnings(self) -> list[str]:
        warnings = [*self._details.warnings.values(), *map(str, self.errors[:_WARNINGS_SHOWN])]
        if (more := len(self.errors) - _WARNINGS_SHOWN) > 0:
            warnings.append(f"{count(more, 'more page')} could not be read.")
        return warnings

    def may_fetch(self, steps: Sequence[int]) -> bool:
        return not self.is_throttled and all(self._fetches[i] < self._steps[i].max for i in steps)

    def read(self, index: int, item: Item, known: Mapping[str, str] | None = None) -> Detail:
        step = self._steps[index]
        if (address := item.get(step.source)) in (None, ""):
            return Detail(dict.fromkeys(step.field_types))
        if (page := (index, as_text(address))) in self._pages:
            return self._pages[page]
        if known and self._unmodified.get(page) == known:
            raise NotModified
        self._fetches[index] += 1
        try:
            detail = self._details.read(step, page[1], item, known)
        except NotModified:
            self._unmodified[page] = known
            raise
        self._held_bytes += len(detail.snapshot.body) if detail.snapshot else 0
        is_held = self._held_bytes <= _HELD_BYTES
        self._pages[page] = detail if is_held else replace(detail, snapshot=None)
        return self._pages[page]

    def note_failure(
        self, error: ScrapeError, address: object, work: Work, *, is_needed: bool = True
    ) -> None:
        # Only the first time, or one page that is locked for good would cost a login in every run.
        is_lapse = self._details.may_log_in and asks_for_a_login(error) and not work.trail.failures
        if is_lapse or (is_needed and error.code == ErrorCode.NO_BROWSER):
            raise error
        self.errors.append(error.reworded(f"{address}: {error}"))
        self.has_new_failure |= work.trail.failures < TRIES
        self.is_throttled |= error.status == 429 or error.retry_after is not None
