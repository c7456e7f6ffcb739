"""What a result that was held back would have changed, kept so that a user can judge it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrapline.domain.changes.comparison import Change
from scrapline.domain.diff.excerpts import excerpts
from scrapline.domain.diff.passages import is_prose, passages
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, abridged, as_text, encode, show

_SHOWN, _FIELDS_SHOWN = 200, 12
_LONGEST_VALUE, _LONGEST_TEXT = 200, 20_000
_KEPT = ("kind", "key", "item", "old")
_GRAVEST_FIRST = ("removed", "changed", "added")


@dataclass(frozen=True, slots=True, kw_only=True)
class HeldBack:
    size: int  # in items, or in lines of a text
    counts: dict[str, int]  # of its changes, by kind
    changes: list[Change]  # the first of them, with long values cut
    mark: str = ""  # see `mark_of`

    @classmethod
    def of(cls, changes: Sequence[Change], size: int) -> "HeldBack":
        longest = _LONGEST_TEXT if len(changes) == 1 else _LONGEST_VALUE
        first = sorted(changes, key=lambda change: _GRAVEST_FIRST.index(change.kind))[:_SHOWN]
        return cls(
            size=size,
            counts=dict(Counter(change.kind for change in changes)),
            changes=[_brief(change, longest) for change in first],
            mark=mark_of(changes, size),
        )

    @classmethod
    def from_json(cls, text: str) -> "HeldBack":
        keys = json.loads(text)
        return cls(
            **keys | {"changes": [Change(*(c[name] for name in _KEPT)) for c in keys["changes"]]}
        )

    def to_json(self) -> str:
        changes = [{name: getattr(one, name) for name in _KEPT} for one in self.changes]
        return encode(
            {"size": self.size, "counts": self.counts, "changes": changes, "mark": self.mark}
        )


def mark_of(changes: Sequence[Change], size: int) -> str:
    """Equal for results that lose the same, though a price or a clock has moved between them."""
    moved = Counter(name for change in changes for name in change.old)
    everywhere = [name for name, times in moved.items() if times * 2 > size and name != "rest"]
    losses = (loss for change in changes for loss in _losses(change, is_alone=size == 1))
    return fingerprint(encode([sorted(everywhere), sorted(losses)]))[:16]


def _losses(change: Change, *, is_alone: bool) -> Iterator[str]:
    if change.kind == "removed":
        yield show(list(change.item.values()) if change.key is None else change.key)
    for name, old in change.old.items():
        new = change.item.get(name)
        if name == "text" and change.key is None and is_prose(name, old, new):
            yield from _lines(old) - _lines(str(new))
        elif is_alone and not is_prose(name, old, new):
            yield encode([name, new])


def _lines(text: str) -> set[str]:
    return set(re.sub(r"\d+", "0", text).splitlines())


def _brief(change: Change, longest: int) -> Change:
    """Two long values may begin alike, so only the parts in which they differ are kept."""
    names = list(
        dict.fromkeys([*list(change.old)[:_FIELDS_SHOWN], *list(change.item)[:_FIELDS_SHOWN]])
    )
    new: Item = {name: change.item.get(name) for name in names}
    old: Item = {name: change.old[name] for name in names if name in change.old}
    for name in old:
        texts = as_text(old[name]), as_text(new[name])
        if max(map(len, texts)) > longest:
            found = excerpts(passages(*texts))
            old[name] = "\n".join("".join(text for _, text in one.old) for one in found if one.old)
            new[name] = "\n".join("".join(text for _, text in one.new) for one in found if one.new)
    new, old = ({name: abridged(v, longest) for name, v in side.items()} for side in (new, old))
    return Change(change.kind, abridged(change.key, longest), new, old)
