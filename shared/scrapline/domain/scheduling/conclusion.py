"""The record of a run: its verdict, and the deliveries that it owes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from scrapline.domain.alerts.bundles import digest_due_at, gathering_of, reminders_for
from scrapline.domain.alerts.deliveries import Delivery, DeliveryType, channel_id, channel_json
from scrapline.domain.changes.review import Review
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import encode
from scrapline.domain.scheduling.retry import CRASHES_TO_SUSPEND, wait_after
from scrapline.domain.scheduling.run import Record, Run
from scrapline.domain.scheduling.scrap import Scrap, Verdict
from scrapline.domain.snapshots import KeptSnapshot, evidence_in
from scrapline.domain.spec.channels import apprise_url
from scrapline.domain.spec.credentials import masked_address
from scrapline.domain.spec.placeholders import PLACEHOLDER, substitute
from scrapline.domain.spec.repairs import Repair, old_and_new
from scrapline.domain.spec.spec import Spec

_LONGEST_ERROR = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    """What was made of a result."""

    review: Review | None = None  # of a good result that was compared
    snapshots: tuple[KeptSnapshot, ...] = ()  # that the run keeps
    held_back: str | None = None  # what a result that was not believed would have changed
    proposal: Repair | None = None  # for a failed run


_NO_FINDINGS = Findings()


def conclude(
    scrap: Scrap, scraped: Scraped, now: datetime, findings: Findings = _NO_FINDINGS
) -> Record:
    """`scrap` holds a started lease."""
    run, review = _run(scrap, scraped, now, findings), findings.review
    if review:
        untold = scrap.repairs.untold
        run = replace(
            run,
            item_count=review.baseline.count if scraped.not_modified else run.item_count,
            baseline=None if review.baseline == scrap.baseline else review.baseline,
            silent=review.silent,
            repair=encode(old_and_new(Spec.from_json(untold), scrap.spec)) if untold else None,
            changes=review.changes,
            changed=bool(review.changes),
            met=review.met,
        )
    deliveries = tuple(
        Delivery(f"msg_{run.id}_{position}", kind, channel)
        for position, (kind, channel) in enumerate(_owed(scrap, run))
    )
    if deliveries or run.changes or run.met:
        run = replace(run, link=page_link(scrap, run.fire.at), deliveries=deliveries)
    keep = scrap.spec.keep
    return Record(
        run=run,
        expire_at=now + keep.for_run(has_changes=run.is_a_version),
        memory=review.memory if review else None,
        entries=review.entries if review else (),
        superseded=review.superseded if review else (),
        renamed=review.renamed if review else {},
        history_until=now + keep.for_run(has_changes=True),
        contents=contents_of(run),
        due_at={d.id: due_at_of(scrap, run, d, now) for d in deliveries},
        reminders=reminders_for(scrap.spec, now) if review and review.memory else (),
    )


def crashed(scrap: Scrap, now: datetime) -> Record:
    """For a started lease that has expired."""
    problem = (
        "The worker died or hung before it could record a result. "
        "If this repeats, give it more memory or extract less."
    )
    return conclude(scrap, Scraped(error=ScrapeError(ErrorCode.CRASHED, problem)), now)


def contents_of(run: Run) -> dict[str, str]:
    """What each of its deliveries says. Channels of one kind share it."""
    written: dict[tuple[DeliveryType, bool, object], str] = {}
    contents = {}
    for delivery in run.deliveries:
        channel = json.loads(delivery.channel)
        kind = delivery.type, not apprise_url(channel), gathering_of(delivery.type, channel)
        if kind not in written:
            written[kind] = run.message(delivery.type).content_for(channel)
        contents[delivery.id] = written[kind]
    return contents


def _run(scrap: Scrap, scraped: Scraped, now: datetime, findings: Findings) -> Run:
    snapshots, proposal = findings.snapshots, findings.proposal
    lease, fire, error, outcome = scrap.lease, scrap.fire, scraped.error, scraped.outcome
    if not (lease and lease.started_at and fire):
        raise ValueError("its lease has an owner, but no start or no fire")
    verdict: Verdict = "done"
    wait = None
    if error and outcome != "denied":
        wait = wait_after(scrap.spec.retry, error, fire.attempt, lease.run_id)
        verdict = "dead" if wait is None else "retry"
    died_of_crashes = verdict == "dead" and outcome == "crashed" and scrap.mode == "active"
    duration = min(now, lease.expires_at) - lease.started_at
    return Run(
        id=lease.run_id,
        scrap_id=scrap.id,
        scrap=scrap.name,
        fence=scrap.fence,
        fire=fire,
        outcome=outcome,
        verdict=verdict,
        started_at=lease.started_at,
        duration_ms=max(0, duration // timedelta(milliseconds=1)),
        error=str(error)[:_LONGEST_ERROR] if error else None,
        error_code=error.code.value if error else None,
        retry_at=None if wait is None else now + wait,
        period=lease.quota.period(lease.started_at)
        if lease.quota and outcome == "denied"
        else None,
        suspends=died_of_crashes and scrap.crashes + 1 >= CRASHES_TO_SUSPEND,
        accepted=scrap.accept,
        fetched_with=scraped.fetched_with,
        pages=scraped.pages,
        item_count=len(scraped.whole_items),
        partial=scraped.coverage.partial,
        unfinished=None if error else scraped.coverage.why_unfinished,
        warnings=scraped.warnings,
        snapshots=snapshots,
        held_back=findings.held_back,
        repair=encode(proposal.summary(scrap.spec)) if proposal else None,
        evidence=tuple(f"{lease.run_id}/{name}" for name in evidence_in(snapshots) if error),
    )


def _owed(scrap: Scrap, run: Run) -> Iterator[tuple[DeliveryType, str]]:
    """Each message, with each channel that is to get it, in the order of sending."""
    channels = list(dict.fromkeys(map(channel_json, scrap.spec.channels)))
    untold = [c for c in channels if not scrap.failing or channel_id(c) in scrap.untold]
    news: tuple[tuple[DeliveryType, object, list[str]], ...] = (
        ("scrap.recovered", run.outcome == "ok" and scrap.failing, channels),
        ("scrap.repaired", run.outcome == "ok" and run.repair, channels),
        ("scrap.changed", run.alerts, channels),
        ("scrap.unfinished", run.unfinished and not scrap.told_of_window, channels),
        ("scrap.failing", run.verdict == "dead", untold),
        ("scrap.suspended", run.suspends, channels),
        ("quota.exhausted", run.period and run.period != scrap.denied_period, channels),
    )
    for kind, happened, recipients in news:
        if happened:
            yield from ((kind, channel) for channel in recipients)


def due_at_of(scrap: Scrap, run: Run, delivery: Delivery, now: datetime) -> datetime:
    channel = json.loads(delivery.channel)
    if gathering_of(delivery.type, channel) == "digest":
        return digest_due_at(channel, scrap.spec.schedule.zone.key, now)
    return run.started_at


def page_link(scrap: Scrap, fire_at: datetime) -> str:
    """The scrap's page, for a reader: only its site if the address holds a secret."""
    local = fire_at.astimezone(scrap.spec.schedule.zone)
    url = substitute(
        scrap.spec.url,
        lambda text: local.strftime(text[5:]) if text.startswith("fire:") else None,
        in_url=True,
    )
    if not (PLACEHOLDER.search(url) or masked_address(url) != url):
        return url
    port = re.match(r"\w+://[^/?#]*(:\d+)(?=[/?#]|$)", url)
    return f"{url.partition(':')[0]}://{scrap.spec.host}{port[1] if port else ''}/"
