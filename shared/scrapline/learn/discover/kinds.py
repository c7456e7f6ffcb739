"""Whether a page is a product, a listing or a text: the signals, and the chance of each."""

import math
import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from scrapline.domain.hints import Kind
from scrapline.domain.money import Money
from scrapline.learn.discover.blocks import Blocks
from scrapline.learn.discover.evidence import share
from scrapline.learn.discover.fitted import weights_of
from scrapline.learn.discover.reading import Reading
from scrapline.page.documents.structured import things
from scrapline.page.outline import HEADINGS
from scrapline.page.values.stock import invites_buying
from scrapline.page.words import words, words_of

Signals = dict[str, float]

# The weights were fitted on whole pages. One with fewer elements is judged more by its readings.
_A_WHOLE_PAGE = 300
_DECLARED = {
    "article": "article newsarticle blogposting techarticle recipe howto",
    "product": "product productgroup",
    "collection": "collectionpage itemlist searchresultspage offercatalog blog",
    "service": "service softwareapplication faqpage localbusiness",
}
_IN_ITS_PATH = {
    "documents": words("docs?|documentation|guides?|manual|reference|api|learn|help|wiki|legal"),
    "services": words("services?|solutions?|features|about|pricing|platform|consulting"),
    "collection": words("collections?|categor(y|ies)|shop|c|catalog(ue)?|search|tags?|topics?"),
    "product": words("products?|p|dp|item"),
}
_ENDS_ITS_PATH = words("(blog|news|articles|jobs|events|reviews|archives?|recipes|courses|posts)$")
_IN_ITS_CLASSES = {
    "one_thing": words("single|singular|postid|page template|article"),
    "many_things": words("archive|category|collection|search|plp|listing|paged"),
}
_NARROWING = '[class*="filter" i], [class*="facet" i], [class*="sort" i], select[name*="sort" i]'
_PAGER = '[rel~=next], [class*="paginat" i], [class*="pager" i], [class*="load-more" i]'


def chances(signals: Mapping[Kind, Signals]) -> dict[Kind, float]:
    weights = weights_of("kind")
    points = {
        kind: sum(weights.get(name, 0) * strength for name, strength in its.items())
        for kind, its in signals.items()
    }
    odds = {kind: math.exp(own - max(points.values())) for kind, own in points.items()}
    return {kind: own / sum(odds.values()) for kind, own in odds.items()}


def signals_of(blocks: Blocks, readings: list[Reading]) -> dict[Kind, Signals]:
    """For each kind that the page can be read as. The best reading of a kind speaks for it."""
    best = {one.kind: one for one in sorted(readings, key=lambda reading: reading.score)}
    wholeness = min(1, len(blocks.outline.elements) / _A_WHOLE_PAGE) ** 2
    page = dict(_of_the_page(blocks))
    if listing := best.get("listing"):
        page |= dict(_of_the_rows(blocks, listing))
    return {
        kind: {
            "score": reading.score * wholeness,
            "score_on_a_bare_page": reading.score * (1 - wholeness),
            **{
                f"{kind}:{n}": float(s) * wholeness for n, s in page.items() if s and kind != "text"
            },
        }
        for kind, reading in best.items()
    }


def _of_the_page(blocks: Blocks) -> Iterator[tuple[str, float]]:
    outline, page = blocks.outline, blocks.outline.page
    yield "always", 1
    for name, types in _DECLARED.items():
        yield (
            f"declares_{name}",
            any(next(things(page.json_ld, one), None) for one in types.split()),
        )
    stated = page.tree.css_first('meta[property="og:type"]')
    for name in ("article", "product"):
        yield f"og_{name}", stated is not None and name in stated.attrs.sget("content")
    yield from _of_its_address(blocks)
    classes = words_of(outline.body.attributes.get("class", ""))
    yield from ((f"class_{n}", bool(said.search(classes))) for n, said in _IN_ITS_CLASSES.items())
    own = [block for block in blocks.all if not block.element.is_furniture]
    size = max(1, sum(block.size for block in own))
    yield "prose", min(math.log1p(blocks.prose[0] / 500) / 3, 1.5)
    yield "prose_share", blocks.prose[0] / size
    yield "linked_share", sum(block.linked for block in own) / size
    headings = [block for block in own if block.element.tag in HEADINGS]
    yield "plain_headings", min(sum(not block.linked for block in headings) / 15, 1)
    yield "linked_headings", min(sum(bool(block.linked) for block in headings) / 15, 1)
    buttons = sum(block.size < 30 and invites_buying(block.text) for block in own)
    yield "one_way_to_buy", 0 < buttons < 3
    yield "many_ways_to_buy", buttons > 2
    yield "has_code", page.tree.css_first("pre") is not None
    yield "has_pager", page.tree.css_first(_PAGER) is not None
    yield "has_filters", min(len(page.tree.css(_NARROWING)) / 10, 1)
    heading = outline.heading.text.split() if outline.heading else []
    yield "short_heading", 0 < len(heading) < 4
    yield "long_heading", len(heading) > 6


def _of_its_address(blocks: Blocks) -> Iterator[tuple[str, float]]:
    """The one that it declares, which is the same wherever the page is fetched from."""
    stated = blocks.outline.page.tree.css_first('link[rel=canonical], meta[property="og:url"]')
    try:
        address = (stated.attrs.sget("href") or stated.attrs.sget("content")) if stated else ""
        parts = urlsplit(address).path.strip("/").split("/")
    except ValueError:
        return
    folders, last = words_of(" ".join(parts[:-1])), words_of(parts[-1])
    yield from ((f"path_{n}", bool(said.search(folders))) for n, said in _IN_ITS_PATH.items())
    yield "path_of_an_index", bool(_ENDS_ITS_PATH.search(last)) and len(last.split()) < 3
    yield "path_with_a_slug", len(last.split()) > 3
    yield "path_of_a_home_page", bool(address) and not last


def _of_the_rows(blocks: Blocks, listing: Reading) -> Iterator[tuple[str, float]]:
    items, group = listing.page.items, listing.rows.group if listing.rows else None
    yield "rows", min(math.log(len(items), 20), 1.5)
    yield "few_rows", len(items) < 7
    yield "rows_priced", share(items, lambda item: any(map(Money.of, item.values())))
    yield "rows_dated", share(items, lambda item: item.get("date"))
    links = {str(item["link"]) for item in items if item.get("link")}
    yield "rows_linked", len(links) / len(items)
    yield "rows_numbered", share(items, lambda i: re.match(r"\d+[.)] ", str(i.get("title"))))
    if group is None:
        return
    outline, rows = blocks.outline, group.rows
    inside = sum(outline.content_between(row.index, row.end) for row in rows)
    yield "rows_share", inside / max(1, outline.content_size)
    yield "rows_of_a_table", rows[0].tag == "tr"
    yield "rows_pictured", share(rows, lambda row: row.images)
    yield "rows_are_teasers", share(rows, blocks.teasers.__contains__)
    in_rows = sum(blocks.prose[row.index] for row in rows)
    before = sum(block.prose for block in blocks.all if block.element.index < rows[0].index)
    yield "prose_before_rows", min(before / 1500, 1)
    yield "prose_outside_rows", min(max(blocks.prose[0] - in_rows, 0) / 4000, 1)
