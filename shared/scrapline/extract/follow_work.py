"""One item of a listing while its pages are followed, and the order in which items go."""

from dataclasses import dataclass, field, replace
from itertools import zip_longest

from scrapline.domain.changes.memory import Remembered, Trail
from scrapline.domain.changes.scraped import Sighting
from scrapline.domain.changes.states import State
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot
from scrapline.extract.details import Detail

TRIES = 3  # runs for which an item waits on a broken page
_NEW = (State.NEW_AWAITING_DETAILS, State.NEW_AWAITING_CONFIRM)


@dataclass(slots=True, kw_only=True)
class Work:
    """One item, on its way to being whole."""

    own: Item  # as the listing gave it, so that an address still has any secret in it
    item: Item
    trail: Trail
    unread: set[str]
    stored: Remembered | None
    seen: Sighting  # where the listing shows it
    details: dict[int, Snapshot | None] = field(default_factory=dict)  # read in this run, by step
    due: list[bool] = field(default_factory=list)  # for each page
    is_wanted: bool = True  # the listing alone does not show that `where` leaves it out
    was_tried: bool = False

    @property
    def is_new(self) -> bool:
        return self.stored is None or self.stored.state in _NEW

    @property
    def last_read(self) -> int:
        return min(self.stored.trail.fetched_at) if self.stored and self.stored.trail else 0

    def take(
        self, item: Item, details: dict[int, Detail], times: list[int], named: set[int]
    ) -> None:
        """What its pages gave. `named` are the steps that are read again, as documents are."""
        validators, documents = dict(enumerate(self.trail.validators)), set(self.trail.documents)
        for index, detail in details.items():
            documents = documents | {index} if detail.is_document else documents - {index}
            validators[index] = detail.validator if index in named | documents else None
            self.unread -= detail.values.keys()
        marks = tuple(map(validators.get, range(len(times)))) if any(validators.values()) else ()
        # A page that was read again for nothing is not kept, or each run would store them all.
        if self.was_tried or item != self.item:
            self.details |= {index: detail.snapshot for index, detail in details.items()}
        self.item = item
        self.trail = replace(
            self.trail,
            fetched_at=tuple(times),
            documents=tuple(sorted(documents)),
            validators=marks,
        )


def in_turn(works: list[Work]) -> list[Work]:
    """New items first and failing ones last. A catch-up alternates with the rest."""
    due = [work for work in works if any(work.due)]
    sound = [work for work in due if not (work.trail.failures or work.is_new)]
    catching_up = [work for work in sound if not work.trail.has_details]
    known = sorted((work for work in sound if work.trail.has_details), key=lambda w: w.last_read)
    return [
        *(work for work in due if work.is_new and not work.trail.failures),
        *(work for pair in zip_longest(known, catching_up) for work in pair if work),
        *sorted((work for work in due if work.trail.failures), key=lambda w: w.trail.failures),
    ]
