"""The JSON API. `openapi.py` describes it from this table, and from each view's return type."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline.domain.items import Item
from scrapline.manage import status
from scrapline.results import ChangeInfo, RunInfo, ScrapInfo, Status, scrap_info, to_json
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
    """Scraps: broken ones first, then by name."""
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
    (offset, limit), query, name = _window(request), request.query_params, _name(request)
    # A + that was not percent-encoded arrives as a space.
    since = query["since"].replace(" ", "+") if "since" in query else None
    found = client(request).changes(name, key=query.get("key") if name else None, since=since)
    return list(islice(found, offset, offset + limit))


def list_runs(request: Request) -> list[RunInfo]:
    """Runs, newest first."""
    offset, limit = _window(request)
    return list(client(request).runs(_name(request), limit=limit, offset=offset))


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


def _window(request: Request) -> tuple[int, int]:
    offset = whole_number(request, "offset", 0, 0, 1_000_000)
    return offset, whole_number(request, "limit", 100, 1, 1000)


def _name(request: Request) -> str | None:
    return path_value(request, "name") if "name" in request.path_params else None


_PAGED = ("limit", "offset")
ENDPOINTS = [
    Endpoint("GET", "/api/status", get_status),
    Endpoint("GET", "/api/scraps", list_scraps, ("q", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/items", list_items, _PAGED),
    Endpoint("GET", "/api/scraps/{name}/changes", list_changes, ("key", "since", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/runs", list_runs, _PAGED),
    Endpoint("POST", "/api/scraps/{name}/run", queue_run, status=202),
    Endpoint("POST", "/api/scraps/{name}/pause", pause),
    Endpoint("POST", "/api/scraps/{name}/resume", resume),
    Endpoint("GET", "/api/scraps/{name}", get_scrap),
    Endpoint("GET", "/api/changes", list_changes, ("since", *_PAGED)),
    Endpoint("GET", "/api/runs", list_runs, _PAGED),
    Endpoint("GET", "/api/runs/{id}", get_run),
]
ROUTES = [Route(one.path, one.respond, methods=[one.method]) for one in ENDPOINTS]
