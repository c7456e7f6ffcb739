"""The cards that a site slips into a listing, which are others on each visit.

Discovery writes those that it sees into the selector. These are the ones that come later. Nobody
looks them over, so only the plainest signs count.
"""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from scrapline.domain.plurals import count
from scrapline.page.documents import visible
from scrapline.page.words import NEARBY_HEADING, SPONSORED_LABEL

_SPONSORED = re.compile(rf"\n(?:{SPONSORED_LABEL})\n", re.I)
_NEARBY = re.compile(rf"\n(?:{NEARBY_HEADING})", re.I)
_HEADINGS = ("h1", "h2", "h3", "h4")


def strays_among(rows: Sequence[LexborNode], root: LexborNode) -> set[int]:
    """By their identities. In a table, "Sponsored" is a value."""
    text, found = _lines_of(root), set[int]()
    if _SPONSORED.search(text):
        found |= {row.mem_id for row in rows if row.tag != "tr" and _is_sponsored(row)}
    if _NEARBY.search(text):
        found.update(_under_a_heading({row.mem_id for row in rows}, root))
    return found if are_strays(len(found), len(rows)) else set()


def are_strays(marked: int, of_all: int) -> bool:
    """Where most of the cards are marked, as on a board of classified ads, that is their name."""
    return 0 < marked * 3 <= of_all * 2


def is_a_value(label: LexborNode) -> bool:
    """As "Sponsored" is in a job's "Visa: Sponsored"."""
    return label.tag in ("dd", "td") or visible.text_before(label).endswith(":")


def note_on(strays: int) -> str:
    return f"Left out as sponsored or as suggestions: {count(strays, 'card')}."


def _is_sponsored(row: LexborNode) -> bool:
    label = _SPONSORED.search(_lines_of(row))
    if label is None or (said := label[0].strip()) not in visible.text_of(row):
        return False
    return not any(is_a_value(n) for n in row.traverse() if n.text(strip=True) == said)


def _under_a_heading(rows: set[int], root: LexborNode) -> Iterator[int]:
    """From a heading such as "Similar results nearby" to the next of its rank."""
    rank = None
    for node in root.traverse():
        if node.mem_id in rows:
            if rank:
                yield node.mem_id
        elif node.tag in _HEADINGS and rows.isdisjoint(o.mem_id for o in visible.lineage(node)):
            if node.tag != "h1" and _NEARBY.match(_lines_of(node)):
                rank = node.tag
            elif rank and node.tag <= rank:
                rank = None


def _lines_of(node: LexborNode) -> str:
    return "\n" + node.text(separator="\n", strip=True, skip_empty=True) + "\n"
