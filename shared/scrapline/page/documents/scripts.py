"""The scripts of a page that hold JSON, and the selectors that reach them."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.page.documents.json import JsonNode
from scrapline.page.documents.literals import first_literal
from scrapline.page.documents.queries import Selector


def where_json_is(tree: LexborHTMLParser, path: Selector) -> str | None:
    """For a JSONPath that met HTML: the script to read, by preference one that it matches in."""
    scripts = sorted(tree.css("script"), key=lambda script: -len(script.text()))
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
