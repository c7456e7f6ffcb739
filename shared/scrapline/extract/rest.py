"""`rest`: what the fields leave out of each row, and what the rows leave out of the page."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe, TextWatch
from scrapline.extract.fields import Source
from scrapline.extract.left_over import beside_stock
from scrapline.extract.text import filtered_text, removed_by, selected_by
from scrapline.page.cards import is_marked_sold_out, notices_on
from scrapline.page.documents import visible
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.html import HtmlDocument, HtmlNode, PlainDocument
from scrapline.page.documents.json import JsonNode, find_json, without_paths
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.own_content import OwnContent
from scrapline.page.strays import strays_among

_POSITION = re.compile(
    r"(?i)(?:(?:#|(?:s[lr]?\.? ?)?n[or°]\.?|l\.?p\.?|№|pos\w*\.?|ran[gk]\w*"
    r"|pla[ct]\w*): )?#?(\d{1,5})[.)]?(?:\s+|$)"
    r"(?![^\W\d]+\.?,? (?:19|20)\d\d|(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\b)"
)
_LONGEST_NOTICE = 40
_DISABLED = "button[disabled], a[aria-disabled=true], a.disabled"
_BADGES = (
    'img[alt]:is([src*=".svg"], [src*="icon"], [src*="badge"], [src*="status"], [class*="badge"], '
    '[class*="status"], [class*="label"], [class*="sash"], [class*="ribbon"])'
)


class Rest:
    def __init__(self, recipe: Recipe, watch: TextWatch, document: Document) -> None:
        self._recipe, self._watch, self._document = recipe, watch, document
        self._removed = removed_by(watch, document)
        self._strays: set[Hashable] = set()
        self._headings: dict[int, list[str]] = {}  # of each table's columns
        self._beside_stock: dict[str, str] = {}  # by line, since most cards have the same

    def own_rows(self, rows: list[Node]) -> list[Node]:
        """Less the adverts among them, which are no part of the page's rest either."""
        cards = [row.element for row in rows if isinstance(row, HtmlNode)]
        if not (cards and isinstance(self._document, HtmlDocument)):
            return rows
        strays = strays_among(cards, self._document.tree.body or cards[0])
        self._strays.update(strays)
        return [row for row in rows if row.identity not in strays] if strays else rows

    def of_rows(
        self, rows: Sequence[Node], items: Sequence[Item], sources: Sequence[Sequence[Source]]
    ) -> list[str]:
        texts = [
            filtered_text(self._row_lines(*row), self._watch)
            for row in zip(rows, items, sources, strict=True)
        ]
        return texts if self._recipe.exact else _without_positions(texts)

    def of_page(self, taken: Sequence[Node], sources: Iterable[Source] = ()) -> str:
        """`taken` are the rows, or the watched text. `sources` gave a lone item's fields."""
        document, sources = self._document, list(sources)
        without = self._removed | {node.identity for node in (*taken, *(s.node for s in sources))}
        without |= self._strays
        if any(node.is_data for node in document.content()):
            lines = self._other_values([source.selector for source in sources])
        elif self._watch.select:
            lines = [line for n in selected_by(self._watch, document) for line in n.rest(without)]
        elif isinstance(document, PlainDocument):
            lines = []  # a table's rows are all of it
        elif isinstance(document, HtmlDocument):
            rows = [node.element for node in taken if isinstance(node, HtmlNode)]
            is_shown_twice = taken and not rows  # its rows are in a script, and on the page too
            lines = [] if is_shown_twice else OwnContent(document, rows).lines(without)
        else:
            lines = list(document.root.rest(without))
        return filtered_text([*lines, *filter(None, (s.left_over for s in sources))], self._watch)

    def _other_values(self, fields: list[str]) -> list[str]:
        recipe = self._recipe
        # A cursor is new in every answer.
        onward = (recipe.pages.cursor, recipe.pages.next) if recipe.pages else ()
        paths = [recipe.items, recipe.text.select if recipe.text else None, *fields, *onward]
        rest = without_paths(self._document, _json_paths([*paths, *self._watch.remove]))
        return [line for node in selected_by(self._watch, rest) for line in node.rest(set())]

    def _row_lines(self, row: Node, item: Item, sources: Sequence[Source]) -> list[str]:
        if row.is_data:
            paths = _json_paths([*(source.selector for source in sources), *self._watch.remove])
            return list(JsonNode(_less(row.value(), paths)).rest(set()))
        without = {source.node.identity for source in sources}
        if self._removed:
            without |= self._removed
        lines = list(self._cells(row, without) or row.rest(without))
        sources = [source for source in sources if not _is_outside(source, row)]
        lines += filter(None, (source.left_over for source in sources))
        held = {value for value in item.values() if isinstance(value, str)}
        has_stock = isinstance(item.get("in_stock"), bool)
        if isinstance(row, HtmlNode):
            lines += _without_words(row, sources, held)
            lines += [] if has_stock else _disabled(row)
        lines = [
            line for line in lines if line not in held and line.partition(" = ")[2] not in held
        ]
        if has_stock:
            return list(filter(None, (self._without_stock(line, row) for line in lines)))
        is_gone = isinstance(row, HtmlNode) and is_marked_sold_out(row.element)
        return [*lines, "(sold out)"] if is_gone else lines

    def _without_stock(self, line: str, row: Node) -> str:
        """Less what `in_stock` says. Of "Gift-wrapped", beside "Add to cart", that leaves some."""
        if len(line) > _LONGEST_NOTICE:
            return line
        if line not in self._beside_stock:
            notices = notices_on(row.element) if isinstance(row, HtmlNode) else []
            self._beside_stock[line] = beside_stock(line, notices)
        return self._beside_stock[line]

    def _cells(self, row: Node, without: set[Hashable]) -> list[str]:
        """Of a table's row: each under its column's heading, by which a counter is known."""
        if not (isinstance(row, HtmlNode) and row.element.tag == "tr"):
            return []
        cells, lines = row.document.grids.cells_of(row.element), []
        headings = self._headings_over(row)
        for number, cell in enumerate(cells):
            before = cells[number - 1] if number else None
            if cell is None or cell.mem_id in without or (before and before.mem_id == cell.mem_id):
                continue
            if text := " ".join(HtmlNode(row.document, cell).rest(without)):
                heading = headings[number] if number < len(headings) else ""
                lines.append(f"{heading}: {text}" if heading else text)
        return lines or [""]

    def _headings_over(self, row: HtmlNode) -> list[str]:
        section = row.element.parent
        table = section.parent if section else None
        if table is None:
            return []
        if table.mem_id not in self._headings:
            first = table.css_first("tr:has(> th):not(:has(> td))")
            cells = row.document.grids.cells_of(first) if first else []
            self._headings[table.mem_id] = [cell.text(strip=True) if cell else "" for cell in cells]
        return self._headings[table.mem_id]


