"""Where two sequences differ, in bounded time and memory."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

# The exact answer takes one bit for each pair of members, so longer sequences are split first.
_MOST_PAIRS = 8000**2
_ANCHOR_LENGTHS, _ANCHORS_TRIED = (10, 3), 9
_MOST_SYMBOLS = 0x10FFFF - 2


class Span(NamedTuple):
    """`old[a:b]` became `new[c:d]`."""

    a: int
    b: int
    c: int
    d: int

    @property
    def size(self) -> int:
        return self.b - self.a + self.d - self.c

    @property
    def is_one_sided(self) -> bool:
        return self.a == self.b or self.c == self.d


def as_symbols(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[str, str]:
    """One character for each member, since strings are sliced and searched fastest."""
    others = set(new)
    shared = (member for member in dict.fromkeys(old) if member in others)
    symbols = dict(zip(shared, map(chr, range(2, _MOST_SYMBOLS)), strict=False))
    # What only one side has matches nothing, so it needs no symbol of its own.
    one, two = (
        "".join([symbols.get(m, lone) for m in side]) for side, lone in ((old, "\0"), (new, "\1"))
    )
    return one, two


def differences(old: str, new: str, within: Span) -> Iterator[Span]:
    """In order. What lies between them is the same on both sides."""
    from rapidfuzz.distance import Indel, Postfix, Prefix  # slow to import, and few runs need it

    a, b, c, d = within
    same = Prefix.similarity(old[a:b], new[c:d])
    a, c = a + same, c + same
    same = Postfix.similarity(old[a:b], new[c:d])
    b, d = b - same, d - same
    if a == b or c == d:
        yield from [Span(a, b, c, d)] * (a < b or c < d)
    elif (b - a) * (d - c) <= _MOST_PAIRS:
        one, two = a, c
        for block in Indel.opcodes(old[a:b], new[c:d]).as_matching_blocks():
            if (one, two) != (a + block.a, c + block.b):
                yield Span(one, a + block.a, two, c + block.b)
            one, two = a + block.a + block.size, c + block.b + block.size
    elif anchor := _anchor(old, new, Span(a, b, c, d)):
        yield from differences(old, new, Span(a, anchor[0], c, anchor[1]))
        yield from differences(old, new, Span(anchor[0] + 1, b, anchor[1] + 1, d))
    else:
        yield Span(a, b, c, d)


def _anchor(old: str, new: str, within: Span) -> tuple[int, int] | None:
    """A place that both sides share. Of several, the one least likely to have moved."""
    a, b, c, d = within
    for length in _ANCHOR_LENGTHS:
        found = []
        for step in range(1, _ANCHORS_TRIED + 1):
            share = 0.1 + 0.8 * step / (_ANCHORS_TRIED + 1)
            one, expected = a + int((b - a) * share), c + int((d - c) * share)
            sought = old[one : min(one + length, b)]
            places = new.find(sought, expected, d), new.rfind(sought, c, min(expected + length, d))
            if shifts := [(place - expected, one, place) for place in places if place >= 0]:
                found.append(min(shifts, key=lambda shift: abs(shift[0])))
        if found:
            return sorted(found)[len(found) // 2][1:]
    return None
