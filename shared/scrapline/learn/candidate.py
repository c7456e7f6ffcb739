"""One way to read a whole page, with the evidence for it."""

from dataclasses import dataclass

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.hints import Kind
from scrapline.domain.spec.spec import Spec
from scrapline.extract.page import Page, extract
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.rows import Rows
from scrapline.page.documents.document import Document


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    kind: Kind
    keys: Keys  # of a scrap file
    score: float  # 5 is a good case, and 10 leaves no doubt
    page: Page  # as the real extractor reads it by those keys
    doubt: str | None = None  # about itself, whatever else the page could be
    notes: tuple[str, ...] = ()  # for the user, though they cast no doubt
    rows: Rows | None = None


def tried(keys: Keys, document: Document, deadline: Deadline) -> Page | None:
    """What the real extractor makes of them. None if it fails, or finds nothing."""
    try:
        page = extract(Spec.from_keys({"url": document.url} | keys).recipe, document, deadline)
    except (ScrapeError, BadInputError):
        deadline.remaining()
        return None
    return page if page.items else None
