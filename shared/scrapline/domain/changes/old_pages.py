"""What today's reader finds in the snapshots that remembered items came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from scrapline.domain.changes.edit import align
from scrapline.domain.changes.memory import Origin, Remembered
from scrapline.domain.items import Item
from scrapline.domain.snapshots import KeptSnapshot


class OldPages(Protocol):
    """Each gives nothing for a page that is lost, or that cannot be read in today's way."""

    def rows(self, pages: Sequence[KeptSnapshot]) -> list[Item]: ...

    def details(self, page: KeptSnapshot, step: int, item: Item) -> Item: ...

    def are_stale(self) -> bool:
        """An unchanged run keeps no pages, so what nothing watched may have moved since."""
        ...


@dataclass(frozen=True, slots=True)
class Reread:
    item: Item | None = None
    is_passed_over: bool = False  # its page was read, and today's reader does not take it


def reread(
    remembered: Sequence[Remembered], pages: OldPages, identifying: list[str] | None
) -> list[Reread]:
    """Each item is found on its page by its `identifying` fields, or else by its row."""
    by_page: dict[tuple[str, ...], list[tuple[int, Origin]]] = {}
    for position, one in enumerate(remembered):
        if origin := one.origin:
            by_page.setdefault(tuple(p.file for p in origin.pages), []).append((position, origin))
    found = [Reread()] * len(remembered)
    for group in by_page.values():
        if not (rows := pages.rows(group[0][1].pages)):
            continue
        places = align(rows, [remembered[position].item for position, _ in group], identifying)
        rows_then = group[0][1].rows
        lines_up = len(rows) == rows_then or (identifying is None and len(rows) < rows_then)
        if lines_up and None in places:
            places = [origin.row if origin.row < len(rows) else None for _, origin in group]
        for (position, _), place in zip(group, places, strict=True):
            found[position] = Reread(is_passed_over=True) if place is None else Reread(rows[place])
    return found