def _is_outside(source: Source, row: Node) -> bool:
    """As a heading above it is, whose other words are the page's and not each row's."""
    if not (isinstance(row, HtmlNode) and isinstance(source.node, HtmlNode)):
        return False
    is_a_path = source.selector.startswith("xpath:")
    return is_a_path and not visible.holds(row.element, source.node.element)


def _without_words(row: HtmlNode, sources: Sequence[Source], held: set[str]) -> Iterator[str]:
    """What a row shows by a line through it, a file's address or a badge."""
    said = ["struck out"] * visible.is_struck_out(row.element)
    for source in sources:
        if isinstance(source.node, HtmlNode) and source.field.kind in ("text", "date"):
            said += row.document.prose.remarks_on(source.node.element)
    for picture in row.element.css(_BADGES) if row.element.tag != "tr" else ():
        label = visible.fold(picture.attrs.sget("alt"))
        if 0 < len(label) <= _LONGEST_NOTICE and not visible.is_hidden(picture):
            said.append(label)
    # A link's field has the whole address of its file, and a picture repeats the title.
    return (f"({one})" for one in said if not any(one in unquote(value) for value in held))


def _disabled(row: HtmlNode) -> Iterator[str]:
    """A button such as "Tickets" may keep its words when there are none to be had."""
    for button in row.element.css(_DISABLED):
        label = visible.text_of(button)
        if re.search(r"[^\W\d]{3}", label) and not visible.is_hidden(button):
            yield f"({label[:_LONGEST_NOTICE]}: disabled)"


def _json_paths(selectors: Iterable[str | None]) -> list[str]:
    parsed = map(parse_selector, filter(None, selectors))
    return [one.query for one in parsed if one.kind == "json" and not one.then]


def _less(record: Any, paths: list[str]) -> Any:
    """A copy of the record without what the paths find. A sub-record is copied only if need be."""
    if not isinstance(record, dict):
        return None if "$" in paths else record
    plain = {path[2:] for path in paths if re.fullmatch(r"\$\.\w+", path)}
    record = {name: value for name, value in record.items() if name not in plain}
    for path in (path for path in paths if path[2:] not in plain):
        for found in find_json(path, record):
            record = _blanked(record, found.location)
    return record


def _blanked(value: Any, location: Sequence[str | int]) -> Any:
    if not location:
        return None
    copy = value.copy()
    copy[location[0]] = _blanked(value[location[0]], location[1:])
    return copy


def _without_positions(texts: list[str]) -> list[str]:
    """If the rows are numbered 1, 2, 3, one new row would change every other."""
    found = [_POSITION.match(text) for text in texts]
    numbers = [int(one[1]) for one in found if one]
    if len(numbers) < max(2, len(texts)) or any(b != a + 1 for a, b in pairwise(numbers)):
        return texts
    return [text[one.end() :] for text, one in zip(texts, found, strict=True) if one]
