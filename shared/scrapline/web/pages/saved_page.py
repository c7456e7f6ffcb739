"""The part of a saved page that says why a run failed. It is cut up as text, and never parsed."""

import html
import re
from dataclasses import dataclass

_SHOWN = 20_000
# Each ends at the end of the page at the latest, so that no page can make this slow.
_NOT_CONTENT = re.compile(r"<(style|script|svg)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_LINE_END = re.compile(r"</(?:p|div|li|tr|h[1-6]|title|article|section)>|<br\b[^<>]*>", re.I)
_TAG = re.compile(r"<[/!a-zA-Z][^<>]*>")


@dataclass(frozen=True, slots=True, kw_only=True)
class SavedPage:
    words: str
    markup: str  # without styles and scripts; empty if the page has none
    is_cut: bool

    @classmethod
    def of(cls, content: bytes) -> "SavedPage":
        text = content.decode(errors="replace")
        markup, words = "", text
        if text.lstrip("\ufeff \t\r\n").startswith("<"):
            markup = _NOT_CONTENT.sub("", text)
            bare = _TAG.sub(" ", _LINE_END.sub("\n", " ".join(markup.split())))
            lines = (" ".join(line.split()) for line in html.unescape(bare).splitlines())
            words = "\n".join(filter(None, lines))
        is_cut = max(len(words), len(markup)) > _SHOWN
        return cls(words=words[:_SHOWN], markup=markup[:_SHOWN], is_cut=is_cut)
