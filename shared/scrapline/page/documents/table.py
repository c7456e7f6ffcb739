"""Tables as people save them, read as a list of rows that are keyed by the header.

`csv.Sniffer` is not used: it read only 7 of 11 such files rightly.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, as_text

Row = Sequence[Any]

_SEPARATORS = "\t;|,"  # in a tie, the one that text is least likely to hold
_ROWS_SAMPLED = 200
# A number whose last mark can only be a decimal one: not before exactly three digits.
_DECIMAL = re.compile(r"[^\d.,]*(?:0(?=[.,])|\d[\d.,' ]*?(?![.,]\d{3}(?!\d)))([.,])\d+[^\d.,]*")
_EXPONENT = re.compile(r"-?[0-9][.,][0-9]+E[+-][0-9]{2}", re.I)
_FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]{3,12}[!?])")  # as a number, #DIV/0! would be 0
_TOTAL = re.compile(
    r"\W*(?i:(grand |sub-? ?)?total(s|e|t)?|sum(a|me)?|gesamt(summe)?|totaal|average|итого|合計"
    r"|合计)"
    r"(\s*\([^()]*\))?(?=.*\d)([\W\d]|(?<![A-Z])[A-Z]{3}(?![A-Z]))*"
)
_DATE = re.compile(r"\d+\.\d+\.\d+$")


class Cell(str):
    """Text that a person may have typed. `locale` is for its column's decimal mark."""

    locale: str | None = None


class TableRow(dict[str, Any]):
    """People retype a header, so a column is found by its name in any case."""

    def __missing__(self, name: str) -> Any:
        for own, cell in self.items():
            if own.casefold() == name.casefold():
                return cell
        raise KeyError(name)


class NumberedRow(TableRow):
    def __init__(self, number: int, cells: Item) -> None:
        super().__init__(cells)
        self.number = number  # as a spreadsheet shows it


class _PointCell(Cell):
    locale = "en"


class _CommaCell(Cell):
    locale = "de"


def rows_of_text(text: str, called: str) -> list[Item] | None:
    """None if it is no table. `called` is its media type and address, for what they claim."""
    if (read := grid_of_text(text, called)) is None:
        return None
    grid, separator = read
    return as_cells(rows_of(grid), points_by_default=separator == ",")


def grid_of_text(text: str, called: str) -> tuple[list[list[str]], str] | None:
    """Every line's cells, and their separator."""
    claimed = bool(re.search(r"\b(csv|tsv|tab-separated)\b", called, re.I))
    start = text.lstrip()[:1]
    if not start or start == "<" or (start in "{[" and not claimed):
        return None
    csv.field_size_limit(limits.RESPONSE_BYTES)
    if hint := re.match(r'"?sep=(.)"?[;,]*(\r\n?|\n)', text, re.I):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    if not (claimed or _regularity(text, separator)[0] > 1):
        return None
    reader = _reader(text, separator)
    try:
        grid = [[_meant_by(cell.replace("\0", "").strip()) for cell in row] for row in reader]
    except csv.Error as error:
        raise _unreadable(f"Line {reader.line_num}: {error}") from None
    if text.count('"') % 2 and any("\n" in cell for cell in grid[-1]):
        raise _unreadable(f"A quotation mark is never closed, in {quoted(grid[-1][-1])}")
    return grid, separator


def as_cells(rows: list[Item], *, points_by_default: bool = False) -> list[Item]:
    """Their texts, marked with how the numbers of each column are written."""
    for name in rows[0] if rows else ():
        with_text = [row for row in rows if isinstance(row[name], str)]
        marks = _decimal_marks([row[name] for row in with_text]) or (
            {"."} if points_by_default else set()
        )
        kind = _CommaCell if marks == {","} else _PointCell if marks == {"."} else Cell
        for row in with_text:
            if isinstance(row[name], Cell):
                row[name].locale = kind.locale
            else:
                row[name] = kind(row[name])
    return rows


def header_number(grid: Sequence[Row]) -> int:
    """Which row is the header, counting from 1."""
    filled = ((number, row) for number, row in enumerate(grid, 1) if _extent(row))
    sample = list(islice(filled, _ROWS_SAMPLED))
    return sample[_header_position([row for _, row in sample])][0] if sample else 0


