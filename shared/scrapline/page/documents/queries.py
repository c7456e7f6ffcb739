"""A parsed selector, and its CSS as each engine spells it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from scrapline.domain.hashes import fingerprint

if TYPE_CHECKING:
    from scrapline.page.documents.document import Node

SCOPE = "data-scrapline-scope"  # marks the item, since lexbor has no :scope
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""
_CONTAINS = re.compile(
    r":(?:contains|(?P<whole>text-is))\(\s*"
    r"""(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'()]+)"""
    r"(?P<any_case> i)?\s*\)"
)


@dataclass(frozen=True, slots=True)
class Selector:
    text: str
    kind: Literal["css", "xpath", "ld", "json"]
    query: str  # empty for the item itself
    attribute: str | None = None
    column: int | None = None  # N of `:nth-col(N)`: the query looks in that cell of the row
    then: "Selector | None" = None  # B of `A >> B`, which selects in the text of each match
    # For B: makes a document of A's text, or gives None if that text is not of B's kind.
    parse: "Callable[[str], Node | None] | None" = None

    @property
    def last(self) -> "Selector":
        """The one that picks the values."""
        return self.then.last if self.then else self


@lru_cache(maxsize=1024)
def for_lexbor(css: str) -> str:
    css = re.sub(r"^\s*(?=[>+~])", ":scope ", css)
    css = _CONTAINS.sub(lambda found: f"[{_mark(found)}]", css)
    return re.sub(rf":scope\b{_OUTSIDE_QUOTES}", f"[{SCOPE}]", css)


@lru_cache(maxsize=1024)
def contained_texts(css: str) -> dict[str, tuple[re.Pattern[str], bool]]:
    """By the attribute that `for_lexbor` puts in each one's place.

    Each is a text, and whether it must be all of an element's, as for `:text-is()`.
    """

    def pattern(found: re.Match[str]) -> re.Pattern[str]:
        spaced = r"\s+".join(map(re.escape, _unquoted(found).split()))
        return re.compile(spaced, re.I if found["any_case"] else 0)

    return {_mark(one): (pattern(one), bool(one["whole"])) for one in _CONTAINS.finditer(css)}


def for_playwright(css: str) -> str:
    def has_text(found: re.Match[str]) -> str:
        text = json.dumps(_unquoted(found), ensure_ascii=False)
        return f":{found['whole'] or 'has-text'}({text})"

    return _CONTAINS.sub(has_text, css)


def _mark(found: re.Match[str]) -> str:
    return f"data-scrapline-{fingerprint(found[0])}"


def _unquoted(found: re.Match[str]) -> str:
    text = found["text"]
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text
