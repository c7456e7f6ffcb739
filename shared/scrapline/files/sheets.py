"""A spreadsheet beside a scrap file, read by the code that reads a scraped one."""

from pathlib import Path

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError, suggest
from scrapline.domain.items import Item
from scrapline.page.documents.binary import workbook_rows
from scrapline.page.documents.charsets import decode_saved_file
from scrapline.page.documents.formats import WORKBOOKS
from scrapline.page.documents.table import as_cells, rows_of_text

SUFFIXES = (".csv", ".tsv", ".xlsx")


def read_sheet(path: Path) -> list[Item]:
    """Its rows, keyed by the header. Raises BadInputError."""
    if path.suffix.lower() not in SUFFIXES:
        raise BadInputError(f"{path.name} is not a CSV, TSV or XLSX file. Save it as one.")
    if not path.is_file():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, beside) or " Put it beside the scrap file."
        raise BadInputError(f"There is no file {path}.{hint}")
    if path.stat().st_size > limits.RESPONSE_BYTES:
        size = limits.RESPONSE_BYTES // limits.MB
        raise BadInputError(f"{path.name} is over the limit of {size} MB. Split it.")
    body = path.read_bytes()
    try:
        if body.startswith(WORKBOOKS):
            rows = as_cells(workbook_rows(body, Deadline(limits.DOCUMENT_SECONDS)))
        else:
            rows = rows_of_text(decode_saved_file(body), "csv") or []
    except ScrapeError as error:
        raise BadInputError(f"{path.name}: {error}") from None
    if not rows:
        raise BadInputError(f"{path.name} has no rows under its header. Add one for each scrap.")
    return rows
