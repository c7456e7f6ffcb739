"""The words that say what a value is, which outlast its place on the page."""

import re
from itertools import islice, takewhile

from scrapline.learn.tables import headings_of, is_heading_row
from scrapline.page.documents.visible import fold
from scrapline.page.outline import HEADINGS, Element
from scrapline.page.values.prices import has_amount
from scrapline.page.words import words

LONGEST_LABEL = 40
_WORDS = r"[^\W\d_][^\d:€$£¥₹]{1,39}?"
_LEADING = re.compile(rf"({_WORDS})(?::\s*\S|\s[€$£¥₹]?\s?\d[\d.,]*(?:\W*[^\W\d]*){{0,3}}\W*$)")
_TRAILING = re.compile(rf"(?<!\w)({_WORDS})[\s:€$£¥₹]*$")
_DATED = re.compile(r"\b(19|20)\d\d\b|\b\d\d?\.\d\d?\.\d\d?\b|\b[vV](ersion )?\d")
_NEWS = words("news|latest|recent|posts?|updates?|releases?|changelog|feed|entr(y|ies)|stor(y|ies)")
_MOST_SIBLINGS, _LONGEST_LINE, _LONGEST_ROW = 200, 120, 600


def label_before(element: Element) -> Element | None:
    """As in a table of facts."""
    siblings = element.parent.children if element.parent else []
    position = siblings.index(element) if len(siblings) < _MOST_SIBLINGS and siblings else 0
    label = siblings[position - 1] if position else None
    if label is None or not 1 < label.size <= LONGEST_LABEL or label.links:
        return None
    if any(character.isdigit() for character in label.text):
        return None
    is_term = (
        label.tag in ("dt", "th", "label") or label.text.endswith(":") or "label" in label.hint
    )
    return label if is_term or (len(siblings) == 2 and label.tag not in HEADINGS) else None


def words_before(element: Element) -> str:
    """Those that lead up to it in its line: "Members pay" in `Members pay <b>€149</b>`."""
    node = element.node.prev
    text = fold(node.text_content or "") if node and node.is_text_node else ""
    found = _TRAILING.search(text[-_LONGEST_LINE:])
    return found[1].strip() if found else ""


def leading_words(element: Element) -> str:
    """Those that its own text starts with: "Places left" in "Places left: 12"."""
    is_a_title = element.links or any(e.tag in (*HEADINGS, "a") for e in wrappers(element))
    found = None if is_a_title or element.size > _LONGEST_LINE else _LEADING.match(element.text)
    return found[1].strip() if found else ""


def cell_of(element: Element) -> Element | None:
    return next((e for e in islice(element.lineage(), 4) if e.tag in ("td", "th")), None)


def row_label(element: Element) -> Element | None:
    """The first cell of its table's row, unless the row is merely the newest of them."""
    cell = cell_of(element)
    first = (
        next((e for e in cell.parent.children if e.size), None) if cell and cell.parent else None
    )
    if first is None or first is cell or not 1 < first.size <= LONGEST_LABEL:
        return None
    return first if re.search(r"[^\W\d]", first.text) and not is_newest(element) else None


def column_heading(element: Element) -> str:
    cell = cell_of(element)
    if not (cell and cell.parent):
        return ""
    spanned = element.outline.page.grids.cells_of(cell.parent.node)
    named = zip(spanned, headings_of(element.outline, cell.parent), strict=False)
    return next((name for node, name in named if node == cell.node), "")


def label_of(element: Element) -> str:
    """The nearest of them all, or nothing."""
    if own := leading_words(element):
        return own
    for holder in wrappers(element):
        if before := words_before(holder):
            return before
        if label := label_before(holder):
            return label.text
    return label.text if (label := row_label(element)) else ""


def wrappers(element: Element) -> list[Element]:
    """Itself, and the elements around it that hold no other text."""
    return list(takewhile(lambda e: e.size == element.size, islice(element.lineage(), 4)))


def first_row_around(element: Element) -> Element | None:
    """The row that holds it, if that is the first of its run."""
    row, first = row_around(element) or (None, None)
    return row if row is first else None


def row_around(element: Element) -> tuple[Element, Element] | None:
    """The row that holds it, in a run of rows like it, and the first of those."""
    for row in islice(element.lineage(), 5):
        siblings = row.parent.children[:_MOST_SIBLINGS] if row.parent else []
        alike = [
            e
            for e in siblings
            if e.tag == row.tag and e.classes[:1] == row.classes[:1] and not is_heading_row(e)
        ]
        is_a_row = row.tag in ("li", "tr", "article") or (row.children and row.classes)
        if is_a_row and row.tag not in ("td", "th") and alike[1:]:
            return row, alike[0]
    return None


def is_newest(element: Element) -> bool:
    """Whether it is of the first of several stories or releases, whose place a newer will take."""
    if (row := first_row_around(element)) is None or has_amount(element.text):
        return False
    parts = element.outline.inside(row)[:30]
    is_its_title = any(e.tag in (*HEADINGS, "a") for e in (*wrappers(element), *element.children))
    is_its_title &= bool(re.search(r"[^\W\d]{3}|\d\.\d", element.text))  # and not a shoe's size
    is_a_story = row.tag == "article" or any(e.tag == "time" for e in parts)
    is_dated = row.size < _LONGEST_ROW and _DATED.search(row.text)
    is_news = any(_NEWS.search(e.hint) for e in islice(row.lineage(), 3))
    return bool(is_its_title or is_a_story or is_dated or is_news)
