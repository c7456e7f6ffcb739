"""Repairing the way to a listing's next page."""

from scrapline.extract.onward import number_of
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.pagination import leads, target_of
from scrapline.learn.repair.case import Case


def repaired_pages(case: Case, on_this_page: int) -> tuple[Keys, str | None]:
    """The keys to change, and a doubt if the next page was lost and cannot be found."""
    pages, outline = case.recipe.pages, case.outline
    if not (pages and pages.next and outline):
        return {}, None
    found = leads(outline, number_of(outline.page.url))
    target = target_of(outline, pages.next)
    if target and (not found or target in (lead.url for lead in found)):
        return {}, None
    if css := next((way["next"] for lead in found for way in lead.ways if "next" in way), None):
        return {"pages": case.keys["pages"] | {"next": css}}, None
    is_cut_short = case.past.pages > 1 and on_this_page < len(case.past.items)
    return {}, "But no link to its next page was found." if is_cut_short else None
