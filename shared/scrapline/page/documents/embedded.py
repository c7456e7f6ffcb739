"""Documents inside documents: what `A >> B` reads A's text as."""

import json
import re
from contextlib import suppress

from scrapline.page.documents.document import Node
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.json import JsonNode
from scrapline.page.documents.literals import first_literal


def as_data(text: str) -> Node | None:
    """The text as JSON, or else the first literal of a script."""
    with suppress(ValueError, RecursionError):
        return JsonNode(json.loads(text))
    literal = first_literal(text)
    return None if literal is None else JsonNode(literal)


def as_markup(text: str) -> Node:
    if text.lstrip().startswith("<?xml"):
        from scrapline.page.documents.xml import XmlDocument

        return XmlDocument("", text).root
    # Outside a table, the parser would drop the tags of rows and cells.
    in_table = re.match(r"\s*<(t[rdh]|tbody)\b", text, re.I)
    return HtmlDocument("", f"<table>{text}" if in_table else text).root
