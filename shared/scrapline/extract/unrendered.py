"""Telling that a page has yet to be filled in by its scripts."""

import re
from typing import Any

from scrapline.domain.errors import ErrorCode
from scrapline.domain.money import Money
from scrapline.domain.spec.recipe import Recipe
from scrapline.extract.page import Page
from scrapline.page.documents.html import HtmlNode
from scrapline.page.documents.selectors import parse_selector

MENDED_BY_SCRIPTS = (ErrorCode.NO_MATCH, ErrorCode.EMPTY, ErrorCode.BAD_VALUE)
_PLACEHOLDER = re.compile(
    r"^(loading|please wait|chargement|wird geladen|cargando)\b[\w ]{0,20}[.…]*$"
    r"|\{\{.{1,80}\}\}|^(\.\.\.|…)$",
    re.I | re.M,
)
_SHELL_TEXT = 100  # a page that says less than this is waiting for something


def holds_a_placeholder(recipe: Recipe, page: Page) -> bool:
    """Whether the page gave a result that its scripts have yet to replace."""
    constants = recipe.fields.keys() - recipe.selected.keys()
    values = [v for item in page.items[:1] for name, v in item.items() if name not in constants]
    texts = (value for value in values if isinstance(value, str) and len(value) < 1000)
    # A dash or a price of zero may be real in a listing, but alone it is holding a place.
    is_blank = not recipe.items and any(map(_is_dash_or_zero, values))
    return (is_blank or any(map(_PLACEHOLDER.search, texts))) and page.document.has_scripts


def looks_unrendered(recipe: Recipe, page: Page) -> bool:
    """For a page that was read by HTTP, and did give a result."""
    if holds_a_placeholder(recipe, page):
        return True
    watches_everything = recipe.text_watch is not None and not recipe.text_watch.select
    if page.items and not watches_everything:
        return False
    return page.document.has_scripts and len(page.document.visible_text) < _SHELL_TEXT


def hides_part_in_frames(recipe: Recipe, page: Page) -> bool:
    """Whether a watched text, or a field that came out empty, may be in a frame or shadow root."""
    if recipe.items or not page.document.has_nested_pages:
        return False
    if not (watch := recipe.text_watch):
        return None in map(page.items[0].get, recipe.selected)
    if not watch.select:
        return True
    selected = page.document.root.select(parse_selector(watch.select))
    return any(isinstance(node, HtmlNode) and node.has_nested_pages for node in selected)


def _is_dash_or_zero(value: Any) -> bool:
    money = Money.of(value)
    return money.amount == 0 if money else value in ("-", "–", "—")
