"""The four kinds of selector, told apart and checked. Nothing here touches a page."""

import re
import sys
from dataclasses import replace
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.spec.selectors import links_of
from scrapline.page.documents.queries import NOT_XML, Selector, for_lexbor

_ATTRIBUTE = re.compile(r"(?:^|(?<=[^\\]))\s?@([^\s@\"'\]\[)(=]+)$")
_COLUMN = re.compile(r":nth-col\(([1-9][0-9]{0,2})\)(\s+|$)")
_SCRAPY = re.compile(r"::(?:text|attr\(['\"]?([^)'\"]+)['\"]?\))$")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})|.)")
_LONGEST, _MOST_ARROWS = 2000, 10


@lru_cache(maxsize=1024)
def parse_selector(text: str) -> Selector:
    if not text.strip() or len(text.strip()) > _LONGEST:
        raise BadInputError(f"A selector must have from 1 to {_LONGEST:,} characters.")
    first, *rest = links_of(text)
    if not rest:
        return _parse_link(text)
    if not (first and all(rest)) or len(rest) > _MOST_ARROWS:
        raise _refusal(text, "Put a selector on each side of >>, as in script#data >> $.price.")
    from scrapline.page.documents import embedded  # slow to import, and few selectors need it

    then = parse_selector(" >> ".join(rest))
    parse = embedded.as_data if then.kind in ("json", "ld") else embedded.as_markup
    return replace(_parse_link(first), text=text, then=replace(then, parse=parse))


def _parse_link(text: str) -> Selector:
    typed = text.strip()
    if typed.startswith("$"):
        _check_jsonpath(typed)
        return Selector(text, "json", typed)
    if typed.startswith("ld:"):
        if not re.fullmatch(r"[^.\s]+(\.[^.\s]+)*", path := typed[3:].strip()):
            raise _refusal(text, "Write a type and its properties, as in ld:Product.offers.price.")
        return Selector(text, "ld", path)
    if typed.startswith("xpath:"):
        _check_xpath(text, path := typed[6:].strip())
        return Selector(text, "xpath", path)
    attribute = _ATTRIBUTE.search(typed)
    css = typed[: attribute.start()].strip() if attribute else typed
    if column := _COLUMN.match(css):
        css = css[column.end() :]
    if scrapy := _SCRAPY.search(css):
        better = css[: scrapy.start()] + (f" @{scrapy[1]}" if scrapy[1] else "")
        raise _refusal(text, f"Write {better.strip()!r}.")
    if attribute and attribute[1].endswith(":"):
        raise _refusal(text, "An attribute's name cannot end with a colon.")
    if NOT_XML.search(_ESCAPE.sub(_unescaped, typed)):
        raise _refusal(text, "It holds a control character, or an escape for one. Remove that.")
    # lexbor closes brackets that were left open, which would hide a typing slip.
    bare = re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", css)
    if bare.count("[") != bare.count("]") or bare.count("(") != bare.count(")"):
        raise _refusal(text, _css_advice(typed))
    try:
        if css:
            LexborHTMLParser("").css(for_lexbor(css))
    except (SelectolaxError, UnicodeError):
        raise _refusal(text, _css_advice(typed)) from None
    name, number = attribute[1] if attribute else None, int(column[1]) if column else None
    return Selector(text, "css", css, name, number)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(min(int(escape[1], 16), sys.maxunicode)) if escape[1] else escape[0]


def _css_advice(css: str) -> str:
    if css.startswith(("/", "./", "(")):
        return f"For XPath, write {'xpath:' + css!r}."
    for opening, closing in ("[]", "()"):
        if css.count(opening) > css.count(closing):
            return f"Close the {opening}, as in {css + closing!r}."
    if digit := re.search(r"([#.])([0-9][\w-]*)", css):
        written = f'[{"id" if digit[1] == "#" else "class~"}="{digit[2]}"]'
        return f"A name cannot start with a digit: write {css.replace(digit[0], written)!r}."
    if ":" in css:
        return "Check its pseudo-classes; a colon in a name is written \\: instead."
    return "Write CSS such as 'div.price' or 'a @href', or start with xpath:, ld: or $."


def _check_xpath(text: str, path: str) -> None:
    from lxml import etree

    try:
        etree.XPath(path)(etree.Element("empty"))
    except (etree.XPathError, ValueError) as error:
        raise _refusal(text, f"{error}. Write XPath 1.0, with no namespace prefixes.") from None


def _check_jsonpath(path: str) -> None:
    import jsonpath_rfc9535 as jsonpath

    try:
        jsonpath.compile(path)
    except OverflowError:
        raise _refusal(path, "A number in it is too large. Write a smaller one.") from None
    except (jsonpath.JSONPathError, RecursionError, ValueError) as error:
        raise _refusal(path, f"{error}. Write JSONPath, as in $.items[*] or $['a-b'].") from None


def _refusal(text: str, advice: str) -> BadInputError:
    return BadInputError(f"The selector {quoted(text)} does not parse. {advice}")
