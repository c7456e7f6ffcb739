"""The text of a text watch: a line for each block, less what the scrap leaves out."""

from scrapline.domain import patterns
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec.recipe import TextWatch
from scrapline.page.documents.document import Document, Node, no_match
from scrapline.page.documents.json import without_paths
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.visible import fold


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
    if not (lines := _lines(watched)):
        raise ScrapeError(
            ErrorCode.EMPTY, "The page has no text to watch. Check `text.select` and the address."
        )
    return "\n".join(_filtered(lines, watch))


def _filtered(lines: list[str], watch: TextWatch) -> list[str]:
    """They may leave nothing, as when the line that is waited for has yet to appear."""

    def has_any(line: str, wanted: tuple[str, ...]) -> bool:
        return any(patterns.search(pattern, line) is not None for pattern in wanted)

    if watch.keep:
        lines = [line for line in lines if has_any(line, watch.keep)]
    if watch.drop:
        lines = [line for line in lines if not has_any(line, watch.drop)]
    for pattern, replacement in watch.replace.items():
        lines = _lines(patterns.replace(pattern, replacement, "\n".join(lines)))
    if watch.extract:
        text = "\n".join(lines)
        lines = _lines("\n".join(one for p in watch.extract for one in patterns.find_all(p, text)))
    return lines


def _lines(text: str) -> list[str]:
    return list(filter(None, map(fold, text.splitlines())))


def _selected(document: Document, watch: TextWatch) -> list[Node]:
    if not watch.select:
        return document.content()
    selector = parse_selector(watch.select)
    if nodes := document.root.select(selector):
        return nodes
    raise no_match("text.select", document.root, selector)
