"""The ways to name an element in CSS, each with a cost: the less, the longer it will last."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from scrapline.page.documents.nearest import PLAIN_NAME
from scrapline.page.documents.visible import text_of
from scrapline.page.outline import Element

# What classes say of looks, of a passing state or of one item, and not of what a thing is.
_OF_LOOKS = re.compile(
    r"-?([mp][trblxyse]?|[wh]|z|gap|col|cols|span|order|offset|[mw]ax-[wh]|min-[wh]|d|fs|fw|u|is)-.*"
    r"|(text|font|bg|border|flex|grid|items|justify|align|self|leading|tracking|rounded|shadow)"
    r"-(\d.*|x*[sl]|sm|md|lg|\dxl|base|left|right|center|start|end|bold|medium|semibold|normal|col"
    r"|row|wrap|between|white|black|muted|primary|secondary|[a-z]+-\d+|cols-\d+|none|full)"
    r"|(small|medium|large|xs|sm|md|lg|xl)(-.*)?|(space|overflow|line-clamp|pull|float|wp-block)-.*"
    r"|flex|grid|block|inline(-block|-flex)?|relative|absolute|clearfix|clear|left|right|center"
    r"|row|col|column|columns|container|wrapper|group|bold|truncate|uppercase|underline|w-full",
    re.I,
)
_OF_STATE = re.compile(
    r"(^|[-_])(odd|even|alt|first|last|active|selected|open|show|visible|hidden|hide|loaded|lazy"
    r"|lazyloaded|animated?|aos|hover|focus|initialized|sticky|(in|outof)stock|featured|new)$"
    r"|^(has|is|js|ng|tag|category|product_(cat|tag)|status|format)[-_]|\d{3}|[-_]\d+$",
    re.I,
)
_GENERATED = re.compile(r"^(css|sc|jsx|svelte|emotion|styled|astro|jss|tw)[-_\d]|^_")
# A build's hash after a name that a person chose: Card_price__x7Fq2, price_Ab3dE.
_HASHED = re.compile(r"(.*[A-Za-z]{3}(?:_{1,3}|--?))([A-Za-z0-9_-]{4,}?)")
_STATED = frozenset(
    "itemprop role data-testid data-test data-test-id data-qa data-selenium data-automation-id "
    "data-cy data-hook data-component data-label".split()
)
_OF_ONE_ITEM = re.compile(r"data-[\w-]*(id|sku|asin|pid|handle)")
_OF_A_MOMENT = re.compile(
    "stat(e|us)|stock|avail|activ|select|current|load|visib|anim|aos|theme|colou?r|size|align|track"
)
_TELLING_TAGS = frozenset("h1 h2 h3 h4 h5 h6 main article time address blockquote".split())
_MEANINGFUL = re.compile(
    "title|name|head|price|date|time|product|item|card|result|post|entry|article|content|listing"
    "|author|body|text|desc|summary|next",
    re.I,
)
_MOST_CLASSES = 5


class SelectorPart(NamedTuple):
    cost: float
    css: str


def steps_of(element: Element) -> list[SelectorPart]:
    """The cheapest first. None of them depends on where the element stands."""
    steps = list(_by_classes(element.tag, element.attributes.get("class", "")))
    for name, value in element.attributes.items():
        if name in _STATED and re.fullmatch(r"[A-Za-z][A-Za-z_ .:/-]{1,50}", value):
            steps.append(SelectorPart(1.6 if name == "role" else 0.9, f'[{name}="{value}"]'))
        elif name == "id" and PLAIN_NAME.fullmatch(value) and not _is_random(value):
            steps.append(SelectorPart(3.5 if re.search(r"\d", value) else 0.9, f"#{value}"))
        elif name.startswith("data-") and _OF_ONE_ITEM.fullmatch(name) and name not in _STATED:
            steps.append(SelectorPart(1.7, f"{bare_step(element).css}[{name}]"))
    return sorted(steps)


def naming_attributes(element: Element) -> list[tuple[str, str]]:
    """Those that a site made up to tell it from others like it, with their values."""
    return [
        (name, value)
        for name, value in element.attributes.items()
        if re.fullmatch(r"data-(?!scrapline)[a-z-]+|headers|name", name)
        and not _OF_A_MOMENT.search(name)
        and re.fullmatch(r"(?!true$|false$)[A-Za-z][A-Za-z _-]{1,30}", value)
        and not _is_random(value)
    ]


def bare_step(element: Element) -> SelectorPart:
    return _by_classes(element.tag, "")[0]


def positional_step(element: Element) -> SelectorPart:
    tag, node, number = bare_step(element).css, element.node.prev, 1
    while node is not None and number < 200:
        number += node.tag == element.tag
        node = node.prev
    return SelectorPart(3.0, f"{tag}:nth-of-type({number})")


def quoted_css(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("${", "$\\{")
    return f'"{escaped}"'


@lru_cache(maxsize=4096)
def _by_classes(tag: str, classes: str) -> tuple[SelectorPart, ...]:
    tag = tag if PLAIN_NAME.fullmatch(tag) else "*"
    named = sorted(filter(None, (_by_class(tag, name) for name in dict.fromkeys(classes.split()))))
    bare = SelectorPart(
        0.8 if tag in _TELLING_TAGS else 2.6 if tag in ("div", "span", "*") else 1.8, tag
    )
    return (*named[:_MOST_CLASSES], bare) if named else (bare,)


def _by_class(tag: str, name: str) -> SelectorPart | None:
    if not PLAIN_NAME.fullmatch(name):
        return None
    if _GENERATED.match(name):
        return SelectorPart(4.0, f"{tag}.{name}")
    if (hashed := _HASHED.fullmatch(name)) and _is_random(hashed[2]):
        return SelectorPart(1.5, f'{tag}[class*="{hashed[1]}"]')
    cost = 1.0 if _MEANINGFUL.search(name) else 1.2
    if _is_random(name) or _OF_STATE.search(name):
        cost = 4.0
    elif _OF_LOOKS.fullmatch(name):
        cost = 2.8
    return SelectorPart(cost + len(name) / 500, f"{tag}.{name}")


def _is_random(name: str) -> bool:
    """As a build's hashes are: digits among letters, or capitals in no order."""
    return any(
        re.search(r"\d[A-Za-z].*\d|\d\d[A-Za-z]|[A-Z].*\d[A-Za-z]|^\d[A-Za-z]{2}|\d[A-Z]", part)
        or re.search(r"[a-z][A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]|[^aeiouyAEIOUY\d]{6}", part)
        for part in re.split("[-_]", name)
    )


def heading_selector(heading: LexborNode) -> str:
    """By its words, without a count such as that of "12 comments"."""
    words_only = re.sub(r"^\W*\d+ |\W*\d+\W*$", "", text_of(heading))
    return f"{heading.tag}:contains({quoted_css(words_only)})"
