"""The JSON API. `openapi.py` describes it from the same table that routes it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.schedule import parse_since
from scrapline.engine.lookup import find_run
from scrapline.manage import control, history, status
from scrapline.manage.why import why
from scrapline.web import openapi
from scrapline.web.services import named_scrap, path_value, search_text, services, whole_number


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    path: str
    view: Callable[[Request], Any]
    answer: str  # the name of a schema, in brackets for a list
    query: tuple[str, ...] = ()
    status: int = 200

    def respond(self, request: Request) -> Response:
        return JSONResponse(self.view(request), self.status)


def get_status(request: Request) -> Any:
    """The backlog, failures, ticks and quotas."""
    return status.status(services(request).db)


def list_scraps(request: Request) -> Any:
    """Scraps: broken ones first, then by name."""
    found, _ = status.search(services(request).db, search_text(request), *_window(request))
    return [scrap.to_json() for scrap in found]


def get_scrap(request: Request) -> Any:
    """One scrap, with its spec and why it is or is not running."""
    scrap = named_scrap(request)
    return scrap.to_json() | {"spec": scrap.spec.keys, "why": why(services(request).db, scrap.name)}


def list_items(request: Request) -> Any:
    """A scrap's last good items."""
    offset, limit = _window(request)
    return history.items(services(request).db, named_scrap(request))[offset : offset + limit]


def list_changes(request: Request) -> Any:
    """Changes, newest first."""
    (offset, limit), query = _window(request), request.query_params
    # A + that was not percent-encoded arrives as a space.
    since = parse_since(query["since"].replace(" ", "+")) if "since" in query else None
    runs = history.changed_runs(
        services(request).db, _scrap_if_named(request), key=query.get("key"), since=since
    )
    return list(
        islice((entry for run in runs for entry in run.changes_json()), offset, offset + limit)
    )


def list_runs(request: Request) -> Any:
    """Runs, newest first."""
    offset, limit = _window(request)
    runs = history.recent_runs(
        services(request).db, _scrap_if_named(request), skip=offset, limit=limit
    )
    return [run.to_json() for run in runs]


def get_run(request: Request) -> Any:
    """One run."""
    return find_run(services(request).db, path_value(request, "id")).to_json()


def queue_run(request: Request) -> Any:
    """Queue a run for the next tick. Requests that are waiting collapse into one."""
    return control.queue_run(services(request).db, path_value(request, "name")).to_json()


def pause(request: Request) -> Any:
    """Stop a scrap's schedule."""
    return control.pause(services(request).db, path_value(request, "name")).to_json()


def resume(request: Request) -> Any:
    """Put a paused or suspended scrap back on its schedule."""
    return control.resume(services(request).db, path_value(request, "name")).to_json()


def _window(request: Request) -> tuple[int, int]:
    offset = whole_number(request, "offset", 0, 0, 1_000_000)
    return offset, whole_number(request, "limit", 100, 1, 1000)


def _scrap_if_named(request: Request) -> Scrap | None:
    return named_scrap(request) if "name" in request.path_params else None


_PAGED = ("limit", "offset")
ENDPOINTS = [
    Endpoint("GET", "/api/status", get_status, "Status"),
    Endpoint("GET", "/api/scraps", list_scraps, "[Scrap]", ("q", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/items", list_items, "[Item]", _PAGED),
    Endpoint(
        "GET", "/api/scraps/{name}/changes", list_changes, "[Change]", ("key", "since", *_PAGED)
    ),
    Endpoint("GET", "/api/scraps/{name}/runs", list_runs, "[Run]", _PAGED),
    Endpoint("POST", "/api/scraps/{name}/run", queue_run, "Scrap", status=202),
    Endpoint("POST", "/api/scraps/{name}/pause", pause, "Scrap"),
    Endpoint("POST", "/api/scraps/{name}/resume", resume, "Scrap"),
    Endpoint("GET", "/api/scraps/{name}", get_scrap, "Scrap"),
    Endpoint("GET", "/api/changes", list_changes, "[Change]", ("since", *_PAGED)),
    Endpoint("GET", "/api/runs", list_runs, "[Run]", _PAGED),
    Endpoint("GET", "/api/runs/{id}", get_run, "Run"),
]


def _describe(_request: Request) -> Response:
    return JSONResponse(openapi.document(ENDPOINTS))


ROUTES = [
    *(Route(endpoint.path, endpoint.respond, methods=[endpoint.method]) for endpoint in ENDPOINTS),
    Route("/api", _describe),
    Route("/api/openapi.json", _describe),
]
