"""The `alerts` language. A rule is parsed into conditions; it is never evaluated as code.

A clause with an event fires whenever all its conditions hold. The clauses of states alone fire
together, as the first of them becomes true.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from scrapline.domain.alerts.conditions import COMPARE, Condition, Past, in_two_currencies
from scrapline.domain.alerts.grammar import Clause, Fields, clauses_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe

_NO_PAST = Past()
_MOST_DAYS_MISSED = 62


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    with_events: tuple[Clause, ...]
    of_states: tuple[Clause, ...]
    today: date | None = None
    last_day: date | None = None  # on which the items were judged before

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return (*self.with_events, *self.of_states)

    @property
    def conditions(self) -> Iterator[Condition]:
        return (one for clause in self.clauses for one in clause)

    @property
    def is_threshold(self) -> bool:
        return any(one.verb in COMPARE or one.uses_today for c in self.of_states for one in c)

    @property
    def uses_today(self) -> bool:
        return any(one.uses_today for one in self.conditions)

    def on(self, today: date | None, last_day: date | None = None) -> "Rule":
        return replace(self, today=today, last_day=last_day or today)

    def fires(self, change: Change, past: Past = _NO_PAST) -> bool:
        return self.fires_by_an_event(change, past) or self._becomes_true(change, past)

    def fires_by_an_event(self, change: Change, past: Past) -> bool:
        return any(
            all(
                c.holds_for(change.item, self.today) if c.is_state else c.happened_in(change, past)
                for c in clause
            )
            for clause in self.with_events
        )

    def holds_for(self, item: Item) -> bool:
        """Whether it is true of the item as it stands, with no event."""
        return self._holds_on(self.today, item)

    def held_for(self, item: Item) -> bool:
        """As `holds_for`, when the items were last judged."""
        return self._holds_on(self.last_day, item)

    def has_come_for(self, item: Item) -> bool:
        """Whether it holds, or did on a day since the last run, as `date = today` may have."""
        if not (self.today and self.last_day and self.last_day < self.today and self.uses_today):
            return self.holds_for(item)
        days = range(min((self.today - self.last_day).days, _MOST_DAYS_MISSED))
        return any(self._holds_on(self.today - timedelta(back), item) for back in days)

    def may_hold_for(self, item: Item, unknown: Collection[str] = ()) -> bool:
        """Given the right event, and the right values for what is not known yet."""

        def is_possible(one: Condition) -> bool:
            return (
                not one.is_state
                or one.holds_for(item, self.today)
                or any(name in unknown for name in one.names)
                or (self.today is None and one.uses_today)
            )

        return any(all(map(is_possible, clause)) for clause in self.clauses)

    def _holds_on(self, day: date | None, item: Item) -> bool:
        return any(all(one.holds_for(item, day) for one in clause) for clause in self.of_states)

    def _becomes_true(self, change: Change, past: Past) -> bool:
        is_met = self.holds_for if change.kind == "added" else self.has_come_for
        if change.kind == "removed" or not is_met(change.item):
            return False
        was, new = change.item | change.old, change.item
        lefts = [one.sides[0] for one in self.conditions if one.sides and one.verb in COMPARE]
        compared = [name for side in lefts for name in (side.text, *side.names)]
        for name in change.old.keys() & compared:
            was[name] = [was[name], *past.alike(name, new.get(name))][-1]
        # 599 SEK becoming 54 EUR crosses no threshold.
        is_converted = any(in_two_currencies(was.get(name), new.get(name)) for name in compared)
        return change.kind == "added" or not (self.held_for(was) or is_converted)


def rules_of(recipe: Recipe, at: datetime | None = None) -> list[Rule]:
    """`at` says which day is today."""
    return [rule_in(recipe, text, at) for text in recipe.alerts]


def filter_of(recipe: Recipe, at: datetime | None = None) -> Rule | None:
    """Its `where`."""
    return rule_in(recipe, recipe.where, at) if recipe.where else None


def rule_in(recipe: Recipe, text: str, at: datetime | None = None) -> Rule:
    types = recipe.field_types
    rule = parse_rule(text, None if types is None else tuple(types))
    return rule.on(_local_day(recipe, at)) if at else rule


def day_for(recipe: Recipe, at: datetime) -> str | None:
    """The scrap's day, if its rules depend on it: then the same page may mean something new."""
    texts = (text for text in (*recipe.alerts, recipe.where or "") if "today" in text.lower())
    matters = any(rule_in(recipe, text).uses_today for text in texts)
    return _local_day(recipe, at).isoformat() if matters else None


@lru_cache(maxsize=256)
def parse_rule(text: str, fields: Fields = None) -> Rule:
    clauses = clauses_of(text, fields)
    of_states = tuple(clause for clause in clauses if all(one.is_state for one in clause))
    return Rule(text, tuple(clause for clause in clauses if clause not in of_states), of_states)


def _local_day(recipe: Recipe, at: datetime) -> date:
    return at.astimezone(ZoneInfo(recipe.timezone)).date()
