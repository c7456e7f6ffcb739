"""The signals for and against an amount being the price to pay, from the markup around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile

from scrapline.page.documents.visible import is_struck_out
from scrapline.page.outline import Element
from scrapline.page.prices.markup import signals_of_hint
from scrapline.page.values.prices import (
    has_amount,
    is_bare,
    signals_of_label,
    undercuts,
    whole,
)
from scrapline.page.weights import Scope, Verdict
from scrapline.page.words import (
    CURRENT_HINT,
    FIGURE,
    INSTALMENT,
    PRICE,
    SAVING,
    SECOND_HAND,
    SHIPPING,
    SIDE_HINT,
    WITHOUT_TAX,
    WITHOUT_TAX_HINT,
    words,
)

_CURRENT, _SIDE, _NET = words(CURRENT_HINT), words(SIDE_HINT), words(WITHOUT_TAX_HINT)
_SIDE_WORDS = re.compile(
    rf"\b({SAVING}|{SHIPPING}|{INSTALMENT}|ships?|delivered|orders?|over|above|spend|mo|weeks?)\b"
    r"|(?<!non.)\bmember(s?['’]?s? price\b|s:)|\bfor members\b"
    r"|省|送料|運費|运费|배송|/ ?(kg|l|100)\b|\d ?x\b",
    re.I,
)
_SECOND_HAND = re.compile(rf"\b({SECOND_HAND})\b", re.I)
_NET_WORDS = re.compile(rf"\b{WITHOUT_TAX}", re.I)
_SENTENCE, _BOX = 60, 160  # characters
_MOST_PARTS = 30  # elements
_REACH = 10  # texts between a list price and the price that undercuts it
_NOT_A_RIVAL = ("side_hint", "side_words", "side_label", "without_tax", "second_hand", "elsewhere")


@dataclass(frozen=True, slots=True)
class Amount:
    element: Element | None  # None for a value that is not in a page's markup
    text: str
    size: Decimal
    position: int  # how many of the page's texts come before it
    verdict: Verdict

    @property
    def score(self) -> float:
        return self.verdict.score


def judge(scope: Scope, text: str, around: Sequence[Element], hint: str = "") -> Verdict:
    """`around` is the amount's element and its near ancestors. `hint` stands in if it has none."""
    hints = [element.hint for element in around] or [hint]
    # What is said around an amount is said of it, as far out as there is no other figure.
    figures = _figures(text)
    parts = {p for f in figures for p in (f, f[:-3], f[:-2], f[-2:], re.sub(r"\D", "", f))}
    own = list(takewhile(lambda e: _holds_only(e, parts), around))
    own_hints = hints[: len(own) or 1]
    close = " | ".join(own_hints)
    sentence = whole(next((e.text for e in reversed(own) if len(e.text) < _SENTENCE), text))
    is_box = len(figures) > 1 and bool(around and not around[0].is_small(1))
    is_current = _CURRENT.search(close)
    # A box holds the labels of all its amounts, so they say nothing of it.
    said = "" if is_box else sentence
    before, after = (*FIGURE.split(said), "")[:2]
    label = own[0].text_before if own and said and not is_current else ""
    called, labelled = _called(own_hints), signals_of_label(before, after, label)
    signals = {
        "named_a_price": any(map(PRICE.search, hints)),
        "marked_up_as_price": any(e.attributes.get("itemprop") == "price" for e in around[:2]),
        "has_currency": has_amount(text) or (sentence != text and has_amount(sentence)),
        "called_current": is_current,
        "without_tax": _NET.search(close) or _NET_WORDS.search(said),
        "struck_out": called.get("struck_out") or any(is_struck_out(e.node) for e in around),
        "called_former": called.get("called_former") or labelled["called_former"],
        "called_list_price": called.get("called_list_price") or labelled["called_list_price"],
        "side_hint": _SIDE.search(close),
        "side_words": _SIDE_WORDS.search(said),
        "side_label": labelled["side_label"],
        "second_hand": _SECOND_HAND.search(said),
        "percentage": "%" in text and not has_amount(text),
        "concealed": any(element.is_concealed for element in around),
        "not_bare": not is_bare(text),
        "long_text": len(text) > 30,
        "prose": len(re.findall(r"[^\W\d]{4,}", text)) > 1 and not PRICE.search(close),
        "range": re.search(r"\d\W{0,4}[-–]\W{0,4}\d", sentence),
        "several_amounts": is_box,
    }
    return Verdict.of(scope, signals)


def with_undercuts(amounts: Sequence[Amount]) -> list[Amount]:
    """The amounts, with each list price marked that has a lower price near it."""
    rivals = [a for a in amounts if not (a.verdict.is_former or a.verdict.has(*_NOT_A_RIVAL))]

    def is_undercut(amount: Amount) -> bool:
        return amount.verdict.has("called_list_price") and any(
            abs(rival.position - amount.position) <= _REACH
            and undercuts(rival.size, amount.size)
            and (is_bare(rival.text) or rival.verdict.has("named_a_price"))
            and not rival.verdict.has("among_other_products")
            for rival in rivals
        )

    return [
        replace(a, verdict=a.verdict.having(undercut=True)) if is_undercut(a) else a
        for a in amounts
    ]


def _called(hints: Sequence[str]) -> dict[str, bool]:
    """What the innermost hint that says either way calls the amount."""
    for hint in hints:
        signals, is_current = signals_of_hint(hint), _CURRENT.search(hint)
        if any(signals.values()):
            # `sale-price--old` says both, so only a lower price beside it can decide.
            return {"called_list_price": True} if is_current else signals
        if is_current:
            break
    return {}


def _holds_only(element: Element, parts: set[str]) -> bool:
    """Whether the element has no other figure. The units or cents of one are not another."""
    return (
        element.is_small(_MOST_PARTS)
        and len(element.text) < _BOX
        and _figures(element.text) <= parts
    )


@lru_cache(maxsize=1024)
def _figures(text: str) -> frozenset[str]:
    return frozenset(FIGURE.findall(whole(text)))
