"""Choosing a snapshot's type of document, by what it holds as much as by what it is called."""

from collections.abc import Mapping

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot
from scrapline.scraping.documents.decoding import decode
from scrapline.scraping.documents.document import Document
from scrapline.scraping.documents.html import HtmlDocument, PlainDocument
from scrapline.scraping.documents.json import JsonDocument


def read_document(snapshot: Snapshot) -> Document:
    return document_of(snapshot.url, decode(snapshot.body, snapshot.content_type), snapshot.headers)


def document_of(url: str, text: str, headers: Mapping[str, str] | None = None) -> Document:
    media = (headers or {}).get("content-type", "").partition(";")[0].strip().lower()
    start = text[:1000].lstrip().lower()
    if "<html" in start and start.startswith("<"):
        return HtmlDocument(url, text, headers)
    as_json = JsonDocument(url, text, headers)
    if "json" in media or (start.startswith(("{", "[")) and _parses(as_json)):
        return as_json
    if start.startswith(("<?xml", "<rss", "<feed")) or ("xml" in media and "html" not in media):
        from scrapline.scraping.documents.xml import XmlDocument

        return XmlDocument(url, text, headers)
    if start.startswith("%pdf") or (text[:1000].count("\0") > 2 and "html" not in media):
        raise ScrapeError(
            ErrorCode.BAD_RESPONSE,
            f"The response is {media or 'binary'}. Only HTML, XML, JSON and text can be read.",
            permanent=True,
        )
    if media.startswith("text/") and "html" not in media:
        return PlainDocument(url, text, headers)
    return HtmlDocument(url, text, headers)


def _parses(document: JsonDocument) -> bool:
    try:
        return document.data is not None
    except ScrapeError:
        return False
