"""The addresses in a sheet's cells, among the notes that people type there too."""

import re
from collections.abc import Sequence
from typing import Any

from scrapline.fetch.sites import has_public_suffix
from scrapline.page.documents.table import Cell

_START = r"(?:https?://|www\.)"
_MEANT_AS_ONE = re.compile(r"[a-z]{2,8}:/|https?[:/;]", re.I)  # if mistyped, it is an error
_BARE = re.compile(
    r"(?://)?((?:[\w-]+\.)+[^\W\d_]{2,}|localhost|\d{1,3}(?:\.\d{1,3}){3}(?=[:/]))(:\d+)?([/?#].*)?"
)
_NOTE_AFTER = re.compile(r"\s+(?:[(\[]|[-–—←] ).*")
_WITHIN_WORDS = re.compile(rf"(?<![\w@./-]){_START}[^\s<>\"]+", re.I)
_PICTURE = re.compile(r"[^?#]*//[^?#]*/[^?#]*\.(jpe?g|png|gif|webp|avif|svg)([?#].*)?", re.I)
_HOME_PAGE = re.compile(r"(\w+://)?[^/?]+/?")


class Linked(Cell):
    """A workbook's cell that shows this text, and leads to `link`."""

    link: str


def addresses_in(cell: Any, *, expected: bool = False) -> list[str]:
    """Unless one is `expected`, a bare host is taken for a name, as Amazon.de or Node.js is."""
    if not isinstance(cell, str):
        return []
    found = [one for line in cell.splitlines() for one in _in_line(line, expected=expected)]
    # Excel keeps a cell's old link when another address is typed over it.
    is_typed = found and "://" in cell and not cell.endswith(("…", "..."))
    if isinstance(cell, Linked) and not is_typed and not _is_another_page(found, cell.link):
        return [cell.link]
    return list(dict.fromkeys(found))


def _is_another_page(found: Sequence[str], link: str) -> bool:
    """Whether the text names a page, and not the one that the link does."""
    shown = re.sub(r"^\w+://|…$|\.\.\.$", "", found[0]) if found else ""
    return bool(shown) and not is_a_home_page(shown) and shown not in link


def is_a_home_page(address: str) -> bool:
    return bool(_HOME_PAGE.fullmatch(address))


def site_of(address: str) -> str:
    return re.split("[/?#]", without_start(address))[0].lower()


def without_start(address: str) -> str:
    """Without its scheme, its login and www."""
    return re.sub(r"^(\w+://)?([^/]*@)?(www\.)?", "", address)


def is_a_picture(address: str) -> bool:
    return bool(_PICTURE.fullmatch(address))


def _in_line(line: str, *, expected: bool) -> list[str]:
    among_words = [
        one.rstrip(".,;" if "(" in one else ".,;)") for one in _WITHIN_WORDS.findall(line)
    ]
    if len(among_words) > 1:
        return among_words
    text = _NOTE_AFTER.sub("", line.strip()).strip("\u200b\ufeff")
    text = text[1:-1] if text[:1] + text[-1:] in ("<>", '""') else text
    if _MEANT_AS_ONE.match(text):
        return [text]
    if bare := _BARE.fullmatch(text):
        host, port, path = bare.groups()
        is_sure = port or host.lower().startswith("www.") or (path and has_public_suffix(host))
        if expected or is_sure:
            return [text]
    return among_words
