"""The scrape function's body: from an event to its answer."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from scrapline.domain.errors import BadInputError, InvalidScrapError, quoted
from scrapline.domain.items import Item, encode
from scrapline.domain.limits import MB
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import FINISH_SECONDS
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.engine.run.worker import Worker
from scrapline.manage.dry_run import dry_run, picture_of
from scrapline.manage.events import (
    ClaimedRun,
    DryRun,
    Examination,
    ManualRun,
    PictureWanted,
    ReplayWanted,
    ScrapeEvent,
    Unwanted,
    read_scrape_event,
)
from scrapline.manage.lookup import find_scrap
from scrapline.results import RepairInfo
from scrapline.results.as_json import to_json
from scrapline.results.builders import repair_info, run_info
from scrapline.store import memories, schema
from scrapline.store.connection import first_contact

_ANSWER_BYTES = 2 * MB  # of items, and as much of changes: Lambda's whole answer may be 6 MB

ReadSpec = Callable[[dict[str, Any]], tuple[str, Spec]]


def handle_scrape(
    event: Any,
    time_left: float,
    *,
    worker: Callable[[], Worker],
    secrets: Secrets,
    read_spec: ReadSpec,
    on_lambda: bool = False,
) -> dict[str, Any]:
    """`worker` is called only when needed, so that a dry run works with no database."""
    request = read_scrape_event(event)
    seconds = time_left - FINISH_SECONDS
    if on_lambda and (place := _place_of(request, worker)):
        raise BadInputError(
            f"It has the place {quoted(place)}, and so is never fetched from Lambda. "
            "Try it on a machine there, or queue a run."
        )
    if isinstance(request, DryRun):
        name, spec = _read(request.spec, read_spec)
        return dict(to_json(dry_run(name, spec, secrets, seconds, hints=request.hints)))
    if isinstance(request, PictureWanted):
        return asdict(picture_of(_read(request.spec, read_spec)[1], secrets, seconds))
    ready = worker()
    if isinstance(request, Examination):
        return fitted(to_json(_examined(ready, request, seconds)))
    if isinstance(request, ReplayWanted):
        from scrapline.manage.replay import recent_alerts

        scrap, edit = find_scrap(ready.db, request.scrap), _read(request.spec, read_spec)[1]
        return {"runs": to_json(recent_alerts(Archive(ready.db, ready.artifacts), scrap, edit))}
    if isinstance(request, Unwanted):
        from scrapline.manage.ignoring import quieting

        return asdict(quieting(Archive(ready.db, ready.artifacts), request))
    if isinstance(request, ClaimedRun):
        run = ready.run_claim(request.scrap_id, request.run_id, time_left)
        return (
            fitted(to_json(run_info(run))) if run else {"run_id": request.run_id, "ignored": True}
        )
    first_contact(ready.db, lambda: schema.prepare(ready.db))
    run = ready.run_now(find_scrap(ready.db, request.scrap).id, time_left)
    memory = memories.memory(ready.db, run.scrap_id) if run.outcome == "ok" else None
    items = memory.items[: run.item_count] if memory else []
    return dict(to_json(replace(run_info(run), items=items)))


def _examined(worker: Worker, request: Examination, time_left: float) -> RepairInfo:
    from scrapline.manage.repair_search import examine

    scrap = find_scrap(worker.db, request.scrap)
    archive = Archive(worker.db, worker.artifacts)
    return repair_info(scrap, examine(archive, worker.secrets, scrap, time_left, request.like))


def _place_of(request: ScrapeEvent, worker: Callable[[], Worker]) -> object:
    """Of what the event would fetch. A tick claims no scrap of a place that it does not serve."""
    if isinstance(request, DryRun | PictureWanted):
        return request.spec.get("place")
    if isinstance(request, ManualRun | Examination):
        db = worker().db
        first_contact(db, lambda: schema.prepare(db))
        return find_scrap(db, request.scrap).spec.place
    return None


def _read(keys: dict[str, Any], read_spec: ReadSpec) -> tuple[str, Spec]:
    try:
        return read_spec(keys)
    except InvalidScrapError as error:  # callers know an event's errors by the name of their type
        raise BadInputError(str(error)) from None


def fitted(answer: dict[str, Any]) -> dict[str, Any]:
    """Cut short, if it is more than Lambda would carry."""
    for key in answer.keys() & {"items", "changes"}:
        entries: list[Item] = answer[key] or []
        size = 0
        for index, entry in enumerate(entries):
            size += len(encode(entry).encode("ascii", "backslashreplace"))
            if size > _ANSWER_BYTES:
                note = f"This answer holds only the first {index:,} of {len(entries):,} {key}."
                answer |= {key: entries[:index], "warnings": [*answer.get("warnings", ()), note]}
                break
    return answer
