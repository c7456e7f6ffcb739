"""The narrowest keys that leave one changed passage out of a text, whatever it says next."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.diff.passages import Passage
from scrapline.domain.errors import quoted
from scrapline.domain.spec.spec import Spec
from scrapline.learn.noise import (
    as_pattern,
    boxes_around,
    leaving_out,
    moving_paths,
    patterns_for_figures,
)
from scrapline.page.documents.document import Document
from scrapline.page.documents.selectors import parse_selector

_WORDS_AROUND, _LEAST_CONTEXT = 4, 8  # words on each side; characters in all
_MOST_LINES, _LONGEST_LINE = 10, 500  # that are left out word for word
_BY_PLACE = re.compile(r":(nth|first|last)|[+~]|(^|[ >])(p|div|span|li|t[dr]|h[1-6]|[abi])$")


@dataclass(frozen=True, slots=True)
class Quieting:
    keys: dict[str, Any]
    words: str  # what is then left out


def of_passage(
    spec: Spec, name: str, passage: Passage, texts: Sequence[str], documents: Sequence[Document]
) -> Quieting | None:
    """`texts` are the whole old one and the new, and `documents` their pages, if those are kept."""
    sides = [passage.old.splitlines(), passage.new.splitlines()]
    moving = [[line for line in own if line not in other] for own, other in (sides, sides[::-1])]
    example = quoted(" ".join(moving[1] or moving[0]), 120)
    for ignore, words in (
        (patterns_for_figures(moving), f"The figures in {example}, and the words next to them"),
        (
            list(_by_context(moving, patterns.IN_A_SENTENCE)),
            f"The words that changed in {example}, whatever they become",
        ),
        (
            list(_by_context(moving, ".*?")),
            f"The sentences that changed in {example}, and any others that come in their place",
        ),
    ):
        if _erase_just_that(ignore, moving, texts):
            return Quieting(leaving_out(spec, name, ignore=ignore), words)
    boxes = boxes_around(documents, moving) if moving_paths(documents) is None else []
    if boxes and all(_holds_just_that(css, documents, moving) for css in boxes):
        words = f"The part of the page that shows {example}, whatever it says"
        return Quieting(leaving_out(spec, name, remove=boxes), words)
    lines = [line for side in moving for line in side]
    ignore = list(dict.fromkeys(f"^{as_pattern(line)}$" for line in lines))
    is_short = len(lines) <= _MOST_LINES and all(len(line) <= _LONGEST_LINE for line in lines)
    if is_short and _erase_just_that(ignore, moving, texts):
        words = f"The very words {example}. Others in their place are still a change"
        return Quieting(leaving_out(spec, name, ignore=ignore), words)
    return None


def _holds_just_that(css: str, documents: Sequence[Document], moving: list[list[str]]) -> bool:
    """One that goes by position, or by a common tag, would hide whatever comes to stand there."""
    nodes = (node for document in documents for node in document.root.select(parse_selector(css)))
    lines = {line for node in nodes for line in node.lines(set())}
    return not _BY_PLACE.search(css) and not lines.difference(*moving)


def _by_context(moving: list[list[str]], between: str) -> Iterator[str]:
    """Whatever stands between the words with which a line begins and ends on both sides."""
    for old, new in zip(*moving, strict=False):
        was, has = (as_pattern(line).split() for line in (old, new))
        head = _shared(was, has)
        tail = _shared(was[len(head) :][::-1], has[len(head) :][::-1])
        if len("".join(head + tail)) >= _LEAST_CONTEXT:
            start = "^" * (len(head) <= _WORDS_AROUND) + " ".join(head[-_WORDS_AROUND:])
            end = " ".join(tail[::-1][:_WORDS_AROUND]) + "$" * (len(tail) <= _WORDS_AROUND)
            yield start + between + end


def _shared(one: list[str], other: list[str]) -> list[str]:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differing, min(len(one), len(other)))]


def _erase_just_that(ignore: list[str], moving: list[list[str]], texts: Sequence[str]) -> bool:
    """A pattern for a bare number, say, would hide every other number too."""

    def erased(line: str) -> str:
        for pattern in ignore:
            line = patterns.erase(pattern, line)
        return line

    old, new = ([word for line in side for word in erased(line).split()] for side in moving)
    others = {line for text in texts for line in text.splitlines()}.difference(*moving)
    return bool(ignore) and old == new and all(erased(line) == line for line in others)
