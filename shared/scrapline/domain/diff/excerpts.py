"""Passages as a person reads them: every changed word, a little context, and the rest in brief."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any, Literal

from scrapline.domain.diff.passages import Passage, is_a_row
from scrapline.domain.diff.words import LABEL, WORD
from scrapline.domain.plurals import count

Piece = tuple[Literal["same", "removed", "added"], str]

_CONTEXT_WORDS, _GIST_CONTEXT, _GIST_WORDS = 20, 4, 10
_SHORT_PIECE = 150
_PLAIN_TO_SEE, _MOST_NAMED = 240, 4  # characters of both sides; edits
_JSON_MEMBER, _NAMED_VALUE = re.compile(r'"([^"]*)":'), re.compile(r"(\S+) =")
_ENDS_A_SENTENCE = re.compile(r"[^\W\d]{3}[.!?]\s+$|[。！？]\s*$")


@dataclass(frozen=True, slots=True, kw_only=True)
class Excerpt:
    heading: str = ""
    remark: str = ""  # in the place of pieces, for what is only said
    mark: str = ""  # its passage's
    # The same text is in `old` and `new` twice, since it may be wrapped in two ways.
    old: list[Piece] = field(default_factory=list)
    new: list[Piece] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.heading + self.remark) + sum(len(t) for _, t in (*self.old, *self.new))

    @property
    def inline(self) -> Iterator[Piece]:
        """Both sides as one text."""
        if not (self.old and self.new):
            yield from self.old or self.new
            return
        spaces = ("", "")
        for was, has in zip(self.old, self.new, strict=True):
            if has[0] == "same":
                # After a word that only one side has, only that side has a space.
                gap = " " * (was[1][:1].isspace() and not has[1][:1].isspace())
                yield "same", gap + has[1]
                spaces = was[1][-1:], has[1][-1:]
                continue
            if was[1] and spaces[0].isspace() and not spaces[1].isspace():
                yield "same", " "
            both = [piece for piece in (was, has) if piece[1]]
            yield from both[:1]
            yield from (
                [("same", "\n" if "\n" in was[1] + has[1] else " "), both[1]] if both[1:] else ()
            )

    def cut_to(self, size: int) -> "Excerpt":
        """For a passage that is too long by itself. It says how much is missing."""

        long = sum(len(text) > _SHORT_PIECE for _, text in (*self.old, *self.new))
        most = max(size // max(long, 1), _SHORT_PIECE)

        def shorter(kind: Any, text: str) -> Piece:
            if len(text) <= most:
                return kind, text
            return kind, f"{text[:most]}… (and {count(len(text[most:].split()), 'more word')})"

        pieces = max(size // 200, 3)
        old, new = ([shorter(*piece) for piece in side[:pieces]] for side in (self.old, self.new))
        edits = max(len(self.old), len(self.new)) // 2 - pieces // 2
        remark = f"The first part of a passage that has {count(edits, 'more edit')}:" * (edits > 0)
        return Excerpt(heading=self.heading, remark=remark, mark=self.mark, old=old, new=new)

    def _pointer(self) -> Iterator[str]:
        """Plain text has no marks, so the few words that differ in a long passage are named."""
        pairs = [(a[1], b[1]) for a, b in zip(self.old, self.new, strict=False) if a[0] != "same"]
        differing = sum(len(was + has) for was, has in pairs)
        if pairs and self.size > max(_PLAIN_TO_SEE, 5 * differing) and len(pairs) <= _MOST_NAMED:
            yield "; ".join(_edit_in_words(*pair) for pair in pairs) + ":"

    def lines(self) -> Iterator[str]:
        if self.remark:
            yield self.remark
        yield from self._pointer()
        old, new = map(_lines_of, (self.old, self.new))
        # A label or a table's header above the edit is shown once, with no sign.
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(old[:-1], new[:-1], strict=False))
        above = [line for line, _ in shared]
        yield from (f"  {line}" for line in above)
        for sign, lines in (("−", old), ("+", new)):
            yield from (f"{sign} {line}" for line in lines[len(above) :])


def _lines_of(pieces: list[Piece]) -> list[str]:
    lines = "".join(text for _, text in pieces).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def excerpts(found: Sequence[Passage]) -> list[Excerpt]:
    """What changed comes first, then what only moved, and stamps last."""
    by_kind = {kind: [one for one in found if one.kind == kind] for kind in ("changed", "stamp")}
    moves = [
        Excerpt(heading=one.heading, remark=f"Moved here: {_quoted(one.new)}")
        for one in found
        if one.kind == "moved" and one.new
    ]
    numbers = [Excerpt(remark=remark) for remark in _renumberings(found)]
    return [*map(_excerpt, by_kind["changed"]), *moves, *numbers, *map(_excerpt, by_kind["stamp"])]


def as_lines(shown: Sequence[Excerpt]) -> Iterator[str]:
    for heading, group in groupby(shown, lambda one: one.heading):
        yield from [f"Under “{heading}”:"] * bool(heading)
        for one in group:
            yield from one.lines()


def gist(found: Sequence[Passage]) -> str:
    """The first real edit in a phrase, such as "free for “30” → “14” days"."""
    real = [one for one in found if one.kind == "changed"]
    if not real:
        kinds = {one.kind for one in found}
        return (
            "a passage moved"
            if "moved" in kinds
            else "text changed"
            if kinds
            else "only its spacing changed"
        )
    first = real[0]
    edits = [e for e in first.edits if e.a or not LABEL.fullmatch(first.old[: e.b])] or first.edits
    a, b, c, d = edits[0]
    was, has = first.old[a:b], first.new[c:d]
    if _JSON_MEMBER.match(first.new):
        was, has = (text.strip('",') or text for text in (was, has))
    if was and has:
        lead = _lead(first, c) if len(was + has) < 40 else ""
        phrase = f"{lead} {_edit_in_words(was, has)}".strip()
    else:
        phrase = _edit_in_words(was, has)
        if len(was + has) < 25 and first.old and first.new:
            text, start, end = (first.old, a, b) if was else (first.new, c, d)
            before = "".join(WORD.findall(text[max(0, start - 200) : start])[-_GIST_CONTEXT + 1 :])
            phrase += f" {'from' if was else 'in'} {_quoted(before + text[start : end + 200], 7)}"
    more = sum(len(one.edits) for one in real[1:]) + len(edits) - 1
    return phrase + (f", and {count(more, 'more edit')}" if more else "")


def _lead(passage: Passage, position: int) -> str:
    """The words before an edit: on its own line, if that has any."""
    before = passage.new[max(0, position - 200) : position].rstrip().rpartition("\n")[2]
    if member := _JSON_MEMBER.fullmatch(before) or _NAMED_VALUE.fullmatch(before):
        return " › ".join(filter(None, [passage.heading, member[1]]))
    return " ".join("".join(WORD.findall(before)[-_GIST_CONTEXT:]).split())


def _edit_in_words(was: str, has: str) -> str:
    if was and has:
        return f"{_quoted(was)} → {_quoted(has)}"
    return f"{'removed' if was else 'added'} {_quoted(was or has)}"


def _excerpt(passage: Passage) -> Excerpt:
    sides = [
        _pieces(passage.old, [edit[:2] for edit in passage.edits], "removed"),
        _pieces(passage.new, [edit[2:] for edit in passage.edits], "added"),
    ]
    is_its_own = (passage.new or passage.old).startswith(passage.heading.rpartition(" › ")[2])
    heading, mark = "" if is_its_own else passage.heading, passage.mark * (passage.kind != "stamp")
    return Excerpt(heading=heading, mark=mark, old=sides[0], new=sides[1])


def _pieces(
    text: str, edits: list[tuple[int, ...]], kind: Literal["removed", "added"]
) -> list[Piece]:
    """Unchanged and changed parts by turns, so that the two sides line up."""
    pieces: list[Piece] = []
    position = 0
    for start, end in edits if text else ():
        pieces += [
            ("same", _shortened(text[position:start], bool(pieces), True)),
            (kind, text[start:end]),
        ]
        position = end
    return [*pieces, ("same", _shortened(text[position:], True, False))] if text else []


def _shortened(text: str, follows_an_edit: bool, precedes_one: bool) -> str:
    """What is left of the sentence on each side of an edit."""
    lines = text.split("\n")
    if not follows_an_edit and lines[3:] and all(map(is_a_row, lines[1:-1])):
        return f"{lines[0]}\n…\n{lines[-1]}"  # A table's header says more than its other rows.
    words = WORD.findall(text)
    if len(words) <= 2 * _CONTEXT_WORDS - 10 * (follows_an_edit != precedes_one):
        return text
    ends = [n + 1 for n, word in enumerate(words) if _ENDS_A_SENTENCE.search(word)]
    head = min([_CONTEXT_WORDS, *(n for n in ends if n > 2)]) if follows_an_edit else 0
    latest = (n for n in ends if n < len(words) - 2)
    tail = max([len(words) - _CONTEXT_WORDS, *latest]) if precedes_one else len(words)
    space = text[: len(text) - len(text.lstrip())]
    return f"{space}{''.join(words[:head])}… {''.join(words[tail:])}"


def _renumberings(found: Sequence[Passage]) -> Iterator[str]:
    for is_renumbered, group in groupby(found, lambda one: one.kind == "renumbered"):
        labels = [(p.old[: p.edits[0].b], p.new[: p.edits[0].d]) for p in group if is_renumbered]
        if labels[1:]:
            (first, first_now), (last, last_now) = labels[0], labels[-1]
            yield f"Renumbered: {first} to {last} are now {first_now} to {last_now}"
        elif labels:
            yield f"Renumbered: {labels[0][0]} is now {labels[0][1]}"


def _quoted(text: str, most: int = _GIST_WORDS) -> str:
    words = WORD.findall(text[: 50 * most].replace("\n", " / "))
    return f"“{' '.join(''.join(words[:most]).split())[:100]}{'…' * bool(words[most:])}”"
