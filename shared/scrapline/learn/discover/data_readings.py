"""Data read as a listing: a JSON answer, a table, a feed, or the JSON in a page's scripts."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.items import Item, comparable, encode
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys, field_of
from scrapline.learn.discover.evidence import weighed
from scrapline.learn.discover.feeds import FEED_ALERTS, feed_reading
from scrapline.learn.discover.listings import keyed_reading
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.records import lists_in_data
from scrapline.learn.discover.roles import card_fields
from scrapline.learn.discover.rows import Rows
from scrapline.page.documents.document import Document
from scrapline.page.documents.xml import XmlDocument
from scrapline.page.outline import Outline
from scrapline.page.words import PRICE, words_of

_IDENTIFIER = re.compile(
    r"\b(id|[gu]?uid|uuid|sku|ref|reference|key|code|slug|url|link|isbn|ean)\b"
)
_NAME = re.compile(r"\b(name|title|label)\b")
_OF_THE_SEARCH = re.compile(
    r"\b(facets?|filters?|aggregations?|buckets|breadcrumbs?|links|menus?)\b"
)
_STOCK = re.compile(r"\b(available|in ?stock)$")
_READ = 3
_THIN = 1500  # characters of content; with more, what a page shows is its subject


def data_listings(document: Document, deadline: Deadline) -> Iterator[Reading]:
    if feed := feed_reading(document, deadline):
        yield feed
        return
    for rows in lists_in_data(document)[:_READ]:
        if isinstance(document, XmlDocument):
            reading = keyed_reading(rows, _xml_fields(rows), document, deadline)
        else:
            reading = _whole_records(rows, document, deadline)
        if reading:
            first = reading.page.items[0]
            signals = (
                (6.0, rows.share),
                (1.0, "key" in reading.keys),
                (1.5, _fullness(rows)),
                (1.5, any(_IDENTIFIER.search(words_of(name)) for name in first) and len(first) > 2),
                (-4.0, _OF_THE_SEARCH.search(words_of(rows.selector or ""))),
            )
            yield replace(reading, score=weighed(signals))


def embedded_listings(outline: Outline, deadline: Deadline) -> Iterator[Reading]:
    """Scripts also hold menus and settings, so these count only where the page shows little."""
    if outline.content_size > _THIN:
        return
    for rows in lists_in_data(outline.page)[:_READ]:
        fields = card_fields(rows.columns) if rows.count > 1 else {}
        if len(fields) > 1 and (reading := keyed_reading(rows, fields, outline.page, deadline)):
            signals = (
                (3.0, 1 - outline.content_size / _THIN),
                (2.0, rows.share),
                (2.0, "price" in fields or "date" in fields),
                (1.0, "key" in reading.keys),
                (1.0, _fullness(rows)),
            )
            yield replace(reading, score=weighed(signals))


def _fullness(rows: Rows) -> float:
    return min(math.log(rows.count + 1, 10), 1)


def _whole_records(rows: Rows, document: Document, deadline: Deadline) -> Reading | None:
    keys: Keys = {"items": rows.selector}
    if (page := tried(keys, document, deadline)) is None:
        return None
    keys |= {"key": key} if (key := _key(page.items)) else {}
    if fields := _of_a_product(rows, page.items[0], key):
        keys, page = (
            (keys | fields, flat)
            if (flat := tried(keys | fields, document, deadline))
            else (keys, page)
        )
    if (selector := rows.selector or "").endswith("[*].node"):
        keys["rest"] = {"remove": [selector.removesuffix(".node")]}
    if selector == "$.items[*]" and "jsonfeed.org/" in str(document.data.get("version")):
        keys["alerts"] = FEED_ALERTS
    return Reading(kind="listing", keys=keys, score=0, page=page, rows=rows)


def _of_a_product(rows: Rows, record: Item, key: list[str]) -> Keys:
    """Fields, if its price lies in a variant or an offer, where no rule could name it."""
    if any(PRICE.search(name.lower()) for name in record) or not all(map(str.isalnum, key)):
        return {}
    cards = card_fields(rows.columns) if PRICE.search(encode(record).lower()) else {}
    if "price" not in cards:
        return {}
    stock = (c for c in rows.columns if _STOCK.search(c.hint) and c.coverage == 1)
    bools = [c for c in stock if all(isinstance(value, bool) for value in c.values(None))][:1]
    fields = {name: f"$.{name}" for name in key} | cards
    return {
        "fields": fields | ({"in_stock": field_of(bools, "bool", optional=True)} if bools else {})
    }


def _key(items: list[Item]) -> list[str]:
    """An identifier, a name, or the two first members that together tell the items apart."""

    def tell_apart(*names: str) -> bool:
        values: list[Any] = [[item.get(name) for name in names] for item in items]
        is_given = all(value[0] not in (None, "") for value in values)
        return is_given and len(set(map(comparable, values))) == len(items)

    names = list(items[0])[:30]
    identifiers = [name for name in names if _IDENTIFIER.search(words_of(name))]
    # A recurring event repeats its id, as a price list does for each size.
    texts = [name for name in names if any(isinstance(item.get(name), str) for item in items[:20])]
    leading = [*identifiers, *(name for name in names if _NAME.search(words_of(name)))]
    choices = [[name] for name in leading or texts[:1]]
    choices += [[one, two] for one in (leading or texts)[:2] for two in texts[:4] if one != two]
    return next((choice for choice in choices if tell_apart(*choice)), [])


def _xml_fields(rows: Rows) -> Keys:
    return {
        "_".join(column.hint.split()) or "value": field_of([column], "text", optional=True)
        for column in rows.columns[:20]
    }
