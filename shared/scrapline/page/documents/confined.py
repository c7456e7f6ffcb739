"""Reads a PDF or a workbook from stdin, and prints JSON: python confined.py KIND MEMORY_BYTES

It is a process of its own, because a small file can make these native parsers crash or swell.
"""

import io
import json
import resource
import sys
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any


def pages_of_pdf(body: bytes) -> list[str]:
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]


def cells_of_workbook(body: bytes) -> list[list[Any]]:
    """Of its first visible sheet that has a table's worth of rows."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book, first = CalamineWorkbook.from_filelike(io.BytesIO(body)), None
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            rows = book.get_sheet_by_name(sheet.name).to_python()
            if len(rows) > 1 and len(rows[0]) > 1:
                return [[_plain(cell) for cell in row] for row in rows]
            first = first or rows
    return [[_plain(cell) for cell in row] for row in first or ()]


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
    read = pages_of_pdf if kind == "PDF" else cells_of_workbook
    try:
        answer = json.dumps({"content": read(sys.stdin.buffer.read())})
    except MemoryError:
        sys.exit(1)
    except Exception as error:
        answer = json.dumps({"error": str(error)})
    sys.stdout.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
