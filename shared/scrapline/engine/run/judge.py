"""Can this result be believed? And if so, what does it mean?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from scrapline.domain import limits
from scrapline.domain.alerts.assessment import assess
from scrapline.domain.alerts.rules import day_for
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.edit import Edit
from scrapline.domain.changes.first_look import with_scripts
from scrapline.domain.changes.formers import Cause, Reference
from scrapline.domain.changes.health import refuse_collapse, size_of
from scrapline.domain.changes.held_back import HeldBack, mark_of
from scrapline.domain.changes.history import NewKey
from scrapline.domain.changes.references import reference_for, silent
from scrapline.domain.changes.review import Review, unchanged
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.engine.run.past import Past, Rereader
from scrapline.extract.other_page import (
    is_next_in_a_series,
    refuse_new_errors,
    refuse_other_page,
    refuse_wall,
)
from scrapline.extract.replay import replay
from scrapline.extract.setting import setting_of
from scrapline.store import history

_OF_SELECTORS = (ErrorCode.NO_MATCH, ErrorCode.BAD_VALUE, ErrorCode.EMPTY, ErrorCode.COLLAPSED)
_OVERTAKEN = "Its page is older than the baseline's, so it was kept and compared with nothing."
_OTHER_ITEMS = "Since the edit its items are not the ones that it had, so this is a new baseline."


@dataclass(frozen=True, slots=True)
class Judgement:
    seen: Scraped  # with an error, if it is not believed
    review: Review | None = None
    held_back: str | None = None  # what it would have changed, had it been believed

    @property
    def session_in_doubt(self) -> int | None:
        """Strangers may get the same page with other prices, so news needs a fresh login."""
        has_news = self.seen.error or (self.review and (self.review.changes or self.review.met))
        return self.seen.unproven_session if has_news else None


@dataclass(frozen=True, slots=True)
class _Case:
    scrap: Scrap
    seen: Scraped
    reference: Reference
    past: Past
    deadline: Deadline


def judge(scrap: Scrap, seen: Scraped, past: Past, deadline: Deadline) -> Judgement:
    """`scrap` holds a started lease."""
    if seen.error:
        return Judgement(seen)
    if scrap.fire and scrap.is_overtaken(scrap.fire):
        return Judgement(seen.warned(_OVERTAKEN))
    known = scrap.baseline if seen.not_modified or not is_a_new_day(scrap) else None
    if same := unchanged(scrap.spec, known, seen):
        return Judgement(seen, same)
    try:
        return _compared(scrap, seen, past, deadline)
    except ScrapeError as error:
        return Judgement(replace(seen, error=error))
    except UnavailableError as error:
        return Judgement(replace(seen, error=ScrapeError(ErrorCode.UNAVAILABLE, str(error))))


def explained(scrap: Scrap, failed: Judgement, past: Past, deadline: Deadline) -> Judgement:
    """For a failure that no repair would mend: the selectors may have met another page."""
    seen = failed.seen
    if not (seen.error and seen.error.code in _OF_SELECTORS and seen.snapshots and past.baseline):
        return failed
    if not seen.sightings and scrap.spec.recipe.follow:
        return failed  # what it last saw may be a followed page
    try:
        if (edit := past.edit_to(scrap.spec)) and not edit.moves:
            _refuse_other_page(scrap, past.memory.in_sight, seen, past, deadline)
    except (ScrapeError, UnavailableError) as error:
        if isinstance(error, ScrapeError) and error.code == ErrorCode.OTHER_PAGE:
            return replace(failed, seen=replace(seen, error=error))
    return failed


def is_a_new_day(scrap: Scrap) -> bool:
    """For a rule with `today`, which then has to judge even an unchanged page again."""
    assert scrap.lease and scrap.lease.started_at
    day = scrap.baseline.day if scrap.baseline else None
    return day is not None and day != day_for(scrap.spec.recipe, scrap.lease.started_at)


def _compared(scrap: Scrap, seen: Scraped, past: Past, deadline: Deadline) -> Judgement:
    assert scrap.lease and scrap.lease.started_at
    spec, memory, edit = scrap.spec, past.memory, past.edit_to(scrap.spec)
    if edit and past.baseline:
        cause = _cause(scrap, past, edit)
        by_old = (
            replay(edit.old, seen.snapshots, deadline) if edit.rereads and cause != "repair" else ()
        )
        pages = Rereader(past, spec.recipe, deadline)
        reference = reference_for(
            edit, memory, past.baseline.coverage, seen, pages, cause=cause, by_old=by_old or ()
        )
        reference = with_scripts(spec.recipe, reference, seen, scrap.lease.started_at)
        if reference.coverage is None and not edit.moves:
            seen = seen.warned(_OTHER_ITEMS)
        if seen.snapshots and (spec.recipe.items is None or seen.rest != reference.rest):
            both = filter(None, [seen.snapshots[0], past.first_page()])
            seen = replace(seen, setting=setting_of(spec.recipe, list(both), deadline))
    else:
        reference = silent(spec.recipe, memory, seen.items)
    histories = partial(history.values_of, past.archive.db, scrap.id)
    when = scrap.lease.started_at
    assessed = partial(
        assess, spec, memory, reference, seen, histories, run_id=scrap.lease.run_id, at=when
    )
    size = size_of(spec.recipe, seen.items)
    is_accepted = scrap.accept and size >= scrap.accepted_size
    if is_accepted and scrap.accepted_mark:  # the site may have changed since it was reviewed
        is_accepted = scrap.accepted_mark == mark_of(assessed(accept=True).changes, size)
    case = _Case(scrap, seen, reference, past, deadline)
    try:
        for signal in () if is_accepted else _SIGNALS:
            signal(case)
    except ScrapeError as error:
        held_back = HeldBack.of(assessed(accept=True).changes, size).to_json()
        return Judgement(replace(seen, error=error), held_back=held_back)
    review = assessed(accept=is_accepted)
    if _rotates(case, is_accepted=is_accepted):
        review = replace(review, baseline=replace(review.baseline, rotates=True))
    if edit and edit.old.item_key != edit.new.item_key:
        review = replace(review, renamed={**_new_keys_of_the_gone(scrap, past), **review.renamed})
    return Judgement(seen, review)


def _new_keys_of_the_gone(scrap: Scrap, past: Past) -> dict[str, NewKey]:
    """So that an item that comes back after an edit of `key` finds its history."""
    comparison, key = Comparison(scrap.spec.recipe), scrap.spec.recipe.item_key
    return {
        entry.history_key: (comparison.history_key(entry.item), comparison.key(entry.item))
        for entry in history.removals(past.archive.db, scrap.id, limits.ITEMS)
        if key and set(key) <= entry.item.keys()
    }


def _cause(scrap: Scrap, past: Past, edit: Edit) -> Cause | None:
    if past.baseline is None or past.baseline.shape == scrap.spec.shape:
        return None
    if scrap.repairs.mends == past.baseline.shape:
        return "repair"
    if scrap.repairs.undone:
        return "undo"
    led_there = edit.moves and any(page.url == scrap.spec.url for page in past.memory.snapshots[:1])
    return "fix" if led_there or scrap.revision.is_a_fix else "edit"


def _collapse(case: _Case) -> None:
    if earlier := case.reference.coverage:
        refuse_collapse(case.scrap.spec.recipe, case.reference.in_sight, earlier, case.seen)


def _misreading(case: _Case) -> None:
    reference = case.reference
    if reference.coverage is None or reference.cause:
        return  # other values are just what an edit should give
    recipe = case.scrap.spec.recipe
    if not (recipe.selected or recipe.items or (recipe.text and recipe.text.select)):
        return
    from scrapline.learn.repair.misreads import refuse_misreading  # slow to import

    try:
        refuse_misreading(
            case.scrap.spec,
            reference.in_sight,
            reference.coverage,
            case.seen,
            case.past.first_page,
            case.deadline,
        )
    except ScrapeError as error:
        if error.code == ErrorCode.COLLAPSED:  # and not merely out of time to look
            raise


def _other_page(case: _Case) -> None:
    # An edit of the request, such as of its language, may be meant to give another page.
    edit = case.past.edit_to(case.scrap.spec)
    if case.reference.coverage and case.seen.snapshots and edit and not edit.refetches:
        _refuse_other_page(case.scrap, case.reference.in_sight, case.seen, case.past, case.deadline)
    elif case.seen.snapshots and not case.past.baseline:
        refuse_wall(case.seen, case.deadline)


def _refuse_other_page(
    scrap: Scrap, before: list[Item], seen: Scraped, past: Past, deadline: Deadline
) -> None:
    rotates = "${fire" in scrap.spec.json or bool(past.baseline and past.baseline.rotates)
    refuse_other_page(scrap.spec.recipe, before, seen, past.first_page, deadline, rotates=rotates)


def _new_errors(case: _Case) -> None:
    refuse_new_errors(case.seen, case.past.first_page)


def _rotates(case: _Case, *, is_accepted: bool) -> bool:
    """An address such as /latest gives another page each time. One `accept` says that it may."""
    known = case.past.baseline
    if not (known and case.reference.coverage) or case.scrap.spec.recipe.product:
        return False
    if known.rotates or not is_accepted:
        return known.rotates
    pages = case.past.first_page(), next(iter(case.seen.snapshots), None)
    return is_next_in_a_series(*pages, case.deadline)


# The ways to doubt a result that could be read. Each raises ScrapeError.
_SIGNALS: tuple[Callable[[_Case], None], ...] = (_new_errors, _collapse, _misreading, _other_page)
