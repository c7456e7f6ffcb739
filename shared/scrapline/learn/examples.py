"""A value that the user typed or clicked, and how well a cell of a page gives it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from scrapline.domain.money import Money
from scrapline.domain.sameness import essence
from scrapline.learn.discover.columns import Column
from scrapline.learn.discover.roles import is_date
from scrapline.learn.pointing import link_at
from scrapline.page.outline import Element
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError
from scrapline.page.values.prices import has_amount, is_amount, is_bare
from scrapline.page.values.stock import in_stock
from scrapline.page.words import PRICE, words, words_of

_VERSION = words("v|ver|versions?|releases?|build|firmware|revision|rev|edition|patch|tag|latest")
_LINK = words("links?|url|href|address")
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True, slots=True)
class Example:
    name: str
    text: str

    def fit(self, column: Column, row: int) -> tuple[float, str]:
        """From 0 to 1, how well a cell gives this value, and as what type."""
        if (cell := column.cells[row]) is None:
            return 0, "text"
        wanted, found = plain(self.text), plain(cell.text)
        if column.is_link or column.attribute == "src":
            whole = unquote(column.value(row, "url") or "").casefold()
            is_part = len(wanted) > 2 and " " not in wanted and unquote(wanted) in whole
            is_meant = re.search("link|url|href|image|src", self.name) or "/" in wanted
            return (1 if is_meant else 0.3) * is_part, "url"
        if len(found) < 200 and (kind := self._same_value(column, row, cell.text)):
            return 1, kind
        if is_a_figure(wanted) and not re.search(alone(wanted), found):
            return 0, "text"
        return (
            1 if wanted == found else (0.5 + 0.3 * len(wanted) / len(found)) * (wanted in found)
        ), "text"

    def may_be_in(self, row: Element) -> bool:
        return plain(self.text) in plain(row.text)

    def coverage(self, column: Column) -> float:
        return column.coverage

    @property
    def is_a_code(self) -> bool:
        return bool(re.match(r"0\d", self.text) or re.search("id$|sku|code|ref", self.name))

    def is_a_version(self, text: str) -> bool:
        """By its name or the word before it. As a number, 3.10 would be 3.1."""
        marked = re.search(rf"([^\W\d]+)\W{{0,2}}{re.escape(self.text)}", text)
        said = f"{words_of(self.name)} {marked[1].casefold() if marked else ''}"
        return bool(_VERSION.search(said)) and not PRICE.search(self.name)

    def _same_value(self, column: Column, row: int, text: str) -> str | None:
        """A value may be typed in another form than the page shows: 1299 for 1.299,00 €."""
        if not (re.search(r"\d", self.text) and re.search(r"\d", text)):
            return None
        if is_a_figure(self.text) and self.is_a_version(text):
            return None
        if is_a_figure(self.text) or is_amount(self.text):
            locales = (None, column.document.locale)
            typed = {Money.of(_read(self.text, "money", locale)) for locale in locales}
            amounts = {money.amount for money in typed if money}
            is_money = (
                (has_amount(text) and not runs_on(column, row))
                or is_amount(self.text)
                or PRICE.search(self.name)
            )
            if is_money and (money := Money.of(column.value(row, "money"))):
                return "money" if money.amount in amounts else None
            number = None if self.is_a_code else column.value(row, "number")
            return "number" if number is not None and number in map(float, amounts) else None
        day = _read(self.text, "date", "en-GB") if re.match(r"\d{4}-\d\d-\d\d", self.text) else None
        days = (column.value(row, "date", locale) for locale in (None, "en-GB", "en-US"))
        return "date" if day and any(one and one.startswith(day) for one in days) else None


@dataclass(frozen=True, slots=True)
class Click(Example):
    """Only its own element gives it, whatever else has the same words."""

    element: Element
    attribute: str | None = None

    @classmethod
    def on(cls, element: Element, name: str) -> "Click":
        link = link_at(element) if _LINK.search(words_of(name)) else None
        return cls(name, element.text, link or element, "href" if link else None)

    def fit(self, column: Column, row: int) -> tuple[float, str]:
        cell = column.cells[row]
        if not (cell and cell.element and column.attribute == self.attribute):
            return 0, "text"
        one, own = cell.element, self.element
        if one.size != own.size or not (one.holds(own) or own.holds(one)):
            return 0, "text"
        return 1, "url" if self.attribute else self._kind(column, row)

    def may_be_in(self, row: Element) -> bool:
        return row.holds(self.element)

    def coverage(self, column: Column) -> float:
        """A row that lacks a badge may have its price in that place, which is worse than none."""
        own = next(e for e in column.elements if self.element.holds(e) or e.holds(self.element))
        alike = sum(
            one.tag == own.tag
            and bool(one.classes == own.classes or {*one.classes} & {*own.classes})
            for one in column.elements
        )
        return (2 * alike - len(column.elements)) / len(column.cells)

    def _kind(self, column: Column, row: int) -> str:
        is_a_price = PRICE.search(self.name) or (is_amount(self.text) and is_bare(self.text))
        if is_a_price and column.value(row, "money"):
            return "money"
        if self.name == "in_stock" and in_stock(self.text) is not None:
            return "bool"
        if is_date(column):
            return "date"
        is_a_label = self.is_a_code or self.is_a_version(self.text)
        is_a_number = is_a_figure(self.text) and column.value(row, "number") is not None
        return "number" if is_a_number and not is_a_label else "text"


def runs_on(column: Column, row: int) -> bool:
    """Whether it is a box of several values, whose figures may run into each other's signs."""
    cell = column.cells[row]
    return bool(cell and cell.element and len(cell.element.children) > 2 and not is_bare(cell.text))


def plain(text: str) -> str:
    return " ".join(essence(text).casefold().translate(_TYPOGRAPHY).split())


def alone(figure: str) -> str:
    """A pattern for it where it is no part of a longer one."""
    return rf"(?<![\d.,]){re.escape(figure)}(?![.,]?\d)"


def is_a_figure(text: str) -> bool:
    return re.fullmatch(r"-?\d[\d.,'’ ]*", text) is not None


def _read(text: str, kind: str, locale: str | None) -> object:
    try:
        return convert(text, kind, locale)
    except UnreadableError:
        return None
