"""Finding a scrap's data again on a page that has been redesigned, by its last good values."""

from collections.abc import Mapping
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.spec.repairs import Repair
from scrapline.learn.repair.case import Case, LastGood
from scrapline.learn.repair.lists import repair_listing
from scrapline.learn.repair.one_item import repair_item
from scrapline.learn.repair.texts import repair_text
from scrapline.learn.repair.walls import in_its_place
from scrapline.page.documents.document import Document

__all__ = ["LastGood", "find_repair"]


def find_repair(
    keys: Mapping[str, Any], past: LastGood, document: Document, deadline: Deadline
) -> Repair:
    """`keys` are the scrap's. Raises ScrapeError only at the deadline."""
    case = Case(keys, past, document, deadline)
    if not past.items:
        return Repair(verdict="none", reason="It has no good values to look for.")
    if case.recipe.text_watch:
        repair = repair_text(case)
    else:
        repair = repair_listing(case) if case.recipe.items else repair_item(case)
    # Values that are all there again show that it is the page, whatever else it says.
    if repair.verdict != "sure" and (wall := in_its_place(case)):
        return Repair(verdict="none", reason=f"The page looks like {wall}, not a new design.")
    if repair.verdict != "none" and not repair.keys:
        return Repair(verdict="none", reason="Its selectors still read the page as they did.")
    return repair
