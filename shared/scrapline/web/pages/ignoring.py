""" "Ignore this": what would be left out, and which past alerts with it, before it is saved."""

import json
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.links import scrap_path
from scrapline.files.reader import read_posted
from scrapline.files.writer import lines_changed
from scrapline.web.editor.previews import past_alerts
from scrapline.web.notices import then_to
from scrapline.web.pages.decisions import edit_keys
from scrapline.web.renderer import render
from scrapline.web.services import Fields, named_scrap, posted, runtime

_OF_A_CHANGE = ("run_id", "field", "passage", "since")
_KEYS = {"text", "rest", "watch"}


def preview(request: Request, fields: Fields) -> Response:
    parts, scrap = runtime(request), named_scrap(request)
    unwanted = {key: value for key, value in fields.items() if key in _OF_A_CHANGE}
    found = parts.ask({"ignore": scrap.name, **unwanted}, scrap.spec)
    try:
        spec = read_posted(scrap.name, {**scrap.spec.keys, **found["keys"]}).spec
    except InvalidScrapError as error:
        problem = error.problems[0].message
        raise BadInputError(f"It cannot be ignored until the scrap is edited. {problem}") from None
    if spec.json == scrap.spec.json:
        return then_to(scrap_path(scrap.name), "ignored")
    return render(
        request,
        "ignore.html",
        scrap=scrap,
        words=found["words"],
        keys=found["keys"],
        lines=lines_changed(scrap.spec.shown, spec.shown),
        past=past_alerts(parts, scrap.name, spec)[::-1],
    )


def save(request: Request, fields: Fields) -> Response:
    edit_keys(request, fields, scrap := named_scrap(request), _posted_keys(fields))
    return then_to(scrap_path(scrap.name), "ignore")


def _posted_keys(fields: Fields) -> dict[str, Any]:
    try:
        keys = json.loads(fields.get("keys", ""))
    except (ValueError, RecursionError):
        keys = None
    if not (isinstance(keys, dict) and keys.keys() <= _KEYS):
        raise BadInputError("Press “Ignore this” beside a change, and save from the next page.")
    return keys


ROUTES = [posted("/scraps/{name}/ignore", preview), posted("/scraps/{name}/ignore/save", save)]
