"""A scrap's memory: the last known value of each item, and the page that showed it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from scrapline.domain.changes.states import State
from scrapline.domain.items import Item
from scrapline.domain.snapshots import KeptSnapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec

# By item and rule: when it last alerted, in Unix time, and the values that it measures from.
Alerted = Mapping[str, Mapping[str, tuple[float, Item]]]
# By field: the earlier amounts that rules need, oldest first. See `amounts`.
Amounts = Mapping[str, Sequence[Any]]
# By field, or by "" for coming and going: a mark of what was seen, and in how many runs in a row.
Doubts = Mapping[str, tuple[str, int]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Trail:
    """How far an item's own pages have been followed."""

    own: str  # a digest of the listing's fields and of `follow`, as they were then
    fetched_at: tuple[int, ...]  # for each page, in Unix time; 0 if it is due
    failures: int = 0  # runs in a row
    has_details: bool = True  # its pages have been read, or given up on, at least once
    documents: tuple[int, ...] = ()  # the steps whose page was a file, such as a PDF
    # For each page that is read in every run: by what the next one may know that it is the same.
    validators: tuple[Mapping[str, str] | None, ...] = ()


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an item stands in the latest kept snapshot that shows it."""

    pages: tuple[KeptSnapshot, ...]  # one, unless it is not known which
    row: int
    rows: int  # how many items those pages gave


@dataclass(frozen=True, slots=True)
class Remembered:
    item: Item
    state: State = State.SHOWN
    entry: str = ""  # the id of the history entry that holds its value, while it is shown
    was_listed: bool = True  # it was there when the listing was last read to its end
    origin: Origin | None = None
    details: tuple[KeptSnapshot | None, ...] = ()  # the pages that were followed, by step
    outdated: tuple[str, ...] = ()  # the fields that have moved since those pages were kept
    unknown: tuple[str, ...] = ()  # the fields that have yet to be read for it
    trail: Trail | None = None
    amounts: Amounts = field(default_factory=dict)
    doubts: Doubts = field(default_factory=dict)
    unrepaired: tuple[Item, Amounts] | None = None  # as it was before the repair now in effect


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    remembered: tuple[Remembered, ...] = ()  # in the listing's order
    spec_json: str | None = None  # that they were read with
    snapshots: tuple[KeptSnapshot, ...] = ()  # the latest kept pages of a good run
    alerted: Alerted = field(default_factory=dict)
    rest: Remembered | None = None  # of a listing with `rest`: the content outside its rows
    day: str | None = None  # on which it was judged, if a rule has `today`

    @property
    def last_day(self) -> date | None:
        return date.fromisoformat(self.day) if self.day else None

    def recipe_before(self, spec: Spec) -> Recipe | None:
        """The one that its items were read with, if `spec` is an edit of it."""
        if self.spec_json is None or self.spec_json == spec.json:
            return None
        return Spec.from_json(self.spec_json).recipe

    @property
    def items(self) -> list[Item]:
        return [one.item for one in self.remembered if one.state is State.SHOWN]

    @property
    def in_sight(self) -> list[Item]:
        """With those that `where` leaves out, and those that are waiting."""
        return [one.item for one in self.remembered if one.state.is_in_sight]

    @property
    def has_doubts(self) -> bool:
        return any(one and one.doubts for one in (*self.remembered, self.rest))

    @property
    def pinned_files(self) -> list[str]:
        """The snapshots that do not expire: those that show the items in sight."""
        every = (*self.remembered, *filter(None, [self.rest]))
        origins = (one.origin for one in every if one.state.is_in_sight)
        pages = (page for origin in origins if origin for page in origin.pages)
        return list({page.file: None for page in (*self.snapshots, *pages)})
