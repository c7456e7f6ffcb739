"""Adding many addresses at once. The page's script sends them one by one, so no request is long.

What they share is a draft of its own, which the editor's controls change.
"""

import json
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline.domain.alerts.rules import rule_in
from scrapline.domain.errors import BadInputError, InvalidScrapError, ScraplineError
from scrapline.domain.hints import Hints
from scrapline.domain.items import abridged, show
from scrapline.domain.limits import MB
from scrapline.domain.links import scrap_path
from scrapline.domain.plurals import count
from scrapline.files.address_lists import Listed, pasted, uploaded
from scrapline.files.reader import read_posted
from scrapline.files.writer import starter
from scrapline.manage import editor
from scrapline.manage.lookup import find_scrap
from scrapline.results import ScrapeResult
from scrapline.runtime import Runtime
from scrapline.web.editor import readings
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.failures import plain
from scrapline.web.editor.offers import is_usable
from scrapline.web.editor.page import editor_page
from scrapline.web.editor.schedules import zone_keys
from scrapline.web.editor.secrets import safe_address
from scrapline.web.services import Fields, body_of, posted, runtime

_LARGEST_SHEET = 4 * MB  # Lambda carries 6 MB, and base64 adds a third
_TEMPLATE = "editor/many.html"
_ONLY_FOR_ITS_FORM = ("url", "product", "fields", "alerts")


def blank(request: Request) -> Response:
    return editor_page(request, None, {}, template=_TEMPLATE)


async def listing(request: Request) -> Response:
    """The body is the sheet that `file` names, or else the pasted text."""
    return await run_in_threadpool(_listed, request, await body_of(request, _LARGEST_SHEET))


def _listed(request: Request, body: bytes) -> Response:
    query, fields = request.query_params, {"live": "1"}
    try:
        if query.get("file"):
            listed, skipped = uploaded(query["file"], body), list[str]()
        else:
            listed, skipped = pasted(body.decode(errors="replace"))
    except BadInputError as error:
        return editor_page(request, None, fields, error=error, template=_TEMPLATE)
    # As a product with the sheet's columns, so that rules about prices are on offer.
    keys = {"url": "https://example.com/", "every": "daily", "product": True}
    keys |= {"fields": listed[0].fields} if listed[0].fields else {}
    shared = Draft(starter(keys | zone_keys(query.get("zone", "UTC")), "your new scraps"))
    rows = [(one, json.dumps(asdict(one))) for one in listed]
    return editor_page(request, shared, fields, template=_TEMPLATE, rows=rows, skipped=skipped)


def add_one(request: Request, fields: Fields) -> Response:
    try:
        hints = Hints.checked(fields.get("kind") or None, {})
        return JSONResponse(
            _added(runtime(request), Draft(fields.get("yaml", "")), _row(fields), hints)
        )
    except InvalidScrapError as error:
        said = " ".join(one.message for one in error.problems)
    except ScraplineError as error:
        said = str(error)
    return JSONResponse({"state": "failed", "said": plain(said).replace("`", "")})


def _row(fields: Fields) -> Listed:
    try:
        row = json.loads(fields.get("row", ""))
        constants = {name: {**keys, "value": keys["value"]} for name, keys in row["fields"].items()}
        return Listed(str(row["name"]), str(row["url"]), constants)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise BadInputError("That row could not be read. Start again.") from None


def _added(parts: Runtime, shared: Draft, row: Listed, hints: Hints) -> dict[str, Any]:
    keys = {key: value for key, value in shared.keys.items() if key not in _ONLY_FOR_ITS_FORM}
    stem = "/".join([*shared.spec.tags[:1], row.name])
    spec = read_posted(stem, {"url": safe_address(parts.secrets, row.url)} | keys).spec
    name, is_stored = editor.name_for_address(parts.db, stem, spec.url)
    links = {"name": name, "path": scrap_path(name)}
    if is_stored and (moved := _updated(parts, name, row)):
        said = f"It is watched already, and now has the sheet's {', '.join(moved)}."
        return links | {"state": "updated", "said": said}
    if is_stored:
        return links | {"state": "known", "said": "It is watched already, and is left as it is."}
    draft = Draft.of(name, spec.keys)
    found = readings.explored(parts, readings.request_of(draft), hints)
    draft = readings.with_found(draft, found)
    if draft.recipe.product or draft.recipe.fields:
        own = draft.keys.get("fields", {})
        constants = {name: one for name, one in row.fields.items() if name not in own}
        draft = draft.with_keys({"fields": own | constants or None})
    rules = shared.keys.get("alerts", ())
    fitting = [rule for rule in rules if is_usable(draft.recipe, rule)]
    draft = draft.with_keys({"alerts": fitting}) if fitting else draft
    editor.create(parts.db, parts.secrets, {name: draft.spec})
    doubts = [] if found.sure else ["Scrapline is unsure that it read this page rightly."]
    doubts += ["Not all of your rules fit this page."] if len(fitting) < len(rules) else []
    needed = {
        n for rule in fitting for one in rule_in(draft.recipe, rule).conditions for n in one.names
    }
    gaps = [
        n
        for n, one in draft.recipe.fields.items()
        if n in needed and not (one.sources or one.value)
    ]
    doubts += [f"Its row gives no {name}, which a rule needs." for name in gaps]
    said = " ".join([_gist(found), *doubts])
    return links | {"state": "doubt" if doubts else "added", "said": said}


def _updated(parts: Runtime, name: str, row: Listed) -> list[str]:
    """Gives its constant fields the values that its row has now. Returns those that moved."""
    scrap = find_scrap(parts.db, name)
    own = scrap.spec.keys.get("fields", {})
    moved = {
        field: keys
        for field, keys in row.fields.items()
        if isinstance(own.get(field), dict) and own[field].get("value") not in (None, keys["value"])
    }
    if moved:
        spec = read_posted(name, {**scrap.spec.keys, "fields": own | moved}).spec
        editor.edit(parts.db, parts.secrets, name, spec, scrap.revision.number)
    return list(moved)


def _gist(found: ScrapeResult) -> str:
    if found.kind == "listing":
        more = ", and further pages" if "pages" in (found.spec or {}) else ""
        return f"A list of {count(len(found.items), 'item')}{more}."
    item = found.items[0]
    if found.kind == "text":
        return f"A text: {abridged(' '.join(show(item.get('text'))[:200].split()), 80)}"
    values = [show(item[name]) for name in ("name", "price") if item.get(name) is not None]
    values += ["sold out"] if item.get("in_stock") is False else []
    return f"{abridged(', '.join(values), 160) or 'One item'}."


ROUTES = [
    Route("/add/many", blank),
    Route("/add/many", listing, methods=["POST"]),
    posted("/add/many/one", add_one),
]
