"""Where each line of data stands: under which members, and in which record."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

_JSON_LINE = re.compile(r'(?:"(.*?)": )?(.*?),?')
_NAMED_VALUE = re.compile(r"(?:(\S+)\.)?([^\s.]+) = (.*)")
_NAMES = ("name", "title", "label", "sku", "id", "key")
_LONGEST_NAME = 60


@dataclass(slots=True)
class Place:
    """An object or a list."""

    outer: "Place | None" = None
    member: str = ""  # its name in the outer one
    is_a_record: bool = False
    values: dict[str, str] = field(default_factory=dict)

    def path(self) -> list[str]:
        steps: list[str] = []
        place: Place | None = self
        while place:
            steps += filter(None, [place.own_name(), place.member])
            place = place.outer
        return steps[::-1]

    def own_name(self) -> str:
        words = (v for v in self.values.values() if re.match(r"[^\W\d]", v) and "://" not in v)
        names = [*filter(None, map(self.values.get, _NAMES)), next(words, "")]
        return names[0][:_LONGEST_NAME] if self.is_a_record else ""


def places_of(lines: Sequence[str]) -> list[Place]:
    """One for each line of JSON, or of `path = value`. None at all for any other text."""
    if lines[1:] and lines[0] + lines[-1] in ("{}", "[]"):
        return _in_json(lines)
    return _in_named_values(lines)


def _in_json(lines: Sequence[str]) -> list[Place]:
    places: list[Place] = []
    place = Place()
    for found in filter(None, map(_JSON_LINE.fullmatch, lines)):
        name, value = found[1] or "", found[2]
        if value in ("{", "["):
            place = Place(place, name, is_a_record=bool(places) and not name)
        places.append(place)
        if value in ("}", "]"):
            place = place.outer or place
        elif name and value not in ("{", "[", "null", "true", "false"):
            place.values[name] = value.strip('"')
    return places if len(places) == len(lines) else []


def _in_named_values(lines: Sequence[str]) -> list[Place]:
    """A list's members have no numbers there, so a record ends where a name comes again."""
    places, records, last = [], Counter[str](), ""
    latest: dict[str, Place] = {}
    for line in lines:
        if not (found := _NAMED_VALUE.fullmatch(line)):
            return []
        path, name = found[1] or "", found[2]
        if path not in latest or (name in latest[path].values and f"{path}.{name}" != last):
            latest[path] = Place()
            records[path] += 1
        latest[path].values[name], last = found[3], f"{path}.{name}"
        places.append((path, latest[path]))
    for path, place in places:
        place.is_a_record = records[path] > 1 or "name" in place.values or "title" in place.values
    return [place for _, place in places]
