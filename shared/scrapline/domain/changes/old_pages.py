"""What today's reader finds in the snapshots that remembered items came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from scrapline.domain.changes.edit import identity, positions_by_identity
from scrapline.domain.changes.memory import Origin, Remembered
from scrapline.domain.items import Item
from scrapline.domain.snapshots import KeptSnapshot


class OldPages(Protocol):
    """Each gives nothing for a page that is lost, or that cannot be read in today's way."""

    def rows(self, pages: Sequence[KeptSnapshot]) -> list[Item]: ...

    def details(self, page: KeptSnapshot, step: int, item: Item) -> Item: ...

    def rest(self, page: KeptSnapshot) -> str | None: ...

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
        items, origins = [remembered[p].item for p, _ in group], [origin for _, origin in group]
        for (position, _), then in zip(
            group, _among(rows, items, origins, identifying), strict=True
        ):
            found[position] = then
    return found


def _among(
    rows: list[Item], items: list[Item], origins: list[Origin], identifying: list[str] | None
) -> Iterator[Reread]:
    alike = positions_by_identity(rows, identifying)
    candidates: list[Sequence[int]] = [
        alike.get(identity(item, identifying or []), ()) for item in items
    ]
    is_as_long = len(rows) == origins[0].rows
    is_shorter = identifying is None and len(rows) < origins[0].rows
    by_row = (is_as_long or is_shorter) and not all(candidates)
    for origin, places in zip(origins, candidates, strict=True):
        if by_row:
            places = [origin.row] if origin.row < len(rows) else []
        elif is_as_long and origin.row in places:
            places = [origin.row]
        # Of several rows with its key, none can be told to be the item's.
        yield Reread(rows[places[0]]) if len(places) == 1 else Reread(is_passed_over=not places)
