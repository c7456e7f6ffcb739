"""The paragraphs in which two texts differ, each under its heading."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from scrapline.domain.diff.alignment import Span
from scrapline.domain.diff.edits import edits_between
from scrapline.domain.diff.headings import DataHeadings, Headings
from scrapline.domain.diff.words import ANY_LABEL, Words
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import is_link

Kind = Literal["changed", "moved", "renumbered", "stamp"]

_LONGEST_CONTEXT = 400  # words on each side of an edit, in a text that has few line breaks
_RENUMBERED_WORDS = 5
_LONG_TEXT = 80
_IS_A_VALUE = re.compile(
    r"(?i)\(?(yes|no|none|n/a|free|unlimited|ja|nein|oui|non)\)?|\W*|.{0,4}\d[\d\W]*\w{0,3}"
)
_WORDS_OF_A_VALUE, _WORDS_OF_A_LABEL, _LINES_TO_A_LABEL, _ROWS_TO_A_HEADER = 4, 12, 6, 40


@dataclass(frozen=True, slots=True)
class Setting:
    """What a run knew of a text beside its words. A diff is right without it, and plainer."""

    title: str = ""  # of the page
    headings: Mapping[str, int] = field(default_factory=dict)  # the level of each
    stamps: Sequence[str] = ()  # the `new` of each passage that differs only by a stamp

    @classmethod
    def with_headings_of(cls, found: Iterable[Mapping[str, str]], title: str = "") -> "Setting":
        """As much of it as the passages' JSON still tells."""
        paths = [one["heading"].split(" › ") for one in found if one["heading"]]
        parents = {path[0]: 1 for path in paths if path[1:]}
        return cls(title, {path[-1]: 2 for path in paths} | parents)


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    """`old` and `new` are parts of the two texts, as they stand there. One may be empty."""

    heading: str
    old: str
    new: str
    kind: Kind
    start: int  # of `old`, in the old text
    edits: tuple[Span, ...]  # in characters of `old` and `new`
    sections: tuple[str, ...] = ()  # each heading that it is under

    @property
    def mark(self) -> str:
        """By which it is found again, with whatever lines around it."""
        edited = (f"{self.old[a:b]}\n{self.new[c:d]}" for a, b, c, d in self.edits)
        return fingerprint("\n".join(edited))[:12]

    def to_json(self) -> dict[str, str]:
        return {"heading": self.heading, "old": self.old, "new": self.new}


def is_prose(name: str, old: object, new: object) -> bool:
    """Whether a field's diff reads better than 'old → new'."""
    if not (isinstance(old, str) and isinstance(new, str)) or is_link(new):
        return False
    return name in ("text", "rest") or max(len(old), len(new)) > _LONG_TEXT


def passages(old: str, new: str, setting: Setting | None = None) -> list[Passage]:
    """In order. Put in the place of their old parts, they give the new text's words."""
    setting = setting or Setting()
    found = _passages(old, new, tuple(setting.headings.items()))
    stamps = set(setting.stamps)
    return [replace(one, kind="stamp") if one.old and one.new in stamps else one for one in found]


@lru_cache(maxsize=2)  # A run asks for one diff several times: for its rules, and each channel.
def _passages(old: str, new: str, headings: tuple[tuple[str, int], ...]) -> list[Passage]:
    return list(_Diff(Words(old), Words(new), dict(headings)).passages()) if old != new else []


@dataclass(slots=True)
class _Stretch:
    span: Span  # in words
    edits: list[Span]
    kind: Kind = "changed"


