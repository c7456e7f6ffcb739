"""How things stand for one channel's digest, across all the scraps that name it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.alerts.bundles import reminders_for, told_of_states
from scrapline.domain.alerts.deliveries import channel_id, channel_json
from scrapline.domain.alerts.standing import Source, Standing, standing_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import encode
from scrapline.domain.scheduling.conclusion import page_link
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import last_told, memories, scraps
from scrapline.store.connection import Database, Document
from scrapline.store.last_told import LastTold


@dataclass(frozen=True, slots=True)
class Survey:
    found: Standing
    told: list[Document]  # what to remember of each scrap that moved, once it is in a digest
    reminders: list[tuple[str, datetime]]  # for what is held back


def survey(
    db: Database, channel: str, alerts: Mapping[str, Sequence[Change]], now: datetime
) -> Survey:
    """`alerts` are the period's, by scrap name."""
    keys = json.loads(channel)
    naming = scraps.with_in_spec(db, ['"alerts":', encode(keys)])
    own = [scrap for scrap in naming if channel in map(channel_json, told_of_states(scrap.spec))]
    channels = {s.id: [channel_id(channel_json(c)) for c in s.spec.channels] for s in own}
    told = last_told.of_scraps(db, channel_id(channel), channels)
    each, writes, reminders = [], [], []
    for scrap, memory in memories.in_turn(db, own):
        before, its_alerts = told.get(scrap.id, LastTold()), alerts.get(scrap.name, ())
        found = standing_of(
            _source(scrap, now), scrap.spec.recipe, memory, before.facts, its_alerts
        )
        found.has_moved |= before.is_unsent and bool(found.total)
        each.append(found)
        if found.has_moved:
            writes.append(last_told.next_of(scrap.id, before, found))
        if found.is_holding_back:
            reminders += reminders_for(scrap.spec, now)
    return Survey(Standing.of_all(each), writes, reminders)


def _source(scrap: Scrap, now: datetime) -> Source:
    return Source(
        scrap=scrap.name,
        url=page_link(scrap, now),
        state=scrap.state,
        read_at=scrap.last_ok_at and scrap.last_ok_at.astimezone(scrap.spec.schedule.zone),
        is_stale=scrap.is_stale(now),
    )
