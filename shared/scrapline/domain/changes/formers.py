"""What a run is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scrapline.domain.changes.comparison import Comparison, Match, rejoined
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.memory import Remembered
from scrapline.domain.changes.states import State
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe

# Why the spec is another one. A "fix" is an edit of a scrap that had failed, or was redirected.
Cause = Literal["edit", "fix", "repair", "undo"]


@dataclass(frozen=True, slots=True)
class Former:
    """An item as today's reader would have read it before this run."""

    item: Item
    remembered: Remembered | None  # None if it was there, but only today's reader takes it
    unknown: tuple[str, ...] = ()  # the fields that are taken in silence when they are next read

    @property
    def state(self) -> State:
        return self.remembered.state if self.remembered else State.SHOWN


@dataclass(frozen=True, slots=True)
class Reference:
    formers: Sequence[Former]
    coverage: Coverage | None  # None for a silent baseline
    cause: Cause | None = None  # None if the scrap is read as it was
    rest: str | None = None  # the content outside the rows; None if it is unknown

    @property
    def in_sight(self) -> list[Item]:
        return [one.item for one in self.formers if one.state.is_in_sight]


def matched(recipe: Recipe, formers: Sequence[Former], items: Sequence[Item]) -> list[Match]:
    before = [one.item for one in formers]
    matches = list(Comparison(recipe).matches(before, items))
    # An item that was not in sight when its key became a new field is known by its texts.
    if nameless := next((one for one in formers if is_nameless(recipe, one)), None):
        texts = [name for name, value in nameless.item.items() if isinstance(value, str)]
        return list(rejoined(matches, before, items, texts))
    return matches


def is_nameless(recipe: Recipe, former: Former) -> bool:
    return bool(former.unknown) and any(name not in former.item for name in recipe.item_key)
