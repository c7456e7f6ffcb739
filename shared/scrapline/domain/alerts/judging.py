"""Which rules a run fires, and what they remember of it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.conditions import Past
from scrapline.domain.alerts.rules import Rule, rules_of
from scrapline.domain.changes.baseline import Alerted, Memory
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.review import Review
from scrapline.domain.items import Item, encode, link_of, name_of
from scrapline.domain.spec.recipe import Recipe

Histories = Callable[[Sequence[str]], Mapping[str, Sequence[Item]]]  # by history key, oldest first


def judged(
    recipe: Recipe, review: Review, earlier: Memory, histories: Histories, at: datetime
) -> Review:
    """With each change's rules, the thresholds that were met already, and the rules' memory."""
    assert review.memory
    judge = _Judge(recipe, review, {} if review.silent else earlier.alerted, histories, at)
    changes = tuple(replace(change, rules=judge.fired_by(change)) for change in review.changes)
    met = tuple(filter(None, (judge.already_met(*pair) for pair in review.unreported)))
    memory = replace(review.memory, alerted=judge.worth_remembering(review.memory))
    return replace(review, changes=changes, met=met, memory=memory)


class _Judge:
    def __init__(
        self, recipe: Recipe, review: Review, alerted: Alerted, histories: Histories, at: datetime
    ) -> None:
        self._rules, self._comparison = rules_of(recipe), Comparison(recipe)
        self._thresholds = [rule for rule in self._rules if rule.is_threshold]
        self._alerted = {key: dict(by_rule) for key, by_rule in alerted.items()}
        self._now = at.timestamp()
        self._cooldown = recipe.cooldown.total_seconds() if recipe.cooldown else 0
        self._anchored = {
            rule.text: [one.field for one in rule.conditions if one.since_alert]
            for rule in self._rules
        }
        needs_history = any(one.needs_history for rule in self._rules for one in rule.conditions)
        self._remembers = bool(self._cooldown) or needs_history
        keys = [self._key(change.item) for change in review.changes] if needs_history else []
        self._histories = histories(keys) if keys else {}
        # Without a key an edited item is one gone and one added; what the old one met is no news.
        self._met_before = Counter(
            (rule.text, _subject(item))
            for rule in self._rules
            for item in (() if recipe.item_key else review.unseen)
            if rule.holds_for(item)
        )

    def fired_by(self, change: Change) -> tuple[str, ...]:
        key = self._key(change.item) if self._remembers else ""
        fired = (rule for rule in self._rules if self._fires(rule, change, key))
        return tuple(rule.text for rule in fired if self._alerts(rule, change.item, key))

    def already_met(self, item: Item, stored: Item | None) -> Change | None:
        """For an item that did not change, but is first seen to be past a threshold."""
        met = [
            r
            for r in self._thresholds
            if r.holds_for(item) and not (stored and r.holds_for(stored))
        ]
        rules = tuple(rule.text for rule in met if self._alerts(rule, item, self._key(item)))
        return Change("added", self._comparison.key(item), item, rules=rules) if rules else None

    def worth_remembering(self, memory: Memory) -> Alerted:
        present = {self._key(one.item) for one in memory.known} if self._alerted else set()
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

    def _fires(self, rule: Rule, change: Change, key: str) -> bool:
        _, values = self._alerted.get(key, {}).get(rule.text, (0, {}))
        past = Past(history=self._histories.get(key, ()), at_last_alert=values)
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


def _subject(item: Item) -> str:
    return name_of(item) or link_of(item) or encode(item)
