"""A page's title and headings, by which a message says where a change is."""

from collections.abc import Sequence

from scrapline.domain.deadline import Deadline
from scrapline.domain.diff.passages import Setting
from scrapline.domain.items import clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.fetch.documents import parsed
from scrapline.page.documents.html import HtmlDocument, HtmlNode

_LEVELS = {f"h{n}": n for n in range(1, 7)} | {"summary": 6, "caption": 6, "legend": 6}
_MOST_HEADINGS, _LONGEST = 2000, 200


def setting_of(recipe: Recipe, pages: Sequence[Snapshot], deadline: Deadline) -> Setting:
    """`pages` are today's and then the baseline's, which has the headings of what was removed."""
    headings: dict[str, int] = {}
    for page in pages if recipe.text_watch or recipe.rest else ():
        if isinstance(document := parsed(page, deadline), HtmlDocument):
            for node in document.tree.css(", ".join(_LEVELS))[:_MOST_HEADINGS]:
                line = next(HtmlNode(document, node).lines(set()), "")
                if 0 < len(line) <= _LONGEST:
                    headings.setdefault(clean(line), _LEVELS[node.tag or ""])
    title = clean(parsed(pages[0], deadline).title[:_LONGEST]) if pages else ""
    # A page with only a main heading may have others in bold, and those are guessed.
    return Setting(title, headings if len(headings) > 1 else {})
