"""A page's title and headings, by which a message says where a change is."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from scrapline.domain.deadline import Deadline
from scrapline.domain.diff.passages import Setting
from scrapline.domain.items import clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.fetch.documents import parsed
from scrapline.page.documents.html import HtmlDocument, HtmlNode
from scrapline.page.documents.visible import fold

_LEVELS = {f"h{n}": n for n in range(1, 7)} | {"summary": 6, "caption": 6, "legend": 6}
# A plan's or a card's name often stands first in its box, and is no heading by its tag.
_MAY_NAME_A_BOX = (
    ':is(div, p):first-child:is([class*="name"], [class*="title"], [class*="heading"]), '
    "p:first-child > :is(strong, b)"
)
_NAME = re.compile(r"[^\W\d][^.:!?]{0,40}")
_OF_A_NAME = 6
_MOST_HEADINGS, _LONGEST = 2000, 200


def setting_of(recipe: Recipe, pages: Sequence[Snapshot], deadline: Deadline) -> Setting:
    """`pages` are today's and then the baseline's, which has the headings of what was removed."""
    headings: dict[str, int] = {}
    for page in pages if recipe.text_watch or recipe.rest else ():
        if isinstance(document := parsed(page, deadline), HtmlDocument):
            for line, level in _headings_in(document):
                headings.setdefault(line, level)
    title = clean(parsed(pages[0], deadline).title[:_LONGEST]) if pages else ""
    # A page with only a main heading may have others in bold, and those are guessed.
    return Setting(title, headings if len(headings) > 1 else {})


def _headings_in(document: HtmlDocument) -> Iterator[tuple[str, int]]:
    def first_line(node: LexborNode) -> str:
        return str(clean(next(HtmlNode(document, node).lines(set()), "")))

    for node in document.tree.css(", ".join(_LEVELS))[:_MOST_HEADINGS]:
        if 0 < len(line := first_line(node)) <= _LONGEST:
            yield line, _LEVELS[node.tag or ""]
    for node in document.tree.css(_MAY_NAME_A_BOX)[:_MOST_HEADINGS]:
        is_alone = node.tag not in ("strong", "b") or node.prev is node.next is None
        if is_alone and _NAME.fullmatch(fold(node.text())):
            yield first_line(node), _OF_A_NAME
