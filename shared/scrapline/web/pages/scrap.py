"""One scrap: its items, its runs and its controls."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.client import Client
from scrapline.domain.alerts.rules import rules_of
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import BadInputError, NotFoundError, ScrapeError, quoted
from scrapline.domain.items import Item
from scrapline.domain.links import scrap_path
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import catalogue, control, editor, history, repairs, status
from scrapline.manage.lookup import find_stored
from scrapline.manage.why import absence_of, why
from scrapline.web.editor.alerts import in_words
from scrapline.web.editor.channels import described
from scrapline.web.editor.schedules import schedule_in_words
from scrapline.web.notices import then_to
from scrapline.web.pages.item import history_of, item_page
from scrapline.web.renderer import render
from scrapline.web.services import (
    client,
    named_scrap,
    page_number,
    path_value,
    runtime,
    search_text,
    whole_number,
)
from scrapline.web.tables import TableRow, table_of

_ITEMS, _RUNS = 100, 10  # on one page
_ACTIONS: dict[str, Callable[[Client, str], object]] = {
    "run": Client.queue,
    "pause": Client.pause,
    "resume": Client.resume,
    "redrive": Client.redrive,
    "remove": Client.remove,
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
        proposal=repairs.proposal(db, scrap),
        held_back=history.held_back_run(db, scrap),
        schedule=schedule_in_words(scrap.spec.keys),
        alerts=[in_words(scrap.spec.recipe, rule) for rule in scrap.spec.keys.get("alerts", ())],
        channels=list(map(described, scrap.spec.channels)),
        runs=runs[:_RUNS],
        runs_page=page,
        more_runs=len(runs) > _RUNS,
        **(_listing if scrap.spec.recipe.items else _single)(request, scrap, items),
    )


def _listing(request: Request, scrap: Scrap, items: list[Item]) -> dict[str, Any]:
    """A search looks among the removed items too."""
    shows_removed = "removed" in request.query_params
    rows = [] if shows_removed else list(map(TableRow, items))
    if shows_removed or search_text(request):
        rows += [TableRow(*gone) for gone in catalogue.removed(runtime(request).db, scrap, items)]
    return {
        "table": table_of(request, rows, _ITEMS),
        "item_count": len(items),
        "shows_removed": shows_removed,
        "id_of": Comparison(scrap.spec.recipe).history_key,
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


def bring_back(request: Request) -> Response:
    parts, name = runtime(request), path_value(request, "name")
    if (removed := editor.removed(parts.db, name)) is None:
        raise NotFoundError(f"{quoted(name)} can no longer be brought back. Add it again.")
    editor.create(parts.db, parts.secrets, {name: removed.written})
    return then_to(scrap_path(name), "return")


def act(request: Request) -> Response:
    action, name = request.path_params["action"], path_value(request, "name")
    if action not in _ACTIONS:
        raise NotFoundError(
            f"There is no action {quoted(action)}. Use one of: {', '.join(_ACTIONS)}."
        )
    _ACTIONS[action](client(request), name)
    return then_to("/" if action == "remove" else scrap_path(name), action)


def accept(request: Request) -> Response:
    """Only what was held back, and no result that is smaller than the one that was shown."""
    db, scrap = runtime(request).db, named_scrap(request)
    run = history.held_back_run(db, scrap)
    if not (run and run.held_back):
        raise BadInputError(
            f"No result of {scrap.name!r} is being held back, so none can be accepted."
        )
    size = whole_number(request, "size", HeldBack.from_json(run.held_back).size, 0, 10**8)
    control.accept(db, scrap.name, size)
    return then_to(scrap_path(scrap.name), "accept")


ROUTES = [
    Route("/scraps/{name}/remove", ask_to_remove),
    Route("/scraps/{name}/return", bring_back, methods=["POST"]),
    Route("/scraps/{name:path}/accept", accept, methods=["POST"]),
    Route("/scraps/{name:path}", scrap_page),
    Route("/scraps/{name:path}/{action}", act, methods=["POST"]),
]
