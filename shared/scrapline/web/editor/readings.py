"""What a draft reads from its page, as a whole."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapline.domain.alerts.faults import check_filter
from scrapline.domain.alerts.rules import filter_of
from scrapline.domain.errors import BadInputError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.hints import Hints, Kind
from scrapline.domain.items import Item, encode
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.domain.stamps.data import Members
from scrapline.files.starters import last_words_of
from scrapline.manage.lookup import is_taken
from scrapline.results import ScrapeResult
from scrapline.runtime import Runtime
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.failures import explained
from scrapline.web.editor.offers import is_usable
from scrapline.web.editor.previews import dry_run, preview

_OF_A_READING = ("product", "items", "key", "fields", "text", "pages", "follow", "rest")
_MOST_MEMBERS = 40
# What a page is reached with, whichever way it is read.
_OF_A_REQUEST = (
    "url",
    "method",
    "headers",
    "body",
    "proxy",
    "certificate",
    "robots",
    "timeout",
    "place",
    "browser",
    "steps",
)


def kind_of(recipe: Recipe) -> Kind:
    return "listing" if recipe.items else "text" if recipe.text_watch else "product"


def has_a_reading(draft: Draft) -> bool:
    return any(key in draft.keys for key in _OF_A_READING)


def spelled_out(keys: Mapping[str, Any], items: list[Item]) -> Mapping[str, Any]:
    """Whole JSON objects as a field for each member, which the form can list and make rules of."""
    names = list(dict.fromkeys(name for item in items for name in item))
    is_plain = all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in names)
    if Spec.from_keys(keys).recipe.own_field_types or not is_plain or len(names) > _MOST_MEMBERS:
        return keys
    # A field is never a stamp, so the stamps are left to `rest`.
    members, key = Members.of(names, keys.get("items")), keys.get("key", ())
    stamps = [n for n in names if n not in key and members.is_a_stamp(n, [i.get(n) for i in items])]
    fields = {n: {"from": [f"$.{n}"], "optional": True} for n in names if n not in stamps}
    return {**keys, "fields": fields} if fields else keys


def request_of(draft: Draft) -> Spec:
    return Spec.from_keys({key: draft.keys[key] for key in _OF_A_REQUEST if key in draft.keys})


def free_name(runtime: Runtime, spec: Spec) -> str:
    """From the last word of the address."""
    stem = last_words_of(spec.url) or spec.host.removeprefix("www.")
    names = (stem, *(f"{stem}-{number}" for number in range(2, 20)))
    return next((name for name in names if not is_taken(runtime.db, name)), stem)


def explored(runtime: Runtime, request: Spec, hints: Hints) -> ScrapeResult:
    """Raises BadInputError if the page cannot be read in that way."""
    result = dry_run(runtime, request, hints)
    if result.error:
        raise BadInputError(explained(result.error_code, result.error))
    return result


def with_reading(draft: Draft, keys: Mapping[str, Any]) -> Draft:
    """Its `url` is another only for a sitemap of an index, or for pages that count from 0."""
    own = {key: value for key, value in keys.items() if (key, value) != ("url", draft.spec.url)}
    if "alerts" in own:
        own["alerts"] = list(dict.fromkeys([*draft.keys.get("alerts", ()), *own["alerts"]]))
    return with_what_still_works(draft, dict.fromkeys((*_OF_A_READING, "watch")) | own)


def with_found(draft: Draft, found: ScrapeResult) -> Draft:
    return with_reading(draft, spelled_out(found.spec or {}, found.items))


def still_fits(runtime: Runtime, draft: Draft, found: ScrapeResult) -> bool:
    """Whether the draft's fields all have values on a page that was explored as `found`."""
    if not has_a_reading(draft) or kind_of(draft.recipe) != found.kind or found.kind == "text":
        return False
    if draft.keys.get("pages") != (found.spec or {}).get("pages"):
        return False
    items = preview(runtime, draft.spec).result.items
    names = draft.recipe.selected
    return bool(items) and all(any(item.get(n) is not None for item in items) for n in names)


def reading_mark(draft: Draft) -> str:
    return fingerprint(encode([draft.keys.get(key) for key in _OF_A_READING]))


def with_what_still_works(draft: Draft, changes: Mapping[str, Any]) -> Draft:
    """Without the rules that name a field which has gone."""
    keys = {key: value for key, value in {**draft.keys, **changes}.items() if value is not None}
    recipe = Spec.from_keys(keys).recipe
    alerts = [rule for rule in keys.get("alerts", ()) if is_usable(recipe, rule)]
    where = None
    with suppress(BadInputError):
        if rule := filter_of(recipe):
            check_filter(rule, recipe)
            where = recipe.where
    expect = {
        key: v for key, v in keys.get("expect", {}).items() if recipe.items or key != "min_items"
    }
    return draft.with_keys(
        {**changes, "alerts": alerts or None, "where": where, "expect": expect or None}
    )