def rows_of(grid: Sequence[Row], header_at: int | None = None) -> list[Item]:
    """Titles above the header, empty rows, repeats of the header and a footnote are left out.

    A `header_at` of 0 says that there is no header.
    """
    at = header_number(grid) if header_at is None else header_at
    body = [(number, row) for number, row in enumerate(grid, 1) if number > at and _extent(row)]
    if not body:
        return []
    header = grid[at - 1] if at else [""] * max(_extent(row) for _, row in body)
    width = _extent(header)
    while len(body) > 1 and width > 1 and _is_footnote(*body[-2:]):
        body.pop()
    if len(body) > limits.ITEMS * 10:
        raise limits.too_large(
            f"The table is over the limit of {limits.ITEMS * 10:,} rows", "Ask for a smaller file"
        )
    if len(body) * len(header) > limits.TABLE_CELLS:
        raise limits.too_large(
            f"The table has {len(body):,} rows of {len(header):,} columns, which is over the "
            f"limit of {limits.TABLE_CELLS:,} cells",
            "Ask for a smaller file",
        )
    for number, row in body:
        if _extent(row) > len(header):
            raise _unreadable(
                f"Row {number} has {_extent(row)} cells, and the header {len(header)}. "
                "A value in it may hold the separator without quotation marks"
            )
    columns = _columns(header, [row for _, row in body])
    return [
        NumberedRow(number, {name: row[i] if i < len(row) else "" for i, name in columns.items()})
        for number, row in body
        if not width or row[:width] != header[:width]
    ]


def is_a_total(cells: Iterable[Any]) -> bool:
    """Whether a row has only a word such as Total, and figures."""
    return bool(_TOTAL.fullmatch(" ".join(as_text(cell) for cell in cells if cell != "")[:1000]))


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _regularity(text: str, separator: str) -> tuple[int, bool]:
    """How many rows it splits into the usual number of cells, and whether the header is one."""
    try:
        rows = list(islice(_reader(text[: limits.MB], separator), _ROWS_SAMPLED))
    except csv.Error:
        return 0, False
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0), bool(rows) and len(rows[0]) > 1


def _meant_by(cell: str) -> str:
    if cell.startswith('="') and cell.endswith('"'):  # how exports keep the zeros of 007
        return cell[2:-1]
    if _EXPONENT.fullmatch(cell):
        return f"{Decimal(cell.replace(',', '.')):f}".replace(".", "," if "," in cell else ".")
    return "" if _FORMULA_ERROR.fullmatch(cell) else cell


def _extent(row: Row) -> int:
    """Up to its last cell that has a value."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1] != ""), 0)


def _header_position(sample: Sequence[Row]) -> int:
    counts = sorted(sum(cell != "" for cell in row) for row in sample)
    usual = counts[len(counts) * 4 // 5 if len(counts) > 5 else -1]
    for position, row in enumerate(sample):
        names = [cell for cell in row if cell != ""]
        # A spreadsheet's first column, and a margin of notes, often have no name.
        is_wide = len(names) >= usual or (len(names) >= max(2, usual - 1) and not _is_fact(names))
        if is_wide and not as_text(names[0]).endswith(":"):
            return position
    return 0


def _is_fact(cells: Row) -> bool:
    """Such as `Exported, 2027-03-04`, above the header."""
    return len(cells) == 2 and bool(re.search(r"\d", as_text(cells[1])))


def _is_footnote(before: tuple[int, Row], last: tuple[int, Row]) -> bool:
    """A single cell, set apart by an empty row."""
    return last[0] > before[0] + 1 and _extent(last[1]) == 1


def _columns(header: Row, body: Sequence[Row]) -> dict[int, str]:
    columns: dict[int, str] = {}
    times: Counter[str] = Counter()
    for i, cell in enumerate(header):
        name = " ".join(as_text(cell).split())
        if name or any(i < len(row) and row[i] != "" for row in body):
            times[name := name or f"column {i + 1}"] += 1
            columns[i] = f"{name} {times[name]}" if times[name] > 1 else name
    return columns


def _decimal_marks(column: Sequence[str]) -> set[str]:
    """1.250 means what the other numbers of its column say that it means."""
    numbers = (cell for cell in column if len(cell) < 40 and not _DATE.match(cell))
    return {found[1] for cell in numbers if (found := _DECIMAL.fullmatch(cell))}


def _unreadable(problem: str) -> ScrapeError:
    return ScrapeError(ErrorCode.BAD_RESPONSE, f"The table cannot be read. {problem}.")
