"""What a result that was held back would have changed, kept so that a user can judge it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item, abridged, encode

_SHOWN, _FIELDS_SHOWN = 200, 12
_LONGEST_VALUE, _LONGEST_TEXT = 200, 20_000
_KEPT = ("kind", "key", "item", "old")
_GRAVEST_FIRST = ("removed", "changed", "added")


@dataclass(frozen=True, slots=True, kw_only=True)
class HeldBack:
    size: int  # in items, or in lines of a text
    counts: dict[str, int]  # of its changes, by kind
    changes: list[Change]  # the first of them, with long values cut

    @classmethod
    def of(cls, changes: Sequence[Change], size: int) -> "HeldBack":
        longest = _LONGEST_TEXT if len(changes) == 1 else _LONGEST_VALUE

        def brief(item: Item) -> Item:
            return {name: abridged(item[name], longest) for name in list(item)[:_FIELDS_SHOWN]}

        first = sorted(changes, key=lambda change: _GRAVEST_FIRST.index(change.kind))[:_SHOWN]
        return cls(
            size=size,
            counts=dict(Counter(change.kind for change in changes)),
            changes=[
                Change(one.kind, abridged(one.key, longest), brief(one.item), brief(one.old))
                for one in first
            ],
        )

    @classmethod
    def from_json(cls, text: str) -> "HeldBack":
        keys = json.loads(text)
        return cls(
            **keys | {"changes": [Change(*(c[name] for name in _KEPT)) for c in keys["changes"]]}
        )

    def to_json(self) -> str:
        changes = [{name: getattr(one, name) for name in _KEPT} for one in self.changes]
        return encode({"size": self.size, "counts": self.counts, "changes": changes})
