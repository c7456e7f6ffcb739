"""The short notices and amounts that a page's own style sheets hide, marked as a browser's are.

Larger parts are left alone: a script usually shows those, as it does tabs and whole pages.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from scrapline.page.documents import visible

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_HIDES = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_SHOWS = re.compile(r"display\s*:\s*(?!none|\s)|visibility\s*:\s*visible")
_NAME = re.compile(r"[.#][\w-]+")
_COMMA = re.compile(r",(?![^(]*\))")
# These hold only until a script has run, or match no element.
_PASSING = re.compile(r"no-?js|\.js\b|cloak|load|hydrat|defined|::|:(before|after)|\\")
_LARGEST_SHEET = 30_000  # characters. A larger one is a framework's, and slow to apply.
_MOST_RULES, _MOST_PARTS, _LONGEST_TEXT = 100, 12, 120


@dataclass(frozen=True, slots=True)
class _Rule:
    selector: str
    rank: tuple[bool, int, int, int]  # whether it is important, its specificity, and its place
    is_conditional: bool  # as inside @media


def mark_hidden(tree: LexborHTMLParser) -> bool:
    """Returns whether any element was marked."""
    sheets = (style.text() for style in tree.tags("style") if _applies(style))
    css = _COMMENT.sub("", "".join(sheet for sheet in sheets if len(sheet) < _LARGEST_SHEET))
    hiding = [rule for rule in _rules(css, _HIDES) if not rule.is_conditional][:_MOST_RULES]
    found = [(rule, node) for rule in hiding for node in _matches(tree, rule) if _is_short(node)]
    if not found:
        return False
    names = {name for _, node in found for name in _names_of(node)}
    shown: dict[int, list[_Rule]] = {}
    for rule in [r for r in _rules(css, _SHOWS) if names & _last_names(r.selector)][:_MOST_RULES]:
        for node in _matches(tree, rule):
            shown.setdefault(node.mem_id, []).append(rule)
    for rule, node in found:
        is_overruled = any(other.rank > rule.rank for other in shown.get(node.mem_id, ()))
        if not (is_overruled or _SHOWS.search(node.attrs.sget("style"))):
            node.attrs[visible.STYLED_AWAY] = ""
    return True


def _applies(style: LexborNode) -> bool:
    is_for_screens = style.attrs.sget("media").strip().lower() in ("", "all", "screen")
    return is_for_screens and not (style.parent and style.parent.tag == "noscript")


def _rules(css: str, declaring: re.Pattern[str]) -> Iterator[_Rule]:
    """Those with such a declaration, for an element that they name by a class or an id."""
    depth = counted = 0
    for found in declaring.finditer(css):
        if (opening := css.rfind("{", counted, found.start())) < 0:
            continue
        start = max(css.rfind(mark, counted, opening) for mark in "{};") + 1 or counted
        depth += css.count("{", counted, opening) - css.count("}", counted, opening)
        is_important = "!important" in css[found.end() : found.end() + 25].partition(";")[0]
        for selector in map(str.strip, _COMMA.split(css[start:opening][:2000])):
            if _last_names(selector) and not _PASSING.search(selector):
                classes = sum(map(selector.count, ".[:"))
                rank = is_important, selector.count("#"), classes, opening
                yield _Rule(selector, rank, depth > 0)
        depth, counted = depth + 1, opening + 1


def _last_names(selector: str) -> set[str]:
    return set(_NAME.findall(re.split(r"[\s>+~]", selector)[-1]))


def _names_of(node: LexborNode) -> list[str]:
    return [f"#{node.id}", *(f".{name}" for name in node.attrs.sget("class").split())]


def _matches(tree: LexborHTMLParser, rule: _Rule) -> list[LexborNode]:
    try:
        return tree.css(rule.selector)
    except SelectolaxError:
        return []


def _is_short(node: LexborNode) -> bool:
    if not visible.is_small(node, _MOST_PARTS) or node.css_first("body, main, h1"):
        return False
    return 0 < len(node.text(strip=True)) <= _LONGEST_TEXT
