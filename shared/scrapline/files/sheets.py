"""A spreadsheet beside a scrap file, read by the code that reads a scraped one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError, suggest
from scrapline.domain.items import as_text
from scrapline.domain.spec.placeholders import PLACEHOLDER
from scrapline.files.addresses import Linked, addresses_in, is_a_home_page, site_of
from scrapline.files.members import folded
from scrapline.page.documents.binary import workbook_grid
from scrapline.page.documents.charsets import decode_saved_file
from scrapline.page.documents.formats import WORKBOOKS
from scrapline.page.documents.table import (
    Cell,
    NumberedRow,
    Row,
    as_cells,
    grid_of_text,
    header_number,
    rows_of,
)
from scrapline.page.values.dates import locale_of_dates

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")  # Excel saves a sheet with tabs as .txt
_ROWS_SAMPLED = 200


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    rows: Sequence[NumberedRow]  # whose cells are all text

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])


def read_sheet(path: Path, used: Collection[str] = ()) -> Sheet:
    """`used` are the headings that the scrap file asks for. Raises BadInputError."""
    if path.suffix.lower() not in SUFFIXES:
        raise BadInputError(f"{path.name} is not a CSV, TSV or XLSX file. Save it as one.")
    if not path.is_file():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, beside) or " Put it beside the scrap file."
        raise BadInputError(f"There is no file {path}.{hint}")
    if path.stat().st_size > limits.RESPONSE_BYTES:
        size = limits.RESPONSE_BYTES // limits.MB
        raise BadInputError(f"{path.name} is over the limit of {size} MB. Split it.")
    try:
        grid, separator = _grid(path.read_bytes())
        found = as_cells(rows_of(grid, _header(grid, used)), points_by_default=separator == ",")
    except ScrapeError as error:
        raise BadInputError(f"{path.name}: {error}") from None
    if not (rows := cast("list[NumberedRow]", found)):
        raise BadInputError(f"{path.name} has no rows under its header. Add one for each scrap.")
    for row in rows:
        for column, cell in row.items():
            row[column] = text = as_typed(cell)
            # A cell is text, and must not be able to ask for a secret.
            if PLACEHOLDER.search(f"{column} {text} {getattr(text, 'link', '')}"):
                raise BadInputError(
                    f"Row {row.number} of {path.name}, column {column}, holds a ${{placeholder}}. "
                    "Write it in the scrap file."
                )
    for column in rows[0]:
        if locale := locale_of_dates(row[column] for row in rows):
            for row in rows:
                row[column].locale = locale
    return Sheet(path.name, rows)


def as_typed(cell: Any) -> str:
    """A workbook's numbers are numbers, whose point is a decimal mark in any language."""
    if cell is None or isinstance(cell, str):
        return "" if cell is None else cell
    text = Cell(as_text(cell))
    text.locale = "en"
    return text


def _grid(body: bytes) -> tuple[Sequence[Row], str | None]:
    if body.startswith(WORKBOOKS):
        grid = workbook_grid(body, Deadline(limits.DOCUMENT_SECONDS))
        return [list(map(_of_workbook, row)) for row in grid], None
    text = decode_saved_file(body).replace("\xa0", " ")
    lines = [line.strip() for line in text.splitlines()]
    parted = [line for line in lines if re.search(r"[,;|\t]", line)]
    # A plain list, in which a few addresses hold what would be a separator.
    if 2 * len(parted) < sum(map(bool, lines)) and all(
        re.fullmatch(r"https?://\S+", line) and line.count("://") == 1 for line in parted
    ):
        text = "sep=\t\n" + text
    return grid_of_text(text, "csv") or ([], None)


def _of_workbook(cell: Any) -> Any:
    if not isinstance(cell, list):
        return cell.replace("\xa0", " ") if isinstance(cell, str) else cell
    value, link = cell
    linked = Linked(as_text(_of_workbook(value)) or link)
    linked.link = link
    return linked


def _header(grid: Sequence[Row], used: Collection[str]) -> int:
    """Its number, or 0 for none. It is above the first address, whatever the rows look like."""
    filled = [(n, row) for n, row in enumerate(grid, 1) if any(cell != "" for cell in row)]
    sample = filled[:_ROWS_SAMPLED]

    def asked_for(row: Row) -> int:
        return len({folded(as_text(cell)) for cell in row} & {*used} - {"column"})

    def width(row: Row) -> int:
        return sum(cell != "" for cell in row)

    found = {n: _addresses(row) for n, row in sample}
    top = next(((n, row) for n, row in sample if found[n]), None)
    if top and _names_sites(top[1], [row for n, row in found.items() if n > top[0]]):
        found[top[0]] = {}
    best, row = max(sample, key=lambda one: asked_for(one[1]), default=(0, []))
    if asked_for(row) > 1 or (asked_for(row) and not any(found[n] for n in found if n < best)):
        return best
    usual = header_number(grid)
    widest = max((width(row) for _, row in sample), default=0)
    # A title may hold an address, as in `Source: https://…`.
    first = next(
        (
            n
            for n, row in sample
            if found[n] and (n >= usual or found[usual] or width(row) >= widest)
        ),
        None,
    )
    if first is None or usual < first:
        return usual
    columns = {i for row in found.values() for i in row}
    above = [
        (width(row), n)
        for n, row in sample
        if n < first and any(i < len(row) and row[i] != "" for i in columns)
    ]
    return max(above)[1] if above else 0


def _names_sites(row: Row, below: Sequence[dict[int, str]]) -> bool:
    """Whether its addresses are headings: each is the home page of the pages under it."""
    homes = _addresses(row)
    pages = [(homes[i], page) for one in below for i, page in one.items() if i in homes]
    is_one_typed = len(homes) == 1 and any("://" in row[i] for i in homes)
    return (
        bool(pages)
        and sum(cell != "" for cell in row) > 1
        and not is_one_typed
        and all(map(is_a_home_page, homes.values()))
        and all(site_of(home) == site_of(page) and not is_a_home_page(page) for home, page in pages)
    )


def _addresses(row: Row) -> dict[int, str]:
    return {i: found[0] for i, cell in enumerate(row) if (found := addresses_in(cell))}
