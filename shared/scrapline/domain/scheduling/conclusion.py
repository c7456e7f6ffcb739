"""The record of a run: its verdict, and the deliveries that it owes."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta

from scrapline.domain.hashing import fingerprint
from scrapline.domain.scheduling.run import Delivery, DeliveryType, Result, Review, Run
from scrapline.domain.scheduling.scrap import Scrap, Verdict
from scrapline.domain.spec.placeholders import PLACEHOLDER, substitute
from scrapline.domain.spec.retry import CRASHES_TO_SUSPEND

# Longer than a delivery is retried, so that no run expires with one pending.
_SHORTEST_KEEP = timedelta(hours=48)
_LONGEST_ERROR = 1000


def conclude(
    scrap: Scrap,
    result: Result,
    now: datetime,
    review: Review | None = None,
    evidence: tuple[str, ...] = (),
) -> Run:
    """`scrap` holds a started lease. `review` is given exactly when the result is good."""
    lease, fire, spec, error = scrap.lease, scrap.fire, scrap.spec, result.error
    if not (lease and lease.started_at and fire):
        raise ValueError("its lease has an owner, but no start or no fire")
    verdict: Verdict = "done"
    wait = None
    if error and result.outcome != "denied":
        wait = spec.retry.wait(error, fire.attempt, lease.run_id)
        verdict = "dead" if wait is None else "retry"
    period = (
        lease.quota.period(lease.started_at) if lease.quota and result.outcome == "denied" else None
    )
    suspends = (
        verdict == "dead"
        and result.outcome == "crashed"
        and scrap.mode == "active"
        and scrap.crashes + 1 >= CRASHES_TO_SUSPEND
    )
    news = list(_news(scrap, verdict, review, period, suspends=suspends))
    changes = review.changes if review else ()
    has_history = bool(review and changes and not review.silent)
    return Run(
        id=lease.run_id,
        scrap_id=scrap.id,
        scrap=scrap.name,
        fence=scrap.fence,
        fire=fire,
        outcome=result.outcome,
        verdict=verdict,
        started_at=lease.started_at,
        duration_ms=max(
            0, (min(now, lease.expires_at) - lease.started_at) // timedelta(milliseconds=1)
        ),
        expire_at=now + max(spec.keep(changes=has_history), _SHORTEST_KEEP),
        error=str(error)[:_LONGEST_ERROR] if error else None,
        error_code=error.code if error else None,
        retry_at=None if wait is None else now + wait,
        period=period,
        suspends=suspends,
        accepted=scrap.accept,
        fetched_with=result.fetched_with,
        pages=result.pages,
        item_count=review.baseline.count if review and result.not_modified else len(result.items),
        partial=result.partial is not None,
        warnings=result.warnings,
        evidence=evidence,
        link=_link(scrap, fire.at) if news or changes else None,
        baseline=review.baseline if review else None,
        items=review.items if review else None,
        changes=changes,
        silent=bool(review and review.silent),
        deliveries=tuple(_deliveries(scrap, lease.run_id, news, now)),
    )


def _news(
    scrap: Scrap, verdict: Verdict, review: Review | None, period: str | None, *, suspends: bool
) -> Iterator[DeliveryType]:
    if review and scrap.failing:
        yield "scrap.recovered"
    if review and any(change.rules for change in review.changes):
        yield "scrap.changed"
    if verdict == "dead" and not scrap.failing:
        yield "scrap.failing"
    if suspends:
        yield "scrap.suspended"
    if period and period != scrap.denied_period:
        yield "quota.exhausted"


def _deliveries(
    scrap: Scrap, run_id: str, news: list[DeliveryType], now: datetime
) -> Iterator[Delivery]:
    if not news:
        return
    channels = dict.fromkeys(json.dumps(channel) for channel in scrap.spec.channels)
    pairs = [(kind, channel) for kind in news for channel in channels]
    for position, (kind, channel) in enumerate(pairs):
        lane = f"{scrap.id}:{fingerprint(channel)}"
        yield Delivery(f"msg_{run_id}_{position}", kind, channel, lane=lane, due_at=now)


def _link(scrap: Scrap, fire_at: datetime) -> str:
    """The scrap's page, for a reader: only its site if the address holds a secret."""
    local = fire_at.astimezone(scrap.spec.schedule.zone)
    url = substitute(
        scrap.spec.url,
        lambda text: local.strftime(text[5:]) if text.startswith("fire:") else None,
        in_url=True,
    )
    return f"{url.partition(':')[0]}://{scrap.spec.host}/" if PLACEHOLDER.search(url) else url
