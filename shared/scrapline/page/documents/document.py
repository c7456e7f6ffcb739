"""What every type of document offers, and what every match in one does."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar, cast
from urllib.parse import quote, urljoin

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item
from scrapline.domain.snapshots import SERVED_AS
from scrapline.page.documents.charsets import codec_of
from scrapline.page.documents.queries import Selector
from scrapline.page.documents.visible import fold

T = TypeVar("T")

_JSON_GUARD = re.compile(
    r"\s*(\)]}'?,?|while ?\((1|true)\);?|for ?\(; ?;\);?|{} ?&&|throw [^;\n]{1,60};)\s*(?=[\[{])"
)
_JSONP = re.compile(r"\s*(/\*\*/)?\s*(typeof [^&\n]{1,120}&& ?)?[\w$.]{1,120}\(\s*(?=[\[{])")


class Node(ABC):
    """A match: an element, an attribute's text or a JSON value. Selectors go on from it."""

    __slots__ = ()
    is_data = False  # a JSON value, which has a type of its own

    def select(self, selector: Selector) -> list["Node"]:
        found = self._select(selector)
        if (then := selector.then) is None:
            return found
        roots = filter(None, (node.opened(then) for node in found))
        return [match for root in roots for match in root.select(then)]

    def opened(self, then: Selector) -> "Node | None":
        """The root of its text, as the document in which B of `A >> B` selects."""
        return then.parse(self.source()) if then.parse else None

    @abstractmethod
    def _select(self, selector: Selector) -> list["Node"]:
        """Leaving aside what follows `>>`."""

    @abstractmethod
    def source(self) -> str:
        """Its text as it was written, which may be a document in its own right."""

    @abstractmethod
    def text(self) -> str:
        """On one line."""

    @abstractmethod
    def lines(self, without: set[Hashable]) -> Iterator[str]:
        """For a text watch, leaving out the nodes that have those identities."""

    def rest(self, without: set[Hashable]) -> Iterator[str]:
        """For `rest`. In data each line is `name = value`, since a stamp is known by its name."""
        return self.lines(without)

    def value(self) -> Any:
        return self.text()

    @property
    def identity(self) -> Hashable:
        return None

    @property
    def is_for_machines(self) -> bool:
        """Whether a point in it is a decimal mark, whatever the page's language."""
        return self.is_data

    @property
    def locale(self) -> str | None:
        """How its numbers are written, if it knows better than its document."""
        return None

    def is_shown(self, *, price: bool) -> bool:
        return True

    @property
    def is_switched_off(self) -> bool:
        """Whether a style sheet hides just this, as it does a notice that does not apply."""
        return False

    def pointer(self) -> str | None:
        """The link or cursor that it stands for."""
        return self.text()

    def members(self) -> list["Node"]:
        """The items that it holds, if it is the only match of `items`."""
        return [self]

    def as_item(self) -> Item:
        return {"text": self.text()}

    def nearest(self, selector: Selector) -> str:
        """For a selector that matched nothing here: a sentence on what comes closest, if any."""
        return ""


class TextNode(Node):
    """An attribute's value, or what an XPath expression worked out."""

    __slots__ = ("_for_machines", "_value")

    def __init__(self, value: str | float, *, for_machines: bool = False) -> None:
        self._value, self._for_machines = value, for_machines

    def source(self) -> str:
        return str(self._value)

    def _select(self, selector: Selector) -> list[Node]:
        raise ScrapeError(
            ErrorCode.NO_MATCH,
            f"{quoted(selector.text)} has only text to look in. Let `items` pick elements.",
        )

    def text(self) -> str:
        return fold(str(self._value))

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        yield self._value if isinstance(self._value, str) else json.dumps(self._value)

    @property
    def is_for_machines(self) -> bool:
        return self._for_machines

    def pointer(self) -> str:
        return str(self._value)


