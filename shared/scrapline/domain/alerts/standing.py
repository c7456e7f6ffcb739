"""How things stand: the items for which a rule of states is true, against what was last told."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from scrapline.domain.alerts.conditions import COMPARE, SEARCHES
from scrapline.domain.alerts.explanations import explain
from scrapline.domain.alerts.rules import Rule, rules_of
from scrapline.domain.alerts.sentences import subject
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.memory import Memory
from scrapline.domain.items import Item, abridged, as_number, comparable, is_link, number_of
from scrapline.domain.money import Money
from scrapline.domain.spec.recipe import Recipe

_LONGEST_VALUE = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A scrap, as a digest finds it."""

    scrap: str
    url: str
    state: str
    read_at: datetime | None  # in its own time zone
    is_stale: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """That a rule is true of an item. This much is remembered from one digest to the next."""

    id: str  # the item's
    rule: str
    key: Any
    name: str
    link: str | None
    values: Item  # of the fields that the rule reads
    gap: Any = None  # the left side of its first comparison of amounts, less the right


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    source: Source
    fact: Fact  # with today's values
    item: Item | None  # None if it has gone, or is not known
    amounts: Sequence[str]  # the fields that the rule compares by size
    was: Item = field(default_factory=dict)  # the values that have moved, as they were
    is_new: bool = False

    @property
    def size(self) -> Decimal:
        return abs(as_number(self.fact.gap) or Decimal(0))

    @property
    def has_moved(self) -> bool:
        return self.is_new or bool(self.was)

    def to_json(self) -> dict[str, Any]:
        source, fact, gap = self.source, self.fact, Money.of(self.fact.gap)
        size = gap and replace(gap, amount=self.size).to_json()
        return {
            "scrap": source.scrap,
            "url": fact.link or source.url,
            "key": fact.key,
            "item": self.item and _abridged(self.item),
            "rule": fact.rule,
            "values": fact.values,
            "gap": size or (fact.gap and abs(fact.gap)),
            "new": self.is_new,
            "was": self.was,
            "stale": source.is_stale,
            "state": source.state,
            "read_at": source.read_at and source.read_at.isoformat(timespec="seconds"),
        }


