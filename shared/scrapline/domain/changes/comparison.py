"""What differs between the baseline and a new result. Order never matters."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from scrapline.domain import limits
from scrapline.domain.items import Item, comparable, encode, show
from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True)
class Change:
    """Everything that happened to one item in one run."""

    kind: Literal["added", "removed", "changed"]
    key: Any
    item: Item
    old: Item = field(default_factory=dict)  # the former value of each field that changed
    rules: tuple[str, ...] = ()  # the alert rules that it fired

    def to_json(self) -> list[dict[str, Any]]:
        """The public shape, which has one entry for each changed field."""
        common = {"kind": self.kind, "key": self.key, "item": self.item}
        return [
            {**common, "field": name, "old": old, "new": self.item.get(name)}
            for name, old in self.old.items()
        ] or [common]


class Comparison:
    """Tells items apart in the way that one spec asks for."""

    def __init__(self, spec: Spec) -> None:
        self._key, self._watch, self._listing = spec.key, spec.watch, spec.items is not None

    def key(self, item: Item) -> Any:
        values = [item.get(name) for name in self._key]
        return values[0] if len(values) == 1 else values or None

    def changes(self, before: Sequence[Item], after: Sequence[Item]) -> list[Change]:
        old, new = self._groups(before), self._groups(after)
        found: list[Change] = []
        for identity, items in new.items():
            found.extend(self._within(old.pop(identity, []), items))
        for items in old.values():
            found.extend(self._within(items, []))
        return found

    def merged(self, before: Sequence[Item], seen: Sequence[Item]) -> list[Item]:
        """A partial result, followed by the older items that it did not reach.

        The longest unseen drift to the end, and are the first to go at the size limits.
        """
        identities = {self._identity(item) for item in seen}
        merged, size = list(seen), len(encode(seen))
        for item in before:
            if self._identity(item) not in identities:
                size += len(encode(item))
                if len(merged) >= limits.ITEMS or size > limits.RESULT_BYTES:
                    break
                merged.append(item)
        return merged

    def duplicate_warning(self, items: Sequence[Item]) -> str | None:
        if not self._key:
            return None
        counts = Counter(map(self._identity, items))
        shared = [show(self.key(item))[:60] for item in items if counts[self._identity(item)] > 1]
        if not shared:
            return None
        return (
            f"{len(shared)} items have a duplicate key "
            f"({', '.join([*dict.fromkeys(shared)][:5])}). "
            "All are kept; add a field to `key` to tell them apart."
        )

    def _watched(self, item: Item) -> Item:
        return {name: item.get(name) for name in self._watch} if self._watch else item

    def _identity(self, item: Item) -> Hashable:
        if not self._listing:
            return None
        return comparable(self.key(item) if self._key else self._watched(item))

    def _groups(self, items: Sequence[Item]) -> dict[Hashable, list[Item]]:
        groups: dict[Hashable, list[Item]] = {}
        for item in items:
            groups.setdefault(self._identity(item), []).append(item)
        return groups

    def _within(self, before: list[Item], after: list[Item]) -> Iterator[Change]:
        """Compare the items of one identity: one on each side, unless a key is duplicated."""
        if len(before) > 1 or len(after) > 1:
            old = {comparable(self._watched(item)): item for item in before}
            new = {comparable(self._watched(item)): item for item in after}
            before = [item for values, item in old.items() if values not in new]
            after = [item for values, item in new.items() if values not in old]
        if len(before) == len(after) == 1:
            if old_values := self._differences(before[0], after[0]):
                yield Change("changed", self.key(after[0]), after[0], old_values)
            return
        yield from (Change("added", self.key(item), item) for item in after)
        yield from (Change("removed", self.key(item), item) for item in before)

    def _differences(self, old: Item, new: Item) -> Item:
        return {
            name: old.get(name)
            for name in self._watch or {**new, **old}
            if comparable(old.get(name)) != comparable(new.get(name))
        }
