"""The scrape function's body: from an event to its answer."""

from collections.abc import Callable
from typing import Any

from scrapline.domain.items import Item, encode
from scrapline.domain.limits import MB
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import FINISH_SECONDS
from scrapline.domain.spec.spec import Spec
from scrapline.engine.dry_run import dry_run, explore
from scrapline.engine.events import ClaimedRun, DryRun, read_scrape_event
from scrapline.engine.worker import Worker
from scrapline.store import baselines

_ANSWER_BYTES = 2 * MB  # of items, and as much of changes: Lambda's whole answer may be 6 MB


def handle_scrape(
    event: Any,
    time_left: float,
    *,
    worker: Callable[[], Worker],
    secrets: Secrets,
    read_spec: Callable[[dict[str, Any]], tuple[str, Spec]],
) -> dict[str, Any]:
    """`worker` is called only when needed, so that a dry run works with no database."""
    request = read_scrape_event(event)
    if isinstance(request, DryRun):
        name, spec = read_spec(request.spec)
        if request.explore:
            spec, result = explore(spec, secrets, time_left - FINISH_SECONDS)
            return _fitted(result.to_json(name) | {"spec": dict(spec.keys)})
        return _fitted(dry_run(spec, secrets, time_left - FINISH_SECONDS).to_json(name))
    ready = worker()
    if isinstance(request, ClaimedRun):
        run = ready.run_claim(request.scrap_id, request.run_id, time_left)
        return _fitted(run.to_json()) if run else {"run_id": request.run_id, "ignored": True}
    run = ready.run_now(request.scrap, time_left)
    items = baselines.items(ready.db, run.scrap_id) if run.outcome == "ok" else None
    return _fitted(run.to_json() | {"items": (items or [])[: run.item_count]})


def _fitted(answer: dict[str, Any]) -> dict[str, Any]:
    for key in answer.keys() & {"items", "changes"}:
        entries: list[Item] = answer[key]
        size = 0
        for index, entry in enumerate(entries):
            size += len(encode(entry).encode("ascii", "backslashreplace"))
            if size > _ANSWER_BYTES:
                note = f"This answer holds only the first {index:,} of {len(entries):,} {key}."
                answer |= {key: entries[:index], "warnings": [*answer["warnings"], note]}
                break
    return answer
