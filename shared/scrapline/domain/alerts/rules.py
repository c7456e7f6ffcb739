"""The `alerts` language. A rule is parsed into conditions; it is never evaluated as code.

A clause with an event fires whenever all its conditions hold. The clauses of states alone fire
together, as the first of them becomes true.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from scrapline.domain.alerts.conditions import COMPARE, Condition, Past, in_two_currencies
from scrapline.domain.alerts.grammar import Clause, clauses_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe

_OF_THE_GRAMMAR = re.compile(r"^not |^\(|\)$| (or|contains|is) |( contains)$", re.I)
_NO_PAST = Past()


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    with_events: tuple[Clause, ...]
    of_states: tuple[Clause, ...]

    @property
    def conditions(self) -> Iterator[Condition]:
        return (one for clause in (*self.with_events, *self.of_states) for one in clause)

    @property
    def is_threshold(self) -> bool:
        return any(state.verb in COMPARE for clause in self.of_states for state in clause)

    def fires(self, change: Change, past: Past = _NO_PAST) -> bool:
        return self.fires_by_an_event(change, past) or self._becomes_true(change, past)

    def fires_by_an_event(self, change: Change, past: Past) -> bool:
        return any(
            all(
                c.holds_for(change.item) if c.is_state else c.happened_in(change, past)
                for c in clause
            )
            for clause in self.with_events
        )

    def holds_for(self, item: Item) -> bool:
        """Whether it is true of the item as it stands, with no event."""
        return any(all(state.holds_for(item) for state in clause) for clause in self.of_states)

    def may_hold_for(self, item: Item, unknown: Collection[str] = ()) -> bool:
        """Given the right event, and the right values in the fields that are not known yet."""

        def is_possible(one: Condition) -> bool:
            return (
                not one.is_state
                or one.field in unknown
                or one.other in unknown
                or one.holds_for(item)
            )

        return any(all(map(is_possible, clause)) for clause in (*self.with_events, *self.of_states))

    def _becomes_true(self, change: Change, past: Past) -> bool:
        if change.kind == "removed" or not self.holds_for(change.item):
            return False
        was, new = change.item | change.old, change.item
        compared = [one.field for one in self.conditions if one.verb in COMPARE]
        for name in change.old.keys() & compared:
            was[name] = [was[name], *past.alike(name, new.get(name))][-1]
        # 599 SEK becoming 54 EUR crosses no threshold.
        is_converted = any(in_two_currencies(was.get(name), new.get(name)) for name in compared)
        return change.kind == "added" or not (self.holds_for(was) or is_converted)


def rules_of(recipe: Recipe) -> list[Rule]:
    return [rule_in(recipe, text) for text in recipe.alerts]


def filter_of(recipe: Recipe) -> Rule | None:
    """Its `where`."""
    return rule_in(recipe, recipe.where) if recipe.where else None


def rule_in(recipe: Recipe, text: str) -> Rule:
    return parse_rule(text, tuple(filter(_OF_THE_GRAMMAR.search, recipe.field_types or ())))


@lru_cache(maxsize=256)
def parse_rule(text: str, names: tuple[str, ...] = ()) -> Rule:
    clauses = clauses_of(text, names)
    of_states = tuple(clause for clause in clauses if all(one.is_state for one in clause))
    return Rule(text, tuple(clause for clause in clauses if clause not in of_states), of_states)
