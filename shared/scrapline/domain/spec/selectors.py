"""What a selector's spelling says about its value, without parsing it."""

import re
from functools import lru_cache
from typing import Literal

_QUOTED_OR_ARROWS = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(>>)""")


def links_of(selector: str) -> list[str]:
    """The parts of `A >> B`."""
    links, start = [], 0
    for found in _QUOTED_OR_ARROWS.finditer(selector):
        if found[1]:
            links.append(selector[start : found.start()].strip())
            start = found.end()
    return [*links, selector[start:].strip()]


def is_for_data(selector: str) -> bool:
    return links_of(selector)[-1].startswith(("$", "ld:"))


@lru_cache(maxsize=1024)
def default_type(selector: str) -> Literal["text", "url"] | None:
    """None where a JSON value keeps its own."""
    if is_for_data(selector):
        return None
    return "url" if selector.strip().endswith(("@href", "@src")) else "text"
