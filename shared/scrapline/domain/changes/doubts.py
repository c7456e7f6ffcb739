"""`confirm`: a difference counts only once enough good runs in a row have seen it."""

from typing import Any

from scrapline.domain.changes.memory import Doubts
from scrapline.domain.items import Item, currency_of, digest_of_item, number_of


class Tally:
    """Of one item, in one run. A difference that this run does not see again is forgotten."""

    def __init__(self, runs_needed: int, earlier: Doubts) -> None:
        self._runs_needed, self._earlier = runs_needed, earlier
        self.doubts: dict[str, tuple[str, int]] = {}

    def confirms(self, mark: str, field: str = "") -> bool:
        earlier_mark, times = self._earlier.get(field, ("", 0))
        times = times + 1 if earlier_mark == mark else 1
        if times < self._runs_needed:
            self.doubts[field] = mark, times
        return times >= self._runs_needed

    def unconfirmed(self, former_values: Item, item: Item) -> Item:
        """Those of the former values that still stand."""
        return {
            name: was
            for name, was in former_values.items()
            if self._runs_needed > 1 and not self.confirms(_mark(was, item.get(name)), name)
        }


def _mark(was: Any, now: Any) -> str:
    """Amounts agree if they are on one side of the baseline: from 100, both 80 and 79 are lower."""
    old, new = number_of(was), number_of(now)
    if new is None:
        return digest_of_item({"": now})
    if old is None or currency_of(was) != currency_of(now):
        return f"an amount in {currency_of(now)}"
    return "lower" if new < old else "higher"
