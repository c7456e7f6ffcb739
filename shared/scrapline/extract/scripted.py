"""Whether a page's scripts replace or add to what a scrap watches, or only decorate the page."""

import re
from dataclasses import replace
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.health import has_value
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, is_link
from scrapline.domain.snapshots import SERVED_AS, Snapshot
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.domain.stamps.texts import holds_little_else
from scrapline.extract.page import Page, extract
from scrapline.fetch.documents import parsed
from scrapline.page.documents.html import FRAME, HtmlDocument
from scrapline.page.documents.visible import STYLED_AWAY
from scrapline.page.words import words, words_of

_OVERLAY = words(
    "cookies?|consent|gdpr|cmp|onetrust|chat|intercom|newsletter|popup|modal|dialog|toast"
    "|ads?|advert(isement)?|recommend(ed|ations?)|recently viewed|share|social"
)
# A field may well be in a "price-widget", so these are passed over only in a text.
_WIDGET = words("widget|comments?|related|weather|clock|counter")
_SMALL_PRINT = re.compile(
    r"(?i)©|\bcookies?\b.*\b(accept|agree|consent|ok|policy|settings)\b"
    r"|\b(uses?|verwende[nt]|utilis\w+|utiliza\w*|gebruik\w*)\b.{0,30}\bcookies\b"
)
_WORD = re.compile(r"[\w€$£✓✔✗✘]+")
_WORDS_OF_A_STAMP = 8
_BOXES = ("div", "aside", "section", "dialog", "button", "form")
_LONGEST_OVERLAY = 1500  # characters


def scripts_matter(
    recipe: Recipe,
    served: Snapshot,
    rendered: Snapshot,
    deadline: Deadline,
    now: datetime,
    variant: str | None = None,
) -> bool:
    """Both are of one response. What scripts only hide or take away is no reason."""

    def read(snapshot: Snapshot) -> Page | None:
        try:
            return extract(recipe, parsed(snapshot, deadline), deadline, variant=variant)
        except ScrapeError as error:
            if error.code == ErrorCode.TIMEOUT:
                raise
            return None

    if SERVED_AS not in rendered.headers:
        return False
    before = read(served)
    if before is None or not isinstance(before.document, HtmlDocument):
        return True
    bare = _without_overlays(rendered, before.document, is_text=bool(recipe.text_watch))
    if (after := read(bare) or read(rendered)) is None:
        return False
    comparison = Comparison(recipe, now)
    if recipe.text_watch:
        return _has_new_words(comparison, before.document, before.items[0], after.items[0])
    return _has_new_values(comparison, before.items, after.items)


def _without_overlays(rendered: Snapshot, served: HtmlDocument, *, is_text: bool) -> Snapshot:
    """As its scripts left it, but with no style sheet, frame, banner or widget."""
    tree = LexborHTMLParser(rendered.body.decode(errors="replace"))
    boxes = served.tree.css("body *")
    known = set(map(_signature, boxes))
    had_words = {_signature(box) for box in boxes if _is_named(box, is_text) and box.text().strip()}
    whole = len(served.visible_text)

    def is_overlay(box: LexborNode) -> bool:
        if box.tag == FRAME or (_is_named(box, is_text) and _signature(box) not in had_words):
            return True
        is_a_box = box.tag in _BOXES or "-" in (box.tag or "")
        is_appended = is_a_box and box.parent == tree.body and _signature(box) not in known
        # Unless it holds the page itself, which a script has wrapped or drawn anew.
        return is_appended and len(box.text()) < _LONGEST_OVERLAY and not holds_the_page(box)

    def holds_the_page(box: LexborNode) -> bool:
        return tree.body is not None and len(tree.body.text()) - len(box.text()) < whole / 2

    for box in reversed(tree.css("body *")):  # children first
        if is_overlay(box):
            box.decompose()
        elif STYLED_AWAY in box.attrs:
            del box.attrs[STYLED_AWAY]
    return replace(rendered, body=(tree.html or "").encode(errors="replace"), parsed=[])


