"""Refusing a page that nests too deeply, before it is parsed.

The HTML standard's parser slows with the square of the depth, and cannot be interrupted. This
follows its rules only far enough to tell tags that really stay open from sloppy markup.
"""

import re
from collections import defaultdict

from scrapline.domain import limits

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea|title)[\s>].*?(?:</\1|\Z)"
    r"|<(/?)([a-z][^\s/<>]*+)([^<>]*+)",
    re.I | re.S,
)
_NEVER_OPEN = frozenset(
    "area base basefont bgsound body br col embed frame head hr html image img input keygen link "
    "meta param source track wbr".split()
)
# Each of these ends the one before it, unless a block has opened in between.
_ENDS_ITS_LIKE = {
    **dict.fromkeys(("dd", "dt"), ("dd", "dt")),
    **dict.fromkeys(("td", "th"), ("td", "th")),
    **dict.fromkeys(("tbody", "thead", "tfoot"), ("tbody", "thead", "tfoot")),
    **{tag: (tag,) for tag in "a button form li nobr option p rp rt tr".split()},
}
_CONTAINERS = frozenset(
    "article aside blockquote center details dl fieldset figure footer header main menu nav object "
    "ol section select table template ul".split()
)
_BLOCKS = _CONTAINERS | frozenset("address dd div dt h1 h2 h3 h4 h5 h6 li p pre td th tr".split())


def refuse_deep_nesting(markup: str) -> None:
    count = markup.count("<")
    if count <= limits.UNCLOSED_TAGS or count - markup.count("</") <= limits.UNCLOSED_TAGS:
        return
    tags = _OpenTags()
    for found in _TAG.finditer(markup):
        _, closing, name, attributes = found.groups()
        if name is None or (name := name.lower()) in _NEVER_OPEN:
            continue
        if closing:
            tags.close(name)
        elif not (attributes.endswith("/") and tags.in_foreign_markup):
            tags.open(name)


class _OpenTags:
    def __init__(self) -> None:
        self._stack: list[str] = []
        # For each name, and for each kind that stops a search: where on the stack they stand.
        self._depths: defaultdict[str, list[int]] = defaultdict(list)
        self._blocks: list[int] = [-1]
        self._containers: list[int] = [-1]

    @property
    def in_foreign_markup(self) -> bool:
        return bool(self._depths["svg"] or self._depths["math"])

    def open(self, name: str) -> None:
        for like in _ENDS_ITS_LIKE.get(name, ()):
            self._end(like, self._stop_for_start_of(name))
        depth = len(self._stack)
        if depth >= limits.UNCLOSED_TAGS:
            raise limits.too_large(
                f"The page nests past the limit of {limits.UNCLOSED_TAGS:,} unclosed tags",
                "Watch a simpler page",
            )
        self._stack.append(name)
        self._depths[name].append(depth)
        if name in _BLOCKS:
            self._blocks.append(depth)
        if name in _CONTAINERS:
            self._containers.append(depth)

    def close(self, name: str) -> None:
        # The end tag of an inline element does not end a block that is open inside it.
        if name in _BLOCKS:
            self._end(name, -1)
        else:
            self._end(name, self._blocks[-1])

    def _stop_for_start_of(self, name: str) -> int:
        # Definitions and list items nest in each other without a list around them.
        others = {"li": ("dd", "dt"), "dd": ("li",), "dt": ("li",)}.get(name, ())
        inside = [self._depths[other][-1] for other in others if self._depths[other]]
        return max([self._containers[-1], *inside])

    def _end(self, name: str, stop: int) -> None:
        """End the innermost element of that name and all inside it, unless it lies under `stop`."""
        depths = self._depths[name]
        if not depths or (depth := depths[-1]) < stop:
            return
        while len(self._stack) > depth:
            self._depths[self._stack.pop()].pop()
        for marks in (self._blocks, self._containers):
            while marks[-1] >= depth:
                marks.pop()
