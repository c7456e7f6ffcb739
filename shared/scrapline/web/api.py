"""The JSON API. `openapi.py` describes it from this table, and from each view's return type."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline.domain.errors import BadInputError
from scrapline.domain.items import Item
from scrapline.engine.lookup import find_scraps
from scrapline.manage import status
from scrapline.results import ChangeInfo, ItemRow, RunInfo, ScrapInfo, Status, scrap_info, to_json
from scrapline.web.services import client, path_value, runtime, search_text, whole_number


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    path: str
    view: Callable[[Request], Any]
    query: tuple[str, ...] = ()
    status: int = 200

    def respond(self, request: Request) -> Response:
        return JSONResponse(to_json(self.view(request)), self.status)


def get_status(request: Request) -> Status:
    """The backlog, failures, ticks and quotas."""
    return client(request).status()


def list_scraps(request: Request) -> list[ScrapInfo]:
    """Scraps: broken ones first, then by name; or those that a glob or a tag selects."""
    if any(_selection(request).values()):
        offset, limit = _window(request)
        return client(request).scraps(**_selection(request))[offset : offset + limit]
    found, _ = status.search(runtime(request).db, search_text(request), *_window(request))
    return [scrap_info(scrap) for scrap in found]


def get_scrap(request: Request) -> ScrapInfo:
    """One scrap, with its spec and why it is or is not running."""
    return client(request).scrap(path_value(request, "name"))


def list_items(request: Request) -> list[Item]:
    """A scrap's last good items."""
    offset, limit = _window(request)
    return client(request).items(path_value(request, "name"))[offset : offset + limit]


def list_changes(request: Request) -> list[ChangeInfo]:
    """Changes, newest first."""
    (offset, limit), query, chosen = _window(request), request.query_params, _selection(request)
    # A + that was not percent-encoded arrives as a space.
    since = query["since"].replace(" ", "+") if "since" in query else None
    found = client(request).changes(
        **chosen, key=query.get("key") if any(chosen.values()) else None, since=since
    )
    return list(islice(found, offset, offset + limit))


def list_runs(request: Request) -> list[RunInfo]:
    """Runs, newest first."""
    (offset, limit), chosen = _window(request), _selection(request)
    return list(client(request).runs(chosen["name"], tag=chosen["tag"], limit=limit, offset=offset))


def get_run(request: Request) -> RunInfo:
    """One run."""
    return client(request).find_run(path_value(request, "id"))


def queue_run(request: Request) -> ScrapInfo:
    """Queue a run for the next tick. Requests that are waiting collapse into one."""
    return client(request).queue(path_value(request, "name"))


def pause(request: Request) -> ScrapInfo:
    """Stop a scrap's schedule."""
    return client(request).pause(path_value(request, "name"))


def resume(request: Request) -> ScrapInfo:
    """Put a paused or suspended scrap back on its schedule."""
    return client(request).resume(path_value(request, "name"))


def list_all_items(request: Request) -> list[ItemRow]:
    """The last good items of the scraps that a glob or a tag selects."""
    offset, limit = _window(request)
    return list(islice(client(request).all_items(**_selection(request)), offset, offset + limit))


def queue_all(request: Request) -> list[ScrapInfo]:
    """Queue a run of each scrap that a glob or a tag selects."""
    return _each_selected(request, client(request).queue)


def pause_all(request: Request) -> list[ScrapInfo]:
    """Pause each scrap that a glob or a tag selects."""
    return _each_selected(request, client(request).pause)


def resume_all(request: Request) -> list[ScrapInfo]:
    """Resume each scrap that a glob or a tag selects."""
    return _each_selected(request, client(request).resume)


def _window(request: Request) -> tuple[int, int]:
    offset = whole_number(request, "offset", 0, 0, 1_000_000)
    return offset, whole_number(request, "limit", 100, 1, 1000)


def _selection(request: Request) -> dict[str, str | None]:
    query = request.query_params
    name = path_value(request, "name") if "name" in request.path_params else query.get("scraps")
    return {"name": name or None, "tag": query.get("tag") or None}


def _each_selected(request: Request, action: Callable[[str], ScrapInfo]) -> list[ScrapInfo]:
    chosen = _selection(request)
    if not any(chosen.values()):
        raise BadInputError("Say which scraps, with `scraps` or `tag`. For all, give scraps=*.")
    return [action(scrap.name) for scrap in find_scraps(runtime(request).db, **chosen)]


_PAGED, _SELECTED = ("limit", "offset"), ("scraps", "tag")
ENDPOINTS = [
    Endpoint("GET", "/api/status", get_status),
    Endpoint("GET", "/api/scraps", list_scraps, ("q", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/items", list_items, _PAGED),
    Endpoint("GET", "/api/scraps/{name}/changes", list_changes, ("key", "since", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/runs", list_runs, _PAGED),
    Endpoint("POST", "/api/scraps/{name}/run", queue_run, status=202),
    Endpoint("POST", "/api/scraps/{name}/pause", pause),
    Endpoint("POST", "/api/scraps/{name}/resume", resume),
    Endpoint("GET", "/api/scraps/{name}", get_scrap),
    Endpoint("GET", "/api/changes", list_changes, ("since", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/items", list_all_items, (*_SELECTED, *_PAGED)),
    Endpoint("POST", "/api/run", queue_all, _SELECTED, status=202),
    Endpoint("POST", "/api/pause", pause_all, _SELECTED),
    Endpoint("POST", "/api/resume", resume_all, _SELECTED),
    Endpoint("GET", "/api/runs", list_runs, (*_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/runs/{id}", get_run),
]
ROUTES = [Route(one.path, one.respond, methods=[one.method]) for one in ENDPOINTS]
