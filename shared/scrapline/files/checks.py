"""What no single key can tell: whether a scrap's keys agree, and hold no credentials."""

import json
import re
from collections.abc import Iterator
from typing import get_args

from scrapline.domain import limits, patterns
from scrapline.domain.alerts.faults import check_alert, check_filter
from scrapline.domain.alerts.rules import filter_of, rule_in
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.placeholders import LOGIN, LOGIN_KEY, PLACEHOLDER, SECRET
from scrapline.domain.spec.recipe import Field, FieldType, Recipe, keys_with
from scrapline.domain.spec.spec import Spec
from scrapline.engine.delivery.apprise import find_service
from scrapline.extract.fields import constant_of
from scrapline.files.tree import KeyPath
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.values.numbers import UnreadableError

Finding = tuple[KeyPath, str]  # which key, and what is wrong with it

_TYPES_NOT_TAGS = [Field(sources=(kind,)) for kind in get_args(FieldType) if kind != "text"]
_USE_A_SECRET = "Write ${secret:NAME} in its place, and store it with `scrapline secret set NAME`."


def disagreements(spec: Spec) -> Iterator[Finding]:
    recipe = spec.recipe
    if len(schedules := [key for key in keys_with(Trait.SCHEDULE) if key in spec.keys]) > 1:
        first, second = schedules[:2]
        yield (second,), f"`{first}` and `{second}` are both schedules. Keep one."
    if recipe.text and not recipe.text_watch:
        yield ("text",), "`text` cannot be used with `items`, `fields` or `product`. Keep one."
    if recipe.items and recipe.product:
        yield ("product",), "`product` reads one product from a page. For a listing, use `fields`."
    if recipe.items and parse_selector(recipe.items).last.attribute and recipe.fields:
        yield ("items",), "`items` picks elements. Move the @attribute to a field."
    if recipe.pages and not recipe.items:
        yield ("pages",), "`pages` is for a listing. Add `items`, the selector of each item."
    if not recipe.items and (recipe.expect.min_items or 0) > 1:
        yield ("expect", "min_items"), "Without `items` there is only ever one item."
    if recipe.in_browser and recipe.browser is False:
        yield ("browser",), "`steps` and `pages.click` need the browser. Remove `browser: false`."
    if recipe.http_method != "GET" and (recipe.in_browser or recipe.browser is True):
        cure = "Drop `method` and `body`, or use `steps`."
        yield ("method",), f"The browser starts with a GET. {cure}"
    if recipe.fields.get("type") in _TYPES_NOT_TAGS:
        cure = "Write `NAME: {from: SELECTOR, type: TYPE}`."
        yield ("fields", "type"), f"This makes a field called `type`. {cure}"
    if len(spec.json) > limits.SPEC_BYTES:
        yield (), f"This scrap is over the limit of {limits.SPEC_BYTES // 1024} KB. Shorten it."
    yield from _unknown_placeholders(spec)
    yield from _unfollowable(recipe)
    yield from _unknown_fields(recipe)
    yield from _bad_constants(recipe)
    for key, watch in (("text", recipe.text), ("rest", recipe.rest)):
        for pattern, replacement in watch.replace.items() if watch else ():
            try:
                patterns.check_replacement(pattern, replacement)
            except BadInputError as error:
                yield (key, "replace"), str(error)
    if unfilled := PLACEHOLDER.search(" ".join(recipe.tags)):
        yield ("tags",), f"{quoted(unfilled[0])} stands for nothing. Write a key of `each`."


def literal_credentials(spec: Spec) -> Iterator[Finding]:
    """Specs are stored, and secrets never reach the database."""
    for found in spec.credentials:
        what = found.about.partition(", not percent")[0]
        yield found.path, f"{what[0].upper()}{what[1:]} is a credential. {_USE_A_SECRET}"
    refused = {found.path[:2] for found in spec.credentials}
    for index, channel in enumerate(spec.recipe.notify):
        if url := channel if isinstance(channel, str) else channel.to:
            if ("notify", index) not in refused and (problem := _apprise_problem(url)):
                yield ("notify", index), problem
        elif isinstance(channel, str):
            yield ("notify", index), "This channel is empty. Give a URL, or remove it."
        elif channel.secret is not None and not SECRET.fullmatch(channel.secret):
            problem = f"A webhook's `secret` is a credential. {_USE_A_SECRET}"
            yield ("notify", index, "secret"), problem


