"""The JSON API. `openapi.py` describes it from this table, and from each view's return type."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from typing_extensions import TypedDict

from scrapline.domain.errors import BadInputError
from scrapline.domain.hints import Hints, Kind
from scrapline.domain.items import Item
from scrapline.domain.spec.schedule import parse_since
from scrapline.files.reader import read_keys, read_posted
from scrapline.manage import catalogue, editor, history, status
from scrapline.manage.lookup import find_scraps
from scrapline.results import (
    ChangeInfo,
    ComparedRow,
    HistoryRow,
    ItemRow,
    RepairInfo,
    RevisionInfo,
    RunInfo,
    ScrapeResult,
    ScrapInfo,
    ShareInfo,
    Status,
    TagInfo,
)
from scrapline.results.as_json import from_json, to_json
from scrapline.results.builders import scrap_info
from scrapline.web.services import (
    body_of,
    client,
    named_scrap,
    path_value,
    runtime,
    search_text,
    whole_number,
)


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    path: str
    view: Callable[..., Any]
    query: tuple[str, ...] = ()
    status: int = 200

    @property
    def body(self) -> type | None:
        """The type of the JSON that it takes, which is that of its view's `body`."""
        return get_type_hints(self.view).get("body")

    async def respond(self, request: Request) -> Response:
        given = [_read(self.body, await body_of(request))] if self.body else []
        answer = await run_in_threadpool(lambda: to_json(self.view(request, *given)))
        return JSONResponse(answer, self.status)


@dataclass(frozen=True, slots=True, kw_only=True)
class NewScrap:
    """`spec` has the keys of a scrap file."""

    name: str
    spec: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Replacement:
    """`revision` is that of the scrap as it was read, so that no other edit is overwritten."""

    spec: dict[str, Any]
    revision: int


# An address, for which it chooses what to read; or else a spec.
Trial = TypedDict(
    "Trial", {"url": str, "as": Kind, "want": dict[str, str], "spec": dict[str, Any]}, total=False
)
with_config(ConfigDict(extra="forbid"))(Trial)


def try_once(request: Request, body: Trial) -> ScrapeResult:
    """Read a page once, where runs are made, and store nothing. A failure is an answer too."""
    if not (body.keys() == {"spec"} or ("url" in body and "spec" not in body)):
        raise BadInputError("Send either `url`, with `as` or `want` if you like, or `spec` alone.")
    keys = body["spec"] if "spec" in body else {"url": body["url"]}
    if keys.keys() & {"each", "name"}:
        raise BadInputError("A `spec` is one scrap's keys, without `name` and `each`.")
    spec = read_keys(keys)[1]
    event = {"spec": {"name": spec.host, **spec.keys}}
    hints = Hints.checked(body.get("as"), body.get("want", {})).event if "url" in body else {}
    return from_json(ScrapeResult, runtime(request).ask(event | hints, spec))


def get_status(request: Request) -> Status:
    """The backlog, failures, ticks and quotas."""
    return client(request).status()


def list_scraps(request: Request) -> list[ScrapInfo]:
    """Scraps, by name. A search, a glob and a tag each narrow them."""
    db, search = runtime(request).db, search_text(request)
    offset, limit = _window(request)
    found = status.listed(db, search, offset, limit, **_selection(request))
    return [scrap_info(scrap) for scrap in found]


def get_scrap(request: Request) -> ScrapInfo:
    """One scrap, with its spec and why it is or is not running."""
    return client(request).scrap(path_value(request, "name"))


def create_scrap(request: Request, body: NewScrap) -> ScrapInfo:
    """Store a new scrap. It never replaces one."""
    parts, loaded = runtime(request), read_posted(body.name, body.spec)
    editor.create(parts.db, parts.secrets, {loaded.name: loaded.spec})
    return client(request).scrap(loaded.name)


