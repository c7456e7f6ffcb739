"""Changes in words, for messages, the command line and the dashboard alike."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, Literal

from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import as_number, currency_of, is_link, name_of, percent_change, show
from scrapline.domain.money import Money
from scrapline.domain.plurals import count
from scrapline.domain.spec.repairs import in_words

Piece = tuple[Literal["same", "removed", "added"], str]

_LONG_TEXT = 80
_CONTEXT_WORDS = 6
# Thai, Lao, Khmer, Chinese and Japanese put no spaces between words, so each character is one.
_UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u3001-\u9fff\uf900-\ufaff\uff00-\uffef"
_WORD = re.compile(rf" ?(?:[{_UNSPACED}]|[^ {_UNSPACED}]+)")
# Matching takes one bit of memory for each pair of words, so a larger rewrite is shown whole.
_MOST_PAIRS = 30_000**2


def subject(change: Change, scrap: str) -> str:
    """What a reader would call the item."""
    if name := name_of(change.item):
        return name
    if change.key is not None:
        return show(change.key)
    if change.kind == "changed":
        return scrap
    texts = (v for v in change.item.values() if isinstance(v, str) and v and not is_link(v))
    return next(texts, scrap)


def movement(old: Any, new: Any) -> str:
    """For example, '449.00 → 399.00 EUR (−11%)'."""
    was = Money.of(old)
    before = f"{was.amount:f}" if was and was.currency == currency_of(new) else show(old)
    percent = percent_change(old, new)
    return f"{before} → {show(new)}" + (f" ({signed(float(percent))})" if percent else "")


def signed(percent: float) -> str:
    size = abs(percent)
    return f"{'−' if percent < 0 else '+'}{size:{'.0f' if size >= 1 else '.1g'}}%"


def is_prose(name: str, old: Any, new: Any) -> bool:
    """Whether a diff reads better than 'old → new'."""
    if not (isinstance(old, str) and isinstance(new, str)) or is_link(new):
        return False
    return name in ("text", "rest") or max(len(old), len(new)) > _LONG_TEXT


def describe(change: Change, scrap: str, *, already: bool = False) -> list[str]:
    """One line for the item, then the lines of any text that changed."""
    who = " ".join(subject(change, scrap)[:120].split())
    if change.kind != "changed":
        figures = [f"{k} {show(v)}" for k, v in change.item.items() if as_number(v) is not None]
        what = f"already {' and '.join(change.rules)}" if already else change.kind
        return [f"{who}: {what}" + (f" ({', '.join(figures[:3])})" if figures else "")]
    moves: list[str] = []
    lines: list[str] = []
    for name, old in change.old.items():
        new = change.item.get(name)
        if is_prose(name, old, new):
            moves.append(f"{name} changed")
            lines += _line_diff(old, str(new))
        else:
            moves.append(f"{name} {movement(old, new)}")
    return [f"{who}: {', '.join(moves)}", *lines]


def about_repair(repair: Mapping[str, Any] | None, scrap: str) -> list[str]:
    """A line for each selector. Of a proposal, also what it gives and how to accept it."""
    if repair is None:
        return []
    lines = [
        f"{where}: {old} → {new}" for where, old, new in in_words(repair["old"], repair["new"])
    ]
    if "verdict" not in repair:
        return lines
    items = (", ".join(show(value) for value in item.values()) for item in repair["items"][:3])
    return [
        f"A repair is proposed. {repair['reason']}",
        *lines,
        f"It gives {count(repair['item_count'], 'item')}:",
        *(f"- {' '.join(item.split())[:160]}" for item in items),
        f"To use it: scrapline repair {shlex.quote(scrap)} --accept",
    ]


def word_diff(old: str, new: str) -> Iterator[list[Piece]]:
    """Each passage that differs, word by word, with a little of the text around it.

    A piece starts with the space before it, if it has one.
    """
    for before, after in _differing(old.splitlines(), new.splitlines(), keep_same=False):
        words = [
            _WORD.findall(" " + " ".join(" ".join(lines).split())) for lines in (before, after)
        ]
        pieces: list[Piece] = []
        for gone, come in _differing(*words, keep_same=True):
            if gone != come:
                pieces += [("removed", "".join(gone)), ("added", "".join(come))]
            elif len(gone) > 2 * _CONTEXT_WORDS:
                around = [*gone[:_CONTEXT_WORDS], " …", *gone[-_CONTEXT_WORDS:]]
                pieces.append(("same", "".join(around)))
            else:
                pieces.append(("same", "".join(gone)))
        yield [piece for piece in pieces if piece[1]]


def list_diff(old: list[Any], new: list[Any]) -> list[Piece]:
    """The members that went and came. None did, if only the order changed."""
    before, after = Counter(map(show, old)), Counter(map(show, new))
    gone: list[Piece] = [("removed", text) for text in (before - after).elements()]
    return [*gone, *(("added", text) for text in (after - before).elements())]


def _line_diff(old: str, new: str) -> Iterator[str]:
    for pieces in word_diff(old, new):
        for sign, side in (("−", "removed"), ("+", "added")):
            if line := "".join(text for kind, text in pieces if kind in ("same", side)).strip():
                yield f"{sign} {line}"


def _differing(
    old: list[str], new: list[str], *, keep_same: bool
) -> Iterator[tuple[list[str], list[str]]]:
    from rapidfuzz.distance import Indel, Postfix, Prefix  # slow to import, and few runs need it

    shared = Prefix.similarity(old, new) + Postfix.similarity(old, new)
    if max(0, len(old) - shared) * max(0, len(new) - shared) > _MOST_PAIRS:
        yield old, new
        return
    for is_same, group in groupby(Indel.opcodes(old, new), lambda one: one.tag == "equal"):
        first, *_ = steps = list(group)
        if keep_same or not is_same:
            yield (
                old[first.src_start : steps[-1].src_end],
                new[first.dest_start : steps[-1].dest_end],
            )
