"""What can be read from each row of a list, whatever the document's type, and how to ask for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import as_text
from scrapline.domain.spec.selectors import default_type
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Element
from scrapline.page.prices.field import price_value
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError

Keys = dict[str, Any]

SAMPLE = 60  # rows that are learned from; what is learned is then tried on all
_MOST_FALLBACKS, _ROWS_CHECKED = 4, 12


@dataclass(frozen=True, slots=True)
class Value:
    node: Node
    text: str
    element: Element | None = None
    known: dict[tuple[str | None, str | None], Any] = field(
        default_factory=dict
    )  # by type and locale


@dataclass(eq=False)
class Column:
    document: Document
    cells: Sequence[Value | None]  # one for each row that is learned from
    cost: float  # of its selector
    hint: str  # the words that name it: classes, a label, a heading or a key
    find_source: Callable[
        ["Column"], str | None
    ]  # slow, so asked only of the columns that are chosen
    scopes: Sequence[Node] = ()  # the rows
    attribute: str | None = None
    spellings: Sequence[str] = ()  # every CSS selector that seems to give these cells

    @cached_property
    def source(self) -> str | None:
        return self.find_source(self)

    @cached_property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells if cell]

    @cached_property
    def elements(self) -> list[Element]:
        return [cell.element for cell in self.cells if cell and cell.element]

    @property
    def coverage(self) -> float:
        return len(self.texts) / len(self.cells)

    @property
    def variety(self) -> float:
        """1 if each row has another value."""
        return len(set(self.texts)) / max(1, len(self.texts))

    @property
    def length(self) -> float:
        return sum(map(len, self.texts)) / max(1, len(self.texts))

    @cached_property
    def is_link(self) -> bool:
        if self.attribute:
            return self.attribute == "href"
        return not self.elements and all(t.startswith(("http", "/")) for t in self.texts)

    def is_given_by(self, source: str) -> bool:
        """Whether the real selector engine gives these cells for it, in a sample of the rows."""
        selector, pairs = parse_selector(source), list(zip(self.scopes, self.cells, strict=False))
        filled, empty = [p for p in pairs if p[1]], [p for p in pairs if not p[1]]
        for scope, cell in (*filled[:_ROWS_CHECKED], *empty[:_ROWS_CHECKED]):
            try:
                nodes = scope.select(selector)
            except ScrapeError:
                return False
            shown = [node for node in nodes if node.is_shown(price=True)] or nodes
            if next(filter(None, (node.text() for node in shown)), None) != (cell and cell.text):
                return False
        return bool(filled)

    def sample(self, size: int) -> "Column":
        """Its first few values alone, for a test that is slow."""
        return replace(self, cells=[cell for cell in self.cells if cell][:size])

    def values(self, kind: str | None, locale: str | None = None) -> list[Any]:
        """As a field of that type would read them, with None where it could not."""
        return [self.value(row, kind, locale) for row in range(len(self.cells))]

    def value(self, row: int, kind: str | None, locale: str | None = None) -> Any:
        if (cell := self.cells[row]) is None:
            return None
        if (kind, locale) not in cell.known:
            cell.known[kind, locale] = self.read(cell, kind, locale)
        return cell.known[kind, locale]

    def read(self, cell: Value, kind: str | None, locale: str | None) -> Any:
        node = cell.node
        raw = price_value(node) if kind == "money" else node.value() if node.is_data else cell.text
        if kind is None:
            return raw
        try:
            locale = locale or node.locale or self.document.locale
            value = convert(raw, kind, locale, machine=node.is_for_machines)
            return self.document.absolute(as_text(value)) if kind == "url" else value
        except (UnreadableError, ValueError):
            return None


def spread(rows: Sequence[Any]) -> list[Any]:
    """The first rows, and others from all through the list."""
    if len(rows) <= SAMPLE:
        return list(rows)
    head = SAMPLE // 2
    return [*rows[:head], *rows[head :: -(-(len(rows) - head) // head)]]


def covering(
    columns: Sequence[Column], is_right: Callable[[Column, int], bool], rows: set[int]
) -> list[Column]:
    """A field's selectors, in order: each is right in every row that the ones before it leave.

    `rows` are those that have a value. In the others, a selector must give none that is wrong.
    """
    chosen: list[Column] = []
    left = set(range(len(columns[0].cells))) if columns else set()
    while rows & left and len(chosen) < _MOST_FALLBACKS:
        ranks: dict[Column, tuple[bool, int, float]] = {}
        for column in columns:
            filled = {row for row in left if column.cells[row]}
            right = {row for row in filled if is_right(column, row)}
            wrong = len((filled - right) & rows) + len(filled - right - rows) / 2
            if right and wrong <= len(right) / 20:
                ranks[column] = wrong > 0, -len(right), column.cost
        best = next((one for one in sorted(ranks, key=ranks.__getitem__) if one.source), None)
        if best is None:
            break
        chosen.append(best)
        left = {row for row in left if not best.cells[row]}
    return chosen


def field_of(columns: Sequence[Column], kind: str | None, **keys: Any) -> str | Keys:
    """As a scrap file has it: the bare selector, if there is nothing else to say."""
    sources = [column.source or "" for column in columns]
    typed = {"type": kind} if kind and kind != default_type(sources[0]) else {}
    extras = typed | {name: value for name, value in keys.items() if value}
    return {"from": sources, **extras} if extras or len(sources) > 1 else sources[0]


def as_optional(field: str | Keys) -> Keys:
    return ({"from": [field]} if isinstance(field, str) else field) | {"optional": True}
