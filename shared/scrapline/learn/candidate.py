"""Checking a guess at a scrap's keys with the real extractor."""

from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.spec.spec import Spec
from scrapline.extract.page import Page, extract
from scrapline.page.documents.document import Document


def tried(keys: dict[str, Any], document: Document, deadline: Deadline) -> Page | None:
    """What the real extractor makes of them. None if it fails, or finds nothing."""
    try:
        page = extract(Spec.from_keys({"url": document.url} | keys).recipe, document, deadline)
    except (ScrapeError, BadInputError):
        deadline.remaining()
        return None
    return page if page.items else None
