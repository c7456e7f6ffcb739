"""YAML as plain values that remember their lines.

Every scalar stays text until a key asks for something else, so `NO`, `0123` and `12:30` are
never turned into a bool, a number or a time.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from scrapline.domain import limits
from scrapline.domain.errors import BadInputError, InvalidScrapError, Problem, quoted
from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import keys_with
from scrapline.files.advice import advise
from scrapline.files.slips import blamed, not_yaml

KeyPath = tuple[str | int, ...]

_HOLDS_SELECTORS = keys_with(Trait.SELECTORS)


class Plain(str):
    """A scalar that was written without quotes."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Line:
    file: str
    line: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def problem(self, message: str) -> Problem:
        return Problem(path=self.file, line=self.line or None, message=message)

    def error(self, message: str) -> InvalidScrapError:
        return InvalidScrapError([self.problem(message)])


@dataclass(slots=True)
class Tree:
    value: Any
    places: dict[KeyPath, Line] = field(default_factory=dict)

    def place(self, path: KeyPath) -> Line:
        """Of the value at `path`, or else of the nearest one that holds it."""
        return next(
            self.places[path[:n]] for n in range(len(path), -1, -1) if path[:n] in self.places
        )


def read_trees(text: str, file: str) -> list[Tree]:
    """Each document that is not empty."""
    # Marks at a line's start come from files that were joined; no-break spaces from web pages.
    text = re.sub(r"(?m)^\ufeff+", "", re.sub(r"\r+\n?", "\n", text)).rstrip("\x1a\0")
    text = re.sub(r"(?m)^[ \xa0]*\xa0|(?<=[:-])\xa0", lambda m: " " * len(m[0]), text)
    text = re.sub(r"(?m)(?<![ \t\xa0])[ \t\xa0]++$", "", text)
    if not text.lstrip().startswith("{"):
        text = re.sub(r"(?m)^( *(?:- )?[\w-]+:|\ *-)\t+", r"\1 ", text)
    text = re.sub(r"(?m)^```\w*$", "", text)  # a fence that was copied with the block
    # YAML reserves @, but `every: @hourly` can mean only one thing.
    text = re.sub(r"(?mi)^( *(?:every|cron): +)(@[a-z]+)", r'\1"\2"', text)
    builder = _Builder(file, text)
    try:
        return [tree for tree in builder.documents() if tree.value is not None]
    except BadInputError:
        raise
    except MarkedYAMLError as error:
        marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
        raise builder.syntax_error(marks, str(error.problem or error.context)) from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0))
        raise builder.place(line).error(
            "This is not YAML text. Save the file as plain UTF-8."
        ) from None


def from_json(value: Any, file: str) -> Tree:
    """A spec from an event, in the form that a file would give."""

    def as_written(member: Any, depth: int) -> Any:
        if depth > limits.YAML_DEPTH:
            raise Line(file).error(f"It is nested past the limit of {limits.YAML_DEPTH} levels.")
        if isinstance(member, Mapping):
            return {str(key): as_written(inner, depth + 1) for key, inner in member.items()}
        if isinstance(member, list | tuple):
            return [as_written(inner, depth + 1) for inner in member]
        return member if member is None or isinstance(member, str) else Plain(str(member).lower())

    return Tree(as_written(value, 0), {(): Line(file)})


class _Builder:
    def __init__(self, file: str, text: str) -> None:
        self._file, self._lines = file, text.split("\n")
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._places: dict[KeyPath, Line] = {}
        self._size = self._deepest = 0

    def documents(self) -> Iterator[Tree]:
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                first = next(self._events)
                self._places, self._size = {(): self.place(first.start_mark.line)}, 0
                yield Tree(self._value(first, ()), self._places)

    def place(self, index: int) -> Line:
        index = min(index, len(self._lines) - 1)
        return Line(self._file, index + 1, self._lines[index])

    def syntax_error(self, lines: list[int], problem: str) -> InvalidScrapError:
        index, message = blamed(self._lines, lines or [0], problem)
        return self.place(index).error(message)

    def _misread(self, line: int, problem: str) -> InvalidScrapError:
        """For a line that parses, though not as it was meant."""
        place = self.place(line)
        return place.error(advise(place.text) or not_yaml(problem))

    def _value(self, event: Any, path: KeyPath) -> Any:
        line = event.start_mark.line
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._misread(line, f"*{event.anchor} names no anchor")
            value, size, depth = self._anchors[event.anchor]
            self._count(size, len(path) + depth, line)
            return value
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._count(1 + len(getattr(event, "value", "")) // 100, len(path), line)
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event, path)
        elif isinstance(event, events.SequenceStartEvent):
            value = []
            while not isinstance(member := next(self._events), events.SequenceEndEvent):
                self._places[*path, len(value)] = self.place(member.start_mark.line)
                value.append(self._value(member, (*path, len(value))))
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - len(path)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _count(self, size: int, depth: int, line: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise self.place(line).error(
                f"This is nested past the limit of {limits.YAML_DEPTH} levels. Flatten it."
            )
        if self._size > limits.YAML_VALUES:
            raise self.place(line).error(
                "With its aliases written out, this document is past the limit "
                f"of {limits.YAML_VALUES:,} values. Split it."
            )

    def _scalar(self, event: Any, path: KeyPath) -> str | None:
        text: str = event.value
        if event.style:
            # JSON writes an emoji as two escapes.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        place = self._places.get(path) if not text else self.place(event.end_mark.line)
        if place and path and path[0] in _HOLDS_SELECTORS:
            rest = (
                place.text[event.end_mark.column :]
                if text
                else place.text.partition(":")[2] or place.text
            )
            if re.match(r"[\s-]*#[A-Za-z_]", rest):
                raise place.error(advise(place.text) or "Quote a selector that holds #.")
        if text and place and path:  # it may start below its key
            self._places[path] = self.place(event.start_mark.line)
        if len(text) > 1 and text[0] + text[-1] in ("“”", "‘’", "„“"):
            return text[1:-1]
        return Plain(text) if text else None

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self._events), events.MappingEndEvent):
            place = self.place(event.start_mark.line)
            if not isinstance(event, events.ScalarEvent):
                raise self._misread(event.start_mark.line, "a key must be plain text")
            key = event.value if path else event.value.lower()
            if key in own:
                raise place.error(
                    f"The key {quoted(key)} is a duplicate of the one on "
                    f"line {self._places[*path, key].line}. "
                    f"Keep one line, such as:\n    {place.text.strip()[:200]}"
                )
            self._places[*path, key] = place
            value = self._value(next(self._events), (*path, key))
            if key == "<<" and not event.style:
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise place.error("<< merges mappings only.")
                    merged = other | merged
            else:
                own[key] = value
        return merged | own
