"""Which words of two texts differ, as a person would mark them.

Going by lines keeps clauses whole, and going by words alone sees through new line breaks. Both
are tried, and the second is taken if it marks clearly fewer words.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

from scrapline.domain.diff.alignment import Span, as_symbols, differences
from scrapline.domain.diff.words import Words

_SIMILAR = 0.5  # two lines that share this much are one line, edited
_MOST_LINE_PAIRS, _MOST_WORDS_PAIRED = 2500, 20_000
_CHANCE_MATCH = 3  # words; so few between two larger edits are the same only by chance
_SHORTEST_MOVE = 4  # words


def edits_between(old: Words, new: Words) -> list[Span]:
    """Outside them the words are the same, but for the numbers of clauses."""
    return _Aligner(old, new).edits()


class _Aligner:
    def __init__(self, old: Words, new: Words) -> None:
        self._old, self._new = old, new
        self._one, self._two = as_symbols(old.keys(), new.keys())
        # Symbols are shared, so a line with a word that the other text lacks equals none of it.
        self._lines = (
            [self._one[a:b] for a, b in pairwise(old.starts)],
            [self._two[c:d] for c, d in pairwise(new.starts)],
        )

    def edits(self) -> list[Span]:
        was, has = self._lines
        hunks = list(differences(*as_symbols(was, has), Span(0, len(was), 0, len(has))))
        gone = {line for hunk in hunks for line in was[hunk.a : hunk.b]}
        come = {line for hunk in hunks for line in has[hunk.c : hunk.d]}
        moved = {line for line in gone & come if len(line) >= _SHORTEST_MOVE}
        by_lines = [edit for hunk in hunks for edit in self._in_hunk(hunk, moved)]
        if len(hunks) < 2:
            return by_lines
        whole = Span(hunks[0].a, hunks[-1].b, hunks[0].c, hunks[-1].d)
        return _fewer(by_lines, self._by_words(whole))

    def _in_hunk(self, lines: Span, moved: set[str]) -> list[Span]:
        parts = list(self._parts(lines, moved))
        by_lines = [edit for part in parts for edit in self._by_words(part)]
        return by_lines if len(parts) == 1 else _fewer(by_lines, self._by_words(lines))

    def _parts(self, lines: Span, moved: set[str]) -> Iterator[Span]:
        """Each line that was edited or moved by itself, and the stretches between them."""
        a, c = lines.a, lines.c
        for one, two in [*self._pairs(lines, moved), (lines.b, lines.d)]:
            was, has = self._lines[0][a:one], self._lines[1][c:two]
            if moved.isdisjoint([*was, *has]):
                yield from [Span(a, one, c, two)] * bool(was or has)
            else:
                yield from (Span(n, n + 1, c, c) for n in range(a, one))
                yield from (Span(one, one, n, n + 1) for n in range(c, two))
            if one < lines.b:
                yield Span(one, one + 1, two, two + 1)
            a, c = one + 1, two + 1

    def _pairs(self, lines: Span, moved: set[str]) -> list[tuple[int, int]]:
        """The likest lines first, as long as their order holds."""
        from rapidfuzz.distance import Indel

        was, has = self._lines
        is_large = (lines.b - lines.a) * (lines.d - lines.c) > _MOST_LINE_PAIRS
        if is_large or self._in_words(lines).size > _MOST_WORDS_PAIRED:
            return []
        scored = (
            (
                -Indel.normalized_similarity(was[one], has[two]),
                abs(one - lines.a - two + lines.c),
                one,
                two,
            )
            for one in range(lines.a, lines.b)
            for two in range(lines.c, lines.d)
            if was[one] not in moved and has[two] not in moved
        )
        pairs: list[tuple[int, int]] = []
        for score, _, one, two in sorted(scored):
            if -score >= _SIMILAR and all((one - x) * (two - y) > 0 for x, y in pairs):
                pairs.append((one, two))
        return sorted(pairs)

    def _in_words(self, lines: Span) -> Span:
        old, new = self._old.starts, self._new.starts
        return Span(old[lines.a], old[lines.b], new[lines.c], new[lines.d])

    def _by_words(self, lines: Span) -> list[Span]:
        within = self._in_words(lines)
        edits = _joined(differences(self._one, self._two, within))
        for n, edit in enumerate(edits):
            if edit.is_one_sided:
                before = edits[n - 1].b if n else within.a
                after = edits[n + 1].a if n + 1 < len(edits) else within.b
                edits[n] = self._on_whole_lines(edit, edit.a - before, after - edit.b)
        return edits

    def _on_whole_lines(self, edit: Span, left: int, right: int) -> Span:
        """If two lines start alike, "b | a" may be marked as added where "a b |" was."""
        side, words = (self._two, self._new) if edit.a == edit.b else (self._one, self._old)
        start, end = (edit.c, edit.d) if edit.a == edit.b else (edit.a, edit.b)
        least = most = 0
        while -least < left and side[start + least - 1] == side[end + least - 1]:
            least -= 1
        while most < right and side[start + most] == side[end + most]:
            most += 1
        first = bisect_left(words.starts, start + least)
        for line in words.starts[first : bisect_left(words.starts, start + most + 1)]:
            if words.is_a_start(end + line - start):
                return Span(*(position + line - start for position in edit))
        return edit


def _joined(edits: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for edit in edits:
        while joined:
            last = joined[-1]
            gap = edit.a - last.b
            if gap > _CHANCE_MATCH or min(last.size, edit.size) <= 2 * gap:
                break
            edit = Span(last.a, edit.b, joined.pop().c, edit.d)
        joined.append(edit)
    return joined


def _fewer(by_lines: list[Span], by_words: list[Span]) -> list[Span]:
    one, two = (sum(edit.size for edit in edits) for edits in (by_lines, by_words))
    return by_words if two < 0.8 * one else by_lines
