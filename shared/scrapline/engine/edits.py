"""What follows from an edit of a scrap: stored data follows `keep`, and deliveries `notify`.

Whoever edits does this at once. It can be repeated, so if they are killed first, a tick catches
up on `keep`, and a sender looks for edits before each message.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from scrapline.domain.alerts.bundles import (
    digest_due_at,
    gathering_of,
    reminders_for,
    told_of_states,
)
from scrapline.domain.alerts.deliveries import (
    Delivery,
    Part,
    Pending,
    channel_id,
    channel_json,
    successors,
)
from scrapline.domain.alerts.messages import Message
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.keys import read_known
from scrapline.domain.spec.recipe import Keep
from scrapline.store import bundles, last_told, meta, reminders, reroutes, retention, runs, scraps
from scrapline.store.connection import Database, batches
from scrapline.store.documents import MALFORMED
from scrapline.store.reroutes import Dissolved, Stray

_KEEPS_FOR_EACH_TICK = 20


def follow_edits(db: Database, scrap_ids: Sequence[str]) -> None:
    for batch in batches(scrap_ids):
        edited = scraps.by_ids(db, batch)
        now = meta.read(db).now
        for bundle_id in reroutes.digests_left_by(db, _channel_ids(edited)):
            _dissolve(db, bundle_id, now)
        _reroute(db, edited, now, with_withdrawn=True)
        reminders.add(db, (one for scrap in edited for one in reminders_for(scrap.spec, now)))
        _apply_keep(db, edited)


def catch_up_on_keep(db: Database) -> None:
    _apply_keep(db, scraps.with_former_keep(db, _KEEPS_FOR_EACH_TICK))


def is_rerouted(db: Database, group: Sequence[Pending], now: datetime) -> bool:
    """Whether anything had to be moved first, so that these may no longer be the next to send."""
    owners = scraps.by_ids(db, list({part.scrap_id for one in group for part in one.parts}))
    channel = group[0].delivery.channel
    have_left = {scrap.id for scrap in owners if channel not in _channels(scrap)}
    outdated = [
        one.delivery.id
        for one in group
        if one.is_dissolved or (one.is_bundle and any(p.scrap_id in have_left for p in one.parts))
    ]
    for bundle_id in outdated:
        _dissolve(db, bundle_id, now)
    return _reroute(db, owners, now, with_withdrawn=False) or bool(outdated)


def _apply_keep(db: Database, edited: Sequence[Scrap]) -> None:
    for scrap in edited:
        if scrap.former_keep:
            former, keep = read_known(Keep, json.loads(scrap.former_keep)), scrap.spec.keep
            retention.apply_keep(db, scrap.id, former, keep)
            if not scrap.lease:  # a live run stores by the spec that it began with
                scraps.change(db, scrap, partial(transitions.keep_applied, keep=keep))


def _reroute(db: Database, owners: Sequence[Scrap], now: datetime, *, with_withdrawn: bool) -> bool:
    by_id = {scrap.id: scrap for scrap in owners}
    strays = reroutes.strays(db, _channel_ids(owners), with_withdrawn=with_withdrawn)
    bundled = [stray for stray in strays if stray.is_in_a_bundle]
    for channel in {stray.channel for stray in bundled}:
        part_ids = [stray.part.id for stray in bundled if stray.channel == channel]
        for bundle_id in list(reroutes.bundles_with(db, channel_id(channel), part_ids)):
            _dissolve(db, bundle_id, now)
    for stray in strays:
        _move(db, stray, by_id[stray.part.scrap_id], now)
    return bool(strays)


def _move(db: Database, stray: Stray, scrap: Scrap, now: datetime) -> None:
    part, current = stray.part, _channels(scrap)
    run = _run_of(db, part)
    others = [d for d in (run.deliveries if run else ()) if d.type == part.type and d.id != part.id]
    waiting = {d.id: d.channel for d in others if d.state == "pending" and d.channel not in current}
    gone = [channel for _, channel in sorted((waiting | {part.id: stray.channel}).items())]
    new = [channel for channel in current if channel not in {d.channel for d in others}]
    successor = successors(gone, new).get(stray.channel)
    if successor is None or (part.run_id and not run):
        if not stray.is_withdrawn:
            reroutes.withdraw(db, stray, now)
        return
    notice = Message(type=part.type, at=part.at, scrap=stray.scrap, error=stray.notice)
    channel = json.loads(successor)
    content = (run.message(part.type) if run else notice).content_for(channel)
    is_for_a_digest = gathering_of(part.type, channel) == "digest"
    zone = scrap.spec.schedule.zone.key
    due_at = digest_due_at(channel, zone, part.at) if is_for_a_digest else part.at
    reroutes.move(db, stray, Delivery(part.id, part.type, successor), content, due_at)


def _dissolve(db: Database, bundle_id: str, now: datetime) -> None:
    """A bundle holds the messages of several scraps, which may now have different channels."""
    if bundle := reroutes.dissolve(db, bundle_id):
        _tell_again(db, bundle, now)
        for part in (part for part in bundle.parts if part.type != "scrap.digest"):
            run = _run_of(db, part)
            content = (
                run.message(part.type).content_for(json.loads(bundle.channel)) if run else None
            )
            reroutes.give_back(db, bundle, part, content, now)
        reroutes.end(db, bundle, now)


def _tell_again(db: Database, bundle: Dissolved, now: datetime) -> None:
    """What it said of how things stand is owed to its scraps' channels, as they are now."""
    if moved := [part.scrap_id for part in bundle.parts if part.type == "scrap.digest"]:
        bundles.next_number(db, channel_id(bundle.channel))  # which stores what it said
        last_told.mark_unsent(db, channel_id(bundle.channel), moved)
        channels = (c for scrap in scraps.by_ids(db, moved) for c in told_of_states(scrap.spec))
        reminders.add(db, ((channel_json(channel), now) for channel in channels))


def _run_of(db: Database, part: Part) -> Run | None:
    """None if it has none, or that has expired or is damaged."""
    with suppress(*MALFORMED):
        return runs.by_id(db, part.run_id) if part.run_id else None
    return None


def _channels(scrap: Scrap) -> list[str]:
    return list(dict.fromkeys(map(channel_json, scrap.spec.channels)))


def _channel_ids(owners: Sequence[Scrap]) -> dict[str, list[str]]:
    return {scrap.id: list(map(channel_id, _channels(scrap))) for scrap in owners}