def replace_scrap(request: Request, body: Replacement) -> ScrapInfo:
    """Give a scrap another spec, unless somebody else has since."""
    parts, loaded = runtime(request), read_posted(path_value(request, "name"), body.spec)
    editor.edit(parts.db, parts.secrets, loaded.name, loaded.spec, body.revision)
    return client(request).scrap(loaded.name)


def delete_scrap(request: Request) -> ScrapInfo:
    """Remove a scrap. Storing it again within its `keep` brings its history back."""
    name = path_value(request, "name")
    client(request).remove(name)
    return ScrapInfo(name=name, mode="deleted", state="deleted")


def list_revisions(request: Request) -> list[RevisionInfo]:
    """The versions of a scrap's spec, oldest first."""
    offset, limit = _window(request)
    return client(request).revisions(path_value(request, "name"))[offset : offset + limit]


def list_history(request: Request) -> list[HistoryRow]:
    """Every observation that was new or different, oldest first."""
    db, (offset, limit) = runtime(request).db, _window(request)
    scraps, key = find_scraps(db, **_required_selection(request)), request.query_params.get("key")
    found = history.rows(db, scraps, key=key, since=parse_since(_time(request, "since")))
    return list(islice(found, offset, offset + limit))


def list_tags(request: Request) -> list[TagInfo]:
    """Every tag that a scrap has."""
    offset, limit = _window(request)
    return catalogue.tags(runtime(request).db)[offset : offset + limit]


def find_repair(request: Request) -> RepairInfo:
    """Look for new selectors. It may fetch the page, and stores nothing."""
    return runtime(request).examine(named_scrap(request), None)


def accept_repair(request: Request) -> RepairInfo:
    """Look for new selectors, and use them from the next run; also for the rest of its `each`."""
    return client(request).repair(named_scrap(request).name, accept=True)[0]


def undo_repair(request: Request) -> ScrapInfo:
    """Give a scrap, and the others of its `each`, their selectors as they were written."""
    client(request).undo_repair(named_scrap(request).name)
    return scrap_info(named_scrap(request))


def list_items(request: Request) -> list[Item]:
    """A scrap's last good items, or those that it had at some time."""
    (offset, limit), at = _window(request), _time(request, "at")
    return client(request).items(path_value(request, "name"), at=at)[offset : offset + limit]


def list_differences(request: Request) -> list[ChangeInfo]:
    """What differs between two times."""
    (offset, limit), chosen = _window(request), _required_selection(request)
    times = _time(request, "from"), _time(request, "to")
    return client(request).diff(chosen["name"], *times, tag=chosen["tag"])[offset : offset + limit]


