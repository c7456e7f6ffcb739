"""Messages that were written for the command line, made fit for a page."""

import re

# A full stop inside a quotation, or inside a command, ends no sentence.
_QUOTED = r"""(?<!\w)'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|“[^”]*+”|`[^`]*+`"""
_SENTENCE = re.compile(rf"(?=\S)(?>{_QUOTED}|.)+?(?:(?<=[.!?])(?=\s)|\Z)", re.S)
_LONGEST = 4000


def sentences_of(text: str) -> list[str]:
    return _SENTENCE.findall(text[:_LONGEST])


def first_sentence(text: str) -> str:
    return next(iter(sentences_of(text)), "")


def without_commands(text: str) -> str:
    return _without("`scrapline ", text)


def in_plain_words(text: str) -> str:
    """Without the advice that names a command, a key or a selector."""
    return _without("`", text)


def _without(sign: str, text: str) -> str:
    """The first sentence is the cause, and always stays."""
    first, *others = sentences_of(text) or [""]
    return " ".join([first, *(one for one in others if sign not in one)])
