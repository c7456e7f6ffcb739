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

_BOOK = "xl/workbook.xml"
_HYPERLINK = re.compile(r'=?HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.I)


def pages_of_pdf(body: bytes) -> list[str]:
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]


def cells_of_workbook(body: bytes) -> list[list[Any]]:
    sheet = _table_in(body)
    return [[_plain(cell) for cell in row] for row in sheet.to_python()] if sheet else []


def cells_with_links(body: bytes) -> list[list[Any]]:
    """From A1, as a person sees them. Cells that are merged down a column each have the value."""
    if not (sheet := _table_in(body)):
        return []
    grid = [[_plain(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    if xml := _SheetXml.of(body, sheet.name):
        for (down, across), width in xml.zero_padded():
            if down < len(grid) and across < len(grid[down]) and type(grid[down][across]) is int:
                grid[down][across] = str(grid[down][across]).zfill(width)
        for (down, across), link in xml.links().items():
            if down < len(grid) and across < len(grid[down]):
                grid[down][across] = [grid[down][across], link]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[column : column + 1] = grid[top][column : column + 1]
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


class _SheetXml:
    """What calamine does not read of an XLSX. A cell is given by its row and column."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive = archive
        own = next(s for s in self._xml(_BOOK).iterfind(".//{*}sheet") if s.get("name") == name)
        self._part = posixpath.normpath(posixpath.join("xl", self._targets(_BOOK)[_relation(own)]))
        self._root = self._xml(self._part)

    @classmethod
    def of(cls, body: bytes, name: str) -> "_SheetXml | None":
        archive = zipfile.ZipFile(io.BytesIO(body)) if body.startswith(b"PK") else None
        return cls(archive, name) if archive and _BOOK in archive.namelist() else None

    def links(self) -> dict[tuple[int, int], str]:
        links: dict[tuple[int, int], str] = {}
        for cell in self._root.iterfind(".//{*}c[{*}f]"):
            if found := _HYPERLINK.match(cell.findtext("{*}f", "")):
                links |= dict.fromkeys(_cells_in(cell.get("r", "")), found[1])
        outside = self._targets(self._part)
        for one in self._root.iterfind(".//{*}hyperlink"):
            fragment = f"#{place}" if (place := one.get("location")) else ""
            link = outside.get(_relation(one), "") + fragment
            links |= dict.fromkeys(_cells_in(one.get("ref", "")), link)
        return {at: link for at, link in links.items() if re.match("https?://", link, re.I)}

    def zero_padded(self) -> list[tuple[tuple[int, int], int]]:
        """The cells whose format shows 7 as 007, each with its width."""
        styles = self._xml("xl/styles.xml")
        codes = {
            f.get("numFmtId"): f.get("formatCode", "") for f in styles.iterfind(".//{*}numFmt")
        }
        widths = {
            str(number): len(code)
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if re.fullmatch("00+", code := codes.get(style.get("numFmtId"), ""))
        }
        cells = (cell for cell in self._root.iterfind(".//{*}c") if cell.get("s") in widths)
        return [(at, widths[c.get("s", "")]) for c in cells for at in _cells_in(c.get("r", ""))]

    def _targets(self, part: str) -> dict[str | None, str]:
        folder, name = posixpath.split(part)
        relations = self._xml(f"{folder}/_rels/{name}.rels")
        return {one.get("Id"): one.get("Target", "") for one in relations}

    def _xml(self, part: str) -> Element:
        try:
            return fromstring(self._archive.read(part.lstrip("/")))
        except KeyError:
            return Element("absent")


def _relation(element: Element) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}id")), None)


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
