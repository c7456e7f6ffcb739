"""One scrap's share of an `each`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize


@dataclass(frozen=True, slots=True)
class Member:
    values: Mapping[str, str]
    name_parts: Sequence[str]
    row: str | None = None  # which one, for errors, if it is a row
    address_column: str | None = None  # the one that `url` stands for
    words: frozenset[str] | None = None  # as in SheetRow, if it is from a sheet
    figures: frozenset[str] = frozenset()
    is_numbered: bool = False

    def column(self, name: str) -> str | None:
        """A column's name may be written in any case, and with _ for a space."""
        if name in self.values or self.row is None:
            return name if name in self.values else None
        return next((column for column in self.values if folded(column) == folded(name)), None)

    def lookup(self, name: str) -> str | None:
        return None if (column := self.column(name)) is None else self.values[column]


def folded(name: str) -> str:
    return "_".join(normalize("NFKC", name).casefold().split())
