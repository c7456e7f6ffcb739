"""A page read as a listing: which run of elements is the main one, and its fields."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from scrapline.domain.deadline import Deadline
from scrapline.domain.money import Money
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.evidence import share, weighed
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.roles import card_fields, key_of, title_column
from scrapline.learn.discover.rows import Rows, rows_of
from scrapline.learn.discover.table_fields import is_table, table_fields
from scrapline.learn.names import steps_of
from scrapline.learn.tables import headings_of
from scrapline.page.documents.document import Document
from scrapline.page.documents.visible import parts_words
from scrapline.page.outline import HEADINGS, Element, Outline
from scrapline.page.values.prices import has_amount

_RANKED, _READ, _TRIES_FOR_EACH = 150, 3, 2
_UNLIKE = 0.3
_CLEAR, _FAR_WEAKER = 5, 0.2  # after a listing with that score, what is not worth reading
_AFTER_THE_LIST = 0.35  # text below a list is more often its small print than the page's subject
NO_KEY = "Nothing tells its items apart, so an edited one will show as removed and added."


def listings(groups: list[Group], deadline: Deadline) -> Iterator[Reading]:
    """The likeliest few, no two of the same part of the page."""
    parts = by_part(groups, strength)[:_READ]
    best = 0.0
    for alike in parts:
        if best > _CLEAR and strength(alike[0]) < _FAR_WEAKER * strength(parts[0][0]):
            return
        readings = (read_listing(rows_of(group), deadline) for group in alike[:_TRIES_FOR_EACH])
        if reading := next(filter(None, readings), None):
            best = max(best, reading.score)
            yield reading


def by_part(groups: list[Group], rank: Callable[[Group], float]) -> list[list[Group]]:
    """Best first. Cards, their wrappers and their titles are groups of one part."""
    largest = sorted(groups, key=lambda group: -group.bulk * _standing(group))[:_RANKED]
    trimmed_ones = {group.rows: group for group in map(trimmed, largest) if len(group.rows) > 1}
    parts: list[list[Group]] = []
    for group in sorted(trimmed_ones.values(), key=lambda group: -rank(group)):
        part = next((part for part in parts if part[0].overlaps(group)), None)
        if part is None:
            parts.append([group])
        else:
            part.append(group)
    return [_whole_rows_first(part) for part in parts]


def _whole_rows_first(part: list[Group]) -> list[Group]:
    """The cards, and not their descriptions; of wrappers that add nothing, the best named."""
    best = part[0]

    def lines_up(group: Group) -> bool:
        pairs = zip(group.rows, best.rows, strict=False)
        return len(group.rows) == len(best.rows) and all(
            one.holds(two) or two.holds(one) for one, two in pairs
        )

    def fullness(group: Group) -> tuple[int, int, float]:
        size, links = (sum(getattr(row, name) for row in group.rows) for name in ("size", "links"))
        return size, links, -steps_of(group.rows[0])[0].cost

    whole = max(
        (g for g in part if g is best or (lines_up(g) and g.regularity > 0.6)), key=fullness
    )
    return [whole, *(group for group in part if group is not whole)]


def trimmed(group: Group) -> Group:
    """Without the advertisements and headings that stand among its rows."""
    most_link = share(group.rows, lambda row: row.links) > 0.8
    is_tabular = group.rows[0].tag == "tr"

    def belongs(row: Element) -> bool:
        if is_tabular:
            return len(row.children) > 1 or "colspan" not in row.children[0].attributes
        return group.likeness(row) > (0.6 if most_link and not row.links else _UNLIKE)

    rows = tuple(filter(belongs, group.rows))
    return group if len(rows) == len(group.rows) or not rows else replace(group, rows=rows)


def strength(group: Group) -> float:
    """Before any field is read."""
    rows = group.rows
    is_tabular = rows[0].tag == "tr"
    subjects = share(rows, lambda row: _has_one_subject(group.outline, row))
    factors = (
        _standing(group),
        0.2 + group.regularity**2,
        0.25 + subjects,
        1 if is_tabular else 0.3 + share(rows, lambda row: row.links or row.end > row.index + 3),
        0.3 + len({row.node.text()[:300] for row in rows[:20]}) / len(rows[:20]),
        1 - 0.7 * share(rows, _is_prose),
        2 if is_tabular and headings_of(group.outline, rows[0]) else 1,
        min(1, len(rows) / 5),
    )
    return group.bulk * math.prod(factors)


def read_listing(rows: Rows, deadline: Deadline) -> Reading | None:
    assert rows.group
    group, columns = rows.group, rows.columns
    is_tabular = is_table(group)
    title = None if is_tabular else title_column(columns)
    if title and title.coverage < 1 and len(title.cells) == rows.count:
        titled = tuple(row for row, cell in zip(group.rows, title.cells, strict=True) if cell)
        if len(titled) > 1 and (better := rows_of(replace(group, rows=titled))).selector:
            return read_listing(better, deadline)
    fields = table_fields(group, columns) if is_tabular else card_fields(columns)
    reading = keyed_reading(rows, fields, group.outline.page, deadline)
    return reading and replace(reading, score=_score(group, reading), doubt=_doubt(group, reading))


def keyed_reading(
    rows: Rows, fields: Keys, document: Document, deadline: Deadline
) -> Reading | None:
    """Its score is yet to be set."""
    if not (fields and rows.selector):
        return None
    keys = {"items": rows.selector, "fields": fields}
    if (page := tried(keys, document, deadline)) is None:
        return None
    if key := key_of(page.items):
        keys = {"items": rows.selector, "key": key, "fields": fields}
    notes = () if key else (NO_KEY,)
    return Reading(kind="listing", keys=keys, score=0, page=page, notes=notes, rows=rows)


def _score(group: Group, reading: Reading) -> float:
    outline, rows, items = group.outline, group.rows, reading.page.items
    links = {item.get("link") for item in items} - {None}
    priced = sum(item.get("price") is not None for item in items) / len(items)
    heading = outline.heading
    is_headed = rows[0].tag == "tr" and bool(headings_of(outline, rows[0]))
    return weighed(
        (
            (7.0, _share_of_content(group)),
            (-6.0, share(rows, _is_a_sentence) > 0.5),
            (1.5, min(math.log(len(rows), 20), 1.2)),
            (1.0, group.regularity),
            (1.0, 1 if rows[0].tag == "tr" else len(links) / len(items)),
            (1.5, priced),
            (1.5, is_headed),
            (1.0, is_headed and len(links) / len(items)),
            (-4.0, share(rows, _is_prose)),
            (-1.0, len(rows) < 3),
            (-2.0, "key" not in reading.keys),
            (-3.5, 1 - _standing(group)),
            (-2.0, min(max(sum(row.size for row in rows) / len(rows) - 700, 0) / 700, 1)),
            (-3.0, heading and share(rows, lambda row: row.holds(heading)) > 0 and len(rows) < 6),
            (-1.0, heading and rows[-1].index < heading.index),
        )
    )


def _doubt(group: Group, reading: Reading) -> str | None:
    items = reading.page.items
    pairs = list(zip(group.rows, items, strict=False))
    unread = share(
        pairs, lambda pair: has_amount(pair[0].text) and not any(map(Money.of, pair[1].values()))
    )
    if unread > 0.5:
        return "Its items show prices that were not understood. Name one, as in --want price=14.50."
    return None


def _share_of_content(group: Group) -> float:
    outline, rows = group.outline, group.rows
    start = outline.heading.index if outline.heading else 0
    start, first, end = min(start, rows[0].index), rows[0].index, rows[-1].end
    inside = sum(outline.content_between(row.index, row.end) for row in rows)
    own = max(group.bulk, min(inside, 2 * group.bulk)) * _standing(group) ** 2
    others = (
        0.2 * outline.content_between(0, start)
        + outline.content_between(start, first)
        + (outline.content_between(first, end) - inside) * 0.7
        + outline.content_between(end, len(outline.elements)) * _AFTER_THE_LIST
    )
    return own / (own + others)


def _is_a_sentence(row: Element) -> bool:
    """However short, a plain paragraph that ends like one is part of a text."""
    return row.tag == "p" and not row.children and row.text.endswith((".", "!", "?"))


def _is_prose(row: Element) -> bool:
    """A paragraph, or a section of paragraphs: running text, of which little is linked."""
    if row.tag in ("ul", "ol", "p") and not row.links:
        return True
    while len(row.children) == 1 and not row.own_size:
        row = row.children[0]
    blocks = [child for child in row.children if parts_words(child.node) and child.size]
    if row.tag == "tr" or row.linked_size * 4 > row.size or row.size < 25:
        return False
    return not blocks or (
        not row.links and all(b.tag in (*HEADINGS, "p", "ul", "li") for b in blocks)
    )


def _standing(group: Group) -> float:
    """1 in the page's content, and less in its menus, its teasers or its hidden parts."""
    middle = group.rows[len(group.rows) // 2]
    if middle.is_furniture or middle.is_beside:
        return 0.1 if middle.is_furniture else 0.3
    return 0.5 if middle.is_hidden else 1


def _has_one_subject(outline: Outline, row: Element) -> bool:
    """Unlike a line of cards, or a section that holds a list."""
    if row.links < 2 or (row.tag == "tr" and row.end - row.index < 80):
        return True
    inner = outline.inside(row)[:400]
    headed = [
        (
            link.attributes.get("href", "").partition("?")[0],
            link.attributes.get("class"),
            link.parent and link.parent.attributes.get("class"),
        )
        for link in inner
        if link.tag == "a" and link.links and not link.is_hidden and _is_a_title(link)
    ]
    places = [place[1:] for place in set(headed)]
    return len(places) == len(set(places))


def _is_a_title(link: Element) -> bool:
    is_heading = any(e.tag in HEADINGS for e in (*link.children, link.parent) if e)
    return is_heading or (link.size > 20 and bool(re.search(r"\w \w", link.text)))
