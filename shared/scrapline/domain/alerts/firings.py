"""Which rules a run fires, and what they remember of it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.conditions import Past
from scrapline.domain.alerts.rules import Rule, rules_of
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.ledger import Line
from scrapline.domain.changes.memory import Alerted, Memory
from scrapline.domain.changes.review import Review
from scrapline.domain.changes.states import State
from scrapline.domain.items import Item, encode, link_of, name_of
from scrapline.domain.spec.recipe import REST
from scrapline.domain.spec.spec import Spec


class Firings:
    def __init__(
        self, spec: Spec, earlier: Memory, review: Review, lines: Sequence[Line], at: datetime
    ) -> None:
        recipe = spec.recipe
        self._rules = [rule.on(rule.today, earlier.last_day) for rule in rules_of(recipe, at)]
        self._comparison = Comparison(recipe)
        self._lines, self._is_silent = lines, review.silent
        self._thresholds = [rule for rule in self._rules if rule.is_threshold]
        self._added = _added_since(earlier, spec, self._thresholds)
        alerted = {} if review.silent else earlier.alerted
        now_called = {old: new for old, (new, _) in review.renamed.items()}
        self._alerted = {now_called.get(k, k): dict(by_rule) for k, by_rule in alerted.items()}
        self._now = at.timestamp()
        self._cooldown = recipe.cooldown.total_seconds() if recipe.cooldown else 0
        self._anchored = {
            rule.text: [one.field for one in rule.conditions if one.since_alert]
            for rule in self._rules
        }
        self._remembers = bool(self._cooldown) or any(self._anchored.values())
        # Without a key an edited item is one gone and one added; what the old one met is no news.
        unseen = () if recipe.item_key else [line for line in lines if not line.match.after]
        self._met_before = Counter(
            (rule.text, _subject(line.next.item))
            for rule in self._rules
            for line in unseen
            if line.stored and line.stored.state.is_in_sight and rule.held_for(line.next.item)
        )

    def of_changes(self, returns: Collection[int]) -> Iterator[Change]:
        """Each change, with the rules that it fires. `returns` are lines that were seen before."""
        for position, line in enumerate(self._lines):
            if change := line.change:
                key = self._key(change.item) if self._remembers else ""
                past = Past(amounts=line.next.amounts, was_seen=position in returns)
                fired = (rule for rule in self._rules if self._fires(rule, change, key, past))
                rules = tuple(rule.text for rule in fired if self._alerts(rule, change.item, key))
                yield replace(change, rules=rules)

    def of_the_page(self, change: Change) -> Change:
        """What lies outside the rows has no other field, so a rule about one says nothing of it."""
        apt = (r for r in self._rules if all({*one.names} <= {REST} for one in r.conditions))
        fired = (rule for rule in apt if rule.fires(change) and self._alerts(rule, change.item, ""))
        return replace(change, rules=tuple(rule.text for rule in fired))

    def already_met(self) -> Iterator[Change]:
        """For the unchanged items that are first seen past a threshold, or whose day has come."""
        for line in self._lines if self._thresholds else ():
            item, stored = line.next.item, line.stored
            if line.change or line.next.state is not State.SHOWN:
                continue
            was_told = stored and stored.state in (State.SHOWN, State.OUT_OF_SIGHT)
            was = item | stored.item if stored and was_told and not self._is_silent else None
            if stored and was:  # a field that is new to it met nothing, unless it was renamed
                fresh = [n for n in item if n not in stored.item or n in stored.unknown]
                was |= {n: None for n in fresh if item[n] not in stored.item.values()}
            met = (
                rule
                for rule in self._thresholds
                if (
                    rule.has_come_for(item) and not rule.held_for(was)
                    if was and rule not in self._added
                    else rule.holds_for(item)
                )
            )
            if rules := tuple(
                rule.text for rule in met if self._alerts(rule, item, self._key(item))
            ):
                yield Change("added", self._comparison.key(item), item, rules=rules)

    def worth_remembering(self, memory: Memory) -> Alerted:
        present = {self._key(one.item) for one in memory.remembered} if self._alerted else set()
        kept = {
            key: {
                rule: (time, values)
                for rule, (time, values) in by_rule.items()
                if rule in self._anchored
                if self._now - time < self._cooldown or (values and key in present)
            }
            for key, by_rule in self._alerted.items()
        }
        return {key: by_rule for key, by_rule in kept.items() if by_rule}

    def _fires(self, rule: Rule, change: Change, key: str, past: Past) -> bool:
        _, values = self._alerted.get(key, {}).get(rule.text, (0, {}))
        past = replace(past, at_last_alert=values) if values else past
        if rule in self._added and change.kind != "removed" and rule.holds_for(change.item):
            return True
        if not rule.fires(change, past):
            return False
        if not self._met_before or rule.fires_by_an_event(change, past):
            return True
        self._met_before[pair := (rule.text, _subject(change.item))] -= 1
        return self._met_before[pair] < 0

    def _alerts(self, rule: Rule, item: Item, key: str) -> bool:
        """False while the rule is cooling down for this item. Otherwise it notes the alert."""
        if not self._remembers:
            return True
        last = self._alerted.get(key, {}).get(rule.text)
        if last and self._now - last[0] < self._cooldown:
            return False
        values = {name: item.get(name) for name in self._anchored[rule.text]}
        self._alerted.setdefault(key, {})[rule.text] = self._now, values
        return True

    def _key(self, item: Item) -> str:
        return self._comparison.history_key(item)


def _added_since(memory: Memory, spec: Spec, thresholds: list[Rule]) -> list[Rule]:
    """The thresholds that are new to the scrap. One whose field was only renamed is not."""
    if (old := memory.recipe_before(spec)) is None:
        return []
    fields = set(old.field_types or ()) & set(spec.recipe.field_types or ())

    def meaning(rule: Rule) -> list[object]:
        renamed = old.field_types and spec.recipe.field_types
        return [
            replace(one, field="", sides=None) if renamed and one.field not in fields else one
            for one in rule.conditions
        ]

    known = [meaning(rule) for rule in rules_of(old)]
    return [rule for rule in thresholds if meaning(rule) not in known]


def _subject(item: Item) -> str:
    return name_of(item) or link_of(item) or encode(item)
