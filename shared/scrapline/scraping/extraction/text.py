"""The text of a text watch: a line for each block, less what the scrap leaves out."""

import json
from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from selectolax.lexbor import LexborNode

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec.spec import Text
from scrapline.scraping.documents.nearest import no_match
from scrapline.scraping.documents.page import Data, Page, find_json
from scrapline.scraping.documents.selectors import parse_selector
from scrapline.scraping.documents.visible import fold, lines_of


def watched_text(page: Page, text: Text) -> str:
    removals = [parse_selector(remove) for remove in text.remove]
    if paths := [selector.query for selector in removals if selector.kind == "json"]:
        page, removals = _pruned(page, paths), [s for s in removals if s.kind != "json"]
    unwanted = [match for selector in removals for match in page.select(selector)]
    watched = "\n".join(_lines(page, _selected(page, text), unwanted))
    for pattern in text.ignore:
        from scrapline.domain import patterns

        watched = patterns.erase(pattern, watched)
    if watched := "\n".join(filter(None, map(fold, watched.splitlines()))):
        return watched
    raise ScrapeError(
        ErrorCode.EMPTY, "The page has no text to watch. Check `text.select` and the address."
    )


def _pruned(page: Page, paths: list[str]) -> Page:
    data = deepcopy(page.data)
    locations = {node.location for path in paths for node in find_json(path, data)} - {()}
    # Last first, so that a deletion moves nothing that is still to go.
    for *parents, last in sorted(locations, reverse=True):
        del reduce(getitem, parents, data)[last]
    return Page(page.url, json.dumps(data), {"content-type": "application/json"})


def _selected(page: Page, text: Text) -> list[Any]:
    if text.select:
        selector = parse_selector(text.select)
        if matches := page.select(selector):
            return matches
        raise no_match("text.select", page, selector)
    if page.kind == "html":
        return [page.tree.body or page.tree.root]
    if page.kind == "xml":
        return page.select(parse_selector("xpath://*[not(*)]"))
    return [Data(page.data) if page.kind == "json" else page.text]


def _lines(page: Page, matches: list[Any], unwanted: list[Any]) -> Iterator[str]:
    html_ids = {match.mem_id for match in unwanted if isinstance(match, LexborNode)}
    xml_elements = {match for match in unwanted if hasattr(match, "iterancestors")}
    for match in matches:
        value = match.value if isinstance(match, Data) else match
        if isinstance(value, str):
            yield value
        elif isinstance(match, Data | int | float):
            yield json.dumps(value, indent=0, sort_keys=True, ensure_ascii=False)
        elif isinstance(match, LexborNode):
            if match.mem_id not in html_ids:
                yield from lines_of(match, lambda node: node.mem_id in html_ids)
        elif xml_elements.isdisjoint([match, *match.iterancestors()]):
            yield page.text_of(match)
