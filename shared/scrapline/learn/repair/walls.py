"""Pages that stand in the way of the real one. Nothing is to be learned from them."""

import re

from scrapline.learn.repair.case import Case
from scrapline.page.identity.marks import Marks
from scrapline.page.identity.walls import wall_in

_NOTHING_FOUND = re.compile(
    r"\b(no (results|items|products|records|matches)|nothing (was )?found)\b", re.I
)
_SHORT = 1500  # characters of content


def is_merely_empty(case: Case) -> bool:
    """Whether what held its rows is there by the same id, with nothing in it."""
    old, new = case.old_outline, case.outline
    row = old.element_at(case.old_scopes[0].identity) if old and case.old_scopes else None
    name = row.parent.attributes.get("id") if row and row.parent else None
    boxes = [e for e in new.elements if e.attributes.get("id") == name] if new and name else []
    return bool(boxes) and not boxes[0].size


def in_its_place(case: Case) -> str | None:
    """What the page is instead, if it says so, and did not say so before."""
    page, old = Marks.of(case.document), case.past.document
    if not page.is_a_page:
        return None
    said_before = f"{old.title} {old.visible_text}" if old else ""
    is_empty = len(page.text) < _SHORT and _NOTHING_FOUND.search(page.text)
    if is_empty and not _NOTHING_FOUND.search(said_before):
        return "an empty list"
    return wall_in(page, said_before, loosely=True)
