"""Searching, sorting and paging a table of items, as the address asks."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from starlette.requests import Request

from scrapline.domain.alerts.conditions import percent_moved
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.items import Item, currency_of, number_of, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.searches import folded, has_all, texts_of, wanted_in
from scrapline.domain.spec.recipe import REST
from scrapline.manage.catalogue import Move
from scrapline.web.services import page_number, search_text

_ROWS_FOR_COLUMNS = 1000


@dataclass(frozen=True, slots=True)
class TableRow:
    item: Item
    removed_at: datetime | None = None
    scrap: Scrap | None = None  # in a table of several
    move: Move | None = None
    lead: str | None = None  # the field that `move` has the former value of

    @property
    def percent(self) -> Decimal | None:
        return (
            percent_moved(self.move.former, self.item.get(self.lead or "")) if self.move else None
        )

    @property
    def former(self) -> Any:
        """Of the leading field; or where there is none, of the first that changed."""
        if self.move is None:
            return None
        return self.move.former if self.lead else next(iter(self.move.old.values()), None)

    @property
    def moved_at(self) -> datetime | None:
        return self.removed_at or (self.move.at if self.move else None)


# The columns that are no field, by what the address calls them.
_OF_A_ROW: dict[str, Callable[[TableRow], Any]] = {
    ":was": lambda row: row.former,
    ":by": lambda row: None if row.percent is None else float(row.percent),
    ":changed": lambda row: row.moved_at and row.moved_at.timestamp(),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    columns: list[str]
    rows: list[TableRow]  # of this page
    total: int  # that match the search
    page: int
    more: bool
    sort: str | None
    descending: bool

    def is_numeric(self, name: str) -> bool:
        values = (row.item.get(name) for row in self.rows)
        return number_of(next((one for one in values if one is not None), None)) is not None


def table_of(request: Request, rows: list[TableRow], on_a_page: int) -> Table:
    columns, page = _columns(row.item for row in rows[:_ROWS_FOR_COLUMNS]), page_number(request)
    rows = as_asked(request, rows)
    return Table(
        columns=columns,
        rows=rows[(page - 1) * on_a_page : page * on_a_page],
        total=len(rows),
        page=page,
        more=page * on_a_page < len(rows),
        sort=request.query_params.get("sort"),
        descending="desc" in request.query_params,
    )


def as_asked(request: Request, rows: list[TableRow]) -> list[TableRow]:
    """Those that the search finds, in the order of the column that was chosen."""
    sort, descending = request.query_params.get("sort"), "desc" in request.query_params
    if sort is not None and rows and not (sort in _OF_A_ROW or any(sort in r.item for r in rows)):
        raise BadInputError(f"There is no field {quoted(sort)} to sort by.")
    if words := wanted_in(search_text(request)):
        rows = [row for row in rows if has_all(words, _texts(row))]
    if sort is None:
        return rows
    value = _OF_A_ROW.get(sort) or (lambda row: row.item.get(sort))
    known = (row for row in rows if value(row) is not None)
    ordered = sorted(known, key=lambda row: _order(value(row)), reverse=descending)
    return ordered + [row for row in rows if value(row) is None]


def leading_field(items: list[Item], keys: Collection[str]) -> str | None:
    """The one whose moves a reader looks for: the price, other money, or the first number."""
    values = [pair for item in items[:_ROWS_FOR_COLUMNS] for pair in item.items()]
    numbers = [(n, v) for n, v in values if n not in keys and number_of(v) is not None]
    numbers.sort(key=lambda pair: (pair[0] != "price", currency_of(pair[1]) is None))
    return numbers[0][0] if numbers else None


def _columns(items: Iterable[Item]) -> list[str]:
    pairs = (pair for item in items for pair in item.items())
    return list(dict.fromkeys(name for name, value in pairs if value or name != REST))


def _texts(row: TableRow) -> Iterable[str]:
    """With the words of its badges."""
    about = [row.scrap.name, row.scrap.state] if row.scrap else ["removed"] * bool(row.removed_at)
    return [*about, *texts_of(row.item)]


def _order(value: Any) -> tuple[int, str, Any]:
    """Numbers first, and each currency apart."""
    number = number_of(value)
    return (1, folded(show(value)), 0) if number is None else (0, currency_of(value) or "", number)
