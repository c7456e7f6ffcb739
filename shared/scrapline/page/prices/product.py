"""The product scope: every amount that a page shows, weighed to find its subject's price."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from scrapline.domain.money import Money
from scrapline.page.documents.visible import fold, is_small, is_struck_out, lineage
from scrapline.page.outline import Element
from scrapline.page.prices.field import amount_text
from scrapline.page.prices.judge import Amount, judge, with_undercuts
from scrapline.page.subject import Subject
from scrapline.page.values.currencies import (
    currency_beside,
    currency_in,
    currency_mark,
    has_currency,
)
from scrapline.page.values.numbers import UnreadableError, read_prices
from scrapline.page.values.prices import MOST_TAX, Phrase, has_amount, phrases_of, price_in, whole
from scrapline.page.values.to_pay import price_to_pay
from scrapline.page.weights import FORMER, Scope
from scrapline.page.words import FIGURE, PRICE, SECOND_HAND, hint_of

_LONGEST, _MOST_AMOUNTS = 50, 400
_WIDEST, _MOST_PARTS = 4, 12  # the levels and elements over which one amount may be spread
_CENTS = re.compile(r"[.,] ?\d\d(?!\d)")
_SOLD_SECOND_HAND = re.compile(rf"\b(?!(?<=\w )used \w)({SECOND_HAND})\b", re.I)  # in a name
_CONVINCING = 2.5
_BEFORE, _AFTER = 15, 60  # texts around the heading
_UNBEATEN = 4.2  # what a plainly marked price scores just beyond those


class ShownPrices:
    def __init__(
        self,
        subject: Subject,
        locale: str | None,
        *,
        sold_out_at: int | None = None,  # the position of the text that says so
        declared: Collection[Decimal] = (),  # the prices in the page's data for machines
    ) -> None:
        self._subject, self._locale, self._sold_out_at = subject, locale, sold_out_at
        self._texts: Callable[[Element], str] = cache(
            lambda element: whole(amount_text(element.node))
        )
        # Most pages are settled by what stands near the heading, and the rest is then not judged.
        start = subject.start or 0
        self.amounts = self._amounts_in(range(max(0, start - _BEFORE), start + _AFTER))
        self._best = best = self._best_of(self.amounts)
        is_settled = best and (best.size in declared or (best.score > _UNBEATEN and not declared))
        if not is_settled:
            self.amounts = self._amounts_in(range(len(subject.texts)))
            self._best = self._best_of(self.amounts)

    def _amounts_in(self, positions: range) -> list[Amount]:
        if self._subject.start is None:
            return []  # Without a heading there is no telling whose price an amount is.
        found = list(islice(self._find(positions), _MOST_AMOUNTS))
        self._places = Counter(_place(element) for _, element, _ in found)
        return with_undercuts([a for one in found for a in self._judged(*one)])

    def _best_of(self, amounts: list[Amount]) -> Amount | None:
        current = [a for a in amounts if not a.verdict.is_former and a.score >= _CONVINCING]
        chosen = best = max(current, key=lambda amount: amount.score, default=None)
        for rival in current:
            if best and self._is_reduction(rival, best):
                chosen = rival
        return None if chosen and chosen.verdict.has("undecided") else chosen

    def current(self) -> Money | None:
        return self._money(self._best) if self._best else None

    @property
    def is_plain(self) -> bool:
        """Whether the current price is marked as one, and stands by the heading."""
        return self._best is not None and self._best.score > _UNBEATEN

    @property
    def element(self) -> Element | None:
        """The element that holds the current price."""
        return self._best.element if self._best else None

    def prominence(self, size: Decimal) -> float:
        """How much an amount looks like the current price; 0 if it is not shown as one."""
        if self._best and self._best.size == size:
            return max(amount.score for amount in self.amounts) + 1
        return max([0, *(a.score for a in self._of_size(size) if not a.verdict.is_former)])

    def currency_of(self, size: Decimal) -> str | None:
        """The currency that is shown beside that amount, or else beside every other."""
        for amounts in (self._of_size(size), self.amounts[:20]):
            if len(codes := {self._money(one).currency for one in amounts} - {None}) == 1:
                return codes.pop()
        return None

    def has_replaced(self, size: Decimal) -> bool:
        """Whether the amount stands beside the current price, as a former one or without tax."""
        best, as_current = self._best, dict.fromkeys(FORMER, False)
        same = [a for a in self._of_size(size) if a.verdict.having(**as_current).score > 0]
        if best is None or not any(abs(one.position - best.position) <= 10 for one in same):
            return False
        if best.size < size:
            return all(one.verdict.is_former for one in same)
        return all(one.verdict.has("without_tax") for one in same) and best.size <= size * MOST_TAX

    def _of_size(self, size: Decimal) -> list[Amount]:
        return [amount for amount in self.amounts if amount.size == size]

    def _money(self, amount: Amount) -> Money:
        # A page's language picks among the dollars, but is too often wrong to place a decimal mark.
        before, after = (*FIGURE.split(amount.text), "")[:2]
        locale = self._locale or self._subject.outline.page.locale
        currency = currency_beside(before, after, locale) or currency_in(amount.text, locale)
        return Money(amount.size, currency)

    def _is_reduction(self, rival: Amount, best: Amount) -> bool:
        """Of two prices side by side with nothing to tell them apart, the higher is the former."""
        is_beside = abs(rival.position - best.position) <= 2 and best.score - rival.score < 0.3
        is_lower = is_beside and best.size / 3 < rival.size < best.size
        return is_lower and self._money(rival).currency == self._money(best).currency

    def _find(self, positions: range) -> Iterator[tuple[int, Element, str]]:
        """Each text that holds an amount, with its position and the element around all of it."""
        seen, texts, outline = set(), self._texts, self._subject.outline
        for position, own in zip(positions, outline.texts[positions.start :], strict=False):
            if len(own) > _LONGEST or not FIGURE.search(own):
                continue
            if _may_be_an_amount(outline.holders[position]):
                element, text = _whole_amount(outline.holder_of(position), whole(own), texts)
                is_a_footnote = element.tag == "sup" and not has_amount(text)
                if (element, text) not in seen and not is_a_footnote and _is_amount(element, text):
                    seen.add((element, text))
                    yield position, element, text

    def _judged(self, position: int, element: Element, text: str) -> Iterator[Amount]:
        """One amount, or several if their labels tell them apart, as in "Was €80 €50"."""
        phrases = phrases_of(text) if len(FIGURE.findall(text)) > 1 else []
        parts = [(phrase.text, phrase.verdict.signals) for phrase in phrases]
        if len({phrase.verdict.score for phrase in phrases}) < 2:
            parts = [_part_to_pay(text, phrases, self._locale)]
        around = self._subject.own_lineage(self._subject.outline.holder_of(position))
        depth = around.index(element) if element in around else 0
        placed = self._signals_of_place(position, element, around, depth)
        if _SOLD_SECOND_HAND.search(self._subject.name or ""):
            placed["second_hand"] = False  # That is what the page sells.
        for part, labelled in parts:
            with suppress(UnreadableError):
                if (price := next(read_prices(part, self._locale), None)) and price.amount > 0:
                    verdict = judge(Scope.PRODUCT, part, around[: depth + 3])
                    verdict = verdict.having(**placed, **labelled)
                    yield Amount(element, part, price.amount, position, verdict)

    def _signals_of_place(
        self, position: int, element: Element, around: list[Element], depth: int
    ) -> dict[str, object]:
        subject, start = self._subject, self._subject.start or 0
        distance = position - start
        is_later = position > subject.next_section
        is_by_a_link = any(map(subject.is_card, around[:4]))
        is_repeated = self._places[_place(element)] > 2
        is_in_listing = is_repeated and any(map(subject.is_card, around[: depth + 5]))
        is_after_sold_out = self._sold_out_at is not None and self._sold_out_at < position
        return {
            "near_heading": 1 / (1 + max(distance, -3 * distance) / 15),
            "far_from_heading": not -15 < distance < 120,
            "concealed": any(outer.is_concealed for outer in around),
            "card_in_later_section": is_later and is_by_a_link,
            "among_other_products": is_in_listing or position >= subject.end,
            "elsewhere": any(map(subject.is_elsewhere, around)),
            "after_sold_out": is_after_sold_out and (is_later or is_by_a_link),
        }


def _part_to_pay(
    text: str, phrases: list[Phrase], locale: str | None
) -> tuple[str, Mapping[str, float]]:
    """Of a text whose amounts have no labels, with a signal if nothing tells them apart."""
    try:
        size = price_to_pay(text, locale).amount if len(phrases) > 1 else None
        if size is None or size == price_in(text, locale).amount:
            return text, {}
        figures = (f"{currency_mark(text)} {phrase.figure[0]}" for phrase in phrases)
        return next((one for one in figures if price_in(one, locale).amount == size), text), {}
    except UnreadableError:
        return text, {"undecided": 1.0}


def _may_be_an_amount(holder: LexborNode) -> bool:
    """A quick look, since most figures have no currency near and are not called a price."""
    around = list(islice(lineage(holder), _WIDEST + 1))
    small = list(takewhile(lambda node: is_small(node, _MOST_PARTS), around[:_WIDEST]))
    return (
        not small
        or has_currency(fold(small[-1].text(separator=" ")))
        or any(PRICE.search(hint_of(node.attributes)) for node in around[: len(small) + 1])
    )


def _is_amount(element: Element, text: str) -> bool:
    if has_amount(text):
        return True
    is_bare = re.fullmatch(r"[^\w(]{0,2}[A-Z]? ?[\d.,'’ ]+[^\d%)]{0,3}", text)
    return bool(is_bare) and any(PRICE.search(e.hint) for e in islice(element.lineage(), 2))


def _whole_amount(
    element: Element, own: str, text_of: Callable[[Element], str]
) -> tuple[Element, str]:
    """An amount is often split over elements: its sign, its units and its cents."""
    best = element, own
    for wider in islice(element.lineage(), _WIDEST):
        is_complete = _CENTS.search(best[1]) and has_currency(best[1])
        if is_complete or not wider.is_small(_MOST_PARTS):
            break
        text = text_of(wider)
        figures = FIGURE.findall(text)
        if len(text) > _LONGEST or len(figures) != 1 or _digits(own) not in _digits(text):
            break
        # Digits from a neighbour belong to this amount only if a mark joins them to it.
        if _digits(figures[0]) != _digits(best[1]):
            if not _CENTS.search(text):
                break
            best = wider, text
        elif not has_currency(best[1]) and has_currency(text):
            best = wider, text
        if is_struck_out(wider.node):
            break
    return best


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _place(element: Element) -> tuple[tuple[str, ...], ...]:
    """Amounts in look-alike places are the cards of a listing."""
    return tuple((outer.tag, *outer.classes[:1]) for outer in islice(element.lineage(), 3))
