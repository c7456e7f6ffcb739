"""One way to read a whole page, with the evidence for it."""

from dataclasses import dataclass, replace

from scrapline.domain.deadline import Deadline
from scrapline.domain.hints import Kind
from scrapline.extract.page import Page
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.rows import Rows


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    kind: Kind
    keys: Keys  # of a scrap file
    score: float  # 5 is a good case, and 10 leaves no doubt
    page: Page  # as the real extractor reads it by those keys
    doubt: str | None = None  # about itself, whatever else the page could be
    notes: tuple[str, ...] = ()  # for the user, though they cast no doubt
    rows: Rows | None = None
    button: str | None = None  # the selector of one that seems to load more rows


def with_keys(reading: Reading, keys: Keys, deadline: Deadline) -> Reading | None:
    """The page, read again with these keys too. None if it then gives nothing."""
    page = tried(reading.keys | keys, reading.page.document, deadline)
    return replace(reading, keys=reading.keys | keys, page=page) if page else None
