"""Documents inside documents: what `A >> B` reads A's text as."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from selectolax.lexbor import LexborNode

from scrapline.page.documents.document import Node
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.json import JsonNode
from scrapline.page.documents.literals import first_literal
from scrapline.page.documents.selectors import Selector


def embedded(node: Node, selector: Selector) -> Node | None:
    """The root of its text, as a document of the selector's kind. None if it is no such thing."""
    text = node.source()
    if selector.kind in ("json", "ld"):
        with suppress(ValueError, RecursionError):
            return JsonNode(json.loads(text))
        literal = first_literal(text)
        return None if literal is None else JsonNode(literal)
    if text.lstrip().startswith("<?xml"):
        from scrapline.page.documents.xml import XmlDocument

        return XmlDocument("", text).root
    # Outside a table, the parser would drop the tags of rows and cells.
    in_table = re.match(r"\s*<(t[rdh]|tbody)\b", text, re.I)
    return HtmlDocument("", f"<table>{text}" if in_table else text).root


def where_json_is(page: HtmlDocument, path: Selector) -> str | None:
    """For a JSONPath that met HTML: the script to read, by preference one that it matches in."""
    scripts = sorted(page.tree.css("script"), key=lambda script: -len(script.text()))
    holding = [(s, data) for s in scripts if (data := first_literal(s.text())) is not None]
    if not holding:
        return None
    first_link = replace(path, then=None)
    matching = (script for script, data in holding if JsonNode(data).select(first_link))
    script = selector_of_script(next(matching, holding[0][0]))
    return f"{script} holds JSON, so write: {script} >> {path.text.strip()}"


def selector_of_script(script: LexborNode) -> str:
    if re.fullmatch(r"[A-Za-z_][\w-]*", name := script.attrs.sget("id")):
        return f"script#{name}"
    if re.fullmatch(r"[\w/+-]*json", kind := script.attrs.sget("type")):
        return f'script[type="{kind}"]'
    variable = re.search(r"([\w$]{3,60})[\"'\]]*\s*=[\s(]*(JSON|[\[{])", script.text())
    return f'script:contains("{variable[1]}")' if variable else "script"
