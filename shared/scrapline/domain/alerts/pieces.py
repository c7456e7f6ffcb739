"""A webhook's body in several smaller ones, for a receiver that answered 413 to the whole."""

import json
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from scrapline.domain.items import encode

SMALLEST_ROOM = 500  # bytes; a receiver that refuses less is not refusing it for its size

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
    end = start + 1
    size = _size(_body(whole, units[start:end]))
    while end < len(units):
        message, change = units[end]
        is_another = message is not units[end - 1][0]
        size += 1 + _size(_body(message, [units[end]]) if is_another else change)
        if size > room:
            break
        end += 1
    body, longest = _body(whole, units[start:end]), room
    # One change alone can be too large, as when it holds a page's text three times.
    while _size(body) > room and (longest := longest // 2) >= SMALLEST_ROOM // 10:
        message, change = units[start]
        body = _body(whole, [(message, change and _cut(change, longest))])
    return Piece(encode(body), end if end < len(units) else None)


def _body(whole: Body, units: list[_Unit]) -> Body:
    if "messages" in whole["data"]:
        groups = (list(group) for _, group in groupby(units, lambda unit: id(unit[0])))
        return whole | {"data": {"messages": [_body(group[0][0], group) for group in groups]}}
    changes, data = [change for _, change in units if change], whole["data"]
    is_last = not changes or changes[-1] is data["changes"][-1]
    return whole | {"data": data | {"changes": changes, "omitted": data["omitted"] * is_last}}


def _cut(change: Body, longest: int) -> Body:
    """Long texts keep the part around their first difference, so that the change still shows."""
    old, new = change.get("old"), change.get("new")
    pairs = zip(old, new, strict=False) if isinstance(old, str) and isinstance(new, str) else ()
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def shortened(value: Any, start: int) -> Any:
        text = value if isinstance(value, str) else encode(value)
        if len(text) <= longest:
            return value
        return (
            "…" * bool(start) + text[start : start + longest] + "…" * (start + longest < len(text))
        )

    start = max(0, same - longest // 4)
    cut = {name: shortened(change[name], start) for name in change.keys() & {"old", "new"}}
    item = {name: shortened(value, 0) for name, value in change["item"].items()}
    return change | cut | {"item": item, "cut": True}


def _size(value: object) -> int:
    return len(encode(value).encode())
