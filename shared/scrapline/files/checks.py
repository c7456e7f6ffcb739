"""What no single key can tell: whether a scrap's keys agree, and hold no credentials."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapline.domain import limits
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.spec.placeholders import PLACEHOLDER, SECRET
from scrapline.domain.spec.spec import PRODUCT_TYPES, Spec
from scrapline.files.tree import KeyPath
from scrapline.net.apprise import find_service
from scrapline.scraping.documents.selectors import parse_selector

Problem = tuple[KeyPath, str]

_CREDENTIAL = re.compile(
    r"authorization|api[-_]?key|(auth|access)[-_]?token|passw(or)?d|secret$", re.I
)
_USE_A_SECRET = "Write ${secret:NAME} in its place, and store it with `scrapline secret set NAME`."
_TOKEN_IN_PATH = re.compile(r"hooks\.slack\.com/services/|discord(app)?\.com/api/webhooks/")


def disagreements(spec: Spec) -> Iterator[Problem]:
    keys = spec.keys
    if len(schedules := [key for key in ("every", "cron", "at") if key in keys]) > 1:
        yield (
            (schedules[1],),
            f"`{schedules[0]}` and `{schedules[1]}` are both schedules. Keep one.",
        )
    if "text" in keys and spec.text is None:
        yield ("text",), "`text` cannot be used with `items`, `fields` or `product`. Keep one."
    if spec.items and spec.product:
        yield ("product",), "`product` reads one product from a page. For a listing, use `fields`."
    if spec.items and parse_selector(spec.items).attribute and spec.fields:
        yield ("items",), "`items` picks elements. Move the @attribute to a field."
    if "pages" in keys and not spec.items:
        yield ("pages",), "`pages` is for a listing. Add `items`, the selector of each item."
    if not spec.items and spec.expect.min_items > 1:
        yield ("expect", "min_items"), "Without `items` there is only ever one item."
    if spec.browser and keys.get("browser") is False:
        yield ("browser",), "`steps` and `pages.click` need the browser. Remove `browser: false`."
    if spec.method != "GET" and (spec.browser or keys.get("browser") is True):
        yield (
            ("method",),
            "The browser starts with a GET. Drop `method` and `body`, or use `steps`.",
        )
    if keys.get("fields", {}).get("type") in ("money", "number", "int", "bool", "date", "url"):
        yield (
            ("fields", "type"),
            "This makes a field called `type`. Write `NAME: {from: SELECTOR, type: TYPE}`.",
        )
    if len(spec.json) > limits.SPEC_BYTES:
        yield (), f"This scrap is over the limit of {limits.SPEC_BYTES // 1024} KB. Shorten it."
    yield from _unknown_placeholders(spec)
    yield from _unknown_fields(spec)


def literal_credentials(spec: Spec) -> Iterator[Problem]:
    """Specs are stored, and secrets never reach the database."""
    for key in ("url", "proxy"):
        if key in spec.keys and _has_credential(spec.keys[key]):
            yield (key,), f"This address holds a credential. {_USE_A_SECRET}"
    named: dict[KeyPath, Any] = {(key,): spec.keys.get(key) for key in ("headers", "body")}
    named |= {("steps", i, "fill"): step.get("fill") for i, step in enumerate(spec.steps)}
    for path, values in named.items():
        for name, value in values.items() if isinstance(values, dict) else ():
            if _CREDENTIAL.search(name) and not SECRET.search(str(value)):
                yield (*path, name), f"The value of {quoted(name)} is a credential. {_USE_A_SECRET}"
    for index, channel in enumerate(spec.channels):
        if isinstance(channel, str):
            if problem := _apprise_problem(channel):
                yield ("notify", index), problem
        elif "secret" in channel and not SECRET.fullmatch(channel["secret"]):
            yield (
                ("notify", index, "secret"),
                f"A webhook's `secret` is a credential. {_USE_A_SECRET}",
            )
        elif _has_credential(channel["webhook"]):
            yield ("notify", index, "webhook"), f"This address holds a credential. {_USE_A_SECRET}"


def _has_credential(url: str) -> bool:
    if _TOKEN_IN_PATH.search(url) and not SECRET.search(url):
        return True
    try:
        parts = urlsplit(SECRET.sub("", url))
    except ValueError:
        return False
    names = [name for name, _ in parse_qsl(parts.query)]
    return bool(parts.password) or any(
        name in ("pass", "token") or _CREDENTIAL.search(name) for name in names
    )


def _apprise_problem(url: str) -> str | None:
    holds_credential = f"This channel holds a credential. {_USE_A_SECRET}"
    if _has_credential(url):
        return holds_credential
    if SECRET.search(url):
        return None
    service = find_service(url)
    if service is None and re.match("https?://", url, re.I):
        line = f"notify: [{{webhook: {json.dumps(url)}}}]"
        return f"For a plain POST to this address, write:\n    {line}"
    if service is None:
        return (
            "This is not a URL that Apprise knows. For a plain POST, write:\n"
            '    notify: [{webhook: "https://example.com/hook"}]'
        )
    # Apprise knows which parts of each service's URL are private.
    return holds_credential if service.url(privacy=True) != service.url(privacy=False) else None


def _unknown_placeholders(spec: Spec) -> Iterator[Problem]:
    for key in ("url", "headers", "proxy", "notify", "steps", "body"):
        for found in PLACEHOLDER.finditer(str(spec.keys.get(key, ""))):
            known = SECRET.fullmatch(found[0]) or found[1].startswith("fire:")
            if not known and (key != "body" or found[1].startswith("secret")):
                yield (
                    (key,),
                    f"{quoted(found[0])} stands for nothing. Write ${{secret:NAME}} "
                    "(letters, digits and _), ${fire:%Y-%m-%d}, or a key of `each`.",
                )


def _unknown_fields(spec: Spec) -> Iterator[Problem]:
    types = _field_types(spec)
    for key, names in (("key", spec.key), ("watch", spec.watch)):
        for name in names:
            if types is not None and name not in types:
                hint = suggest(name, types) or f" The fields are: {', '.join(types)}."
                yield (key,), f"{quoted(name)} is not one of this scrap's fields.{hint}"
    for index, text in enumerate(spec.keys.get("alerts", ())):
        from scrapline.domain.alerts.rules import parse_rule

        try:
            parse_rule(text).check(types, spec)
        except BadInputError as error:
            yield ("alerts", index), str(error)


def _field_types(spec: Spec) -> dict[str, str | None] | None:
    """None where the items are whole JSON objects, whose fields only a run can tell."""
    if spec.items and not spec.fields and parse_selector(spec.items).kind in ("json", "ld"):
        return None
    types: dict[str, str | None] = dict(PRODUCT_TYPES) if spec.product else {}
    for field in spec.fields:
        types[field.name] = (
            "a list" if field.all else field.type or parse_selector(field.sources[0]).default_type
        )
    return types or {"text": "text"}
