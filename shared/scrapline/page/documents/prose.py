"""What a text watch reads in a page: all that a reader can see or open, a line for each block."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.page.documents import visible
from scrapline.page.documents.downloads import files_in
from scrapline.page.documents.signs import signs_in
from scrapline.page.words import hint_of, words

_MAY_BE_HIDDEN = f'[hidden], [{visible.STYLED_AWAY}], [style*="none" i], [style*="hidden" i]'
_OPENS = words(
    "tabs?|tab ?(panel|pane|content)|pane|panels?|accordion|accordeon|collaps[a-z]*|faqs?|answers?"
    "|toggle[a-z]*|expand[a-z]*|spoiler|disclosure|(read|show|see) ?more|details"
)
_IS_MORE = words("^more$|(more|full) ?(text|content|info|description)|read ?more")
_IS_NO_CONTENT = words(
    "nav[a-z]*|[a-z]*menu|dropdown|modal|dialog|popup|popover|tooltip|overlay|drawer|cookie[a-z]*"
    "|consent|search|cart|login|error|success|loading|template|mobile|off ?canvas"
)
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_MAY_BE_STRUCK_OUT = 'del, s, strike, [style*="line-through"]'
_MAY_ASK_FOR_CONSENT = 'dialog, [role$="dialog"], [id*="cookie" i], [class*="cookie" i]'
_FLOATS = words("cookie[a-z]* ?(banner|bar|notice|popup|consent|dialog|modal|message)")
_LONGEST_REQUEST = 1500  # characters; a longer text about cookies may be the policy itself
_DEEPEST_REMARK = 4  # levels below a field's element


class Prose:
    """Of one tree. A few queries find its special elements, so the walk itself asks little."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def lines(
        self, node: LexborNode, skip: Callable[[LexborNode], bool], *, apart: bool
    ) -> list[str]:
        return visible.lines_of(node, skip, self._additions, apart=apart)

    def remarks_on(self, node: LexborNode) -> list[str]:
        """What a text would add to its words, such as that they are struck out."""
        return self._remarks_within.get(node.mem_id, [])

    @cached_property
    def hidden(self) -> set[int]:
        """The elements that are hidden, and are no closed tab or accordion."""
        found = filter(visible.is_hidden, self._tree.css(_MAY_BE_HIDDEN))
        return {node.mem_id for node in found if not self._can_be_opened(node)}

    @cached_property
    def unwatched(self) -> set[int]:
        """What is hidden, and requests for consent, which come and go from visit to visit."""
        requests = filter(_asks_for_consent, self._tree.css(_MAY_ASK_FOR_CONSENT))
        return self.hidden | {node.mem_id for node in requests}

    def _can_be_opened(self, node: LexborNode) -> bool:
        attributes, parent = node.attributes, node.parent
        if attributes.get("role") == "tabpanel" or attributes.get("hidden") == "until-found":
            return True
        if node.tag in ("html", "body") or re.fullmatch(r"S:\w+", attributes.get("id") or ""):
            return True  # It is hidden until its script has run, as React's streamed parts are.
        hints = hint_of(attributes), hint_of(parent.attributes) if parent else ""
        is_apart = node.tag in ("nav", "dialog", "form") or attributes.get("role") in (
            "menu",
            "dialog",
            "listbox",
            "tooltip",
        )
        if is_apart or any(map(_IS_NO_CONTENT.search, hints)):
            return False
        if attributes.get("id") in self._controlled or node.css_first("main, [role=main]"):
            return True
        return bool(_IS_MORE.search(hints[0])) or (
            visible.parts_words(node)
            and (any(map(_OPENS.search, hints)) or _follows_its_switch(node))
        )

    @cached_property
    def _controlled(self) -> set[str]:
        """The ids that a button or a link on the page opens."""
        query = ", ".join(f"[{name}]" for name in _CONTROLS[:-1]) + ', a[href^="#"]'
        values = (n.attrs.sget(name) for n in self._tree.css(query) for name in _CONTROLS)
        return {name.lstrip("#") for value in values for name in value.split()}

    @cached_property
    def _additions(self) -> dict[int, str]:
        additions: dict[int, str] = {}
        for node, said in self._remarks:
            additions[node.mem_id] = f"{additions.get(node.mem_id, '')} ({said})"
        return additions

    @cached_property
    def _remarks(self) -> list[tuple[LexborNode, str]]:
        return [*self._struck_out(), *files_in(self._tree), *signs_in(self._tree)]

    @cached_property
    def _remarks_within(self) -> dict[int, list[str]]:
        within: dict[int, list[str]] = {}
        for node, said in self._remarks:
            for outer in islice(visible.lineage(node), _DEEPEST_REMARK):
                within.setdefault(outer.mem_id, []).append(said)
        return within

    def _struck_out(self) -> Iterator[tuple[LexborNode, str]]:
        """A line through a date or a clause cancels it, and leaves its words as they were."""
        for node in self._tree.css(_MAY_BE_STRUCK_OUT):
            is_inner = node.parent is not None and visible.is_struck_out(node.parent)
            if not is_inner and node.text(strip=True):
                yield node, "struck out"


def _asks_for_consent(node: LexborNode) -> bool:
    floats = node.tag == "dialog" or node.attrs.sget("role").endswith("dialog")
    if not (floats or _FLOATS.search(hint_of(node.attributes))):
        return False
    if node.css_first("main, h1") or not node.css_first("button, [role=button], a[href='#']"):
        return False
    text = visible.text_of(node)
    is_a_request = len(text) < _LONGEST_REQUEST or node.css_first("input[type=checkbox]")
    return bool(is_a_request) and "cookie" in text.lower()


def _follows_its_switch(node: LexborNode) -> bool:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    is_a_switch = before is not None and before.css_first("button, summary, [aria-expanded]")
    return before is not None and (before.tag == "dt" or bool(is_a_switch))
