"""Records as CSV that is safe to open in a spreadsheet."""

import csv
import marshal
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from tempfile import SpooledTemporaryFile
from types import SimpleNamespace
from typing import Any

from scrapline.domain.items import Item, as_number, encode
from scrapline.domain.limits import MB
from scrapline.domain.money import Money

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_AT_ONCE, _IN_MEMORY = 1000, 8 * MB

_Row = dict[str | tuple[str], str]  # by column; a currency's is its amount's name in a tuple


def as_csv(
    records: Iterable[Item], known: Iterable[str], last: Mapping[str, str] = {}
) -> Iterator[str]:
    """The columns of `last` come last, by their short names unless another column has that."""
    seen: _Row = dict.fromkeys(known, "")
    rows, sizes = map(_row, records), []
    # The header needs every column, so the rows wait in a file: a history may not fit in memory.
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        while batch := list(islice(rows, _AT_ONCE)):
            for row in batch:
                seen |= row
            sizes.append(spool.write(marshal.dumps(batch)))
        names = [*(n for n in seen if isinstance(n, str) and n not in last), *last]
        columns = [column for n in names for column in (n, (n,)) if column == n or column in seen]
        header = [_heading(column, names, last) for column in columns]
        lines: list[str] = []
        # Everything is quoted, or a spreadsheet that splits at semicolons could find a formula.
        writer = csv.writer(SimpleNamespace(write=lines.append), quoting=csv.QUOTE_ALL)
        writer.writerow(map(_cell, header))
        yield "\ufeff" + lines.pop()  # The byte order mark is how Excel knows that it is UTF-8.
        spool.seek(0)
        for size in sizes:
            writer.writerows(map(row.get, columns) for row in marshal.loads(spool.read(size)))
            yield from lines
            lines.clear()


def _heading(column: str | tuple[str], names: list[str], last: Mapping[str, str]) -> str:
    if isinstance(column, tuple):
        return f"{column[0]}.currency"
    return column if last.get(column, column) in names else last.get(column, column)


def _row(record: Item) -> _Row:
    row: _Row = {}
    for name, value in record.items():
        if type(value) is str and value[:1].isalnum():  # as most are, and so no formula
            row[name] = value
        elif isinstance(value, dict) and (money := Money.of(value)):
            row[name], row[name,] = f"{money.amount:f}", _cell(money.currency)
        else:
            row[name] = _cell(value)
    return row


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        if value is None or isinstance(value, bool):
            return "" if value is None else "true" if value else "false"
        number = as_number(value)
        return encode(value) if number is None else f"{number:f}"
    return f"'{value}" if _FORMULA.match(value) else str(value)
