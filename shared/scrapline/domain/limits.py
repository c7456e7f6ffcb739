"""How large things may be. docs/scrap-files.md lists the same numbers."""

from scrapline.domain.errors import ErrorCode, ScrapeError

MB = 1024 * 1024

RESPONSE_BYTES = 20 * MB
REDIRECTS = 10
PAGES = 1000
ITEMS = 50_000
RESULT_BYTES = 8 * MB
NESTING = 100  # of a JSON value in an item
UNCLOSED_TAGS = 20_000
REGEX_SECONDS = 2.0
TIMEOUT_SECONDS = 14 * 60
SEND_SECONDS = 30  # for a channel to take one message

FILE_BYTES = 4 * MB
YAML_DEPTH = 30
YAML_VALUES = 100_000  # in one document, with its aliases written out
SPEC_BYTES = 64 * 1024
SCRAPS_PER_EACH = 50_000


def too_large(what: str, cure: str) -> ScrapeError:
    return ScrapeError(ErrorCode.TOO_LARGE, f"{what}. {cure}.", permanent=True)
