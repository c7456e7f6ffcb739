"""How large things may be. docs/scrap-files.md lists the same numbers."""

from scrapline.domain.errors import ErrorCode, ScrapeError

MB = 1024 * 1024

RESPONSE_BYTES = 20 * MB
DOCUMENT_MEMORY_BYTES = 512 * MB  # to read one PDF or workbook
DOCUMENT_SECONDS = 30
RESPONSE_HEADERS = 1000
REDIRECTS = 10
PAGES = 1000
FOLLOWED = 5000  # pages of one `follow`, in one run
ITEMS = 50_000
TABLE_CELLS = 3_000_000  # of a CSV or a workbook, counting the empty ones
RESULT_BYTES = 8 * MB
STORED_BYTES = 14 * MB  # a result, compressed: MongoDB's documents hold 16
NESTING = 100  # of a JSON value in an item
UNCLOSED_TAGS = 20_000
REGEX_SECONDS = 2.0
TIMEOUT_SECONDS = 14 * 60
SEND_SECONDS = 30  # for a channel to take one message

REPAIRED_BYTES = 5 * MB  # of a page in which a repair is looked for
SNAPSHOT_BYTES = 100 * MB  # of one scrap's, compressed
OUT_OF_SIGHT = 2000  # items remembered from beyond `pages.max`
WEBHOOK_BYTES = 4 * MB
FIELDS_WITH_ITEM = 100  # changed fields of one item that each repeat the whole item

FILE_BYTES = 4 * MB
YAML_DEPTH = 30
YAML_VALUES = 100_000  # in one document, with its aliases written out
SPEC_BYTES = 64 * 1024
SCRAPS_PER_EACH = 50_000


def too_large(what: str, cure: str) -> ScrapeError:
    return ScrapeError(ErrorCode.TOO_LARGE, f"{what}. {cure}.", permanent=True)


def too_many_items() -> ScrapeError:
    return too_large(
        f"The result is over the limit of {ITEMS:,} items", "Narrow `items` or lower `pages.max`"
    )


def too_much_text() -> ScrapeError:
    return too_large(
        f"The result is over the limit of {RESULT_BYTES // MB} MB",
        "Extract fewer or shorter fields",
    )
