"""The text of a text watch: a line for each block, less what the scrap leaves out."""

from collections.abc import Hashable, Iterable

from scrapline.domain import patterns
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec.recipe import TextWatch
from scrapline.page.documents.document import Document, Node, no_match
from scrapline.page.documents.json import without_paths
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.visible import fold


def watched_text(document: Document, watch: TextWatch) -> str:
    removals = map(parse_selector, watch.remove)
    if paths := [one.query for one in removals if one.kind == "json" and not one.then]:
        document = without_paths(document, paths)
    unwanted, nodes = removed_by(watch, document), selected_by(watch, document)
    if not (lines := _kept((line for node in nodes for line in node.lines(unwanted)), watch)):
        raise ScrapeError(
            ErrorCode.EMPTY, "The page has no text to watch. Check `text.select` and the address."
        )
    return "\n".join(_filtered(lines, watch))


def filtered_text(lines: Iterable[str], watch: TextWatch) -> str:
    return "\n".join(_filtered(_kept(lines, watch), watch))


def removed_by(watch: TextWatch, document: Document) -> set[Hashable]:
    selectors = (one for one in map(parse_selector, watch.remove) if one.kind != "json")
    return {node.identity for selector in selectors for node in document.root.select(selector)}


def selected_by(watch: TextWatch, document: Document) -> list[Node]:
    if not watch.select:
        return document.content()
    selector = parse_selector(watch.select)
    if nodes := document.root.select(selector):
        return nodes
    raise no_match("text.select", document.root, selector)


def _kept(lines: Iterable[str], watch: TextWatch) -> list[str]:
    text = "\n".join(lines)
    for pattern in watch.ignore:
        text = patterns.erase(pattern, text)
    return _lines(text)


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
