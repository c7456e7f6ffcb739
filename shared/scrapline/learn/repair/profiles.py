"""What is known of a field from before, and how well a column of the new page fits that."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import comparable, show
from scrapline.domain.money import Money
from scrapline.domain.spec.recipe import Field
from scrapline.domain.spec.selectors import default_type
from scrapline.learn.discover.columns import Column, Keys, Value
from scrapline.learn.discover.evidence import share
from scrapline.learn.discover.html_columns import hint_in_row, hint_on_page
from scrapline.learn.discover.row_prices import TO_PAY, likelihood
from scrapline.learn.repair.case import Case
from scrapline.learn.repair.places import picked
from scrapline.learn.repair.shapes import Shape
from scrapline.learn.repair.witnesses import Foretold, foretold, witnesses
from scrapline.page.documents.document import TextNode
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Element
from scrapline.page.prices.field import is_former_price
from scrapline.page.prices.markup import signals_of_hint
from scrapline.page.weights import Scope, Verdict
from scrapline.page.words import words_of

# Words of selectors and of layout, which say nothing of what a value is.
_EMPTY_WORDS = frozenset(
    "div span nth child col type first last has not contains href src scope xpath class block "
    "container wrapper wrap inner item items field fields views text content value row the of "
    "list table tbody data".split()
)
_SAME_MEANING = {"name": "title", "heading": "title", "headline": "title", "cost": "price"}
_SAME_MEANING |= {"amount": "price", "byline": "author", "by": "author", "url": "link"}
_SAME_MEANING |= {
    "yield": "serving",
    "serve": "serving",
    "portion": "serving",
    "step": "instruction",
}
_SAME_MEANING |= {"direction": "instruction", "qty": "quantity", "writer": "author"}
_BULLET = re.compile(r"^[\W_]{1,3}\s")
_OLD_ROWS_LOOKED_AT = 5
_AS_LIKELY, _TOLD = 0.1, 0.35


@dataclass(frozen=True, slots=True)
class Fit:
    column: Column
    kept: float  # the share of the old values that it gives again
    role: float  # from 0 to 1 or so: how much it looks like the field, whatever its values
    named: float  # from 0 to 1: the part of that which is its label, heading or classes
    told: float  # from 0 to 1: how far the page's own data says that these are the field's values

    def yields_to(self, own: "Fit") -> bool:
        """Whether the selector in use still looks as much like the field, which has changed."""
        wraps = any(
            one.holds(two) for one in own.column.elements[:1] for two in self.column.elements[:1]
        )
        return own.role > self.role - _AS_LIKELY and not wraps

    @property
    def score(self) -> float:
        return self.role + self.kept


class Profile:
    def __init__(self, case: Case, name: str, field: Field) -> None:
        self.name, self.field = name, field
        self.kind = field.kind
        self._locale = field.locale or case.recipe.locale
        self._attribute = parse_selector(field.sources[0]).last.attribute
        self.attribute_suffix = f" @{self._attribute}" if self._attribute else ""
        stored = [item.get(name) for item in case.past.items]
        self.values = [one for value in stored for one in _members(value, field)[:1]]
        self.coverage = len(self.values) / len(stored)
        self._known = set(map(essential, self.values))
        self.variety = len(self._known) / max(1, len(self.values))
        self._shape = Shape([show(value) for value in self.values])
        self.old_cells = self._old_cells(case)
        self._as_written = Shape([cell.text for cell, _ in self.old_cells])
        self._on_a_page = case.old_count
        self._name = telling_words(words_of(name))
        old_words = words_of(" ".join([*field.sources, *(hint for _, hint in self.old_cells)]))
        self._words = telling_words(old_words)
        self._is_of_the_past = _names_the_past(f"{words_of(name)} {old_words}") or any(
            is_former_price(cell.element.node) for cell, _ in self.old_cells if cell.element
        )
        self.foretold = self._foretold(case)
        # A user may watch a list price or a fee on purpose.
        self.is_the_price = self.kind == "money" and all(
            likelihood(cell, "") > TO_PAY for cell, _ in self.old_cells
        )

    def can_read(self, column: Column) -> bool:
        """Cheaply, so that most columns need not be converted."""
        if column.attribute in ("href", "src") or self._attribute in ("href", "src"):
            is_data = not column.elements
            return column.attribute == self._attribute or (is_data and column.is_link)
        if self.kind in ("money", "number", "int", "date"):
            return column.length < 120 and any(re.search(r"\d", t) for t in column.texts[:5])
        return True

    def read(self, column: Column, row: int) -> Any:
        cell = column.cells[row]
        if cell is None or not self.field.regex:
            return column.value(row, self.kind, self._locale)
        try:
            part = patterns.search(self.field.regex, cell.text)
        except ScrapeError:
            return None
        return column.read(Value(TextNode(part), part), self.kind, self._locale) if part else None

    def fit(self, column: Column) -> Fit | None:
        if column.coverage < self.coverage / 2 or self._is_out_of_date(column):
            return None
        rows = [row for row, cell in enumerate(column.cells) if cell]
        if (
            not self.can_read(column)
            or share(rows[:4], lambda r: self.read(column, r) is not None) < 0.5
        ):
            return None
        values = [value for row in rows if (value := self.read(column, row)) is not None]
        found = set(map(essential, values))
        kept = len(found & self._known) / min(
            len(self._known), max(len(column.cells), self._on_a_page)
        )
        named, alike = (
            self._named(column.hint),
            self._shape.likeness(Shape([show(v) for v in values])),
        )
        if self.kind not in ("text", "url") and self.old_cells:
            # One number looks like another, but "Serves 4" does not look like "4 comments".
            alike = 0.4 * alike + 0.6 * self._as_written.likeness(Shape(column.texts))
        role = 0.65 * alike + 0.35 * named
        if len(column.cells) > 1:
            role *= min(1, len(values) / len(column.cells) / self.coverage) ** 2
            role -= 0.3 * abs(len(found) / len(values) - self.variety)
        if self.old_cells and column.elements and (old := self.old_cells[0][0].element):
            role += 0.08 * (column.elements[0].tag == old.tag not in ("div", "span"))
        role -= 0.08 * (column.attribute != self._attribute and self.kind == "text")
        told = self.foretold.agreement(values, is_lone=len(column.cells) == 1)
        return Fit(column, kept, role + _TOLD * told - 0.015 * column.cost, named, told)

    def respelled(self, stored: str | Keys, sources: Sequence[str]) -> str | Keys:
        """The field as the scrap stores it, with other selectors and the same type."""
        keys = dict(stored) if isinstance(stored, dict) else {}
        keys.pop("from", None)
        if self.kind and "type" not in keys and default_type(sources[0]) != self.kind:
            keys = {"type": self.kind} | keys
        return {"from": list(sources), **keys} if keys or sources[1:] else sources[0]

    def _foretold(self, case: Case) -> Foretold:
        """By the data that agreed with it before; or else by the data that has its name."""
        old, new = case.statements
        names = self._name - {"title"}
        if case.recipe.items and len(case.recipe.selected) < 2:
            names = telling_words(words_of(case.recipe.items))

        def is_named(path: str, by: set[str]) -> bool:
            own = re.sub(r"\.(name|text|value)$", "", path).rpartition(".")[2]
            return bool(telling_words(words_of(own)) & by - {path.partition(".")[0][:6]})

        paths = [path for path in witnesses(self.values, old) if path in new]
        if self.kind not in ("text", "url") and paths[1:]:  # a figure may agree by chance
            paths = [path for path in paths if is_named(path, names | self._words)]
        if not paths and not (self.field.regex or self.kind == "money"):
            paths = [path for path in new if path not in old and is_named(path, names)]
        return foretold(paths, new)

    def _is_out_of_date(self, column: Column) -> bool:
        """Where a page keeps former values, the old ones are sure to be found."""
        around = [outer for e in column.elements[:1] for outer in [e, *e.ancestors()][:2]]
        is_struck = any(is_former_price(element.node) for element in around)
        return (is_struck or _names_the_past(column.hint)) and not self._is_of_the_past

    def _named(self, hint: str) -> float:
        own = telling_words(hint)
        by_name = len(own & self._name) / max(1, len(self._name))
        by_past = len(own & self._words) / max(1, len(own | self._words)) ** 0.5 / 1.5
        return min(1, 0.7 * by_name + 0.6 * by_past)

    def _old_cells(self, case: Case) -> list[tuple[Value, str]]:
        """Each with the words that named it."""
        outline, found = case.old_outline, []
        for scope in case.old_scopes[:_OLD_ROWS_LOOKED_AT] if outline else ():
            assert outline
            if element := picked(self.field, outline, scope)[0]:
                row = outline.element_at(scope.identity) or outline.body
                is_page = row is outline.body
                hint = hint_on_page(element, outline) if is_page else hint_in_row(element, row)
                found.append((Value(outline.node_of(element), element.text, element), hint))
        return found


def essential(value: Any) -> Hashable:
    """Equal for values that a redesign has only dressed differently."""
    if money := Money.of(value):
        return money.amount
    if isinstance(value, str):
        return "".join(_BULLET.sub("", str(comparable(value))).casefold().split())
    return comparable(value)


def telling_words(hint: str) -> set[str]:
    stems = (word.rstrip("s") for word in hint.split() if word not in _EMPTY_WORDS)
    return {_SAME_MEANING.get(stem, stem)[:6] for stem in stems if len(stem) > 2 or stem == "by"}


def words_around(element: Element) -> set[str]:
    """What names the part of the page that it is in: its ancestors, and the heading before it."""
    around = [element, *element.ancestors()][:5]
    hints = [outer.hint for outer in around]
    for outer in around:
        siblings = outer.parent.children if outer.parent else []
        before = [e for e in siblings[:50] if e.index < outer.index and e.size][-3:]
        if titles := [e for e in before if e.size < 40 and e.tag != outer.tag]:
            hints += [words_of(title.text) for title in titles]
            break
    return telling_words(" ".join(hints))


def _names_the_past(hint: str) -> bool:
    return Verdict.of(Scope.FIELD, signals_of_hint(hint)).is_former or "list price" in hint


def _members(value: Any, field: Field) -> list[Any]:
    if value is None:
        return []
    return value if field.all and isinstance(value, list) else [value]
