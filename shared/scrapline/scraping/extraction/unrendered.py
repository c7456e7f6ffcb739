"""Telling that a page has yet to be filled in by its scripts."""

import re

from scrapline.domain.errors import ErrorCode
from scrapline.domain.items import as_number, is_money
from scrapline.domain.spec.spec import Spec
from scrapline.scraping.documents.visible import text_of
from scrapline.scraping.extraction.fields import Reading

MENDED_BY_SCRIPTS = (ErrorCode.NO_MATCH, ErrorCode.EMPTY, ErrorCode.BAD_VALUE)
_PLACEHOLDER = re.compile(
    r"^(loading|please wait|chargement|wird geladen|cargando)\b[\w ]{0,20}[.…]*$"
    r"|\{\{.{1,80}\}\}|^(\.\.\.|…)$",
    re.I | re.M,
)
_SHELL_TEXT = 100  # a page that says less than this is waiting for something


def looks_unrendered(spec: Spec, reading: Reading, *, rendered: bool = False) -> bool:
    """For a page that did give a result. `rendered` is for one whose scripts are running."""
    first = reading.items[0].values() if reading.items else ()
    if any(
        isinstance(value, str) and len(value) < 1000 and _PLACEHOLDER.search(value)
        for value in first
    ):
        return reading.page.has_scripts
    # A dash or a price of zero may be real in a listing, but alone it is holding a place.
    if not spec.items and any(
        v in ("-", "–", "—") or (is_money(v) and not as_number(v)) for v in first
    ):
        return reading.page.has_scripts
    if rendered or (reading.items and not (spec.text and not spec.text.select)):
        return False
    body = reading.page.tree.body if reading.page.has_scripts else None
    return body is not None and len(text_of(body)) < _SHELL_TEXT
