"""Reading followed pages again although their item has not changed: for a rule, or a document.

No item waits for this, and no failure here is the run's.
"""

import re
from dataclasses import replace

from scrapline.domain.alerts.rules import filter_of, rules_of
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import as_text
from scrapline.domain.spec.recipe import Recipe
from scrapline.extract.details import Detail, OutOfTime
from scrapline.extract.follow_pages import FollowedPages
from scrapline.extract.follow_work import Work
from scrapline.fetch.validators import NotModified

# For a page that has yet to be read as a document, as one that an earlier release followed.
_NAMED_AS_A_DOCUMENT = re.compile(r"\.(pdf|xlsx?|[ct]sv|ics|txt)($|[?#])", re.I)


def named_steps(recipe: Recipe) -> set[int]:
    """The steps with a field that a rule, `where` or `watch` names, and those that lead to them."""
    rules = list(filter(None, [*rules_of(recipe), filter_of(recipe)]))
    if any(one.verb == "mentions" for rule in rules for one in rule.conditions):
        return set(range(len(recipe.follow)))  # `change mentions` is about every field
    names = {*recipe.watch, *(n for r in rules for c in r.conditions for n in c.names)}
    own, steps = set(recipe.own_field_types or ()), set()
    for index, step in reversed(list(enumerate(recipe.follow))):
        if not (names - own).isdisjoint(step.field_types):
            steps.add(index)
            names.add(step.source)
    return steps


class Rechecker:
    def __init__(self, recipe: Recipe, pages: FollowedPages, read_at: int) -> None:
        self._steps, self._named = recipe.follow, named_steps(recipe)
        self._pages, self._read_at = pages, read_at

    def oldest_first(self, works: list[Work]) -> int:
        """With what is left of `max`. Gives how many items have to wait for a later run."""
        owed = [(work, steps) for work in works if (steps := self._to_recheck(work))]
        owed.sort(key=lambda pair: min(pair[0].trail.fetched_at[index] for index in pair[1]))
        done = 0
        for work, steps in owed:
            if not self._pages.may_fetch(steps):
                continue
            try:
                self._recheck(work, steps)
            except OutOfTime:
                if (
                    not done
                ):  # it may be one that hangs, and would then stop the others in every run
                    work.take(work.item, {}, self._times_after(work, steps), self._named)
                break
            done += 1
        return len(owed) - done

    def _times_after(self, work: Work, steps: list[int]) -> list[int]:
        return [self._read_at if i in steps else at for i, at in enumerate(work.trail.fetched_at)]

    def _to_recheck(self, work: Work) -> list[int]:
        if any(work.due) or not work.is_wanted or (work.was_tried and work.trail.failures):
            return []
        return [
            index
            for index, step in enumerate(self._steps)
            if (address := work.item.get(step.source))
            if not step.refresh and work.trail.fetched_at[index] < self._read_at
            if index in (*self._named, *work.trail.documents)
            or _NAMED_AS_A_DOCUMENT.search(as_text(address))
        ]

    def _recheck(self, work: Work, steps: list[int]) -> None:
        """If a page fails, the item keeps what it had, and goes to the back of the line."""
        item, times, details = dict(work.item), self._times_after(work, steps), dict[int, Detail]()
        known, failures = dict(enumerate(work.trail.validators)), 0
        for index, step in enumerate(self._steps):
            has_moved = item.get(step.source) != work.item.get(step.source)
            if index not in steps and not has_moved:
                continue
            try:
                detail = self._pages.read(index, item, None if has_moved else known.get(index))
            except NotModified:
                continue
            except ScrapeError as error:
                self._pages.note_failure(error, item.get(step.source), work, is_needed=False)
                item, details, failures = work.item, {}, 1
                break
            item |= {name: value for name, value in detail.values.items() if name not in work.own}
            details[index], times[index] = detail, self._read_at
        work.trail = replace(work.trail, failures=failures)
        work.take(item, details, times, self._named)
