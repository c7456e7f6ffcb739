"""Scrapling and autoscraper on redesigns. Runs in their own environment: JSON in, JSON out."""

import json
import logging
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autoscraper import AutoScraper
from scrapling.parser import Selector

ADDRESS = "http://127.0.0.1/page.html"

Items = list[dict[str, Any]]


def fields_of(scrap: dict[str, Any]) -> dict[str, tuple[str, str | None]]:
    """By name: CSS, and the attribute that is read."""
    found = {}
    for name, field in scrap["fields"].items():
        source = field if isinstance(field, str) else field["from"]
        css, _, attribute = source.partition("@")
        found[name] = css.strip(), attribute or None
    return found


def read(element: Any, attribute: str | None) -> str | None:
    if element is None:
        return None
    return str(element.attrib.get(attribute) if attribute else element.get_all_text(separator=""))


def first(scope: Any, css: str) -> Any:
    if css in ("", ":scope"):
        return scope
    return next(iter(scope.css(re.sub(r"^\s*>", "*>", css))), None)


def scrapling(scrap: dict[str, Any], old: str, new: str) -> Items:
    """Each element is relocated; a list is its first row, and the ones that are similar to it."""
    with tempfile.TemporaryDirectory() as folder:
        storage = {"storage_file": f"{folder}/elements.db", "url": ADDRESS}
        then, now = (
            Selector(page, url=ADDRESS, adaptive=True, storage_args=storage) for page in (old, new)
        )
        fields = fields_of(scrap)

        def relocated(scope: Any, element: Any) -> Any:
            return next(iter(scope.relocate(element, selector_type=True)), None)

        if "items" not in scrap:
            return [
                {n: read(relocated(now, first(then, css)), a) for n, (css, a) in fields.items()}
            ]
        old_row = first(then, scrap["items"])
        row = relocated(now, old_row)
        order = {element: position for position, element in enumerate(now._root.iter())}
        rows = sorted([row, *row.find_similar()], key=lambda one: order[one._root])
        return [
            {
                n: read(first(one, css) or relocated(one, first(old_row, css)), a)
                for n, (css, a) in fields.items()
            }
            for one in rows
        ]


def autoscraper(scrap: dict[str, Any], old: str, new: str) -> Items:
    """Taught on the new page with old values. A field takes the rule that finds most of them."""
    columns = {}
    then = Selector(old, url=ADDRESS)
    old_rows = then.css(scrap["items"])[:20] if "items" in scrap else [then]
    for name, (css, attribute) in fields_of(scrap).items():
        wanted = [text.strip() for row in old_rows if (text := read(first(row, css), attribute))]
        scraper = AutoScraper()
        scraper.build(url=ADDRESS, html=new, wanted_list=wanted)
        by_rule = scraper.get_result_similar(url=ADDRESS, html=new, grouped=True, unique=False)
        columns[name] = max(by_rule.values(), key=lambda found: len({*found} & {*wanted}))
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]
    return rows if "items" in scrap else rows[:1]


def answer(peer: Callable[..., Items], case: list[Any]) -> Items | None:
    with suppress(Exception):  # whatever stops a peer is a refusal
        return peer(*case)
    return None


if __name__ == "__main__":
    logging.disable()
    cases = json.load(sys.stdin)
    peers = {"Scrapling": scrapling, "autoscraper": autoscraper}
    json.dump(
        {name: [answer(peer, case) for case in cases] for name, peer in peers.items()}, sys.stdout
    )
