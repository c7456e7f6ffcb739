"""The amounts that a page shows, weighed to find the main product's current price."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from scrapline.domain.money import Money
from scrapline.extract.product.layout import Layout, is_concealed, is_small
from scrapline.page.documents.visible import (
    amount_text_of,
    fold,
    is_struck_out,
    lineage,
    text_of,
)
from scrapline.page.values.currencies import currency_beside, currency_in, has_currency
from scrapline.page.values.numbers import UnreadableError, read_prices
from scrapline.page.values.prices import is_bare, is_extra_amount, joined
from scrapline.page.words import words

# These are matched against an element's hint.
PRICE = re.compile("price|prix|preis|preci|prezz|prijs|preco|pris|cena|fiyat|harga|money")
CURRENT = words(
    "current|now|live|sales?|special|final|actual|our|new|offer|sell|selling|reduced|discounted"
)
FORMER = words(
    "old|was|before|prev|previous|former|orig|original|list|compare|rrp|msrp|uvp|retail|crossed"
    "|cross|strike|strikethrough|striked|struck|through|barre"
)
SIDE = words(
    "save|savings?|shipping|delivery|freight|instal+ments?|monthly|month|financ[a-z]+|credit|unit"
    "|per|ppu|fee|deposit|points|bonus|coupon|warranty|protection|tiers?|member|filter|subtotal"
)
NET = words("(?<!including )(?<!incl )(?<!inc )(?<!with )(?:tax|vat)|excl|excluding|ex|net|netto")
# And these against the words around an amount.
_FORMER_LABEL = re.compile(
    r"\b(was|rrp|msrp|uvp|statt|compare at|antes|avant|prima|原價|原价|定価|정가"
    r"|(list|retail|old|normal|reg(ular)?\.?|original(ly)?)( price)?)\W*$",
    re.I,
)
SIDE_LABEL = re.compile(
    r"\b(sav(e|ings?)|ship(ping|s)?|deliver(y|ed)|postage|orders?|over|above|spend|months?|mo|weeks?"
    r"|payments?|instal+ments?|versand|sparen?|livraison|économisez|envío|ahorr[ao]s?|cuotas"
    r"|risparmi|spedizione|frete|доставка|экономия)\b|省|送料"
    r"|運費|运费|배송|/ ?(kg|l|100)\b|\d ?x\b",
    re.I,
)
_NET_LABEL = re.compile(
    r"\b(ex|excl|excluding|without|before|zzgl|ohne|hors|sin|bez"
    r"|без)\b\.? ?(vat|tax|gst|mwst|iva|tva|dph|ндс)",
    re.I,
)
_FIGURE = re.compile(r"\d(?:[\d.,'’]|[ ](?=\d{3})|(?<=[.,])[ ](?=\d\d\b)| ?€ ?(?=\d\d\b(?![.,])))*")
_REDUCED_TO = re.compile(
    r".*\d.*?\b(?:now|por|jetzt|nur|ahora|maintenant|ora|nu)\b:? (?=\D{0,4}\d)", re.I
)
_LONGEST, _MOST_AMOUNTS = 50, 400
_WIDEST, _MOST_PARTS = 4, 12  # the levels and elements over which one amount may be spread
_CONVINCING = 2.5
_MOST_TAX = Decimal("1.28")


@dataclass(frozen=True, slots=True)
class Amount:
    index: int  # into the layout's texts
    node: LexborNode
    text: str
    size: Decimal
    currency: str | None


@dataclass(frozen=True, slots=True)
class _Candidate:
    amount: Amount
    score: float
    former: bool
    net: bool  # without tax


class ShownPrices:
    def __init__(
        self,
        layout: Layout,
        locale: str | None,
        page_locale: str | None,
        *,
        sold_out_at: int | None = None,  # the text that says so
    ) -> None:
        self._layout, self._locale, self._page_locale = layout, locale, page_locale
        self._sold_out_at = sold_out_at
        # Without a heading there is no telling whose price an amount is.
        self._amounts = [] if layout.start is None else list(islice(self._find(), _MOST_AMOUNTS))
        self._places = Counter(_place(amount.node) for amount in self._amounts)
        self._candidates = [self._judge(amount) for amount in self._amounts]
        current = [c for c in self._candidates if not c.former and c.score >= _CONVINCING]
        self._best = best = max(current, key=lambda candidate: candidate.score, default=None)
        # Of two prices side by side with nothing else between them, the higher is the former.
        for rival in current:
            if best and _is_reduction(rival, best):
                self._best = rival

    def current(self) -> Money | None:
        return self._money(self._best.amount) if self._best else None

    @property
    def element(self) -> LexborNode | None:
        """That holds the current price."""
        return self._best.amount.node if self._best else None

    def prominence(self, size: Decimal) -> float:
        """How much an amount looks like the current price; 0 if it is not shown as one."""
        if self._best and self._best.amount.size == size:
            return max(one.score for one in self._candidates) + 1
        return max([0, *(c.score for c in self._of_size(size) if not c.former)])

    def currency_of(self, size: Decimal) -> str | None:
        """As it is shown beside that amount, or else beside every other."""
        for amounts in ([c.amount for c in self._of_size(size)], self._amounts[:20]):
            if len(codes := {self._money(one).currency for one in amounts} - {None}) == 1:
                return codes.pop()
        return None

    def has_replaced(self, size: Decimal) -> bool:
        """Whether the amount stands beside the current price, as a former one or without tax."""
        best = self._best
        same = [one for one in self._of_size(size) if one.score > 0]
        if best is None or not any(abs(c.amount.index - best.amount.index) <= 10 for c in same):
            return False
        if best.amount.size < size:
            return all(one.former for one in same)
        return all(one.net for one in same) and best.amount.size <= size * _MOST_TAX

    def _of_size(self, size: Decimal) -> list[_Candidate]:
        return [one for one in self._candidates if one.amount.size == size]

    def _money(self, amount: Amount) -> Money:
        # A page's language picks among the dollars, but is too often wrong to place a decimal mark.
        before, after = (*_FIGURE.split(amount.text), "")[:2]
        locale = self._locale or self._page_locale
        currency = currency_beside(before, after, locale) or currency_in(amount.text, locale)
        return Money(amount.size, currency)

    def _text_of(self, node: LexborNode) -> str:
        text = amount_text_of(node)
        with suppress(UnreadableError):
            return joined(text)
        return text

    def _doubts(self, amount: Amount, own: list[LexborNode]) -> float:
        """What tells against an amount, beyond the words in its classes."""
        layout, start = self._layout, self._layout.start or 0
        between = (node for node, _ in layout.texts[start + 1 : amount.index])
        is_in_a_later_section = any(node.tag in ("h2", "h3") for node in between)
        is_beside_a_link = any(map(layout.is_card, own[:4]))
        is_after_sold_out = self._sold_out_at is not None and self._sold_out_at < amount.index
        before, after = (*_FIGURE.split(amount.text), "")[:2]
        signals = (
            (5.0, is_after_sold_out and (is_in_a_later_section or is_beside_a_link)),
            (1.0, is_in_a_later_section and is_beside_a_link),
            (2.0, is_extra_amount(before, after)),
            (0.4, not is_bare(amount.text)),
        )
        return sum(weight for weight, present in signals if present)

    def _find(self) -> Iterator[Amount]:
        seen = set()
        for index, (parent, own) in enumerate(self._layout.texts):
            if len(own) > _LONGEST or not re.search(r"\d", own):
                continue
            if not self._may_be_an_amount(parent):
                continue
            node, text = _whole_amount(parent, own, self._text_of)
            text = _REDUCED_TO.sub("", text) if len(_FIGURE.findall(text)) == 2 else text
            if (node.mem_id, text) in seen or not self._is_amount(node, text):
                continue
            seen.add((node.mem_id, text))
            try:
                price = next(read_prices(text, self._locale), None)
            except UnreadableError:
                continue
            if price and price.amount > 0:
                yield Amount(index, node, text, price.amount, price.currency)

    def _may_be_an_amount(self, parent: LexborNode) -> bool:
        """A quick look, since most figures have no currency near and are not called a price."""
        around = list(islice(lineage(parent), _WIDEST + 1))
        small = list(takewhile(lambda node: is_small(node, _MOST_PARTS), around[:_WIDEST]))
        if not small:
            return True
        if has_currency(fold(small[-1].text(separator=" "))):
            return True
        return any(PRICE.search(self._layout.hint(node)) for node in around[: len(small) + 1])

    def _is_amount(self, node: LexborNode, text: str) -> bool:
        for figure in _FIGURE.finditer(text):
            before, after = text[: figure.start()].split()[-1:], text[figure.end() :].split()[:1]
            if "€" in figure[0]:
                return True
            if has_currency("".join(before)[-5:]) or has_currency("".join(after)[:7]):
                return True
        bare = re.fullmatch(r"[^\w(]{0,2}[A-Z]? ?[\d.,'’ ]+[^\d%)]{0,3}", text)
        return bool(bare) and any(
            PRICE.search(self._layout.hint(n)) for n in islice(lineage(node), 2)
        )

    def _judge(self, amount: Amount) -> _Candidate:
        layout, text = self._layout, amount.text
        own = list(layout.own_lineage(layout.texts[amount.index][0]))
        depth = next((i for i, node in enumerate(own) if node.mem_id == amount.node.mem_id), 0)
        hints = [layout.hint(node) for node in own[: depth + 3]]
        close = " | ".join(hints[: depth + 2])
        parent = amount.node.parent
        sentence = text_of(parent) if parent and is_small(parent, 5) else text
        if len(sentence) > 80 or (
            len(_FIGURE.findall(sentence)) > 1 and PRICE.search(hints[depth])
        ):
            sentence = text
        label = text if PRICE.search(hints[depth]) and len(sentence) > 40 else sentence
        distance = amount.index - (layout.start or 0)
        in_listing = self._places[_place(amount.node)] > 2 and any(
            map(layout.is_card, own[: depth + 5])
        )
        is_net = bool(NET.search(close) or _NET_LABEL.search(sentence))
        signals = (
            (2.0, any(map(PRICE.search, hints))),
            (1.0, has_currency(text)),
            (0.7, CURRENT.search(close)),
            (0.5, any(node.attrs.get("itemprop") == "price" for node in own[: depth + 2])),
            (3 / (1 + max(distance, -3 * distance) / 15), True),
            (-1.5, not -15 < distance < 120),
            (-1.0, len(text) > 30),
            (-1.0, re.search(r"\d\W{0,4}[-–]\W{0,4}\d", sentence)),  # a range
            (-1.5, is_net),
            (-2.0, any(map(is_concealed, own))),
            (-3.0, SIDE.search(close)),
            (-3.0, SIDE_LABEL.search(label)),
            (-4.0, in_listing or amount.index >= layout.end),
            (-5.0, any(map(layout.is_elsewhere, own))),
        )
        score = sum(weight for weight, present in signals if present)
        is_former = self._is_former(amount, own[: depth + 3], hints[: depth + 2])
        return _Candidate(amount, score - self._doubts(amount, own), is_former, is_net)

    def _is_former(self, amount: Amount, nodes: list[LexborNode], hints: list[str]) -> bool:
        if any(map(is_struck_out, nodes)):
            return True
        # The innermost hint that says either way decides.
        for hint in hints:
            former = FORMER.search(hint) and (hint is hints[0] or PRICE.search(hint))
            if former or CURRENT.search(hint):
                return bool(former) and (not CURRENT.search(hint) or self._is_undercut(amount))
        before = self._layout.texts[amount.index - 1][1][-30:] if amount.index else ""
        label = re.split(r"[^\w\s.:]|\d", amount.text)[0].strip() or before
        said = _FORMER_LABEL.search(label)
        if said and not re.match("reg|normal|list|retail", said[0], re.I):
            return True
        # Many themes call every price "regular", whether or not there is a sale.
        return bool(said or any("regular" in hint for hint in hints)) and self._is_undercut(amount)

    def _is_undercut(self, amount: Amount) -> bool:
        return any(
            abs(other.index - amount.index) < 6
            and other.size < amount.size
            and other.index < self._layout.end
            and not SIDE_LABEL.search(other.text)
            and not any(p.search(self._layout.hint(other.node)) for p in (SIDE, NET))
            for other in self._amounts
        )


def _is_reduction(rival: _Candidate, best: _Candidate) -> bool:
    one, other = rival.amount, best.amount
    beside = abs(one.index - other.index) <= 2 and best.score - rival.score < 0.3
    return beside and one.currency == other.currency and other.size / 3 < one.size < other.size


def _whole_amount(
    node: LexborNode, own: str, text_in: Callable[[LexborNode], str]
) -> tuple[LexborNode, str]:
    """An amount is often split over elements: its sign, its units and its cents."""
    best = node, own
    for wider in islice(lineage(node), _WIDEST):
        if not is_small(wider, _MOST_PARTS):
            break
        text = text_in(wider)
        figures = _FIGURE.findall(text)
        if len(text) > _LONGEST or len(figures) != 1 or _digits(own) not in _digits(text):
            break
        # Digits from a neighbour belong to this amount only if a mark joins them to it.
        if _digits(figures[0]) != _digits(best[1]):
            if not re.search(r"[.,€] ?\d\d(?!\d)", text):
                break
            best = wider, text
        elif not has_currency(best[1]) and has_currency(text):
            best = wider, text
        if is_struck_out(wider):
            break
    return best


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _place(node: LexborNode) -> tuple[tuple[str | None, str], ...]:
    """Amounts in look-alike places are the cards of a listing."""
    return tuple((n.tag, n.attrs.sget("class").partition(" ")[0]) for n in islice(lineage(node), 3))