class Document(ABC):
    def __init__(self, url: str, text: str, headers: Mapping[str, str] | None = None) -> None:
        self.url, self.text, self.headers = url, text, headers or {}
        self.encoding = "utf-8"  # that it came in, and so that of its links' queries
        self._derived: dict[object, Any] = {}

    def derived(self, build: Callable[[Self], T]) -> T:
        """What `build` makes of this document. It is built on the first call, and then kept."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return cast(T, self._derived[build])

    @property
    @abstractmethod
    def root(self) -> Node: ...

    @abstractmethod
    def content(self) -> list[Node]:
        """What a text watch reads if it selects nothing."""

    @property
    def title(self) -> str:
        return ""

    @property
    def visible_text(self) -> str:
        return fold(self.text)

    @property
    def has_scripts(self) -> bool:
        return False

    @property
    def is_rendered(self) -> bool:
        return SERVED_AS in self.headers

    @property
    def hides_by_style(self) -> bool:
        """Whether some of its elements may be marked as hidden by a style sheet."""
        return False

    @cached_property
    def currency(self) -> str | None:
        """That of its prices, if it declares just one."""
        return None

    @property
    def has_nested_pages(self) -> bool:
        """Whether it has frames or shadow roots that only a browser would fill in."""
        return False

    @cached_property
    def locale(self) -> str | None:
        declared = [*self._declared_locales(), self.headers.get("content-language")]
        tags = [tag.strip().replace("_", "-") for tag in declared if tag and "," not in tag]
        if not tags:
            return None
        # `en-GB` in a meta tag says more than `en` on the root.
        return next((tag for tag in tags if tag.startswith(f"{tags[0]}-")), tags[0])

    @cached_property
    def data(self) -> Any:
        """What a JSONPath takes it for, whatever its type: JSON, or else a table's rows."""
        try:
            return json.loads(unwrapped(self.text))
        except (ValueError, RecursionError) as error:
            if (rows := self._rows()) is not None:
                return rows
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise ScrapeError(
                ErrorCode.BAD_RESPONSE,
                f"The response is not JSON ({cause}); it starts with {quoted(self.text)}.",
            ) from None

    def absolute(self, link: str) -> str:
        return resolve(self.base, link, self.encoding)

    @property
    def base(self) -> str:
        """The address that its links are relative to."""
        return self.url

    def _declared_locales(self) -> list[str | None]:
        return []

    def _rows(self) -> list[Item] | None:
        if self.text.lstrip()[:15].upper() == "BEGIN:VCALENDAR":
            from scrapline.page.documents.calendar import events_of

            return events_of(self.text)
        from scrapline.page.documents.table import rows_of_text

        return rows_of_text(self.text, f"{self.headers.get('content-type', '')} {self.url}")


def unwrapped(text: str) -> str:
    """JSON without the guard that keeps it from being run as a script, or a JSONP call."""
    if guard := _JSON_GUARD.match(text):
        return text[guard.end() :]
    if (call := _JSONP.match(text)) and (ending := text.rstrip("; \t\r\n")).endswith(")"):
        return ending[call.end() : -1]
    return text


def resolve(base: str, link: str, encoding: str = "utf-8") -> str:
    """As a browser would. Raises ValueError for a link that is malformed."""
    path, mark, query = re.sub(r"[\t\n\r]", "", link.strip()).partition("?")
    if not (query.isascii() or encoding.startswith("utf-")):
        query, hash_mark, fragment = query.partition("#")
        query = re.sub(r"[^\x00-\x7f]+", lambda run: _escaped(run[0], encoding), query)
        query += hash_mark + fragment
    link = (path.replace("\\", "/") + mark + query).replace(" ", "%20")
    if link.startswith(("http://", "https://")) and "/." not in path:
        return link
    return urljoin(base, link)


def _escaped(text: str, encoding: str) -> str:
    return quote(text.encode(codec_of(encoding).name, "xmlcharrefreplace"), safe="")


def no_match(what: str, scope: Node, selector: Selector) -> ScrapeError:
    hint = scope.nearest(selector) or " Check it against the page."
    return ScrapeError(
        ErrorCode.NO_MATCH, f"{what}: {quoted(selector.text, 120)} matched nothing.{hint}"
    )
