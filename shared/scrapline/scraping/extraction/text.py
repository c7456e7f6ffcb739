"""The text of a text watch: a line for each block, less what the scrap leaves out."""

from scrapline.domain import patterns
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec.recipe import TextWatch
from scrapline.scraping.documents.document import Document, Node, no_match
from scrapline.scraping.documents.json import without_paths
from scrapline.scraping.documents.selectors import parse_selector
from scrapline.scraping.documents.visible import fold


def watched_text(document: Document, watch: TextWatch) -> str:
    removals = [parse_selector(remove) for remove in watch.remove]
    if paths := [
        selector.query for selector in removals if selector.kind == "json" and not selector.then
    ]:
        document = without_paths(document, paths)
    unwanted = {
        node.identity
        for selector in removals
        if selector.kind != "json"
        for node in document.root.select(selector)
    }
    watched = "\n".join(
        line for node in _selected(document, watch) for line in node.lines(unwanted)
    )
    for pattern in watch.ignore:
        watched = patterns.erase(pattern, watched)
    if watched := "\n".join(filter(None, map(fold, watched.splitlines()))):
        return watched
    raise ScrapeError(
        ErrorCode.EMPTY, "The page has no text to watch. Check `text.select` and the address."
    )


def _selected(document: Document, watch: TextWatch) -> list[Node]:
    if not watch.select:
        return document.content()
    selector = parse_selector(watch.select)
    if nodes := document.root.select(selector):
        return nodes
    raise no_match("text.select", document.root, selector)