class _Diff:
    def __init__(self, old: Words, new: Words, headings: Mapping[str, int]) -> None:
        self._old, self._new, self._known = old, new, headings
        self._headings, self._data = Headings(new, headings), DataHeadings(new)
        self._old_labels = set(old.labels)

    def passages(self) -> Iterator[Passage]:
        old, new = self._old, self._new
        edits = edits_between(old, new)
        real = [e for e in edits if old.words[e.a : e.b] != new.words[e.c : e.d]]
        stretches = self._around(sorted([*real, *self._new_numbers(edits)]))
        self._tell_moves(stretches)
        self._tell_renumberings(stretches)
        end = 0
        for stretch in _with_neighbours_joined(stretches):
            yield self._passage(stretch, end)
            end = stretch.span.b

    def _new_numbers(self, edits: list[Span]) -> Iterator[Span]:
        labels, a, c = self._old.labels, 0, 0
        for edit in [*edits, Span(len(self._old.words), 0, 0, 0)]:
            for one in labels[bisect_left(labels, a) : bisect_left(labels, edit.a)]:
                if self._old.words[one] != self._new.words[two := one - a + c]:
                    yield Span(one, one + 1, two, two + 1)
            a, c = edit.b, edit.d

    def _is_a_break(self, one: int, two: int) -> bool:
        return self._old.is_a_start(one) and self._new.is_a_start(two)

    def _around(self, edits: list[Span]) -> list[_Stretch]:
        """Each edit, out to the line breaks that both texts have. Those that meet become one."""
        found: list[_Stretch] = []
        for n, edit in enumerate(edits):
            before = found[-1].span.b if found else 0
            after = edits[n + 1].a if n + 1 < len(edits) else len(self._old.words)
            left = right = 0
            while left < min(edit.a - before, _LONGEST_CONTEXT):
                if self._is_a_break(edit.a - left, edit.c - left):
                    break
                left += 1
            while right < min(after - edit.b, _LONGEST_CONTEXT):
                if self._is_a_break(edit.b + right, edit.d + right):
                    break
                right += 1
            span = Span(edit.a - left, edit.b + right, edit.c - left, edit.d + right)
            if found and span.a == before and not self._is_a_break(span.a, span.c):
                found[-1].span = found[-1].span._replace(b=span.b, d=span.d)
                found[-1].edits.append(edit)
            else:
                found.append(_Stretch(span, [edit]))
        return found

    def _tell_moves(self, stretches: list[_Stretch]) -> None:
        lone = [one for one in stretches if one.span.is_one_sided]
        sides = [(self._old.keys(), self._old), (self._new.keys(), self._new)] if lone[1:] else []
        lines: list[set[tuple[str, ...]]] = []
        for one in lone if sides else ():
            is_added = one.span.a == one.span.b
            (keys, words), (start, end) = (
                sides[is_added],
                one.span[2:] if is_added else one.span[:2],
            )
            starts = words.starts[bisect_left(words.starts, start) : bisect_left(words.starts, end)]
            lines.append(
                {tuple(keys[a:b]) for a, b in zip(starts, [*starts[1:], end], strict=False)}
            )
        marked = list(zip(lone, lines, strict=False))
        gone = {line for one, own in marked if one.span.c == one.span.d for line in own}
        both = gone & {line for one, own in marked if one.span.a == one.span.b for line in own}
        for one, own in marked:
            if own and own <= both and any(len(set(line) - {ANY_LABEL}) > 2 for line in own):
                one.kind = "moved"

    def _tell_renumberings(self, stretches: list[_Stretch]) -> None:
        """Only beside a clause that came or went: a lone new number may be the very news."""
        if not any(edit.size > 2 for one in stretches for edit in one.edits):
            return
        for one in stretches:
            (first, *others), span = one.edits, one.span
            if (
                not others
                and first.a in self._old_labels
                and first.size == 2
                and not first.is_one_sided
            ):
                kept = min(_RENUMBERED_WORDS, span.b - first.b)
                one.span, one.kind = span._replace(b=first.b + kept, d=first.d + kept), "renumbered"

    def _passage(self, stretch: _Stretch, earliest: int) -> Passage:
        old, new, span = self._old, self._new, stretch.span
        if stretch.kind == "changed" and not span.is_one_sided:
            more = self._words_to_its_label(span, earliest)
            span = span._replace(a=span.a - more, c=span.c - more)
        was, has = old.slice(span.a, span.b), new.slice(span.c, span.d)

        def placed(words: Words, first: int, start: int, end: int, size: int) -> Iterator[int]:
            for offset in (words.offset(start), words.end_of(start, end)):
                yield min(offset - words.offset(first), size)

        edits = tuple(
            Span(*placed(old, span.a, e.a, e.b, len(was)), *placed(new, span.c, e.c, e.d, len(has)))
            for e in stretch.edits
        )
        first_line = was.partition("\n")[0]
        heading = first_line if not has and first_line in self._known else ""
        if self._data:
            heading = self._data.over(span.c, span.d - 1)
        else:
            heading = heading or self._headings.above(span.c - (not has))
        return Passage(
            heading=heading,
            old=was,
            new=has,
            kind=stretch.kind,
            start=old.offset(span.a),
            edits=edits,
            sections=self._headings.all_above(span.c - (not has)),
        )

    def _words_to_its_label(self, span: Span, earliest: int) -> int:
        """A bare value, as "Yes" is under "Refunds", says nothing without the line above it."""
        new, start = self._new, span.c
        is_in_a_table = span.d - span.c <= _WORDS_OF_A_LABEL and is_a_row(new.slice(span.c, span.d))
        is_bare = is_in_a_table or _is_a_value(new, span.c, span.d)
        if not (is_bare and self._is_a_break(span.a, span.c)):
            return 0
        if new.slice(span.c, span.d) in self._known:  # a heading needs no label
            return 0
        line = bisect_left(new.starts, span.c)
        reach = _ROWS_TO_A_HEADER if is_in_a_table else _LINES_TO_A_LABEL
        for above in reversed(new.starts[max(0, line - reach) : line]):
            is_free = span.a - (span.c - above) >= earliest
            if not is_free or start - above > _WORDS_OF_A_LABEL or self._headings.starts_at(above):
                break
            line_above = new.slice(above, start)
            is_a_label = not (_IS_A_VALUE.fullmatch(line_above) or is_a_row(line_above))
            start = above
            if is_a_label:
                break
        return span.c - start


def _is_a_value(text: Words, start: int, end: int) -> bool:
    return end - start <= _WORDS_OF_A_VALUE and not re.search(
        r"[:=\n]\s|[^\d][.!?]$", text.slice(start, end)
    )


def is_a_row(line: str) -> bool:
    """Of a table, as "Refunds Yes No" is. Its columns are named further up."""
    cells = line.split()
    return len(cells) > 2 and "=" not in cells and all(map(_IS_A_VALUE.fullmatch, cells[-2:]))


def _with_neighbours_joined(stretches: list[_Stretch]) -> Iterator[_Stretch]:
    """Lines that were added together are one passage, and so are those that went together."""
    last: _Stretch | None = None
    for one in stretches:
        if (
            last
            and last.kind == one.kind
            and (last.span.b, last.span.d) == (one.span.a, one.span.c)
        ):
            both = Span(last.span.a, one.span.b, last.span.c, one.span.d)
            if both.is_one_sided:
                last = _Stretch(both, [both], one.kind)
                continue
        if last:
            yield last
        last = one
    if last:
        yield last
