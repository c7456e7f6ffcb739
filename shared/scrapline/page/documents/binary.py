"""PDFs and workbooks, turned into the markup and the JSON that they stand for."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import encode
from scrapline.page.documents.table import rows_of

_BROKEN_WORD = re.compile(r"\b(\w*)(?:[\x02\ufffe\xad]\s*|(?<=[^\W\d])-\r?\n(?=[^\W\d]))(\w*)")
_KEEP_THEIR_HYPHEN = frozenset("self well non third long short full part high low e".split())
# What marks an archive as another kind of file than a workbook.
_OTHER_FILES = {
    b"word/document.xml": "a Word document",
    "WordDocument".encode("utf-16le"): "a Word document",
    b"ppt/presentation.xml": "a PowerPoint presentation",
    "PowerPoint Document".encode("utf-16le"): "a PowerPoint presentation",
    b"opendocument.text": "an OpenDocument text",
    b"opendocument.presentation": "an OpenDocument presentation",
    b"application/epub+zip": "an EPUB book",
}


def pdf_as_markup(body: bytes, deadline: Deadline) -> str:
    pages = _rejoined(_read_confined("PDF", body, deadline))
    if not any(page.strip() for page in pages):
        raise ScrapeError(
            ErrorCode.BAD_RESPONSE,
            "The PDF has no text, so it is probably a scan. Scrapline does not read pictures.",
            permanent=True,
        )

    def lines(page: str) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in page.splitlines() if line.strip())

    return "<html><body>" + "".join(f"<page>{lines(page)}</page>" for page in pages)


def _rejoined(pages: list[str]) -> list[str]:
    """With each word whole that a line's end broke. Its hyphen stays if it is the word's own."""
    unbroken = _BROKEN_WORD.sub(" ", " ".join(pages)).lower()
    known = set(re.findall(r"\w+(?:-\w+)*", unbroken))

    def word(found: re.Match[str]) -> str:
        start, end = found[1].lower(), found[2].lower()
        is_compound = start + end not in known and (
            f"{start}-{end}" in known
            or start in _KEEP_THEIR_HYPHEN
            or (min(len(start), len(end)) > 3 and {start, end} <= known)
            or not (start + end).isalpha()
            or found[1][-1:].isupper() != found[2][:1].isupper()
        )
        return found[1] + "-" * is_compound + found[2]

    return [_BROKEN_WORD.sub(word, page) for page in pages]


def workbook_as_json(body: bytes, deadline: Deadline) -> str:
    return encode(rows_of(_read_confined("workbook", body, deadline)))


def workbook_grid(body: bytes, deadline: Deadline) -> list[list[Any]]:
    """From its cell A1. A cell with a hyperlink is a pair: its value, and the link."""
    grid: list[list[Any]] = _read_confined("spreadsheet", body, deadline)
    return grid


def _read_confined(kind: str, body: bytes, deadline: Deadline) -> Any:
    script, memory = Path(__file__).with_name("confined.py"), limits.DOCUMENT_MEMORY_BYTES
    too_large = limits.too_large(
        f"The {kind} is damaged, or needs more than the limits of {memory // limits.MB} MB of "
        f"memory, {limits.DOCUMENT_SECONDS} s and {limits.RESPONSE_BYTES // limits.MB} MB of text",
        "Ask the site for a smaller file",
    )
    try:
        done = subprocess.run(
            [sys.executable, "-P", script, kind, str(memory)],
            input=body,
            capture_output=True,
            timeout=min(deadline.remaining(), limits.DOCUMENT_SECONDS),
            env={"PYTHONPATH": os.pathsep.join(sys.path)},  # and none of our credentials
        )
    except subprocess.TimeoutExpired:
        raise deadline.error(f" while reading a {kind}") if deadline.passed else too_large from None
    if done.returncode or len(done.stdout) > limits.RESPONSE_BYTES:
        raise too_large
    answer = json.loads(done.stdout)
    if "content" in answer:
        return answer["content"]
    if "limit exceeded" in answer["error"]:
        raise too_large
    if "password" in answer["error"].lower() or "EncryptedPackage".encode("utf-16le") in body:
        problem = f"The {kind} is encrypted. Ask the site for one without a password."
        raise ScrapeError(ErrorCode.BAD_RESPONSE, problem, permanent=True)
    if kind != "PDF" and (other := next((n for m, n in _OTHER_FILES.items() if m in body), None)):
        problem = f"The response is {other}, which cannot be read. Watch a PDF or a page of it."
        raise ScrapeError(ErrorCode.BAD_RESPONSE, problem, permanent=True)
    raise ScrapeError(
        ErrorCode.BAD_RESPONSE,
        f"The response looks like a {kind}, but is damaged, cut short or another kind of archive "
        f"({answer['error'][:200]}). Check that it opens on your own machine.",
    )
