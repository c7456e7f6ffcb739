"""A repair is a revision that Scrapline found: new selectors for the same fields."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import reduce
from operator import getitem
from typing import Any, Literal

from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, abridged, encode
from scrapline.domain.spec.spec import Spec

RepairVerdict = Literal["sure", "proposed", "none"]
Path = tuple[str | int, ...]  # to a selector, among a scrap's keys

MOST_REPAIRS, WITHIN = 3, timedelta(days=30)  # automatic ones
_ITEMS_SHOWN, _LONGEST_SHOWN = 5, 300
_REPAIRED_KEYS = ("items", "fields", "text", "pages", "follow")


@dataclass(frozen=True, slots=True, kw_only=True)
class Repair:
    verdict: RepairVerdict
    reason: str
    keys: Mapping[str, Any] = field(default_factory=dict)  # only those that it changes
    items: list[Item] = field(default_factory=list)  # that it gives

    def summary(self, spec: Spec) -> dict[str, Any]:
        """As a failing notice has it."""
        shown = [
            {n: abridged(value, _LONGEST_SHOWN) for n, value in item.items()}
            for item in self.items[:_ITEMS_SHOWN]
        ]
        return old_and_new(spec, self.applied_to(spec)) | {
            "verdict": self.verdict,
            "reason": self.reason,
            "items": shown,
            "item_count": len(self.items),
        }

    def applied_to(self, spec: Spec) -> Spec:
        return Spec.from_keys({**spec.keys, **self.keys})


@dataclass(frozen=True, slots=True, kw_only=True)
class Repairs:
    """What a scrap remembers of its repairs. An edit of a repaired selector forgets it all."""

    written: str | None = None  # the spec as its user gave it, while a repair is in effect
    mends: str | None = None  # the shape of the baseline that the repair carries on from
    untold: str | None = None  # the spec before an automatic repair, until a run has reported it
    times: tuple[datetime, ...] = ()  # of the last automatic ones
    undone: bool = False
    refused: str | None = None  # the `mark_of` the repair that was undone

    def why_not_automatic(self, now: datetime) -> str | None:
        if self.undone:
            return "A repair of this scrap was undone, so none is made without asking."
        if sum(now - time < WITHIN for time in self.times) >= MOST_REPAIRS:
            return (
                f"It has been repaired {MOST_REPAIRS} times in {WITHIN.days} days, so it is no "
                "longer repaired without asking. Its site may serve several designs in turn."
            )
        return None


def selectors_of(spec: Spec) -> dict[str, Any]:
    """The keys that a repair may change."""
    return {key: spec.keys[key] for key in _REPAIRED_KEYS if key in spec.keys}


def after_edit(stored: Spec, repairs: Repairs, given: Spec) -> tuple[Spec, Repairs]:
    """What to store when a user gives a spec. Selectors that they left alone stay repaired."""
    written = Spec.from_json(repairs.written) if repairs.written else stored
    if given.url == written.url and selectors_of(given) == selectors_of(stored):
        return given, replace(repairs, written=None)
    kept = with_selectors(given, written, stored) if given.url == written.url else None
    if kept is None or not repairs.written:
        return given, Repairs()
    return kept, replace(repairs, written=given.json if kept.json != given.json else None)


def with_selectors(spec: Spec, old: Spec, new: Spec) -> Spec | None:
    """`spec`, changed as `old` was to give `new`. None if it has a third selector there."""
    keys: Any = deepcopy(dict(spec.keys))
    sides = old_and_new(old, new)
    for (*parents, last), was, now in differences(sides["old"], sides["new"]):
        try:
            holder: Any = reduce(getitem, parents, keys)
            own = holder[last] if parents else keys.get(str(last))
        except (LookupError, TypeError):
            continue  # that field is no longer wanted
        if own not in (was, now):
            return None
        holder[last] = now
    return Spec.from_keys({key: value for key, value in keys.items() if value is not None})


def mark_of(spec: Spec) -> str:
    return fingerprint(encode(selectors_of(spec)))[:16]


def old_and_new(old: Spec, new: Spec) -> dict[str, Any]:
    """The keys that differ, as each has them."""
    keys = [key for key in _REPAIRED_KEYS if old.keys.get(key) != new.keys.get(key)]
    sides = {"old": old, "new": new}
    return {side: {key: spec.keys.get(key) for key in keys} for side, spec in sides.items()}


def differences(old: Any, new: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Each selector or field that differs between two sets of keys."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from differences(old[key], new[key], (*path, key))
    elif path == ("follow",) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, position))
    else:
        yield path, old, new


def in_words(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """For each difference: where it is, the old selectors and the new."""

    def selectors(value: Any) -> str:
        if isinstance(value, dict):
            return selectors(value.get("from") or value.get("select") or value.get("next") or "")
        return " or ".join(value) if isinstance(value, list) else str(value)

    return [
        (".".join(str(part) for part in path if part != "from"), selectors(was), selectors(now))
        for path, was, now in differences(dict(old), dict(new))
    ]