@dataclass(slots=True, kw_only=True)
class Standing:
    """Of one scrap, or of all that name a channel."""

    standing: list[Entry] = field(default_factory=list)
    ended: list[Entry] = field(default_factory=list)
    stale: list[Source] = field(default_factory=list)  # with those that were never read
    has_moved: bool = False
    is_holding_back: bool = False  # what has ended, until its scrap is current again

    @classmethod
    def of_all(cls, each: Sequence["Standing"]) -> "Standing":
        standing = (entry for one in each for entry in one.standing)
        return cls(
            standing=sorted(standing, key=lambda entry: entry.size, reverse=True),
            ended=[entry for one in each for entry in one.ended],
            stale=[source for one in each for source in one.stale],
            has_moved=any(one.has_moved for one in each),
        )

    def foremost(self, most: int) -> "Standing":
        """With at most so many entries, in the same order. What has moved is the last to go."""
        moved = [one for one in self.standing if one.has_moved]
        others = [one for one in self.standing if not one.has_moved]
        kept = set(map(id, [*moved[: most // 2], *self.ended, *moved[most // 2 :], *others][:most]))
        standing, ended = ([e for e in own if id(e) in kept] for own in (self.standing, self.ended))
        return replace(self, standing=standing, ended=ended, stale=self.stale[:most])

    @property
    def total(self) -> int:
        return len(self.standing) + len(self.ended)


def standing_of(
    source: Source,
    recipe: Recipe,
    memory: Memory | None,
    told: Sequence[Fact],
    alerts: Sequence[Change],  # of this period
) -> Standing:
    found = Standing(stale=[source] if source.is_stale or memory is None else [])
    if memory is None:
        return found
    items = _Items(source.scrap, recipe, memory)
    for rule in (rule.on(memory.last_day) for rule in rules_of(recipe) if rule.of_states):
        before = {items.id_now(fact): fact for fact in told if fact.rule == rule.text}
        crossed = {items.id_of(c.item): c for c in alerts if rule.text in c.rules}
        compared = _compared(rule)
        for fact, item in items.meeting(rule):
            earlier, alert = before.pop(fact.id, None), crossed.pop(fact.id, None)
            old = earlier.values if earlier else alert.old if alert else {}
            entry = _entry(source, rule, fact, item, old)
            moved = {name: entry.was[name] for name in compared if name in entry.was}
            found.standing.append(
                replace(entry, was=moved) if earlier else replace(entry, is_new=True)
            )
        # What became true and false again between two digests has ended too.
        passing = (
            items.fact(i, rule, c.item) for i, c in crossed.items() if rule.holds_for(c.item)
        )
        for its_id, fact in ({one.id: one for one in passing} | before).items():
            if source.is_stale:
                held_back = _entry(source, rule, fact, None, None)
                found.standing.append(replace(held_back, is_new=its_id not in before))
                found.is_holding_back = True
            elif item := items.shown.get(its_id, {}):
                now = replace(items.fact(its_id, rule, item), gap=None)
                found.ended.append(_entry(source, rule, now, item, fact.values))
            elif its_id not in items.out_of_sight:
                found.ended.append(_entry(source, rule, replace(fact, gap=None), None, None))
    found.has_moved = bool(found.ended) or any(entry.has_moved for entry in found.standing)
    return found


class _Items:
    """One scrap's, by an id that lasts from one digest to the next."""

    def __init__(self, scrap: str, recipe: Recipe, memory: Memory) -> None:
        self._scrap, self._comparison = scrap, Comparison(recipe)
        self.shown: dict[str, Item] = {}
        times = Counter[str]()
        for item in memory.items:
            its_id = self.id_of(item)
            self.shown[f"{its_id}.{times[its_id]}" if times[its_id] else its_id] = item
            times[its_id] += 1
        unseen = (one.item for one in memory.remembered if not one.state.is_in_sight)
        self.out_of_sight = set(map(self.id_of, unseen))
        self._by_name: dict[tuple[str, str | None], list[str]] = {}

    def id_of(self, item: Item) -> str:
        return self._comparison.history_key(item)

    def id_now(self, fact: Fact) -> str:
        """An item with no key, or whose `key` was edited, is known again by its name and link."""
        if fact.id in self.shown:
            return fact.id
        for its_id, item in () if self._by_name else self.shown.items():
            self._by_name.setdefault((self._name(item), _link(item)), []).append(its_id)
        alike = self._by_name.get((fact.name, fact.link), [])
        is_a_guess = fact.key is not None and not fact.link
        return alike[0] if len(alike) == 1 and not is_a_guess else fact.id

    def meeting(self, rule: Rule) -> Iterator[tuple[Fact, Item]]:
        for its_id, item in self.shown.items():
            if rule.holds_for(item):
                yield self.fact(its_id, rule, item), item

    def fact(self, its_id: str, rule: Rule, item: Item) -> Fact:
        names = (name for clause in rule.of_states for one in clause for name in one.names)
        compared = explain(rule.text, item, rule.today)
        return Fact(
            id=its_id,
            rule=rule.text,
            key=abridged(self._comparison.key(item), _LONGEST_VALUE),
            name=self._name(item),
            link=_link(item),
            values=_abridged({name: item.get(name) for name in names}),
            gap=next((c.gap for c in compared if c.verb in COMPARE and c.gap is not None), None),
        )

    def _name(self, item: Item) -> str:
        key = self._comparison.key(item)
        return subject(
            Change("changed" if len(self.shown) < 2 else "added", key, item), self._scrap
        )


def _entry(source: Source, rule: Rule, fact: Fact, item: Item | None, old: Item | None) -> Entry:
    sized = (one for clause in rule.of_states for one in clause if one.verb in COMPARE)
    was = {
        name: value
        for name, value in _abridged(old or {}).items()
        if name in fact.values and comparable(value) != comparable(fact.values[name])
    }
    amounts = list(dict.fromkeys(name for one in sized for name in one.names))
    return Entry(source=source, fact=fact, item=item, amounts=amounts, was=was)


def _compared(rule: Rule) -> list[str]:
    """Its fields, less a text that it only searches: there, only the match is a state."""
    conditions = (one for clause in rule.of_states for one in clause)
    return [name for one in conditions if one.verb not in SEARCHES for name in one.names]


def _link(item: Item) -> str | None:
    return next(filter(is_link, (item.get("link"), item.get("url"))), None)


def _abridged(item: Item) -> Item:
    return {
        name: value if value is None or number_of(value) else abridged(value, _LONGEST_VALUE)
        for name, value in item.items()
    }
