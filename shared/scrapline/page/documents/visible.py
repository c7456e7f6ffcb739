"""The text that a reader would see in an element."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from html.entities import html5
from itertools import islice, pairwise

from selectolax.lexbor import LexborNode

from scrapline.page.words import NOT_SHOWN

STYLED_AWAY = "data-scrapline-hidden"  # marks what a style sheet hid
_BLOCKS = frozenset(
    "address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section "
    "summary table tr ul".split()
)
_CELLS = frozenset({"td", "th", "button", "select"})
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_FOR_SCREEN_READERS = re.compile("screen-?reader|sr-only|visually-?hidden", re.I)
_NOTE = re.compile("note|ref|legal|disclaim", re.I)
_ZERO_WIDTH = re.compile("[\u00ad\u200b\u2060\ufeff]")
_BREAK = "\x00"  # the parser never leaves one in text
_SEAM = "\x01"
_EDGES = dict.fromkeys(_BLOCKS, _BREAK) | dict.fromkeys(_CELLS, " ")  # around an element
_LABELS = frozenset({"span", "a", "small", "time", "label", "em", "strong"})
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])\x01+(?=\w)|(?<=\d)\x01+(?=[^\W\d])")


def fold(text: str) -> str:
    return " ".join((text if text.isascii() else _ZERO_WIDTH.sub("", text)).split())


def unescape(text: str) -> str:
    """For text that was escaped once too often. Whole entities only: `&region=` is a query."""

    def entity(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0])

    return re.sub(r"&(#?\w{1,32};)", entity, text)


def text_of(node: LexborNode, skip: Callable[[LexborNode], bool] | None = None) -> str:
    return fold(_gather(node, skip).replace(_BREAK, " "))


def element_text(node: LexborNode, read: Callable[[LexborNode], str] = text_of) -> str:
    """Its text, or for an element that has none of its own, the value that it holds."""
    if node.tag in ("meta", "input"):
        return fold(node.attrs.sget("content") or node.attrs.sget("value"))
    return read(node)


def lines_of(
    node: LexborNode,
    skip: Callable[[LexborNode], bool],  # which alone says what is hidden
    additions: Mapping[int, str],  # words to follow an element's own
    *,
    apart: bool = False,  # labels that only a style sheet parts get a space between them
) -> list[str]:
    text = _gather(node, skip, additions=additions, apart=apart) + additions.get(node.mem_id, "")
    if apart and _SEAM in text:
        text = _BETWEEN_WORDS.sub(" ", text).replace(_SEAM, "")
    if not text.isascii():
        text = _ZERO_WIDTH.sub("", text)
    return list(map(" ".join, filter(None, map(str.split, text.split(_BREAK)))))


def price_text_of(node: LexborNode, is_former: Callable[[LexborNode], bool] | None = None) -> str:
    """Without any struck-out price beside the current one, and with raised cents as decimals."""
    for skip in (is_former or is_struck_price, None):
        text = fold(_gather(node, skip, cents=True).replace(_BREAK, " "))
        if re.search(r"\d", text):
            break
    return text


def with_cents_apart(node: LexborNode, text: str) -> str:
    """Keeps cents that are an element of their own from running into the units in its `text`."""
    if len(text) < 40 and text.endswith(("Free", "FREE")) and node.css_first("del, s"):
        return "Free"
    pieces = (n.text_content or "" for n in node.traverse(include_text=True) if n.is_text_node)
    figures = [piece.strip() for piece in islice(pieces, 30) if re.search(r"\d", piece)]
    for units, cents in pairwise(figures):
        if re.search(r"(?<![.,]\d)\d$", units) and re.fullmatch(r"\d\d\D{0,4}", cents):
            text = re.sub(rf"({re.escape(units)})(?={cents[:2]}(?![\d.,]))", r"\1 ", text)
    return text


def is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return (
        "hidden" in attributes
        or STYLED_AWAY in attributes
        or ("style" in attributes and bool(_HIDING.search(attributes["style"] or "")))
    )


def text_before(node: LexborNode) -> str:
    """The text of the nearest sibling before it that has any, where its label would stand."""
    sibling = node.prev
    while sibling is not None and not (text := fold(sibling.text() or "")):
        sibling = sibling.prev
    return "" if sibling is None else text


def is_small(node: LexborNode, elements: int) -> bool:
    return next(islice(node.traverse(), elements, None), None) is None


def is_unseen(node: LexborNode) -> bool:
    return node.tag in NOT_SHOWN or is_hidden(node)


def parts_words(node: LexborNode) -> bool:
    return node.tag in _BLOCKS or node.tag in _CELLS


def is_struck_out(node: LexborNode) -> bool:
    return node.tag in ("del", "s", "strike") or "line-through" in node.attrs.sget("style")


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def holds(outer: LexborNode, inner: LexborNode) -> bool:
    """By identity. Nodes are equal if their markup is, which is slow to find out."""
    return any(node.mem_id == outer.mem_id for node in lineage(inner))


def is_struck_price(node: LexborNode) -> bool:
    """Struck out, or a screen reader's words for a struck-out price beside it."""
    if is_struck_out(node):
        return True
    if not (node.parent and _FOR_SCREEN_READERS.search(node.attrs.sget("class"))):
        return False
    struck = (text_of(other) for other in node.parent.css("del, s")[:4])
    return any(price and price in text_of(node) for price in struck)


