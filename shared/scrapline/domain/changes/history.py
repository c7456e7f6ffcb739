"""History: every item's values, from its first sighting."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.items import Item

# `first` is an item that was there when watching began, or was never in sight before.
EntryKind = Literal["first", "added", "changed", "removed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: str
    at: datetime
    kind: EntryKind
    key: Any
    history_key: str
    item: Item
    old: Item = field(default_factory=dict)  # the former value of each field that changed
    run_id: str | None = None  # that reported it as a change; None for one that an edit made


def entry_id(run_id: str, position: int) -> str:
    """The same each time that a run is projected, so that doing it twice adds nothing."""
    return f"{run_id}.{position}"
