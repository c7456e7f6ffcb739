"""One scrap: its items, its runs and its controls."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.client import Client
from scrapline.domain.alerts.rules import rules_of
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.errors import BadInputError, NotFoundError, ScrapeError, quoted
from scrapline.domain.items import Item, clean
from scrapline.domain.links import scrap_path
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import catalogue, editor, history, status, versions
from scrapline.manage.decisions import open_question
from scrapline.manage.lookup import find_stored, is_taken
from scrapline.manage.why import absence_of, why
from scrapline.web.notices import then_to
from scrapline.web.pages import rows
from scrapline.web.pages.item import history_of, item_page
from scrapline.web.pages.settings import settings_of
from scrapline.web.renderer import render
from scrapline.web.services import (
    Fields,
    client,
    named_scrap,
    page_number,
    path_value,
    posted,
    runtime,
)
from scrapline.web.tables import table_of

_ITEMS, _RUNS, _VERSIONS = 100, 10, 5  # on one page
_ACTIONS: dict[str, Callable[[Client, str], object]] = {
    "run": Client.queue,
    "pause": Client.pause,
    "resume": Client.resume,
    "redrive": Client.redrive,
}


def scrap_page(request: Request) -> Response:
    db, name = runtime(request).db, path_value(request, "name")
    try:
        scrap = named_scrap(request)
        rules_of(scrap.spec.recipe)
    except NotFoundError:
        if (removed := editor.removed(db, name)) is None:
            raise
        return render(request, "removed.html", scrap=removed)
    except (BadInputError, ScrapeError) as error:  # it is damaged, or from a newer release
        return render(request, "unreadable.html", 400, name=name, message=str(error))
    if request.query_params.keys() & {"item", "id"}:
        return item_page(request, scrap)
    items, page = history.items(db, scrap), page_number(request, "runs")
    runs = list(history.recent_runs(db, scrap, skip=(page - 1) * _RUNS, limit=_RUNS + 1))
    return render(
        request,
        "scrap.html",
        scrap=scrap,
        why=why(db, scrap.name, with_repairs=False),
        is_waiting=bool(scrap.lease or scrap.request or scrap.fire),
        ticks_stopped=bool(scrap.due_at) and not status.is_ticking(db),
        absence=absence_of(db, scrap, status.now(db)),
        question=open_question(db, scrap),
        settings=settings_of(scrap.spec),
        versions=versions.versions(db, scrap, limit=_VERSIONS),
        last_run=runs[0] if runs and page == 1 else None,
        runs=runs[:_RUNS],
        runs_page=page,
        more_runs=len(runs) > _RUNS,
        **(_listing if scrap.spec.recipe.items else _single)(request, scrap, items),
    )


def _listing(request: Request, scrap: Scrap, items: list[Item]) -> dict[str, Any]:
    found = rows.of_listing(request, scrap, items)
    return {
        "table": table_of(request, found, _ITEMS),
        "item_count": len(items),
        "has_moves": any(row.move for row in found),
        "lead": found[0].lead if found else None,
        "shows_removed": "removed" in request.query_params,
    }


def _single(request: Request, scrap: Scrap, items: list[Item]) -> dict[str, Any]:
    key = Comparison(scrap.spec.recipe).history_key(items[0]) if items else None
    past = catalogue.past_of(runtime(request).db, scrap, key, items) if key else None
    return history_of(request, scrap, past) if past else {"past": None}


def ask_to_remove(request: Request) -> Response:
    db = runtime(request).db
    found = find_stored(db, path_value(request, "name"))
    scrap = found if isinstance(found, Scrap) else None
    has_file = scrap is not None and "file" in editor.origins(db, scrap)
    return render(request, "remove.html", name=found.name, scrap=scrap, has_file=has_file)


def remove(request: Request) -> Response:
    db, name = runtime(request).db, path_value(request, "name")
    if is_taken(db, name) or editor.removed(db, name) is None:  # or else it was a double click
        client(request).remove(name)
    return then_to("/", "remove")


def bring_back(request: Request, fields: Fields) -> Response:
    """By its id, since several that were removed may have had one name."""
    scrap = editor.bring_back(runtime(request).db, clean(fields.get("id", "")))
    return then_to(scrap_path(scrap.name), "return")


def act(request: Request) -> Response:
    action, name = request.path_params["action"], path_value(request, "name")
    if action not in _ACTIONS:
        raise NotFoundError(
            f"There is no action {quoted(action)}. Use one of: {', '.join(_ACTIONS)}."
        )
    _ACTIONS[action](client(request), name)
    return then_to(scrap_path(name), action)


ROUTES = [
    Route("/scraps/{name}/remove", ask_to_remove),
    Route("/scraps/{name:path}/remove", remove, methods=["POST"]),
    posted("/scraps/{name}/return", bring_back),
    Route("/scraps/{name:path}", scrap_page),
    Route("/scraps/{name:path}/{action}", act, methods=["POST"]),
]
