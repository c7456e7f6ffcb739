"""Which rules a run fires."""

from collections import Counter
from dataclasses import replace

from scrapline.domain.alerts.rules import Rule, parse_rule
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.review import Review
from scrapline.domain.items import Item, encode, link_of, name_of
from scrapline.domain.spec.recipe import Recipe


def judged_changes(recipe: Recipe, review: Review) -> tuple[Change, ...]:
    """The changes, each with the rules that it fires."""
    rules = [parse_rule(text) for text in recipe.alerts]
    # Without a key an edited item is one gone and one added, and what the old one met is not news.
    met_before = Counter(
        (rule.text, _subject(item))
        for rule in rules
        if not (rule.events or recipe.item_key)
        for item in review.unseen
        if rule.holds_for(item)
    )

    def is_news(rule: Rule, change: Change) -> bool:
        if not met_before:
            return True
        pair = rule.text, _subject(change.item)
        met_before[pair] -= 1
        return met_before[pair] < 0

    def fired(change: Change) -> tuple[str, ...]:
        return tuple(rule.text for rule in rules if rule.fires(change) and is_news(rule, change))

    return tuple(replace(change, rules=fired(change)) for change in review.changes)


def thresholds_met(recipe: Recipe, review: Review) -> tuple[Change, ...]:
    """Items that did not change, but are seen for the first time to be past a threshold."""
    thresholds = [rule for rule in map(parse_rule, recipe.alerts) if rule.is_threshold]
    met = []
    for item, stored in review.unreported if thresholds else ():
        rules = tuple(
            rule.text
            for rule in thresholds
            if rule.holds_for(item) and not (stored and rule.holds_for(stored))
        )
        if rules:
            met.append(Change("added", Comparison(recipe).key(item), item, rules=rules))
    return tuple(met)


def _subject(item: Item) -> str:
    return name_of(item) or link_of(item) or encode(item)
