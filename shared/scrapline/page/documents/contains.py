"""`:contains()`, as in jQuery, and `:text-is()`. lexbor's own looks only at direct text."""

import re
from bisect import bisect_left

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.page.documents.visible import is_unseen, parts_words


class TextIndex:
    """The page's text in one piece, and the span of it that each element holds."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._spans: list[tuple[LexborNode, int, int]] = []
        self._marked: set[str] = set()
        pieces, length = [], 0
        # A script or a hidden element holds its own text, which is no part of its parent's.
        roots = [tree.root] if tree.root else []
        while roots:
            # A node that comes with a start is an element whose children are done.
            stack: list[tuple[LexborNode, int | None]] = [(roots.pop(), None)]
            while stack:
                node, start = stack.pop()
                if start is not None:
                    self._spans.append((node, start, length))
                elif node.is_element_node:
                    stack.append((node, length))
                    for child in reversed(list(node.iter(include_text=True))):
                        if child.is_element_node and is_unseen(child):
                            roots.append(child)
                        else:
                            stack.append((child, None))
                pieces.append(
                    (node.text_content or "") if node.is_text_node else " " * parts_words(node)
                )
                length += len(pieces[-1])
        self._text = "".join(pieces)

    def mark(self, attribute: str, wanted: re.Pattern[str], *, is_whole: bool) -> None:
        """Give the attribute to every element that holds the text, or that holds only that."""
        if attribute in self._marked:
            return
        self._marked.add(attribute)
        found = [match.span() for match in wanted.finditer(self._text)]
        for node, start, end in self._spans:
            first = bisect_left(found, (start, start))
            if first == len(found) or found[first][1] > end:
                continue
            if not is_whole or wanted.fullmatch(self._text[start:end].strip()):
                node.attrs[attribute] = ""
