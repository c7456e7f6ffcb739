"""What a JSON answer says of its next page: a Link header, an address or a cursor."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapline.learn.discover.columns import Keys
from scrapline.page.documents.document import Document
from scrapline.page.words import words_of

_DEEPEST = 3
_ONWARD = re.compile(r"\b(next|after|continuation|continue|end cursor|cursor)\b")
_NOT_ONWARD = re.compile(r"\b(prev|previous|before|start|first|current|self|has|at|date|time)\b")
_ADDRESS = re.compile(r"https?://|[/?]")
_CURSOR_PARAMS = ("cursor", "after")
_OFFSETS = ("offset", "skip", "start")
_MOST_CURSOR_GUESSES = 3


def ways_onward(document: Document, count: int) -> Iterator[Keys]:
    """Values of `pages` to try, the likeliest first. `count` is how many records it gave."""
    if re.search(r"(?i)rel\s*=[^,]*\bnext\b", document.headers.get("link", "")):
        yield {"header": "link"}
    members = list(_members(document.data, "$", "", _DEEPEST))
    pointers = [
        (path, value)
        for path, hint, value in members
        if _ONWARD.search(hint) and not _NOT_ONWARD.search(hint) and isinstance(value, str)
    ]
    yield from ({"next": path} for path, value in pointers[:2] if _ADDRESS.match(value))
    for path, value in pointers[:1]:
        if not _ADDRESS.match(value):
            yield from ({"param": name, "cursor": path} for name in _params_for(path))
    names = {hint.split()[-1] for _, hint, _ in members if hint}
    names |= dict(parse_qsl(urlsplit(document.url).query)).keys()
    yield from ({"param": name, "step": count} for name in _OFFSETS if name in names)
    yield {"param": "page"}


def _members(value: Any, path: str, hint: str, depth: int) -> Iterator[tuple[str, str, Any]]:
    """The values outside any list, each with its path and the words of that."""
    if not isinstance(value, dict):
        if not isinstance(value, list) and value not in (None, ""):
            yield path, hint.strip(), value
        return
    for name, member in value.items() if depth else ():
        step = f".{name}" if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f"['{name}']"
        if not re.search(r"['\\]", name):
            yield from _members(member, path + step, f"{hint} {words_of(name)}", depth - 1)


def _params_for(path: str) -> list[str]:
    """`nextPageToken` goes back as `pageToken`, and `endCursor` as one of the usual names."""
    own = re.findall(r"\w+", path)[-1]
    bare = re.sub(r"^(next|end)_?", "", own)
    names = [bare[:1].lower() + bare[1:], *_CURSOR_PARAMS, own]
    return list(dict.fromkeys(filter(None, names)))[:_MOST_CURSOR_GUESSES]
