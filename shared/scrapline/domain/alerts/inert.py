"""Text in which no chat service will find markup, a mention or a header."""

import re
from urllib.parse import quote

# Look-alikes, because no one escape works in Slack, Discord, Telegram and mail together.
_INERT = str.maketrans({"<": "‹", ">": "›", "`": "ˋ", "*": "∗", "~": "∼", "|": "∣", "\\": "∖"})
_INERT |= str.maketrans({"[": "⟦", "]": "⟧", "@": "＠"})
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_ACTIVE = re.compile(r"<(?![ =\d])|](?=\s*\()|@(?!(href|src|datetime|content|data-[\w-]+)\b)|```")


def inert(text: str) -> str:
    """One line, for what was scraped."""
    text = _ENTITY.sub("＆", one_line(text).translate(_INERT))
    return re.sub(r"^#|(?<![^\W_])_|_(?![^\W_])", lambda m: {"#": "＃", "_": "＿"}[m[0]], text)


def guarded(text: str) -> str:
    """One line, for our own words. They may quote a page, so it has no tag, link or mention."""
    return _ACTIVE.sub(lambda found: found[0].translate(_INERT), _ENTITY.sub("＆", one_line(text)))


def one_line(text: str) -> str:
    return _INVISIBLE.sub(" ", text).strip()


def visible(text: str) -> str:
    """With its spaces at the ends and its line breaks, and no other control character."""
    return _INVISIBLE.sub(lambda found: "\n" if "\n" in found[0] else " ", text)


def safe_link(link: str | None) -> str:
    return quote(link, safe="%/:?=&#+,;") if link else ""


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
