"""One way to read a whole page, with the evidence for it."""

from dataclasses import dataclass

from scrapline.domain.hints import Kind
from scrapline.extract.page import Page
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
