"""A fetched page, parsed on demand as HTML, XML or JSON, and what a selector finds in it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.scraping.documents import structured
from scrapline.scraping.documents.contains import TextIndex
from scrapline.scraping.documents.nesting import refuse_deep_nesting
from scrapline.scraping.documents.selectors import SCOPE, Selector, contained_texts, for_lexbor
from scrapline.scraping.documents.visible import fold, price_text_of, text_of, unescape

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathNode

    from scrapline.scraping.documents.xpath import Element, Mirror


@dataclass(frozen=True, slots=True)
class Data:
    """A JSON value. Other matches are HTML nodes, XML elements or plain text."""

    value: Any


class Page:
    def __init__(self, url: str, text: str, headers: Mapping[str, str] | None = None) -> None:
        self.url, self.text = url, text
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}

    @cached_property
    def kind(self) -> Literal["html", "xml", "json", "text"]:
        media = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        start = self.text[:1000].lstrip().lower()
        if "<html" in start and start.startswith("<"):
            return "html"
        if "json" in media or (start.startswith(("{", "[")) and self._parses_as_json()):
            return "json"
        if start.startswith(("<?xml", "<rss", "<feed")) or ("xml" in media and "html" not in media):
            return "xml"
        if start.startswith("%pdf") or (self.text[:1000].count("\0") > 2 and "html" not in media):
            raise ScrapeError(
                ErrorCode.BAD_RESPONSE,
                f"The response is {media or 'binary'}. Only HTML, XML, JSON and text can be read.",
                permanent=True,
            )
        return "text" if media.startswith("text/") and "html" not in media else "html"

    @cached_property
    def tree(self) -> LexborHTMLParser:
        refuse_deep_nesting(self.text)
        return LexborHTMLParser(self.text.encode(errors="replace"))

    @cached_property
    def data(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise ScrapeError(
                ErrorCode.BAD_RESPONSE,
                f"The response is not JSON ({cause}); it starts with {quoted(self.text)}.",
            ) from None

    @cached_property
    def json_ld(self) -> list[Any]:
        return structured.json_ld(self.tree)

    @cached_property
    def locale(self) -> str | None:
        declared = [self.headers.get("content-language")]
        if self.kind == "html" and self.tree.root and self.tree.head:
            stated = self.tree.head.css(
                'meta[property="og:locale"], meta[http-equiv="content-language" i]'
            )
            declared[:0] = [
                self.tree.root.attrs.get("lang"),
                *(m.attrs.get("content") for m in stated),
            ]
        elif self.kind == "xml":
            declared[:0] = [self._xml.get("lang"), self._xml.findtext("channel/language")]
        tags = [tag.strip().replace("_", "-") for tag in declared if tag and "," not in tag]
        # `en-GB` in a meta tag says more than `en` on the root.
        return next(
            (tag for tag in tags if tag.startswith(f"{tags[0]}-")), tags[0] if tags else None
        )

    @property
    def visible_text(self) -> str:
        return self.text_of((self.tree.body if self.kind == "html" else None) or self.text)

    @property
    def has_scripts(self) -> bool:
        scripts = self.tree.css("script") if self.kind == "html" else ()
        return any("json" not in script.attrs.sget("type").lower() for script in scripts)

    def absolute(self, link: str) -> str:
        """As a browser would resolve it."""
        path, mark, query = re.sub(r"[\t\n\r]", "", link.strip()).partition("?")
        link = (path.replace("\\", "/") + mark + query).replace(" ", "%20")
        return (
            link
            if link.startswith(("http://", "https://")) and "/." not in path
            else urljoin(self._base, link)
        )

    def select(self, selector: Selector, scope: Any = None) -> list[Any]:
        """What the selector matches inside `scope`, which is an earlier match or the whole page."""
        if selector.kind == "json":
            return self._select_json(selector.query, scope)
        if selector.kind == "ld":
            kind, *path = re.sub(r"\[(\d+)]", r".\1", selector.query).split(".")
            things = structured.things(self._json_ld_in(scope), kind)
            return [Data(value) for value in structured.follow(list(things), path)]
        if isinstance(scope, Data | str) or self.kind == "json":
            raise ScrapeError(
                ErrorCode.NO_MATCH,
                f"{quoted(selector.text)} is for markup, but this is JSON. "
                "Use JSONPath, such as $.name.",
            )
        found = (
            self._select_xml(selector, scope)
            if self.kind == "xml"
            else self._select_html(selector, scope)
        )
        if name := selector.attribute:
            values = (_attribute(match, name) for match in found)
            return [value for value in values if value is not None]
        return found

    def text_of(self, match: Any, *, price: bool = False) -> str:
        if isinstance(match, LexborNode):
            if match.tag in ("meta", "input"):
                return fold(match.attrs.sget("content") or match.attrs.sget("value"))
            return price_text_of(match) if price else text_of(match)
        if isinstance(match, str | int | float):
            return fold(str(match))
        text = " ".join(match.itertext())
        # Feeds carry HTML as text, in their descriptions.
        if re.search(r"</\w+>|<(br|img|p)\b", text):
            refuse_deep_nesting(text)
            if body := LexborHTMLParser(text).body:
                return text_of(body)
        return fold(unescape(text))

    @cached_property
    def _base(self) -> str:
        base = self.tree.css_first("base[href]") if self.kind == "html" else None
        try:
            return urljoin(self.url, base.attrs.sget("href").strip()) if base else self.url
        except ValueError:
            return self.url

    @cached_property
    def _xml(self) -> "Element":
        from scrapline.scraping.documents.xpath import parse_xml

        return parse_xml(self.text)

    @cached_property
    def _mirror(self) -> "Mirror":
        from scrapline.scraping.documents.xpath import Mirror

        return Mirror(self.tree)

    @cached_property
    def _text_index(self) -> TextIndex:
        return TextIndex(self.tree)

    def _parses_as_json(self) -> bool:
        try:
            return self.data is not None
        except ScrapeError:
            return False

    def _json_ld_in(self, scope: Any) -> Any:
        if isinstance(scope, Data):
            return scope.value
        # In an item, the page's data would give every item the first one's value.
        return structured.json_ld(scope) if isinstance(scope, LexborNode) else self.json_ld

    def _select_json(self, path: str, scope: Any) -> list[Data]:
        value = scope.value if isinstance(scope, Data) else self.data
        if re.fullmatch(r"\$\.\w+", path):  # the usual field, without the general machinery
            return [Data(value[path[2:]])] if isinstance(value, dict) and path[2:] in value else []
        return [Data(node.value) for node in find_json(path, value)]

    def _select_xml(self, selector: Selector, scope: Any) -> list[Any]:
        from scrapline.scraping.documents import xpath

        element = self._xml if scope is None else scope
        if selector.kind == "xpath":
            return xpath.select(element, selector.query)
        if selector.query in ("", ":scope"):
            return [element]
        return xpath.select_css(element, selector.query, with_self=scope is None)

    def _select_html(self, selector: Selector, scope: LexborNode | None) -> list[Any]:
        if selector.kind == "xpath":
            return self._mirror.select(scope, selector.query)
        node = scope or self.tree.root
        if not selector.query or node is None:
            return [node] if node else []
        css = for_lexbor(selector.query)
        for attribute, wanted in contained_texts(selector.query).items():
            self._text_index.mark(attribute, wanted)
        if SCOPE in css:
            node.attrs[SCOPE] = ""
            siblings = re.match(rf"\[{SCOPE}]\s*[+~]", css)
            found = (node.parent if siblings and node.parent else node).css(css)
            del node.attrs[SCOPE]
        else:
            found = node.css(css)
        if "," in css:  # lexbor gives a node once for each alternative that matches it
            found = list({match.mem_id: match for match in found}.values())
        # lexbor also matches the item itself, which is meant only if nothing inside it matches.
        return found[1:] if scope and len(found) > 1 and found[0].mem_id == scope.mem_id else found


def _attribute(match: Any, name: str) -> str | None:
    if isinstance(match, LexborNode):
        return match.attrs.sget(name.lower()) if name.lower() in match.attrs else None
    value: str | None = dict(match.attrib).get(name.rpartition(":")[2])
    return value


def find_json(path: str, value: Any) -> "list[JSONPathNode]":
    import jsonpath_rfc9535 as jsonpath

    try:
        return list(jsonpath.finditer(path, value))
    except (jsonpath.JSONPathError, RecursionError) as error:
        raise ScrapeError(
            ErrorCode.BAD_SELECTOR, f"The JSONPath {quoted(path)} failed: {error}."
        ) from None
