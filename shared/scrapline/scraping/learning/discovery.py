"""Guessing what a page is for: a product, a listing, or failing those its text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from scrapline.domain.spec.selectors import default_type
from scrapline.scraping.documents.document import Document, Node
from scrapline.scraping.documents.html import HtmlDocument, HtmlNode, PlainDocument
from scrapline.scraping.documents.json import JsonDocument
from scrapline.scraping.documents.nearest import PLAIN_NAME
from scrapline.scraping.documents.selectors import parse_selector
from scrapline.scraping.documents.visible import is_struck_out, text_of
from scrapline.scraping.extraction.product import find_product
from scrapline.scraping.extraction.product.declared import declared_product
from scrapline.scraping.values.convert import convert
from scrapline.scraping.values.currencies import has_currency
from scrapline.scraping.values.numbers import UnreadableError

Keys = dict[str, Any]

_FEWEST_ITEMS, _SAMPLE, _MOST_GROUPS = 3, 30, 200
_FURNITURE = "nav *, body > header *, footer *, aside *, select *, [role=navigation] *"
_NEXT_LINKS = (
    *("a[rel~=next]", "link[rel~=next]", "a.next", ".next a", 'a[aria-label*="next" i]'),
    *(
        'a[class*="next" i]',
        *(f'a:contains("{w}" i)' for w in ("next", "suivant", "weiter", "older")),
    ),
)
_IDENTIFIERS = ("id", "guid", "uuid", "sku", "ref", "key", "slug", "url", "link")


def propose(document: Document) -> Keys:
    """The keys of a scrap file that would read this page."""
    if isinstance(document, JsonDocument):
        return _json_listing(document.data)
    if isinstance(document, PlainDocument):
        return {}
    return _html(document) if isinstance(document, HtmlDocument) else _feed(document)


def _html(page: HtmlDocument) -> Keys:
    if declared_product(page).price:
        return {"product": True}
    listing, share = _html_listing(page)
    if share < 0.8 and find_product(page, None)["price"]:
        return {"product": True}
    if share > 0.3:
        return listing
    main = next((css for css in ("main", "article") if len(page.tree.css(css)) == 1), None)
    return {"text": {"select": main}} if main and text_of(page.tree.css(main)[0]) else {}


def _json_listing(data: Any) -> Keys:
    lists = list(_lists(data, "$", 0))
    if not lists:
        return {}
    path, members = max(lists, key=lambda found: _substance(found[1]))
    unique = (
        n for n in _IDENTIFIERS if _all_differ([repr(m[n]) if n in m else None for m in members])
    )
    key = next(unique, None)
    return {"items": f"{path}[*]", **({"key": [key]} if key else {})}


def _substance(members: list[Keys]) -> int:
    """Records have more keys than facets or links do, and something to identify them."""
    return len(members) * len(members[0]) * (4 if members[0].keys() & set(_IDENTIFIERS) else 1)


def _lists(value: Any, path: str, depth: int) -> Iterator[tuple[str, list[Keys]]]:
    if isinstance(value, list) and value and all(isinstance(member, dict) for member in value):
        yield path, value
    elif isinstance(value, dict) and depth < 4:
        for key, member in value.items():
            if re.fullmatch(r"[A-Za-z_]\w*", key):
                yield from _lists(member, f"{path}.{key}", depth + 1)


def _feed(page: Document) -> Keys:
    for item, link in (
        ("item", "> link"),
        ("entry", "xpath:link[not(@rel) or @rel='alternate']/@href"),
    ):
        scopes = page.root.select(parse_selector(item))
        wanted = {
            "title": ("> title", "text"),
            "link": (link, "url"),
            "date": ("pubDate, updated", "date"),
        }
        if scopes and (fields := _usable(page, scopes, {k: [v] for k, v in wanted.items()})):
            return _keyed(page, item, scopes, fields)
    return {}


def _html_listing(page: HtmlDocument) -> tuple[Keys, float]:
    """The best run of look-alike siblings, and how much of the page's own text it holds."""
    body = page.tree.body
    furniture = {node.mem_id for node in page.tree.css(_FURNITURE)}
    groups: defaultdict[tuple[int, str], list[LexborNode]] = defaultdict(list)
    for node in body.traverse() if body else ():
        if (
            node.is_element_node
            and node.parent
            and node.mem_id not in furniture
            and node.css_first("* *")
        ):
            groups[node.parent.mem_id, _step(node)].append(node)
    runs = sorted((g for g in groups.values() if len(g) >= _FEWEST_ITEMS), key=len, reverse=True)
    weights = [(_weight(group), group) for group in runs[:_MOST_GROUPS]]
    for weight, group in sorted(weights, key=lambda pair: -pair[0])[:5]:
        selector = _selector_for(page, group)
        elements = page.tree.css(selector)
        scopes: list[Node] = [HtmlNode(page, element) for element in elements]
        if body and weight and (fields := _usable(page, scopes, _field_candidates(elements[0]))):
            keys = _keyed(page, selector, scopes, fields)
            if link := next((css for css in _NEXT_LINKS if _links_on(page, css)), None):
                keys["pages"] = {"next": link}
            own_text = len(text_of(body, lambda node: node.mem_id in furniture))
            share = sum(len(text_of(element)) + 1 for element in elements) / max(own_text, 1)
            return keys, share
    return {}, 0


