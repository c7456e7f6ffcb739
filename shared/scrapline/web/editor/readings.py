"""What a draft reads from its page: the whole reading, or one field at a time."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapline.domain.alerts.faults import check_filter
from scrapline.domain.alerts.rules import filter_of
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hints import Hints, Kind
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.domain.stamps.names import is_social, names_a_stamp
from scrapline.files.starters import last_words_of
from scrapline.manage.lookup import is_taken
from scrapline.results import ScrapeResult
from scrapline.runtime import Runtime
from scrapline.web.editor.alerts import is_usable
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.previews import dry_run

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
    social, key = is_social(" ".join(names)), keys.get("key", ())
    stamps = [
        name
        for name in names
        if name not in key and names_a_stamp(name, [i.get(name) for i in items], among_posts=social)
    ]
    fields = {n: {"from": [f"$.{n}"], "optional": True} for n in names if n not in stamps}
    return {**keys, "fields": fields} if fields else keys


def request_of(draft: Draft) -> Spec:
    return Spec.from_keys({key: draft.keys[key] for key in _OF_A_REQUEST if key in draft.keys})


def free_name(runtime: Runtime, spec: Spec) -> str:
    """From the last word of the address."""
    stem = last_words_of(spec.url) or spec.host.removeprefix("www.")
    names = (stem, *(f"{stem}-{number}" for number in range(2, 20)))
    return next((name for name in names if not is_taken(runtime.db, name)), stem)


def explored(runtime: Runtime, draft: Draft, hints: Hints) -> ScrapeResult:
    """Raises BadInputError if the page cannot be read in that way."""
    result = dry_run(runtime, request_of(draft), hints)
    if result.error:
        # The command line's cure, which names its options.
        raise BadInputError(result.error.partition(" Leave out --as")[0])
    return result


def with_reading(draft: Draft, keys: Mapping[str, Any]) -> Draft:
    """Its `url` is another only for a sitemap of an index, or for pages that count from 0."""
    own = {key: value for key, value in keys.items() if (key, value) != ("url", draft.spec.url)}
    return _with_what_still_works(draft, dict.fromkeys((*_OF_A_READING, "watch")) | own)


def with_field(runtime: Runtime, draft: Draft, name: str, value: str) -> Draft:
    """By a value that the page shows. A text gives way to it, and other readings gain it."""
    if not (name := name.strip()):
        raise BadInputError("Give the field a name, such as price.")
    kind = kind_of(draft.recipe)
    if draft.recipe.own_field_types is None:
        whole = {**request_of(draft).keys, "items": draft.keys["items"]}
        members = spelled_out(whole, dry_run(runtime, Spec.from_keys(whole)).items).get("fields")
        if not members:
            raise BadInputError("It reads each item whole. To choose fields, start afresh.")
        draft = draft.with_keys({"fields": members})
    taught = explored(
        runtime, draft, Hints.checked(None if kind == "text" else kind, {name: value})
    )
    keys = taught.spec or {}
    if kind == "text" or not (draft.recipe.fields or draft.recipe.product):
        return with_reading(draft, keys)
    fields = {**draft.keys.get("fields", {}), name: keys["fields"][name]}
    joined = _with_what_still_works(draft, {"fields": fields})
    if keys.get("items") != draft.keys.get("items") and not _agrees(runtime, joined, taught, name):
        raise BadInputError(
            f"{quoted(value)} is on the page, but not in the rows that are being read. "
            "Take it from one of those, or start afresh."
        )
    return joined


def without_field(draft: Draft, name: str) -> Draft:
    fields = {key: field for key, field in draft.keys.get("fields", {}).items() if key != name}
    changes: dict[str, Any] = {"fields": fields or None}
    for key in ("key", "watch"):
        changes[key] = [one for one in draft.keys.get(key, ()) if one != name] or None
    return _with_what_still_works(draft, changes)


def _agrees(runtime: Runtime, joined: Draft, taught: ScrapeResult, name: str) -> bool:
    """Whether a selector that was found for other rows gives the same values in the draft's."""
    reading = {
        key: joined.keys[key] for key in ("browser", "items", "fields") if key in joined.keys
    }
    tried = dry_run(runtime, Spec.from_keys({**request_of(joined).keys, **reading}))
    return [item.get(name) for item in tried.items] == [item[name] for item in taught.items]


def _with_what_still_works(draft: Draft, changes: Mapping[str, Any]) -> Draft:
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
