"""Going through the items once: each one's event, its next state, and what is reported."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from scrapline.domain.changes.amounts import with_amounts_of
from scrapline.domain.changes.comparison import Change, Comparison, Match
from scrapline.domain.changes.doubts import Tally
from scrapline.domain.changes.formers import Former, Reference, is_nameless, matched
from scrapline.domain.changes.memory import Amounts, Remembered
from scrapline.domain.changes.scraped import Scraped, Sighting
from scrapline.domain.changes.states import Event, News, State, transition, under_todays_filter
from scrapline.domain.items import Item, comparable
from scrapline.domain.spec.recipe import Recipe

Filter = Callable[[Item, Collection[str]], bool]  # `where`, given the fields that are unknown

_NOTHING = Remembered({}, State.ABSENT, was_listed=False)


@dataclass(frozen=True, slots=True)
class Line:
    """What one run made of one item."""

    match: Match
    stored: Remembered | None
    next: Remembered  # its state is ABSENT if it is to be forgotten
    change: Change | None = None
    is_as_seen: bool = False  # this run's pages show the values that are remembered
    has_moved: bool = True  # it came, went or differs, whether or not that is reported


class Ledger:
    def __init__(
        self,
        recipe: Recipe,
        reference: Reference,
        scraped: Scraped,
        filters: tuple[Filter, Filter],  # on the day of the last comparison, and today
        confirm: int,
        at: datetime,
    ) -> None:
        self._recipe, self._reference, self._scraped = recipe, reference, scraped
        (self._was_wanted, self._is_wanted), self._confirm = filters, confirm
        self._comparison, self._is_silent = Comparison(recipe, at), reference.coverage is None

    def lines(self) -> Iterator[Line]:
        formers, sightings = self._reference.formers, self._scraped.sightings
        matches = matched(self._recipe, formers, self._scraped.items)
        unexplored = self._unexplored(matches)
        # How many of the remembered items lay on the pages that were read. A window that was cut
        # short may be wider in the next run, so it takes in no more than it has surely reached.
        found = (match.before[0] for match in matches if match.before and match.after)
        coverage = self._scraped.coverage
        reached = len(formers) if coverage.reach == "window" else len(sightings)
        reached = max(found, default=0) if coverage.cut else reached
        for match in matches:
            if match.before and match.after:
                former = formers[match.before[0]]
                yield self._seen(match, former, self._state_of(former), sightings[match.after[0]])
            elif match.after:
                sighting = sightings[match.after[0]]
                state = State.UNEXPLORED if match.after[0] in unexplored else State.ABSENT
                yield self._seen(match, Former(sighting.item, None), state, sighting)
            else:
                yield self._not_seen(match, formers[match.before[0]], reached)

    def _state_of(self, former: Former) -> State:
        if self._is_silent:
            return State.UNEXPLORED
        # An item that `follow` has yet to complete stays as it was, since its nulls decide nothing.
        unread = former.remembered.unknown if former.remembered else ()
        is_wanted = self._was_wanted(former.item, ())
        if unread and is_wanted != self._was_wanted(former.item, unread):
            return former.state
        state = under_todays_filter(former.state, is_wanted=is_wanted)
        trail = former.remembered.trail if former.remembered else None
        is_unread = state is State.SHOWN and trail and not trail.has_details
        return State.AWAITING_DETAILS if is_unread else state

    def _seen(self, match: Match, former: Former, state: State, sighting: Sighting) -> Line:
        stored = former.remembered or _NOTHING
        tally = Tally(self._confirm, stored.doubts)
        moved = self._comparison.differences(former.item, sighting.item)
        moved = {n: v for n, v in moved.items() if n not in (*former.unknown, *sighting.unknown)}
        # Nobody has been told the values of an item that is waiting, so they need no confirming.
        unsure = {} if state.is_waiting else tally.unconfirmed(moved, sighting.item)
        item = sighting.item | unsure if unsure else sighting.item
        event = self._event_of(state, replace(sighting, item=item) if unsure else sighting, tally)
        next_state, news = transition(state, event)
        old = {name: was for name, was in moved.items() if name not in unsure}
        outdated = () if stored.item == item else _differing(stored.item | former.item, item)
        remembered = replace(
            self._carried(former, old),
            item=item,
            state=next_state,
            was_listed=stored.was_listed or not self._scraped.coverage.partial,
            outdated=tuple(sorted({*stored.outdated, *outdated})),
            # Once an item has been announced with a null, a value in its place is a change.
            unknown=() if news == "added" else sighting.unknown,
            # With its old trail, its page is read again, which is what can confirm it.
            trail=stored.trail if unsure and stored.trail else sighting.trail,
            doubts=tally.doubts,
        )
        change = self._change(news, former.item if news == "removed" else item, old)
        has_moved = bool(moved or tally.doubts or stored.doubts or next_state != stored.state)
        return Line(match, former.remembered, remembered, change, not unsure, has_moved)

    def _event_of(self, state: State, sighting: Sighting, tally: Tally) -> Event:
        if not self._is_wanted(sighting.item, () if sighting.has_details else sighting.unknown):
            event = Event.SEEN_LEFT_OUT
        else:
            event = Event.SEEN if sighting.has_details else Event.SEEN_WITHOUT_DETAILS
        is_new = state in (State.ABSENT, State.NEW_AWAITING_CONFIRM)
        return Event.SEEN_UNCONFIRMED if is_new and not tally.confirms("added") else event

    def _not_seen(self, match: Match, former: Former, reached: int) -> Line:
        stored, reach = former.remembered or _NOTHING, self._scraped.coverage.reach
        state, tally = self._state_of(former), Tally(self._confirm, stored.doubts)
        # Without a key, it may be what an item on the pages that were read has changed from.
        is_superseded = not self._recipe.item_key and match.before[0] < reached
        news: News = None
        if reach == "whole":
            is_told = state in (State.SHOWN, State.LEFT_OUT) and not is_nameless(
                self._recipe, former
            )
            if is_told and not tally.confirms("removed"):
                stored = replace(stored, doubts=tally.doubts)
            # One that only ever passed through a window went out of sight, and not missing.
            elif is_told or (stored.was_listed and not state.is_in_sight):
                state, news = transition(state, Event.MISSING)
            else:
                state = State.ABSENT
        elif former.remembered is None or is_superseded:
            state = State.ABSENT
        elif reach == "window":
            state, stored = transition(state, Event.PASSED)[0], replace(stored, doubts={})
        remembered = replace(
            self._carried(former, {}),
            item=former.item,
            state=state,
            unknown=former.unknown,
            doubts=stored.doubts,
        )
        change = self._change(news, former.item, {})
        has_moved = state != stored.state or bool(tally.doubts)
        return Line(match, former.remembered, remembered, change, has_moved=has_moved)

    def _carried(self, former: Former, old: Item) -> Remembered:
        """The stored item, with its earlier amounts brought up to this run."""
        stored = former.remembered
        if stored is None:
            return _NOTHING
        unrepaired, amounts = stored.unrepaired, stored.amounts
        if self._reference.cause == "repair":
            unrepaired = unrepaired or (former.item, amounts)
        elif former.item is not stored.item and (misread := _differing(stored.item, former.item)):
            amounts, unrepaired = _without_misreadings(stored, former.item, misread), None
        elif self._reference.cause == "undo":
            unrepaired = None
        if old:
            amounts = with_amounts_of(amounts, [old])
        if amounts is stored.amounts and unrepaired is stored.unrepaired:
            return stored
        return replace(stored, amounts=amounts, unrepaired=unrepaired)

    def _change(self, news: News, item: Item, old: Item) -> Change | None:
        if news is None or (news == "changed" and not old):
            return None
        change = Change(news, self._comparison.key(item), item, old if news == "changed" else {})
        return self._comparison.in_setting(change, self._scraped.setting)

    def _unexplored(self, matches: list[Match]) -> set[int]:
        """The positions at which an unknown item may have been all along, out of sight.

        If runs have only read a, b and c, then of `x a b c y z`, x is new, and y and z are not.
        """
        earlier, total = self._reference.coverage, len(self._scraped.sightings)
        if earlier is None:
            return set()
        # With no edit, only an upgrade widens a window: an earlier release stopped at 20 pages.
        is_widened = earlier.reach == "window" and self._scraped.coverage.pages > earlier.pages
        is_upgraded = is_widened and not (earlier.cut or self._reference.cause)
        horizon = earlier.horizon or (earlier.pages if is_upgraded else 0)
        if not horizon:
            return set()
        in_sight = [i for i, one in enumerate(self._reference.formers) if one.state.is_in_sight]
        known = [match for match in matches if match.before and match.after]
        ends = sorted(match.after[0] + 1 for match in known) or [0]
        # One known item that has moved far down says nothing of the pages in between.
        start = min(ends[-1], max(self._scraped.count_on_pages(horizon), ends[len(ends) // 2]))
        if not any(match.before[-1:] == in_sight[-1:] for match in known):
            # Without c to mark where runs stopped, as many positions as they read are explored.
            start = max(start, len(in_sight))
        # The pages that were read before have room for more items only if the listing grew.
        last_read = earlier.pages if earlier.reach == "window" else horizon
        growth = range(len(in_sight), self._scraped.count_on_pages(last_read))
        return {position for position in range(start, total) if position not in growth}


def _differing(old: Item, new: Item) -> list[str]:
    return [name for name in old if comparable(old[name]) != comparable(new.get(name))]


def _without_misreadings(stored: Remembered, item: Item, misread: list[str]) -> Amounts:
    """A field that is now read as another value loses the amounts that its old reader gave."""
    amounts = {name: values for name, values in stored.amounts.items() if name not in misread}
    if stored.unrepaired:
        was, earlier = stored.unrepaired
        restored = with_amounts_of(earlier, [was])
        return amounts | {name: restored[name] for name in misread if name in restored}
    # A field that was only renamed takes its amounts along.
    added = {comparable(item[name]): name for name in item if name not in stored.item}
    for name in stored.amounts.keys() - item.keys():
        if renamed := added.get(comparable(stored.item.get(name))):
            amounts[renamed] = stored.amounts[name]
    return amounts
