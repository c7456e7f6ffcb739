"""A draft's fields, one at a time: by a click, by a value that the page shows, or as a constant."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hints import Hints
from scrapline.domain.items import Item, abridged, show
from scrapline.domain.plurals import count
from scrapline.domain.spec.spec import Spec
from scrapline.files.address_lists import constant
from scrapline.files.reader import read_keys
from scrapline.page.values.prices import is_amount, is_bare
from scrapline.page.values.stock import in_stock
from scrapline.results import ScrapeResult
from scrapline.runtime import Runtime
from scrapline.web.editor import readings
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.previews import dry_run

_SHOWN, _LONGEST_SHOWN = 3, 80
_LONGEST_NOTICE = 40  # of stock


@dataclass(frozen=True, slots=True)
class Added:
    draft: Draft
    values: str  # what the field gives now, in words


def suggested_name(text: str) -> str:
    """Empty where the words do not tell."""
    if (is_amount(text) and is_bare(text)) or re.fullmatch(r"\d+[.,]\d\d", text):
        return "price"
    return "stock" if len(text) < _LONGEST_NOTICE and in_stock(text) is not None else ""


def with_field(
    runtime: Runtime, draft: Draft, name: str, value: str, clicked: str | None = None
) -> Added:
    """A text gives way to it, and other readings gain it."""
    kind = readings.kind_of(draft.recipe)
    hints = Hints.checked(None if kind == "text" else kind, {_checked(name): value}, clicked)
    rows = {"items": draft.keys["items"]} if kind == "listing" else {}
    request = Spec.from_keys({**readings.request_of(draft).keys, **rows})
    if draft.recipe.own_field_types is None:
        whole = readings.spelled_out(request.keys, dry_run(runtime, request).items)
        if "fields" not in whole:
            raise BadInputError("It reads each item whole. To choose fields, start afresh.")
        draft = draft.with_keys({"fields": whole["fields"]})
    taught = readings.explored(runtime, request, hints)
    keys = dict(read_keys(taught.spec or {})[1].keys)
    field = keys["fields"][name]
    field = {"from": [field]} if isinstance(field, str) else field
    # A thing that sells out loses its price and its notice of stock.
    if kind == "listing" or field.get("type") == "money" or suggested_name(value) == "stock":
        keys["fields"][name] = field = field | {"optional": True}
    if kind == "text" or not (draft.recipe.fields or draft.recipe.product):
        return Added(readings.with_reading(draft, keys), _in_words(taught.items, name))
    changes: dict[str, Any] = {"fields": {**draft.keys.get("fields", {}), name: field}}
    alone = {**request.keys, "fields": {name: field}}
    # The other fields would be found without the browser, and this one left empty.
    may_need_scripts = taught.fetched_with == "browser" and not draft.recipe.in_browser
    if may_need_scripts and not _agrees(runtime, alone | {"browser": False}, taught, name):
        changes["browser"] = alone["browser"] = True
    if keys.get("items") != rows.get("items") and not _agrees(runtime, alone, taught, name):
        raise BadInputError(
            f"{quoted(value)} is on the page, but not in the rows that are being read. "
            "Take it from one of those, or start afresh."
        )
    return Added(readings.with_what_still_works(draft, changes), _in_words(taught.items, name))


def with_constant(draft: Draft, name: str, value: str) -> Added:
    """A value of the user's own, such as their price, for rules to compare with."""
    if readings.kind_of(draft.recipe) == "text" or not (
        draft.recipe.fields or draft.recipe.product
    ):
        raise BadInputError("First add a field from the page, to compare it with.")
    fields = {**draft.keys.get("fields", {}), _checked(name): constant(name, value)}
    return Added(readings.with_what_still_works(draft, {"fields": fields}), value)


def without_field(draft: Draft, name: str) -> Draft:
    fields = {key: field for key, field in draft.keys.get("fields", {}).items() if key != name}
    changes: dict[str, Any] = {"fields": fields or None}
    for key in ("key", "watch"):
        changes[key] = [one for one in draft.keys.get(key, ()) if one != name] or None
    return readings.with_what_still_works(draft, changes)


def _checked(name: str) -> str:
    if not name:
        raise BadInputError("Give the field a name, such as price.")
    return name


def _values(items: Sequence[Item], name: str) -> list[Any]:
    return [item[name] for item in items if item.get(name) is not None]


def _agrees(runtime: Runtime, keys: Mapping[str, Any], taught: ScrapeResult, name: str) -> bool:
    """Whether the field gives the same values by those keys as where it was found."""
    return _values(dry_run(runtime, Spec.from_keys(keys)).items, name) == _values(
        taught.items, name
    )


def _in_words(items: Sequence[Item], name: str) -> str:
    values = _values(items, name)
    distinct = list(dict.fromkeys(map(show, values)))
    shown = "; ".join(abridged(text, _LONGEST_SHOWN) for text in distinct[:_SHOWN])
    if len(items) == 1:
        return shown
    more = "; …" if len(distinct) > _SHOWN else ""
    return f"{shown}{more} (in {len(values):,} of {count(len(items), 'item')})"
