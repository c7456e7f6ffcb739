"""Finding what somebody typed, whatever its case and accents."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any
from unicodedata import normalize

from scrapline.domain.items import show

_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
_NO_SIGNS = str.maketrans("$€£¥₹", "     ")  # a price is stored with its currency's code
_STOCK = {True: "in stock", False: "sold out"}


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", normalize("NFKD", text).casefold()).translate(_STROKED)


def wanted_in(search: str) -> list[str]:
    return folded(search).translate(_NO_SIGNS).split()


def has_all(words: list[str], texts: Iterable[str]) -> bool:
    text = folded(" ".join(texts))
    return all(word in text for word in words)


def texts_of(item: Mapping[str, Any]) -> Iterator[str]:
    """Its values, as a page shows them."""
    for name, value in item.items():
        if value is not None:
            yield _STOCK[value] if name == "in_stock" and isinstance(value, bool) else show(value)


def pattern_for(search: str) -> str:
    """A regex, for text that is not folded. It is to be matched without regard to case."""
    accented = _accented()
    plain = (
        folded(char) if folded(char) in accented else char for char in normalize("NFC", search)
    )
    return "".join(f"[{c}{accented[c]}]" if c in accented else re.escape(c) for c in plain)


@cache
def _accented() -> dict[str, str]:
    found: dict[str, str] = {}
    for char in map(chr, (*range(0xC0, 0x250), *range(0x386, 0x3CF), *range(0x1E00, 0x1F00))):
        if len(plain := folded(char)) == 1 and plain.isalpha() and plain != char.lower():
            found[plain] = found.get(plain, "") + char
    return found
