"""What a page says of itself to machines, which a redesign seldom touches.

Where that agreed with a field on the old page, it tells what the field should give on the new one.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain.items import show
from scrapline.domain.money import Money
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.structured import members, types_of
from scrapline.page.documents.visible import unescape
from scrapline.page.outline import outline_of

Statements = dict[str, list[str]]  # by the path to them, such as "recipe.author.name"

HEADING = "the page's heading"
_AGREES, _DEEPEST, _SHORT, _READ_OF_EACH = 0.6, 5, 40, 80
_OF_OTHERS = re.compile(r"(?i)review|comment|related|similar|breadcrumb|publisher|website|video")
_DURATION = re.compile(r"P(?:0D)?T(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:0S)?")


@dataclass(frozen=True, slots=True)
class Foretold:
    """Each witness's values."""

    accounts: tuple[frozenset[Hashable], ...] = ()

    def agreement(self, values: Sequence[Any], *, is_lone: bool) -> float:
        """From 0 to 1."""
        given = set(map(gist, values))
        shared = (
            len(given & one) / (1 if is_lone else max(len(given), min(len(one), 60)))
            for one in self.accounts
        )
        return max(shared, default=0)


def statements_of(document: Document | None) -> Statements:
    if not isinstance(document, HtmlDocument) or (outline := outline_of(document)) is None:
        return {}
    found: defaultdict[str, list[str]] = defaultdict(list)
    for path, value in _leaves(document.json_ld, "", 0):
        if not _OF_OTHERS.search(path):
            found[path].append(unescape(value))
    for tag in document.tree.css("meta[content][property], meta[content][name=author]"):
        found[tag.attrs.sget("property") or "author"].append(tag.attrs.sget("content"))
    if outline.heading:
        found[HEADING].append(outline.heading.text)
    return dict(found)


def witnesses(values: Sequence[Any], old: Statements) -> list[str]:
    """The paths that gave these values too."""
    known = set(map(gist, values))
    return [
        path
        for path, said in old.items()
        if known and len(known & set(map(gist, said))) >= _AGREES * len(known)
        if len(said) <= 2 * len(values) + 1
    ]


def foretold(paths: Sequence[str], new: Statements) -> Foretold:
    return Foretold(tuple(frozenset(map(gist, new[path])) for path in paths if path in new))


def gist(value: Any) -> Hashable:
    """Equal however it is dressed: "4 people" and 4; "1 hr 30 mins" and "PT90M"."""
    text = str(money.amount) if (money := Money.of(value)) else show(value)
    if found := _DURATION.fullmatch(text):
        minutes = 60 * int(found[1] or 0) + int(found[2] or 0)
        return tuple(float(part) for part in divmod(minutes, 60) if part)
    figures = re.findall(r"\d{1,12}(?:\.\d+)?", text) if len(text) < _SHORT else []
    is_a_measure = len(re.findall(r"[^\W\d]+", text)) <= 2 * len(figures)
    if figures and is_a_measure:
        return tuple(map(float, figures))
    return "".join(re.findall(r"[^\W_]+", text.casefold()))[:_READ_OF_EACH]


def _leaves(data: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    for one in members(data) if depth <= _DEEPEST else ():
        if isinstance(one, list):
            yield from _leaves(one, path, depth + 1)
        elif isinstance(one, dict):
            own = path or "".join(types_of(one)[:1])
            yield from _leaves(one.get("@graph"), "", depth + 1)
            for key in (key for key in one if not key.startswith("@")):
                # A list may be cut into sections.
                inner = own if key == "itemListElement" and path else f"{own}.{key}"
                yield from _leaves(one[key], inner, depth + 1)
        elif one not in (None, ""):
            yield path, str(one)
