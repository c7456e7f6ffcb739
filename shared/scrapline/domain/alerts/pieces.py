"""A webhook's body in several smaller ones, for a receiver that answered 413 to the whole."""

import json
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from scrapline.domain.items import encode

SMALLEST_ROOM = 500  # bytes; a receiver that refuses less is not refusing it for its size
_LONGEST_CUT_VALUE, _SHORTEST_CUT_VALUE = 20_000, 40  # characters
_OF_STANDING = ("standing", "ended", "stale")

Body = dict[str, Any]
_Unit = tuple[Body, Body | None]  # a message, and one of its changes if it has any


@dataclass(frozen=True, slots=True)
class Piece:
    content: str
    rest_from: int | None  # the position of the first change after it; None if it is the last


def piece_of(content: str, start: int, room: int) -> Piece:
    """The changes from `start` that fit in `room` bytes, in a body of the same shape."""
    whole = json.loads(content)
    messages = whole["data"].get("messages", [whole])
    units = [(one, change) for one in messages for change in one["data"]["changes"] or [None]]
    if start >= len(units):
        return _piece_of_standing(whole, start, len(units), room)
    has_more = any(whole["data"].get(name) for name in _OF_STANDING)
    end = start + 1
    size = _size(_body(whole, units[start:end]))
    while end < len(units):
        message, change = units[end]
        is_another = message is not units[end - 1][0]
        size += 1 + _size(_body(message, [units[end]]) if is_another else change)
        if size > room:
            break
        end += 1
    body, (message, change) = _body(whole, units[start:end]), units[start]
    # One change alone can be too large, as when it holds a page's text three times.
    if change and (excess := _size(body) - room) > 0:
        body = _body(whole, [(message, cut_change(change, _size(change) - excess))])
    return Piece(encode(body), end if end < len(units) or has_more else None)


def _piece_of_standing(whole: Body, start: int, first: int, room: int) -> Piece:
    """What a digest says of how things stand follows its messages, from the position `first`."""
    entries = [(name, one) for name in _OF_STANDING for one in whole["data"].get(name, ())]
    data: Body = {"messages": [], **{name: [] for name in _OF_STANDING}}
    size, end = _size(whole | {"data": data}) + len(',"omitted":999999'), start
    for name, entry in entries[start - first :]:
        size += _size(entry) + 1
        if size > room and end > start:
            return Piece(encode(whole | {"data": data | {"omitted": 0}}), end)
        data[name].append(entry | {"item": None} if size > room and name != "stale" else entry)
        end += 1
    return Piece(encode(whole | {"data": data | {"omitted": whole["data"]["omitted"]}}), None)


def _body(whole: Body, units: list[_Unit]) -> Body:
    if "messages" in whole["data"]:
        groups = (list(group) for _, group in groupby(units, lambda unit: id(unit[0])))
        return whole | {"data": {"messages": [_body(group[0][0], group) for group in groups]}}
    changes, data = [change for _, change in units if change], whole["data"]
    is_last = not changes or changes[-1] is data["changes"][-1]
    return whole | {"data": data | {"changes": changes, "omitted": data["omitted"] * is_last}}


def cut_change(change: Body, room: int) -> Body:
    """In about `room` bytes. Its long values go first, and its passages only after them."""
    longest, shorter = max(min(room, _LONGEST_CUT_VALUE), _SHORTEST_CUT_VALUE), change
    while longest >= _SHORTEST_CUT_VALUE:
        item = {name: _shortened(value, 0, longest) for name, value in change["item"].items()}
        shorter = _around_the_difference(change, longest) | {"item": item, "cut": True}
        if _size(shorter) <= room:
            return shorter
        longest //= 2
    found, longest = change.get("passages", ()), room
    while found and _size(shorter) > room and (longest := longest // 2) >= _SHORTEST_CUT_VALUE:
        shorter["passages"] = [_around_the_difference(one, longest) for one in found]
    while shorter.get("passages", [])[1:] and _size(shorter) > room:
        shorter["passages"] = shorter["passages"][: len(shorter["passages"]) * 3 // 4]
    return shorter


def _around_the_difference(both: Body, longest: int) -> Body:
    from rapidfuzz.distance import Prefix  # slow to import

    old, new = both.get("old"), both.get("new")
    is_text = isinstance(old, str) and isinstance(new, str)
    start = max(0, Prefix.similarity(str(old), str(new)) - longest // 4) if is_text else 0
    return both | {n: _shortened(both[n], start, longest) for n in both.keys() & {"old", "new"}}


def _shortened(value: Any, start: int, longest: int) -> Any:
    text = value if isinstance(value, str) else encode(value)
    if len(text) <= longest:
        return value
    return "…" * bool(start) + text[start : start + longest] + "…" * (start + longest < len(text))


def _size(value: object) -> int:
    return len(encode(value).encode())
