"""What one scrap's alerts of a period come to, for a digest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item, comparable, is_link

Body = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Net:
    last: Change
    before: Item | None  # the item as the period found it; None if it was not there

    def change(self) -> Change | None:
        last, before = self.last, self.before
        if last.kind == "removed":
            return None if before is None else last
        if before is None:
            return replace(last, kind="added", old={})
        old = {n: v for n, v in before.items() if comparable(v) != comparable(last.item.get(n))}
        return replace(last, kind="changed", old=old) if old else None


def net_changes(bodies: Sequence[Body]) -> list[Change]:
    """From before each item's first alert to after its last. `bodies` come oldest first.

    Where the rules passed over a change between two, as 80 → 200 is no drop, they stay apart.
    """
    nets: list[_Net] = []
    latest: dict[object, int] = {}  # each item's place among them
    for later in (change for body in bodies for change in _changes_in(body)):
        identity = _identity(later)
        earlier = nets[latest[identity]] if identity in latest else None
        if earlier and _carries_on(earlier.last, later):
            nets[latest[identity]] = _followed_by(earlier, later)
        else:
            latest[identity] = len(nets)
            nets.append(_Net(later, _before(later)))
    return list(filter(None, (net.change() for net in nets)))


def _changes_in(body: Body) -> Iterator[Change]:
    data = body["data"]
    for _, group in groupby(
        data["changes"], lambda entry: (entry["kind"], entry["key"], entry["item"])
    ):
        yield Change.of_entries(list(group), data.get("title", ""))


def _identity(change: Change) -> object:
    """Without a key, an item is known by its link or its values, unless it is the page itself."""
    if change.key is not None:
        return comparable(change.key)
    links = [value for value in change.item.values() if is_link(value)]
    if change.kind == "changed" and not links:
        return "page", tuple(change.item)
    return comparable(links[0] if links else change.item)


def _before(change: Change) -> Item | None:
    return {"added": None, "changed": change.old, "removed": change.item}[change.kind]


def _carries_on(first: Change, later: Change) -> bool:
    return all(
        comparable(first.item.get(name, old)) == comparable(old) for name, old in later.old.items()
    )


def _followed_by(net: _Net, later: Change) -> _Net:
    first = net.last
    headings = {**first.setting.headings, **later.setting.headings}
    last = replace(
        later,
        item=first.item | later.item,
        rules=tuple(dict.fromkeys([*first.rules, *later.rules])),
        setting=replace(later.setting, headings=headings),
    )
    return _Net(last, None if net.before is None else (_before(later) or {}) | net.before)