def _apprise_problem(url: str) -> str | None:
    holds_credential = f"This channel holds a credential. {_USE_A_SECRET}"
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


def _unknown_placeholders(spec: Spec) -> Iterator[Finding]:
    for key in keys_with(Trait.PLACEHOLDERS):
        for found in PLACEHOLDER.finditer(str(spec.keys.get(key, ""))):
            known = SECRET.fullmatch(found[0]) or found[1].startswith("fire:")
            if found[0] == f"${{secret:{LOGIN_KEY}}}":
                yield (key,), f"{LOGIN_KEY} is Scrapline's own. Use a secret of another name."
            elif field := LOGIN.fullmatch(found[0]):
                yield from _unknown_login_field(spec.recipe, key, field[1])
            elif not known and (key != "body" or found[1].startswith("secret")):
                yield (
                    (key,),
                    f"{quoted(found[0])} stands for nothing. Write ${{secret:NAME}} "
                    "(letters, digits and _), ${fire:%Y-%m-%d}, or a key of `each`.",
                )


def _unknown_login_field(recipe: Recipe, key: str, name: str) -> Iterator[Finding]:
    fields = recipe.login.fields if recipe.login else {}
    if key not in ("url", "headers", "body", "steps"):
        yield (key,), "A login's fields work only in `url`, `headers`, `body` and `steps`."
    elif name not in fields:
        hint = suggest(name, fields) or " Add it to `login.fields`."
        yield (key,), f"The login has no field {quoted(name)}.{hint}"


def _unfollowable(recipe: Recipe) -> Iterator[Finding]:
    if recipe.follow and recipe.text_watch:
        yield ("follow",), "`follow` takes its address from a field. Add `fields`."
        return
    own = recipe.own_field_types
    known = dict(own or {})
    for index, follow in enumerate(recipe.follow):
        if own is not None and follow.source not in known:
            hint = suggest(follow.source, known) or f" The fields so far are: {', '.join(known)}."
            yield ("follow", index, "from"), f"{quoted(follow.source)} is not a field.{hint}"
        elif known.get(follow.source) not in ("url", "text", None):
            yield ("follow", index, "from"), f"{quoted(follow.source)} must hold one address."
        for name in sorted(follow.fields.keys() & known.keys()):
            yield (
                ("follow", index, "fields", name),
                f"There is already a field {name!r}. Rename one.",
            )
        known |= follow.field_types
    for name in recipe.item_key:
        if name in known and own is not None and name not in own:
            cure = "Use a field of the listing itself, such as its link."
            yield ("key",), f"{quoted(name)} is not known until the item's page is read. {cure}"


def _unknown_fields(recipe: Recipe) -> Iterator[Finding]:
    types = recipe.field_types
    for key, names in (("key", recipe.item_key), ("watch", recipe.watch)):
        for name in names:
            if types is not None and name not in types:
                hint = suggest(name, types) or f" The fields are: {', '.join(types)}."
                yield (key,), f"{quoted(name)} is not one of this scrap's fields.{hint}"
    for index, text in enumerate(recipe.alerts):
        try:
            check_alert(rule_in(recipe, text), recipe)
        except BadInputError as error:
            yield ("alerts", index), str(error)
    try:
        if where := filter_of(recipe):
            check_filter(where, recipe)
    except BadInputError as error:
        yield ("where",), str(error)


def _bad_constants(recipe: Recipe) -> Iterator[Finding]:
    if recipe.fields and not (recipe.selected or recipe.product):
        yield ("fields",), "These are all constants. Add a field to read, or `product: true`."
    for name, field in recipe.fields.items():
        if field.value is None:
            continue
        if found := PLACEHOLDER.search(field.value):
            yield ("fields", name), f"{quoted(found[0])} stands for nothing. Write a key of `each`."
            continue
        try:
            constant_of(field, recipe.locale)
        except UnreadableError as error:
            yield ("fields", name), f"The value {quoted(field.value)} of {name} {error}."
