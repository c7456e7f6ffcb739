"""Reads a PDF or a workbook from stdin, and prints JSON: python confined.py KIND MEMORY_BYTES

It is a process of its own, because a small file can make these native parsers crash or swell.
"""

import io
import json
import posixpath
import re
import resource
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime, time
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, fromstring

_HYPERLINK = re.compile(r'=?HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.I)


def pages_of_pdf(body: bytes) -> list[str]:
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]


def cells_of_workbook(body: bytes) -> list[list[Any]]:
    sheet = _table_in(body)
    return [[_plain(cell) for cell in row] for row in sheet.to_python()] if sheet else []


def cells_with_links(body: bytes) -> list[list[Any]]:
    """From A1. Cells that are merged down a column each have the value."""
    if not (sheet := _table_in(body)):
        return []
    grid = [[_plain(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[column : column + 1] = grid[top][column : column + 1]
    for (row_at, column), link in _links(body, sheet.name).items():
        if row_at < len(grid) and column < len(grid[row_at]):
            grid[row_at][column] = [grid[row_at][column], link]
    return grid


def _table_in(body: bytes) -> Any:
    """Its first visible sheet that has a table's worth of rows."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book, first = CalamineWorkbook.from_filelike(io.BytesIO(body)), None
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name)
            if sheet.height > 1 and sheet.width > 1:
                return sheet
            first = first or (sheet if sheet.height else None)
    return first


def _links(body: bytes, sheet_name: str) -> dict[tuple[int, int], str]:
    """By row and column. Calamine does not read hyperlinks."""
    if not zipfile.is_zipfile(io.BytesIO(body)):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(body))
    if (book := "xl/workbook.xml") not in archive.namelist():
        return {}

    def targets(part: str) -> dict[str | None, str]:
        folder, name = posixpath.split(part)
        if (path := f"{folder}/_rels/{name}.rels") not in archive.namelist():
            return {}
        return {one.get("Id"): one.get("Target", "") for one in fromstring(archive.read(path))}

    def relation(element: Element) -> str | None:
        return next((value for key, value in element.items() if key.endswith("}id")), None)

    sheets = fromstring(archive.read(book)).iterfind(".//{*}sheet")
    own = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
    part = posixpath.normpath(posixpath.join("xl", targets(book)[relation(own)])).lstrip("/")
    root, outside = fromstring(archive.read(part)), targets(part)
    links: dict[tuple[int, int], str] = {}
    for cell in root.iterfind(".//{*}c[{*}f]"):
        if found := _HYPERLINK.match(cell.findtext("{*}f", "")):
            links |= dict.fromkeys(_cells_in(cell.get("r", "")), found[1])
    for one in root.iterfind(".//{*}hyperlink"):
        link = outside.get(relation(one), "") + (f"#{at}" if (at := one.get("location")) else "")
        links |= dict.fromkeys(_cells_in(one.get("ref", "")), link)
    return {at: link for at, link in links.items() if re.match("https?://", link, re.I)}


def _cells_in(reference: str) -> list[tuple[int, int]]:
    """Of `B2` or `B2:B9`, counting from 0."""
    corners = [
        (int(row) - 1, sum((ord(c) - 64) * 26**i for i, c in enumerate(column[::-1])) - 1)
        for column, row in re.findall(r"([A-Z]+)(\d+)", reference)
    ]
    if not corners:
        return []
    (top, left), (bottom, right) = corners[0], corners[-1]
    return list(product(range(top, bottom + 1), range(left, right + 1)))


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        shown = float(f"{cell:.15g}")  # as Excel shows it: a formula leaves 0.30000000000000004
        return int(shown) if shown.is_integer() else shown
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return cell if isinstance(cell, int) else str(cell).strip()


def main(kind: str, memory_bytes: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (int(memory_bytes), int(memory_bytes)))
    read = {"PDF": pages_of_pdf, "workbook": cells_of_workbook, "spreadsheet": cells_with_links}[
        kind
    ]
    try:
        answer = json.dumps({"content": read(sys.stdin.buffer.read())})
    except MemoryError:
        sys.exit(1)
    except Exception as error:
        answer = json.dumps({"error": str(error)})
    sys.stdout.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
