"""One message in the place of many, from the bodies that a webhook would have had for each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from scrapline.domain import limits
from scrapline.domain.alerts.bundles import Gathering
from scrapline.domain.alerts.inert import guarded, inert
from scrapline.domain.alerts.messages import NOTICES, notice
from scrapline.domain.alerts.net_changes import net_changes
from scrapline.domain.alerts.notes import Note
from scrapline.domain.alerts.rows import Row, within_limits
from scrapline.domain.alerts.standing import Standing
from scrapline.domain.alerts.tables import Tables, some
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import encode
from scrapline.domain.plurals import count
from scrapline.domain.spec.channels import Channel, apprise_url

Body = dict[str, Any]

_CAUSES = 4
_ADDRESS = re.compile(r" (for|at|to|from) https?://\S*[^\s.,]")
_OF_SEVERAL = {
    "scrap.failing": "failing",
    "scrap.suspended": "suspended",
    "quota.exhausted": "out of quota",
    "scrap.recovered": "recovered",
    "scrap.repaired": "repaired",
}


def gathered(
    how: Gathering,
    channel: Channel,
    bodies: Sequence[Body],
    now: datetime,
    found: Standing | None = None,
) -> str | None:
    """What the outbox is to hold. `bodies` come oldest first. None if there is nothing to say."""
    if not apprise_url(channel):
        timestamp = now.isoformat(timespec="milliseconds")
        data = {"messages": bodies} | (_for_a_program(found) if found else {})
        return encode({"type": "scrap.digest", "timestamp": timestamp, "data": data})
    note = _digest(bodies, found or Standing()) if how == "digest" else _outage(bodies)
    return encode(asdict(note)) if note else None


def alerts_by_scrap(bodies: Sequence[Body]) -> dict[str, list[Change]]:
    return {scrap: net_changes(own) for scrap, own in _by_scrap(bodies).items()}


def _by_scrap(bodies: Sequence[Body]) -> dict[str, list[Body]]:
    by_scrap: dict[str, list[Body]] = {}
    for body in bodies:
        by_scrap.setdefault(body["data"]["scrap"], []).append(body)
    return by_scrap


def _for_a_program(found: Standing) -> Body:
    most = max(found.total, len(found.stale))
    while True:
        shown = found.foremost(most)
        data = {
            "standing": [one.to_json() for one in shown.standing],
            "ended": [one.to_json() for one in shown.ended],
            "stale": [one.scrap for one in shown.stale],
            "omitted": found.total - shown.total,
        }
        if (excess := len(encode(data).encode()) / (limits.WEBHOOK_BYTES - 200)) <= 1:
            return data
        most = int(most / excess * 0.95)


def _digest(bodies: Sequence[Body], found: Standing) -> Note | None:
    by_scrap, tables = _by_scrap(bodies), Tables.of(found)
    # A threshold that was crossed is said once, in its table.
    in_tables = {
        (one.source.scrap, one.fact.rule, encode(one.fact.key))
        for one in (*found.standing, *found.ended)
        if one.amounts
    }
    rows = [row for scrap in sorted(by_scrap) for row in _rows(scrap, by_scrap[scrap], in_tables)]
    if not (rows or found.has_moved):
        return None
    total = len(rows) + sum(body["data"]["omitted"] for body in bodies)
    scraps = list(dict.fromkeys(row.scrap for row in rows))
    where = scraps[0] if len(scraps) == 1 else count(len(scraps), "scrap")
    said = [tables.title, f"{count(total, 'change')} in {where}" * bool(rows)]
    return Note(
        title=inert(f"Digest: {', '.join(filter(None, said))}"),
        tables=tables,
        rows=within_limits(rows),
        changes=total if rows else 0,
        is_digest=True,
    )


def _rows(scrap: str, bodies: list[Body], in_tables: set[tuple[str, str, str]]) -> Iterator[Row]:
    if any(body["type"] == "scrap.repaired" for body in bodies):
        yield Row(scrap=scrap, subject=scrap, lines=["mended itself after a redesign"])
    for change in net_changes(bodies):
        own = {(scrap, rule, encode(change.key)) for rule in change.rules}
        if not (own and own <= in_tables):
            yield Row.of(change, scrap, bodies[-1]["data"]["url"])


def _outage(bodies: Sequence[Body]) -> Note:
    if len(bodies) == 1:
        return notice(bodies[0])
    # Whether it is failing is told by the last word on that.
    of_health = ("scrap.failing", "scrap.recovered")
    latest = {(b["data"]["scrap"], b["type"] in of_health or b["type"]): b for b in bodies}
    failures = Counter(b["data"]["scrap"] for b in bodies if b["type"] == "scrap.failing")
    turns = Counter(b["data"]["scrap"] for b in bodies if b["type"] in of_health)
    titles, blocks = [], []
    for kind, state in _OF_SEVERAL.items():
        if own := [body["data"] for body in latest.values() if body["type"] == kind]:
            title = (
                f"{own[0]['scrap']} {NOTICES[kind][0]}"
                if len(own) == 1
                else f"{len(own):,} scraps {state}"
            )
            titles.append(title)
            blocks += [f"{title}.", *_about(own)]
    if flapping := [f"{name} ({failures[name]}×)" for name, times in turns.items() if times > 1]:
        blocks.append(f"Failed and recovered since the last message: {some(flapping)}")
    return Note(
        title=inert(", ".join(titles)),
        blocks=list(map(guarded, blocks)),
        is_failure=any("error" in body["data"] for body in latest.values()),
    )


def _about(scraps: list[Body]) -> Iterator[str]:
    hosts = Counter(urlsplit(data["url"] or "").hostname or "?" for data in scraps)
    yield f"Hosts: {some([f'{host} ({times:,})' for host, times in hosts.most_common()])}"
    # Errors of one cause differ in their addresses and numbers.
    causes: dict[str, list[str]] = {}
    for data in (data for data in scraps if "error" in data):
        causes.setdefault(data.get("error_code") or "", []).append(data["error"])
    for errors in sorted(causes.values(), key=len, reverse=True)[:_CAUSES]:
        yield from _cause(errors)
    if proposed := [data["scrap"] for data in scraps if "repair" in data]:
        yield f"A repair is proposed for {len(proposed):,}. See: scrapline repair {proposed[0]}"
    if len(scraps) > 1:
        yield f"Scraps: {some(sorted(data['scrap'] for data in scraps))}"


def _cause(errors: list[str]) -> Iterator[str]:
    """Each wording, if they are few. Otherwise the commonest, without what is only one scrap's."""
    times = Counter(errors)
    if len(times) <= _CAUSES:
        yield from (f"{n:,}× {error}" if n > 1 else error for error, n in times.most_common())
        return
    bare = Counter(_ADDRESS.sub("", error) for error in errors)
    ((commonest, n),) = bare.most_common(1)
    yield f"{n:,}× {commonest}" if n == len(errors) else f"{len(errors):,} such as: {commonest}"
