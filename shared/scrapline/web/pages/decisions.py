"""The buttons beside a failure, and beside a result that was held back."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from scrapline.domain.links import scrap_path
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.files.reader import read_posted
from scrapline.manage import control, decisions, editor, remedies
from scrapline.manage.lookup import find_run
from scrapline.web.notices import then_to
from scrapline.web.services import Fields, named_scrap, posted, posted_number, runtime


def accept(request: Request, fields: Fields) -> Response:
    db, scrap = runtime(request).db, named_scrap(request)
    decisions.accept_reviewed(db, scrap, find_run(db, fields.get("run", "")))
    return then_to(scrap_path(scrap.name), "accept")


def make_optional(request: Request, fields: Fields) -> Response:
    scrap = named_scrap(request)
    edit_keys(request, fields, scrap, remedies.with_optional(scrap.spec, fields.get("subject", "")))
    return _run_again(request, scrap)


def overrule_robots(request: Request, fields: Fields) -> Response:
    edit_keys(request, fields, scrap := named_scrap(request), {"robots": False})
    return _run_again(request, scrap)


def give_secret(request: Request, fields: Fields) -> Response:
    scrap, name, value = named_scrap(request), fields.get("subject", ""), fields.get("value", "")
    remedies.give_secret(runtime(request).secrets, scrap, name, value)
    return _run_again(request, scrap)


def edit_keys(request: Request, fields: Fields, scrap: Scrap, changes: dict[str, Any]) -> None:
    """Unless the scrap has been edited since the page that had the form."""
    parts, spec = runtime(request), read_posted(scrap.name, {**scrap.spec.keys, **changes}).spec
    editor.edit(parts.db, parts.secrets, scrap.name, spec, posted_number(fields, "revision"))


def _run_again(request: Request, scrap: Scrap) -> Response:
    control.queue_run(runtime(request).db, scrap.name)
    return then_to(scrap_path(scrap.name), "remedy")


ROUTES = [
    posted("/scraps/{name}/accept", accept),
    posted("/scraps/{name}/optional", make_optional),
    posted("/scraps/{name}/robots", overrule_robots),
    posted("/scraps/{name}/secret", give_secret),
]
