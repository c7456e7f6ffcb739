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
from scrapline.domain.items import Item, encode
from scrapline.page.documents.table import rows_of

_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")


def pdf_as_markup(body: bytes, deadline: Deadline) -> str:
    pages = [_LINE_END_HYPHEN.sub("-", page) for page in _read_confined("PDF", body, deadline)]
    if not any(page.strip() for page in pages):
        raise ScrapeError(
            ErrorCode.BAD_RESPONSE,
            "The PDF has no text, so it is probably a scan. Scrapline does not read pictures.",
            permanent=True,
        )

    def lines(page: str) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in page.splitlines() if line.strip())

    return "<html><body>" + "".join(f"<page>{lines(page)}</page>" for page in pages)


def workbook_as_json(body: bytes, deadline: Deadline) -> str:
    return encode(workbook_rows(body, deadline))


def workbook_rows(body: bytes, deadline: Deadline) -> list[Item]:
    return rows_of(_read_confined("workbook", body, deadline))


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
    raise ScrapeError(
        ErrorCode.BAD_RESPONSE,
        f"The response looks like a {kind}, but is damaged, cut short or another kind of archive "
        f"({answer['error'][:200]}). Check that it opens on your own machine.",
    )
