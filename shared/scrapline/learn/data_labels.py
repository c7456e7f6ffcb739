"""In JSON, a record is better known by its name than by its place in a list."""

import json
import re
from typing import Any

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.page.documents.document import Document
from scrapline.page.documents.selectors import parse_selector

_NAMING = "sku code symbol currency key slug id name label plan type title".split()
_PLACE = re.compile(r"\[(\d+)]")
_OF_A_STORY = re.compile(r"(?i)date|time|created|published|version|tag")


def by_name(document: Document, source: str) -> str:
    """`$.rates[2].value` as `$.rates[?@.code=="EUR"].value`, wherever a record has a name."""
    for place in reversed(list(_PLACE.finditer(source))):
        before, after = source[: place.start()], source[place.end() :]
        if before.rpartition(">> ")[2].startswith("$"):
            test = _test(values_at(document, f"{before}[*]"), int(place[1]), after)
            source = f"{before}[?{test}]{after}" if test else source
    return source


def values_at(document: Document, source: str) -> list[Any]:
    try:
        return [node.value() for node in document.root.select(parse_selector(source))]
    except (ScrapeError, BadInputError):
        return []


def _test(records: list[Any], position: int, member: str) -> str | None:
    if position >= len(records) or not all(isinstance(one, dict) for one in records):
        return None
    own = records[position]
    if position == 0 and (not records[1:] or any(map(_OF_A_STORY.search, own))):
        return None  # the newest, whose place a newer will take
    for key in _NAMING:
        name = own.get(key)
        is_a_name = isinstance(name, str) and 0 < len(name) <= 60 and "${" not in name
        if is_a_name and member != f".{key}" and [one.get(key) for one in records].count(name) == 1:
            return f"@.{key}=={json.dumps(name, ensure_ascii=False)}"
    return None
