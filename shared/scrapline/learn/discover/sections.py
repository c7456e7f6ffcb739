"""The headings between which a listing's rows may move, such as "Pending" and "Approved"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from scrapline.domain.deadline import Deadline
from scrapline.domain.items import Item, show
from scrapline.domain.stamps.words import TODAY
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.listings import NO_KEY
from scrapline.learn.discover.reading import Reading, with_keys
from scrapline.page.outline import Element

_SECTION = "section"
_HEADINGS = ("h2", "h3", "h4", "h5", "caption")
_SPANNING_ROW = "tr[count(*) = 1 and *[@colspan]]"
_NOT_OF_A_BOX = "[not(ancestor::aside or following-sibling::*[1][self::form])]"
_WITHOUT_FIGURES = r"^(?:\d+ )?(\D+?)\W*(?:\d.*)?$"
_WITHOUT_A_COUNT = r"^(.+?)(?: ?\(\d+\))?$"
_OF_THE_MOMENT = re.compile(
    rf"\b({TODAY}|yesterday|tomorrow|ago|(this|last|next) (week|month)|latest|recent\w*|new"
    r"|older|earlier|more|top|featured|popular|trending)\b",
    re.I,
)
_LONGEST = 80


def with_section(reading: Reading, group: Group, deadline: Deadline) -> Reading:
    fields = reading.keys["fields"]
    for field in () if _SECTION in fields else _section_fields(group):
        parted = with_keys(reading, {"fields": fields | {_SECTION: field}}, deadline)
        if parted and _count_their_rows(parted.page.items):
            bare = field | {"regex": _WITHOUT_FIGURES}
            parted = with_keys(reading, {"fields": fields | {_SECTION: bare}}, deadline)
        if not (parted and _are_sections(parted.page.items)):
            continue
        if "key" in parted.keys or not (key := _key_with_section(parted.page.items)):
            return parted
        keys = {"items": parted.keys["items"], "key": key} | parted.keys
        return replace(parted, keys=keys, notes=tuple(n for n in parted.notes if n != NO_KEY))
    return reading


def _section_fields(group: Group) -> Iterator[Keys]:
    """A field for each kind of heading that stands between the rows, and in none of them."""
    rows, elements = group.rows, group.outline.elements
    between = {
        _kind_of(element)
        for one, two in pairwise(rows)
        for element in elements[one.end : two.index]
    }
    inside = {element.tag for row in rows for element in elements[row.index : row.end]}
    for kind in (_SPANNING_ROW, *_HEADINGS):
        if kind in between and kind not in inside:
            own = kind if kind == _SPANNING_ROW else kind + _NOT_OF_A_BOX
            source = f"xpath:./preceding::{own}[1]"
            yield {"from": [source], "regex": _WITHOUT_A_COUNT, "optional": True}


def _are_sections(items: Sequence[Item]) -> bool:
    """Not if each row has its own heading, or if rows move by themselves, as out of "Today"."""
    names = {item[_SECTION] for item in items}
    is_named = all(
        name and len(name) <= _LONGEST and not _OF_THE_MOMENT.search(name) for name in names
    )
    return is_named and 1 < len(names) <= len(items) / 2


def _count_their_rows(items: Sequence[Item]) -> bool:
    """As "Sales, 4 open roles" does, which would otherwise change for each row as one goes."""
    sizes = Counter(item[_SECTION] for item in items)
    return all(re.search(rf"(?<!\d){size}(?!\d)", name or "") for name, size in sizes.items())


def _key_with_section(items: Sequence[Item]) -> list[str]:
    """For rows that each section repeats, as Monthly and Yearly do the same plans."""
    name = next(iter(items[0]))
    is_unique = len({(show(item[name]), item[_SECTION]) for item in items}) == len(items)
    return [name, _SECTION] if is_unique else []


def _kind_of(element: Element) -> str:
    cells = element.children if element.tag == "tr" else ()
    return _SPANNING_ROW if len(cells) == 1 and "colspan" in cells[0].attributes else element.tag