def _weight(group: list[LexborNode]) -> float:
    sample = group[:_SAMPLE]
    texts = [text_of(node) for node in sample]
    linked = sum(node.css_first("a[href]") is not None for node in sample) / len(sample)
    structured = sum(
        node.css_first("h2, h3, h4, td, [class] [class]") is not None for node in sample
    )
    if group[0].tag in ("p", "section", "td") and not group[0].attrs.get("class"):
        return 0
    if len(set(texts)) < len(texts) / 2 or not (linked > 0.5 or structured):
        return 0
    return len(group) * min(sum(map(len, texts)) / len(texts), 200) * (1 + linked)


def _step(node: LexborNode) -> str:
    """A CSS step for the node, from its first class that looks chosen by a person."""
    classes = [c for c in node.attrs.sget("class").split() if PLAIN_NAME.fullmatch(c)]
    steady = [c for c in classes if not re.search(r"\d|^(odd|even|first|last|active)$", c)]
    tag = node.tag if PLAIN_NAME.fullmatch(node.tag or "") else "*"
    return f"{tag}.{steady[0]}" if steady else str(tag)


def _selector_for(page: HtmlDocument, group: list[LexborNode]) -> str:
    node = group[0]
    selector = _step(node) + (":has(td)" if node.tag == "tr" else "")
    for _ in range(4):
        if len(page.tree.css(selector)) <= len(group) or "." in _step(group[0]) or not node.parent:
            break
        node = node.parent
        named = node.id and PLAIN_NAME.fullmatch(node.id)
        selector = f"{'#' + str(node.id) if named else _step(node)} > {selector}"
    return selector


def _field_candidates(item: LexborNode) -> dict[str, list[tuple[str, str]]]:
    inside = [n for n in islice(item.traverse(), 1, 200) if n.is_element_node and text_of(n)]
    priced = [
        n for n in inside if len(t := text_of(n)) < 25 and has_currency(t) and not is_struck_out(n)
    ]
    wanted = {
        "title": [
            (css, "text")
            for css in ("h2", "h3", "h4", "h1", "[class*=title]", "[class*=name]", "a")
        ],
        "link": [(f"{css} @href", "url") for css in ("h2 a", "h3 a", "a")],
        "price": [(_step(node), "money") for node in priced if "." in _step(node)][::-1],
        "date": [("time @datetime", "date")],
    }
    if item.tag == "tr":
        return _columns(item) | {"link": wanted["link"]}
    if not any(item.css_first(css) for css, _ in wanted["title"]):
        wanted["title"] = [(_step(node), "text") for node in inside[:3]]
    return wanted


def _columns(row: LexborNode) -> dict[str, list[tuple[str, str]]]:
    """Named after the table's headings, if it has one for each cell."""
    table = row.parent.parent if row.parent and row.parent.parent else row
    cells, headings = row.css("td, th")[:12], table.css("thead th, tr:not(:has(td)) > th")
    names = list(
        dict.fromkeys(re.sub(r"\W+", "_", text_of(h).lower()).strip("_") for h in headings)
    )
    if len(names) < len(cells) or not all(names):
        names = [f"column{n}" for n in range(1, len(cells) + 1)]
    columns = {}
    for n, (name, cell) in enumerate(zip(names, cells, strict=False), 1):
        text, source = text_of(cell), f"> :nth-child({n})"
        kind = "money" if len(text) < 20 and has_currency(text) else "text"
        columns[name] = [(source, kind), (source, "text")]
    return columns


def _usable(
    page: Document, scopes: list[Node], candidates: dict[str, list[tuple[str, str]]]
) -> Keys:
    """For each field, the first candidate that reads from most items."""
    fields: Keys = {}
    for name, choices in candidates.items():
        for source, kind in choices:
            found = [_sample(page, scope, source, kind) for scope in scopes]
            if found.count(None) * 2 < len(found):
                extras: Keys = {"type": kind} if kind != default_type(source) else {}
                extras |= {"optional": True} if None in found else {}
                fields[name] = {"from": [source], **extras} if extras else source
                break
    return fields


def _sample(page: Document, scope: Node, source: str, kind: str) -> str | None:
    texts = (node.text() for node in scope.select(parse_selector(source)))
    try:
        return next((repr(convert(text, kind, page.locale)) for text in texts if text), None)
    except UnreadableError:
        return None


def _keyed(page: Document, selector: str, scopes: list[Node], fields: Keys) -> Keys:
    for name in ("link", "title", next(iter(fields))):
        if field := fields.get(name):
            source = field if isinstance(field, str) else field["from"][0]
            if _all_differ([_sample(page, scope, source, "text") for scope in scopes]):
                return {"items": selector, "key": [name], "fields": fields}
    return {"items": selector, "fields": fields}


def _all_differ(values: list[str | None]) -> bool:
    return None not in values and len(set(values)) == len(values)


def _links_on(page: HtmlDocument, css: str) -> bool:
    links = page.root.select(parse_selector(css))
    short = links and len(links[0].text()) < 20
    return bool(short and (links[0].pointer() or "")[:1] not in ("", "#"))
