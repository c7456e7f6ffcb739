"""Searching, sorting and paging a table of items, as the address asks."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from starlette.requests import Request

from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.items import Item, currency_of, number_of, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.web.services import page_number, search_text

_ROWS_FOR_COLUMNS = 1000
_NO_SIGNS = str.maketrans("$€£¥₹", "     ")  # a price is stored with its currency's code


@dataclass(frozen=True, slots=True)
class TableRow:
    item: Item
    removed_at: datetime | None = None
    scrap: Scrap | None = None  # in a table of several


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
    columns = list(dict.fromkeys(name for row in rows[:_ROWS_FOR_COLUMNS] for name in row.item))
    if words := search_text(request).casefold().translate(_NO_SIGNS).split():
        rows = [row for row in rows if _has_all(row, words)]
    sort, descending = request.query_params.get("sort"), "desc" in request.query_params
    if sort is not None:
        if sort not in columns:
            raise BadInputError(f"There is no field {quoted(sort)} to sort by.")
        known = (row for row in rows if row.item.get(sort) is not None)
        ordered = sorted(known, key=lambda row: _order(row.item[sort]), reverse=descending)
        rows = ordered + [row for row in rows if row.item.get(sort) is None]
    page = page_number(request)
    return Table(
        columns=columns,
        rows=rows[(page - 1) * on_a_page : page * on_a_page],
        total=len(rows),
        page=page,
        more=page * on_a_page < len(rows),
        sort=sort,
        descending=descending,
    )


def _has_all(row: TableRow, words: list[str]) -> bool:
    values = (show(value) for value in row.item.values() if value is not None)
    text = " ".join([row.scrap.name if row.scrap else "", *values]).casefold()
    return all(word in text for word in words)


def _order(value: Any) -> tuple[int, str, Any]:
    """Numbers first, and each currency apart."""
    number = number_of(value)
    return (
        (1, show(value).casefold(), 0) if number is None else (0, currency_of(value) or "", number)
    )
