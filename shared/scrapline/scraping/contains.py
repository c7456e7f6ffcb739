"""`:contains()`, as in jQuery. lexbor's own looks only at an element's direct text."""

import re
from bisect import bisect_left

from selectolax.lexbor import LexborHTMLParser, LexborNode


class TextIndex:
    """The page's text in one piece, and the span of it that each element holds."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._spans: list[tuple[LexborNode, int, int]] = []
        self._marked: set[str] = set()
        pieces, length = [], 0
        # A node that comes with a start is an element whose children are done.
        stack: list[tuple[LexborNode, int | None]] = [(tree.root, None)] if tree.root else []
        while stack:
            node, start = stack.pop()
            if start is not None:
                self._spans.append((node, start, length))
            elif node.is_text_node:
                pieces.append(node.text_content or "")
                length += len(pieces[-1])
            elif node.is_element_node:
                stack.append((node, length))
                stack += reversed([(child, None) for child in node.iter(include_text=True)])
        self._text = "".join(pieces)

    def mark(self, attribute: str, wanted: re.Pattern[str]) -> None:
        """Give the attribute to every element that holds the text."""
        if attribute in self._marked:
            return
        self._marked.add(attribute)
        found = [match.span() for match in wanted.finditer(self._text)]
        for node, start, end in self._spans:
            first = bisect_left(found, (start, start))
            if first < len(found) and found[first][1] <= end:
                node.attrs[attribute] = ""