def _gather(
    root: LexborNode,
    skip: Callable[[LexborNode], bool] | None,
    *,
    cents: bool = False,
    additions: Mapping[int, str] | None = None,
    apart: bool = False,
) -> str:
    only = root.first_child
    if only is not None and only.is_text_node and only.next is None and root.tag != "pre":
        return only.text_content or ""
    pieces: list[str] = []
    preformatted, node = root.tag == "pre", only
    # A stack, not recursion: pages nest deeper than Python does. For each open element it has
    # the text that ends it, and whether what follows it is preformatted.
    stack: list[tuple[LexborNode, str, bool]] = []
    while node is not None or stack:
        if node is None:
            node, ending, preformatted = stack.pop()
            if ending:
                pieces.append(ending)
        elif (tag := node.tag or "") == "-text":
            text = node.text_content or ""
            pieces.append(text.replace("\n", _BREAK) if preformatted else text)
        elif tag in NOT_SHOWN or tag[:1] == "-" or (additions is None and is_hidden(node)):
            pass
        elif cents and tag in ("sup", "a") and _is_a_footnote(node, "".join(pieces[-4:])):
            pieces.append(" ")
        elif skip and skip(node):
            # What is left out still parts the words around it.
            pieces.append(_BREAK if tag in _BLOCKS and additions is not None else "")
        else:
            if ending := _EDGES.get(tag, ""):
                pieces.append(ending)
            elif apart and tag in _LABELS:
                pieces.append(_SEAM)
            if additions:
                ending = additions.get(node.mem_id, "") + ending
            if cents and _is_cents(
                node, before := "".join(pieces[-4:]).rstrip(" \t\n\xa0" + _BREAK)
            ):
                pieces[-4:] = [before, "," if re.search(r"\.\d{3}$", before) else "."]
            stack.append((node, ending, preformatted))
            node, preformatted = node.first_child, preformatted or tag == "pre"
            continue
        node = node.next
    return "".join(pieces)


def _is_a_footnote(raised: LexborNode, before: str) -> bool:
    mark = raised.text(strip=True)
    if not re.fullmatch(r"[\[(*]?\d{1,3}(, ?\d\d?)*[\])*]?", mark):
        return False
    if raised.tag == "a":
        return before[-1:].isdigit() and raised.attrs.sget("href").startswith("#")
    if raised.css_first("a") or _NOTE.search(raised.attrs.sget("class")):
        return True
    if raised.parent and raised.parent.attrs.sget("href").startswith("#"):
        return True
    if re.search(r"(\b(m|ft|cm|km)|(?<![\d.,$€£])10)$", before):
        return False  # a power
    # Two digits are cents, unless the amount has its own.
    return not re.fullmatch(r"\d\d\*?", mark) or bool(re.search(r"\d[.,]\d\d\D*$", before))


def _is_cents(node: LexborNode, before: str) -> bool:
    raised = node.tag == "sup" or re.search("cent|decimal|fraction", node.attrs.sget("class"), re.I)
    whole = before[-1:].isdigit() and not re.search(r"[.,]\d\d$", before)
    return bool(raised and whole and re.fullmatch(r"\d\d(?!\d)\D{0,4}", node.text(strip=True)))
