"""When a selector matches nothing: what on the page comes closest."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice

from selectolax.lexbor import LexborNode

from scrapline.domain.errors import quoted
from scrapline.page.documents.queries import Selector
from scrapline.page.documents.visible import text_of

PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]{0,60}")
_MOST_ELEMENTS, _MOST_NAMES = 20_000, 1000


def nearest_elements(root: LexborNode, selector: Selector) -> str:
    """A sentence to add to the error, or nothing."""
    words = re.findall(r"[A-Za-z][\w-]*", selector.query)
    if not words or selector.kind not in ("css", "xpath"):
        return ""
    counts: Counter[str] = Counter()
    firsts: dict[str, LexborNode] = {}
    for node in islice(root.traverse(), _MOST_ELEMENTS):
        for name in (
            _names(node) if node.is_element_node and node.tag not in ("script", "style") else ()
        ):
            counts[name] += 1
            firsts.setdefault(name, node)
    likeness = {name: _likeness(words[-1], name) for name in islice(counts, _MOST_NAMES)}
    best = [name for name in sorted(likeness, key=lambda n: -likeness[n]) if likeness[name] > 0.45]
    shown = [f"{name} ({counts[name]}×, {quoted(text_of(firsts[name]), 30)})" for name in best[:3]]
    return f" Nearest on the page: {'; '.join(shown)}." if shown else ""


def _names(node: LexborNode) -> list[str]:
    names = [f"{node.tag}.{c}" for c in node.attrs.sget("class").split() if PLAIN_NAME.fullmatch(c)]
    if node.id and PLAIN_NAME.fullmatch(node.id):
        names.append(f"#{node.id}")
    return names or [node.tag or ""]


def _likeness(wanted: str, name: str) -> float:
    own = re.split("[.#]", name)[-1].lower()
    return SequenceMatcher(None, wanted.lower(), own).ratio() + 0.4 * (wanted.lower() in own)