def _signature(box: LexborNode) -> tuple[str | None, str]:
    """By its id or first class, since scripts add classes."""
    return box.tag, box.attrs.sget("id") or "".join(box.attrs.sget("class").split()[:1])


def _is_named(box: LexborNode, is_text: bool) -> bool:
    hint = words_of(" ".join(box.attrs.sget(name) for name in ("id", "class", "role")))
    return bool(_OVERLAY.search(hint) or (is_text and _WIDGET.search(hint)))


def _has_new_words(comparison: Comparison, served: HtmlDocument, old: Item, new: Item) -> bool:
    was, has = old["text"].splitlines(), new["text"].splitlines()
    # With what is hidden, which a script may merely have shown.
    markup = re.sub(r"(?is)<(script|style|template)\b.*?</\1>", "", served.text)
    there = {" ".join(node.text().split()) for node in LexborHTMLParser(markup).css("body *")}
    there.update(was)
    for kind, start, end, first, last in SequenceMatcher(None, was, has).get_opcodes():
        gone, come = was[start:end], has[first:last]
        if kind == "replace" and len(gone) == len(come):
            pairs = list(zip(gone, come, strict=True))
        else:
            pairs = [("\n".join(gone), line) for line in come]
        if any(line not in there and _is_news(comparison, former, line) for former, line in pairs):
            return True
    return False


def _is_news(comparison: Comparison, former: str, line: str) -> bool:
    """Whether a line that a script wrote, in the place of `former`, is more than decoration."""

    def differs_from(other: str) -> bool:
        return _is_new(comparison, "text", {"text": other}, {"text": line})

    if _SMALL_PRINT.search(line) or not differs_from(former):
        return False
    if set(_WORD.findall(line)) <= set(_WORD.findall(former)) and line.startswith(former):
        return False  # it has only gained a sign, as a heading gains its anchor
    is_filled_in = line.startswith(former) if former else holds_little_else(line)
    # A figure is a stamp if another in its place would be no change: "Time now: 10:31:07".
    other = re.sub(r"\d\b", lambda digit: "2" if digit[0] == "1" else "1", line)
    if other == line:
        return bool(former) or not is_filled_in
    has_few_words = len(_WORD.findall(line)) - len(_WORD.findall(former)) <= _WORDS_OF_A_STAMP
    return not (is_filled_in and has_few_words) or differs_from(other)


def _has_new_values(comparison: Comparison, served: list[Item], rendered: list[Item]) -> bool:
    links = (value for item in served for value in item.values() if is_link(value))
    names = {name for link in links for name, _ in parse_qsl(urlsplit(link).query)}
    old, new = (
        [{n: _untracked(v, names) for n, v in item.items() if n != REST} for item in side]
        for side in (served, rendered)
    )
    for match in comparison.matches(old, new):
        if match.after and not match.before:
            return True
        if match.after:
            was, has = old[match.before[0]], new[match.after[0]]
            if any(_is_new(comparison, name, was, has) for name in has):
                return True
    return False


def _is_new(comparison: Comparison, name: str, old: Item, new: Item) -> bool:
    # Both ways, since a script turns a date into "2 days ago", and time does the opposite.
    if any(name not in comparison.differences(*pair) for pair in ((old, new), (new, old))):
        return False
    was, has = old.get(name), new[name]
    if isinstance(was, str) and isinstance(has, str):
        was, has = was.split(), has.split()
    if isinstance(was, list) and isinstance(has, list):
        left = iter(was)
        return not all(part in left for part in has)
    return has_value(new, name)


def _untracked(value: Any, names: set[str]) -> Any:
    """A link without the parameters that no served link has, which a tracker has added."""
    if not is_link(value):
        return value
    parts = urlsplit(value)
    kept = [pair for pair in parts.query.split("&") if pair.partition("=")[0] in names]
    return parts._replace(query="&".join(kept)).geturl()
