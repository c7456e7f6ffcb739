"""Making a listing a whole watch: with its `rest`, stock and sections, and without its adverts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from scrapline.domain.deadline import Deadline
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.reading import Reading, with_keys
from scrapline.learn.discover.sections import with_section
from scrapline.learn.names import heading_selector, quoted_css
from scrapline.page.cards import stock_of
from scrapline.page.documents import visible
from scrapline.page.documents.nearest import PLAIN_NAME
from scrapline.page.outline import Element
from scrapline.page.own_content import OwnContent, is_an_advert_label
from scrapline.page.strays import are_strays, is_a_value, note_on
from scrapline.page.words import ADVERT, words, words_of

_OF_A_SHOP = words("products?|shop|sku|cart|basket")
_ROWS_ASKED = 100


def completed(reading: Reading, deadline: Deadline) -> Reading:
    if reading.kind != "listing":
        return reading
    group = reading.rows.group if reading.rows else None
    if group:
        reading = _with_stock(_without_others(reading, group, deadline), group, deadline)
        reading = with_section(reading, group, deadline)
    keys: Keys = {**reading.keys, "rest": reading.keys.get("rest", True)}
    if "watch" in keys:
        keys["watch"] = [*keys["watch"], "rest"]
    page = tried(keys, reading.page.document, deadline)
    return replace(reading, keys=keys, page=page or reading.page)


def _with_stock(reading: Reading, group: Group, deadline: Deadline) -> Reading:
    fields, rows = reading.keys["fields"], group.rows[:_ROWS_ASKED]
    if "price" not in fields or "in_stock" in fields or rows[0].tag == "tr":
        return reading
    is_a_shop = any(_OF_A_SHOP.search(e.hint) for e in (rows[0], rows[0].parent) if e)
    if not (is_a_shop or any(stock_of(row.node) is not None for row in rows)):
        return reading
    stock = {"in_stock": {"from": [":scope"], "type": "bool"}}
    return with_keys(reading, {"fields": fields | stock}, deadline) or reading


def _without_others(reading: Reading, group: Group, deadline: Deadline) -> Reading:
    """Sponsored cards, and those under "Similar results nearby", are others on each visit."""
    conditions = list(dict.fromkeys(_exclusions(group)))
    items = reading.keys["items"] + "".join(f":not({css})" for css in conditions)
    fewer = with_keys(reading, {"items": items}, deadline) if conditions else None
    left_out = len(reading.page.items) - len(fewer.page.items) if fewer else 0
    if fewer is None or not are_strays(left_out, len(reading.page.items)):
        return reading
    return replace(fewer, notes=(*reading.notes, note_on(left_out)))


def _exclusions(group: Group) -> Iterator[str]:
    outline, rows = group.outline, group.rows[:_ROWS_ASKED]
    under = OwnContent(outline.page, [rows[0].node]).others
    for row in rows:
        yield from _marks_of_an_advert(row)
        if heading := next(filter(None, map(under.get, visible.lineage(row.node))), None):
            named = heading_selector(heading)
            starts = (named, f":has(> {named}):not(:has(a[href]))")
            yield ", ".join(f"{start} ~ {after}" for start in starts for after in ("*", "* *"))


def _marks_of_an_advert(row: Element) -> Iterator[str]:
    for name in filter(PLAIN_NAME.fullmatch, row.classes):
        if ADVERT.search(words_of(name)) and not re.search(r"\b(not?|non|false)\b", words_of(name)):
            yield f".{name}"
            return
    for label in row.outline.inside(row)[1:]:
        if label.own_size == label.size < 30 and is_an_advert_label(label.text):
            tag = f".{label.classes[0]}" if label.classes else label.tag
            if PLAIN_NAME.fullmatch(tag.lstrip(".")) and not (
                label.is_hidden or is_a_value(label.node)
            ):
                yield f":has({tag}:text-is({quoted_css(label.text)}))"
