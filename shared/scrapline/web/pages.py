"""The dashboard's pages, and the buttons on them."""

import json
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from scrapline.client import Client
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.errors import BadInputError, NotFoundError, quoted
from scrapline.domain.items import Item, as_number, show
from scrapline.domain.scheduling.run import Run
from scrapline.domain.spec.channels import label
from scrapline.engine.archive import Archive
from scrapline.engine.lookup import find_run
from scrapline.files.writer import to_yaml
from scrapline.manage import history, status
from scrapline.manage.evidence import read_evidence
from scrapline.web.rendering import render, scrap_url
from scrapline.web.services import (
    client,
    named_scrap,
    path_value,
    runtime,
    search_text,
    whole_number,
)

_SCRAPS, _ITEMS, _RUNS, _FEED, _CHANGES = 50, 100, 10, 20, 200  # on one page
_SAVED_PAGE_SHOWN = 20_000
_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl"}
_ACTIONS = {
    "run": (Client.queue, "A run is queued for the next tick."),
    "pause": (Client.pause, "Paused. A run that has started will finish."),
    "resume": (Client.resume, "Resumed."),
    "accept": (Client.accept, "Its next result will become the baseline."),
    "redrive": (Client.redrive, "The dead fire is queued for the next tick."),
}
_NOTICES = {action: notice for action, (_, notice) in _ACTIONS.items()} | {"add": "Saved."}


def overview(request: Request) -> Response:
    db, page, search = runtime(request).db, _page(request, "page"), search_text(request)
    scraps, total = status.search(db, search, (page - 1) * _SCRAPS, _SCRAPS)
    now = status.now(db)
    start = now.replace(minute=0, second=0, microsecond=0)
    return render(
        request,
        "overview.html",
        scraps=scraps,
        total=total,
        page=page,
        more=page * _SCRAPS < total,
        search=search,
        status=client(request).status(),
        timeline=[
            (start + i * status.TIMELINE_STEP, n) for i, n in enumerate(status.timeline(db, start))
        ],
        now=now,
    )


def changes(request: Request) -> Response:
    page = _page(request, "page")
    runs = list(history.changed_runs(runtime(request).db, skip=(page - 1) * _FEED, limit=_FEED + 1))
    return render(request, "changes.html", runs=runs[:_FEED], page=page, more=len(runs) > _FEED)


def scrap(request: Request) -> Response:
    db, found, query = runtime(request).db, named_scrap(request), request.query_params
    items, key_of = history.items(db, found), Comparison(found.spec.recipe).key
    columns = list(dict.fromkeys(name for item in items[:1000] for name in item))
    if (sort := query.get("sort")) is not None:
        if sort not in columns:
            raise BadInputError(f"There is no field {quoted(sort)} to sort by.")
        present = sorted(
            (i for i in items if i.get(sort) is not None),
            key=lambda i: _order(i[sort]),
            reverse="desc" in query,
        )
        items = present + [item for item in items if item.get(sort) is None]
    chosen: Item | None = items[0] if items and not found.spec.recipe.items else None
    if (key := query.get("item")) is not None:
        chosen = next((item for item in items if show(key_of(item)) == key), None)
        if chosen is None:
            raise NotFoundError(f"{found.name!r} has no item with the key {quoted(key)} now.")
    page, runs_page = _page(request, "page"), _page(request, "runs")
    runs = list(history.recent_runs(db, found, skip=(runs_page - 1) * _RUNS, limit=_RUNS + 1))
    return render(
        request,
        "scrap.html",
        scrap=found,
        why=client(request).why(found.name),
        notice=_NOTICES.get(query.get("done", "")),
        rows=[(show(key_of(item)), item) for item in items[(page - 1) * _ITEMS : page * _ITEMS]],
        columns=columns,
        item_count=len(items),
        page=page,
        more=page * _ITEMS < len(items),
        sort=sort,
        descending="desc" in query,
        chosen_key=key,
        series=history.series(db, found, show(key_of(chosen))) if chosen else {},
        runs=runs[:_RUNS],
        runs_page=runs_page,
        more_runs=len(runs) > _RUNS,
        spec=to_yaml(found.spec.keys),
    )


def act(request: Request) -> Response:
    action, name = request.path_params["action"], path_value(request, "name")
    if action not in _ACTIONS:
        raise NotFoundError(
            f"There is no action {quoted(action)}. Use one of: {', '.join(_ACTIONS)}."
        )
    _ACTIONS[action][0](client(request), name)
    return RedirectResponse(f"{scrap_url(name)}?done={action}", 303)


def download(request: Request) -> Response:
    name, file = path_value(request, "name"), request.path_params["file"]
    subject, _, form = file.partition(".")
    if subject not in ("items", "changes", "history") or form not in _MEDIA:
        raise NotFoundError("Export items, changes or history, as .csv or .jsonl.")
    saved_as = quote(f"{name.replace('/', '-')}-{file}", safe="")
    return StreamingResponse(
        client(request).export(name, form, of=subject),
        media_type=_MEDIA[form],
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"},
    )


def run(request: Request) -> Response:
    db = runtime(request).db
    found, page = find_run(db, path_value(request, "id")), _page(request, "page")
    files = [key.rpartition("/")[2] for key in found.evidence]
    saved, lost = None, None
    try:
        saved = _evidence(request, found, "page.txt") if "page.txt" in files else None
    except NotFoundError as error:
        lost = str(error)
    listed = found.changes or found.met
    return render(
        request,
        "run.html",
        run=found,
        attempts=history.attempts(db, found),
        changes=listed[(page - 1) * _CHANGES : page * _CHANGES],
        page=page,
        more=page * _CHANGES < len(listed),
        lost=lost,
        deliveries=[
            (delivery, label(json.loads(delivery.channel))) for delivery in found.deliveries
        ],
        files=files,
        saved_page=saved and saved[:_SAVED_PAGE_SHOWN].decode(errors="replace"),
    )


def evidence(request: Request) -> Response:
    found, file = (
        find_run(runtime(request).db, path_value(request, "id")),
        request.path_params["file"],
    )
    media = "image/png" if file.endswith(".png") else "text/plain"
    return Response(_evidence(request, found, file), media_type=media)


def _evidence(request: Request, run: Run, file: str) -> bytes:
    return read_evidence(Archive(runtime(request).db, runtime(request).artifacts), run, file)


def _page(request: Request, name: str) -> int:
    return whole_number(request, name, 1, 1, 10_000)


def _order(value: Any) -> tuple[int, Any]:
    number = as_number(value)
    return (1, show(value).casefold()) if number is None else (0, number)


ROUTES = [
    Route("/", overview),
    Route("/changes", changes),
    Route("/runs/{id}", run),
    Route("/runs/{id}/{file}", evidence),
    Route("/scraps/{name}/export/{file}", download),
    Route("/scraps/{name:path}", scrap),
    Route("/scraps/{name:path}/{action}", act, methods=["POST"]),
]
