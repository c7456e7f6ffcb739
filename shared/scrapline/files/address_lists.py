"""Addresses that were pasted or uploaded, each with a name and what its row says of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapline.domain.errors import BadInputError
from scrapline.files.addresses import addresses_in
from scrapline.files.sheet_members import is_a_figure, sheet_members
from scrapline.files.sheets import Sheet, read_sheet
from scrapline.files.starters import name_for
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError
from scrapline.page.values.prices import is_amount, is_bare

MOST_ADDRESSES = 1000
_MOST_COLUMNS = 8
_READ_FROM_PAGES = ("name", "price", "in_stock", "link", "text", "rest", "today")


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    url: str
    fields: dict[str, Any] = field(default_factory=dict)  # constants, from its row


def pasted(text: str) -> tuple[list[Listed], list[str]]:
    """Its addresses, each once, and the lines that have none. Raises BadInputError."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    _refuse_too_many(len(lines) // 2)
    if sum("\t" in line for line in lines) > 1:  # cells that were copied from a sheet
        return uploaded("pasted.tsv", text.encode()), []
    found = {line: addresses_in(line, expected=True) for line in lines}
    urls = list(dict.fromkeys(url for addresses in found.values() for url in addresses))
    if not urls:
        raise BadInputError("There is no address in that. Put one on each line.")
    _refuse_too_many(len(urls))
    listed = [Listed(_name_for(url), url) for url in urls]
    return listed, [line for line, addresses in found.items() if not addresses]


def uploaded(file_name: str, body: bytes) -> list[Listed]:
    """Named as `each` would name them. Raises BadInputError."""
    with TemporaryDirectory(prefix="scrapline-") as folder:
        path = Path(folder, re.sub(r"[^\w .-]", "_", file_name)[-60:].strip(". ") or "The file")
        path.write_bytes(body)
        sheet = read_sheet(path, {"url"})
    _refuse_too_many(len(sheet.rows) // 2)
    members = list(sheet_members(sheet, "${url}", {"url"}, " " * 60))  # room for a tag before it
    _refuse_too_many(len(members))
    columns = dict(_about_rows(sheet))
    amounts = {column for column in columns if _is_of_amounts(column, sheet)}

    def field_of(cell: str, column: str) -> dict[str, Any]:
        is_a_gap = column in amounts and not _is_an_amount(column, cell)  # such as n/a
        return _constant("" if is_a_gap else cell, is_money=column in amounts)

    return [
        Listed(
            one.name_parts[0],
            one.lookup("url") or "",
            {
                name: field_of(one.values.get(column, ""), column)
                for column, name in columns.items()
            },
        )
        for one in members
    ]


def constant(name: str, text: str) -> dict[str, Any]:
    """The keys of a field that has this value."""
    return _constant(text, is_money=_is_an_amount(name, text))


def _constant(cell: str, *, is_money: bool) -> dict[str, Any]:
    locale = getattr(cell, "locale", None)
    money = {"type": "money"} | ({"locale": locale} if locale else {})
    return {"value": str(cell)} | (money if is_money else {})


def _is_of_amounts(column: str, sheet: Sheet) -> bool:
    cells = [row[column] for row in sheet.rows if row[column]]
    return 2 * sum(_is_an_amount(column, cell) for cell in cells) >= len(cells)


def _is_an_amount(column: str, cell: str) -> bool:
    with suppress(UnreadableError):
        if is_a_figure(column, cell) or (is_amount(cell) and is_bare(cell)):
            return bool(convert(cell, "money", getattr(cell, "locale", None)))
    return False


def _about_rows(sheet: Sheet) -> Iterator[tuple[str, str]]:
    """The first columns that hold no address, each with a name for its field."""
    taken: set[str] = set()
    for column in sheet.columns:
        cells: Sequence[str] = [row[column] for row in sheet.rows if row[column]]
        name = "_".join(re.findall(r"[^\W_]+", column.casefold()))[:50]
        name = f"our_{name}" if name in _READ_FROM_PAGES or name[:1].isdigit() else name
        is_about_rows = cells and name != "url" and not any(map(addresses_in, cells))
        if name and name not in taken and is_about_rows and len(taken) < _MOST_COLUMNS:
            taken.add(name)
            yield column, name


def _name_for(url: str) -> str:
    with suppress(ValueError):
        return name_for(url if "://" in url else f"https://{url}") or "page"
    return "page"


def _refuse_too_many(count: int) -> None:
    if count > MOST_ADDRESSES:
        raise BadInputError(f"That is more than {MOST_ADDRESSES:,} addresses. Add them in parts.")
