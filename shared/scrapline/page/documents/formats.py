"""Choosing a snapshot's type of document, by what it holds as much as by what it is called."""

import re
from collections.abc import Mapping
from dataclasses import replace

from scrapline import codings
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import SERVED_AS, Snapshot
from scrapline.page.documents.charsets import decode_as, decode_saved_file, encoding_of
from scrapline.page.documents.document import Document, unwrapped
from scrapline.page.documents.html import HtmlDocument, PlainDocument
from scrapline.page.documents.json import JsonDocument, WorkbookDocument

_GZIP = b"\x1f\x8b\x08"
_PDF = re.compile(rb"[^<]{0,1000}%PDF-\d\.\d")
# A calendar's long lines are folded by bytes, so a fold may part those of one character.
_FOLD_IN_A_CHARACTER = re.compile(rb"\r?\n[ \t](?=[\x80-\xbf])")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Excel's older container


def read_document(snapshot: Snapshot, deadline: Deadline) -> Document:
    url, headers = snapshot.url, snapshot.headers
    if (unpacked := as_text_format(snapshot, deadline)) is not snapshot:
        return read_document(unpacked, deadline)
    body = snapshot.body
    if b"BEGIN:VCALENDAR" in body[:40].upper():
        body = _FOLD_IN_A_CHARACTER.sub(b"", body)
    encoding = encoding_of(body, snapshot.content_type)
    document = document_of(url, decode_as(body, encoding), headers, body=body)
    document.encoding = headers.get(SERVED_AS, encoding)
    return document


def as_text_format(snapshot: Snapshot, deadline: Deadline) -> Snapshot:
    """Unpacked, a PDF as markup and a workbook as JSON. Anything else is itself."""
    body, media = snapshot.body, ""
    if body.startswith(_GZIP):
        body = codings.decompress(body, "gzip")
    if _PDF.match(body):
        from scrapline.page.documents.binary import pdf_as_markup

        body, media = pdf_as_markup(body, deadline).encode(errors="replace"), "text/html"
    elif body.startswith(WORKBOOKS):
        from scrapline.page.documents.binary import workbook_as_json

        body = workbook_as_json(body, deadline).encode(errors="replace")
        media = WorkbookDocument.MEDIA
    if body is snapshot.body:
        return snapshot
    if body.startswith(_GZIP):
        raise ScrapeError(ErrorCode.BAD_RESPONSE, "The response is gzipped over and over.")
    content_type = f"{media}; charset=utf-8" if media else ""
    return replace(snapshot, body=body, headers={**snapshot.headers, "content-type": content_type})


def document_of(
    url: str, text: str, headers: Mapping[str, str] | None = None, *, body: bytes | None = None
) -> Document:
    content_type = (headers or {}).get("content-type", "")
    media = content_type.partition(";")[0].strip().lower()
    if media == WorkbookDocument.MEDIA:
        return WorkbookDocument(url, text, headers)
    start = text[:1000].lstrip().lower()
    if start.startswith("<") and re.search("<html|<!doctype html", _before_a_feed(start)):
        return HtmlDocument(url, text, headers)
    if start.startswith(("<?xml", "<rss", "<feed", "<urlset", "<sitemapindex")):
        return _xml(url, text, headers)
    as_json = JsonDocument(url, text, headers)
    if unwrapped(text).lstrip().startswith(("{", "[")) and _parses(as_json):
        return as_json
    if start.startswith("<") and "xml" in media and "html" not in media:
        return _xml(url, text, headers)
    if "json" in media:
        if start.startswith("<"):
            return HtmlDocument(url, text, headers)
        return as_json if _parses(as_json) else PlainDocument(url, text, headers)
    has_markup = "html" in media and re.search(r"<[a-z!/]|&#?\w+;", text, re.I)
    if has_markup or (start.startswith("<") and not media.startswith("text/")):
        return HtmlDocument(url, text, headers)
    if body is not None:
        text = decode_saved_file(body, content_type)
    if text[:1000].count("\0") > 2 or (text[:1000].count("\ufffd") > 100 and "text" not in media):
        raise ScrapeError(
            ErrorCode.BAD_RESPONSE,
            f"The response is {media or 'binary'}. Only HTML, XML, JSON, text, CSV, XLSX and PDF "
            "can be read.",
            permanent=True,
        )
    return PlainDocument(url, text, headers)


def _before_a_feed(start: str) -> str:
    """An entry of a feed may hold a whole page."""
    return re.split(r"<(?:rss|feed|rdf:rdf|!\[cdata\[)", start, maxsplit=1)[0]


def _xml(url: str, text: str, headers: Mapping[str, str] | None) -> Document:
    from scrapline.page.documents.xml import XmlDocument

    return XmlDocument(url, text, headers)


def _parses(document: JsonDocument) -> bool:
    try:
        return document.data is not None
    except ScrapeError:
        return False
