"""Telling the end of a listing from a broken page, when both come as a page with no items."""

import re
from typing import Any

from scrapline.extract.site_notes import Ending
from scrapline.page.documents.document import Document
from scrapline.page.documents.json import JsonDocument, find_json
from scrapline.page.documents.selectors import parse_selector

_APOLOGY = re.compile(
    r"\b(error|went wrong|maintenance|unavailable|try again (later|soon|in)|back (soon|shortly)"
    r"|timed? ?out|too many requests|rate limit|bad gateway|(log|sign) ?in to|session.{1,9}expired"
    r"|technical (difficult|issue|problem)|fehler|wartung|erreur|indisponible|mantenimiento)",
    re.I,
)
_PASSWORD_BOX = re.compile(r"""type=["']?password""", re.I)
_NO_MORE = re.compile(r"\bno (more|results?|data|records?|items?)\b|not found", re.I)
_APOLOGY_LENGTH = 800  # a longer page may hold those words for any reason
_FROM_EACH_MEMBER = re.compile(r"(\.\*|\[[*?]).*")
_LAST_STEP = re.compile(r"(\.\*|\[\*]|\[\?[^\]]*(\[[^\]]*][^\]]*)*])$")
_FEED = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(rss|feed|rdf:RDF)[\s>]", re.I)
_ENTRY = re.compile(r"\b(item|entry)$")


def ending_of(page: Document, previous: Document, items: str) -> Ending:
    """How a page without items looks. Anything but `plain` may be a fault."""
    if not page.text.strip():
        # A site that serves bare fragments has nothing else to send past its last.
        return "blank" if re.search("<html|<body", previous.text, re.I) else "plain"
    if isinstance(page, JsonDocument):
        return "plain" if has_empty_list(page, items) else "other_data"
    if _PASSWORD_BOX.search(page.text) and not _PASSWORD_BOX.search(previous.text):
        return "apology"
    if len(text := _words(page)) > _APOLOGY_LENGTH:
        return "plain"
    usual = _words(previous).lower()  # such as a link to "Report an error" on every page
    apologises = any(found[0].lower() not in usual for found in _APOLOGY.finditer(text))
    return "apology" if apologises else "plain"


def has_empty_list(page: Document, items: str) -> bool:
    """Whether it is JSON that at least has a place for items, which an error message lacks."""
    if not isinstance(page, JsonDocument):
        return False
    selector = parse_selector(items)
    if selector.kind != "json" or selector.then or ".." in selector.query:
        return True
    if isinstance(page.data, dict) and _reports_an_error(page.data):
        return False
    return bool(find_json(_FROM_EACH_MEMBER.sub("", selector.query), page.data))


def _reports_an_error(answer: dict[str, Any]) -> bool:
    has_failed = answer.get("success") is False or answer.get("status") in ("error", "fail")
    has_failed = has_failed and not _NO_MORE.search(str(answer.get("message")))
    return has_failed or bool(answer.get("error") or answer.get("errors"))


def is_rightly_empty(page: Document, items: str) -> bool:
    """Whether a page without items is a feed, or JSON whose list is there and has none."""
    selector = parse_selector(items)
    if not isinstance(page, JsonDocument):
        root = _FEED.match(page.text[:2000])
        if not (root and _ENTRY.search(selector.query)):
            return False
        has_a_channel = root[1].lower() == "feed" or "<channel" in page.text
        return has_a_channel and not re.search(r"<(\w+:)?(item|entry)[\s>]", page.text)
    if selector.kind != "json" or selector.then or not has_empty_list(page, items):
        return False
    path = _LAST_STEP.sub("", selector.query)
    while not (found := find_json(path, page.data)):
        # `$.days[*].slots[*]` has no slots if there are no days, and lacks them if there are.
        if not (outer := re.fullmatch(r"(.*)(\.\*|\[[*?]).*", path)):
            return False
        if around := find_json(path := outer[1], page.data):
            return outer[2] == "[?" or all(node.value in ([], {}) for node in around)
    return all(isinstance(node.value, list | dict) for node in found)


def _words(page: Document) -> str:
    return f"{page.title} {page.visible_text}"