def list_changes(request: Request) -> list[ChangeInfo]:
    """Changes, newest first; or with `after`, oldest first."""
    (offset, limit), query, chosen = _window(request), request.query_params, _selection(request)
    found = client(request).changes(
        **chosen,
        key=query.get("key") if any(chosen.values()) else None,
        since=_time(request, "since"),
        after=query.get("after"),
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
    (offset, limit), chosen = _window(request), _selection(request)
    found = client(request).all_items(chosen["name"], tag=chosen["tag"], at=_time(request, "at"))
    return list(islice(found, offset, offset + limit))


def compare(request: Request) -> list[ComparedRow]:
    """A row for each thing and a column for each site, with the lowest named."""
    (offset, limit), query = _window(request), request.query_params
    if not (by := query.get("by")):
        raise BadInputError("Say which field tells the things apart, as in by=sku.")
    field = query.get("field") or "price"
    found = client(request).compare(**_required_selection(request), by=by, field=field)
    return found[offset : offset + limit]


def create_share(request: Request) -> ShareInfo:
    """Make a private link to a feed and a CSV. Its paths are given only this once."""
    return client(request).share(**_required_selection(request))


def list_shares(request: Request) -> list[ShareInfo]:
    """The private links, without their paths."""
    offset, limit = _window(request)
    return client(request).shares()[offset : offset + limit]


def revoke_share(request: Request) -> ShareInfo:
    """End a private link."""
    return client(request).revoke_share(path_value(request, "id"))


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


def _required_selection(request: Request) -> dict[str, str | None]:
    if not any((chosen := _selection(request)).values()):
        raise BadInputError("Say which scraps, with `scraps` or `tag`. For all, give scraps=*.")
    return chosen


def _each_selected(request: Request, action: Callable[[str], ScrapInfo]) -> list[ScrapInfo]:
    found = find_scraps(runtime(request).db, **_required_selection(request))
    return [action(scrap.name) for scrap in found]


def _time(request: Request, name: str) -> str | None:
    """A + that was not percent-encoded arrives as a space."""
    time = request.query_params.get(name)
    return time and time.replace(" ", "+")


def _read(kind: type, body: bytes) -> Any:
    try:
        return TypeAdapter(kind).validate_json(body, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        where = f"`{first['loc'][0]}`" if first["loc"] else "The body"
        names = ", ".join(f"`{name}`" for name in get_type_hints(kind))
        raise BadInputError(
            f"{where}: {first['msg']}. Send a JSON object. Its keys: {names}."
        ) from None


_PAGED, _SELECTED = ("limit", "offset"), ("scraps", "tag")
ENDPOINTS = [
    Endpoint("GET", "/api/status", get_status),
    Endpoint("POST", "/api/try", try_once),
    Endpoint("GET", "/api/scraps", list_scraps, ("q", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/items", list_items, ("at", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/diff", list_differences, ("from", "to", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/changes", list_changes, ("key", "since", "after", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/runs", list_runs, _PAGED),
    Endpoint("POST", "/api/scraps/{name}/run", queue_run, status=202),
    Endpoint("POST", "/api/scraps/{name}/pause", pause),
    Endpoint("POST", "/api/scraps/{name}/resume", resume),
    Endpoint("GET", "/api/scraps/{name}/history", list_history, ("key", "since", *_PAGED)),
    Endpoint("GET", "/api/scraps/{name}/revisions", list_revisions, _PAGED),
    Endpoint("POST", "/api/scraps/{name}/repair", find_repair),
    Endpoint("POST", "/api/scraps/{name}/repair/accept", accept_repair),
    Endpoint("POST", "/api/scraps/{name}/repair/undo", undo_repair),
    Endpoint("POST", "/api/scraps", create_scrap, status=201),
    Endpoint("GET", "/api/scraps/{name}", get_scrap),
    Endpoint("PUT", "/api/scraps/{name}", replace_scrap),
    Endpoint("DELETE", "/api/scraps/{name}", delete_scrap),
    Endpoint("GET", "/api/history", list_history, ("since", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/tags", list_tags, _PAGED),
    Endpoint("GET", "/api/changes", list_changes, ("since", "after", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/items", list_all_items, ("at", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/diff", list_differences, ("from", "to", *_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/compare", compare, ("by", "field", *_SELECTED, *_PAGED)),
    Endpoint("POST", "/api/shares", create_share, _SELECTED, status=201),
    Endpoint("GET", "/api/shares", list_shares, _PAGED),
    Endpoint("DELETE", "/api/shares/{id}", revoke_share),
    Endpoint("POST", "/api/run", queue_all, _SELECTED, status=202),
    Endpoint("POST", "/api/pause", pause_all, _SELECTED),
    Endpoint("POST", "/api/resume", resume_all, _SELECTED),
    Endpoint("GET", "/api/runs", list_runs, (*_SELECTED, *_PAGED)),
    Endpoint("GET", "/api/runs/{id}", get_run),
]


def _route(path: str) -> Route:
    """One for all its methods, so that a 405 can name each of them."""
    by_method = {one.method: one for one in ENDPOINTS if one.path == path}

    async def respond(request: Request) -> Response:
        return await by_method["GET" if request.method == "HEAD" else request.method].respond(
            request
        )

    return Route(path, respond, methods=list(by_method))


ROUTES = list(map(_route, dict.fromkeys(one.path for one in ENDPOINTS)))
