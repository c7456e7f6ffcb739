"""What a delivery says: JSON for a webhook, and a few lines for a person."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from scrapline.domain import limits
from scrapline.domain.alerts.bundles import gathering_of
from scrapline.domain.alerts.deliveries import DeliveryType
from scrapline.domain.alerts.inert import guarded, inert, safe_link
from scrapline.domain.alerts.notes import Note, subject_of
from scrapline.domain.alerts.pieces import cut_change
from scrapline.domain.alerts.rows import Row, within_limits
from scrapline.domain.alerts.sentences import about_repair
from scrapline.domain.changes.change_ids import identified
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import encode
from scrapline.domain.spec.channels import Channel, apprise_url

NOTICES = {
    "scrap.failing": ("is failing", "Its last good result is kept."),
    "scrap.recovered": ("has recovered", "It is giving good results again."),
    "scrap.repaired": ("has mended itself", "To take that back, use scrapline repair --undo."),
    "scrap.suspended": ("is suspended", "It keeps killing its worker. Mend it, then resume it."),
    "scrap.unfinished": ("reads only part of its listing", "What lies beyond is not watched."),
    "quota.exhausted": ("is out of quota", "It will run again in the next period."),
    "place.unserved": ("is waiting for its place", "What is due runs once it is served."),
    "database.filling": ("is filling up", "Once it is full, this is the last that you hear."),
    "scrap.test": ("can reach you", "This is a test. Its alerts will arrive here."),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    type: DeliveryType
    at: datetime
    scrap: str
    run_id: str | None = None
    link: str | None = None
    error: str | None = None
    error_code: str | None = None
    reason: str | None = None  # for a notice that is no failure
    repair: dict[str, Any] | None = None  # one that was made, or that is proposed
    changes: tuple[Change, ...] = ()
    met: tuple[Change, ...] = ()  # thresholds that were already met when an item was first seen
    today: date | None = None  # in the scrap's zone, if its rules ask

    def content_for(self, channel: Channel) -> str:
        """What the outbox holds: a webhook's body, or the note that Apprise is given.

        One that waits to be gathered with others is kept as a body, whatever its channel.
        """
        if not apprise_url(channel):
            return encode(self.to_json())
        if not gathering_of(self.type, channel):
            return encode(asdict(self.note()))
        body = self.to_json()
        return encode(body | {"data": body["data"] | {"error_code": self.error_code}})

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"scrap": self.scrap, "run_id": self.run_id, "url": self.link}
        data |= {"changes": [], "omitted": 0}
        if self.error:
            data["error"] = self.error
        if self.reason:
            data["reason"] = self.reason
        if self.repair:
            data |= self.repair if self.type == "scrap.repaired" else {"repair": self.repair}
        if title := next(filter(None, (one.setting.title for one in self.changes)), None):
            data["title"] = title
        timestamp = self.at.isoformat(timespec="milliseconds")
        body = {"type": self.type, "timestamp": timestamp, "data": data}
        size = len(encode(body).encode()) + len("999999999")  # room for the count of the omitted
        for change in (*self.changes, *self.met):
            for entry in identified(change, self.at, self.run_id or ""):
                if not data["omitted"]:
                    room = limits.WEBHOOK_BYTES - size - 1
                    if (own := len(encode(entry).encode())) > room and "passages" in entry:
                        entry = cut_change(entry, room)
                        own = len(encode(entry).encode())
                    size += own + 1
                if size <= limits.WEBHOOK_BYTES:
                    data["changes"].append(entry)
                else:
                    data["omitted"] += 1
        return body

    def note(self) -> Note:
        if self.type in NOTICES:
            return notice(self.to_json())
        every = (*self.changes, *self.met)
        rows = within_limits(
            Row.of(
                change,
                self.scrap,
                self.link,
                already=position >= len(self.changes),
                today=self.today,
            )
            for position, change in enumerate(every)
        )
        return Note(
            title=subject_of(rows, len(every)),
            rows=rows,
            changes=len(every),
            link=safe_link(self.link),
            has_own_links=all(row.link for row in rows),
        )


def notice(body: dict[str, Any]) -> Note:
    """Of one scrap, from what a webhook would be sent."""
    data, (news, advice) = body["data"], NOTICES[body["type"]]
    repair = data if body["type"] == "scrap.repaired" else data.get("repair")
    who = "Scrapline's database" if body["type"] == "database.filling" else data["scrap"]
    cause = data.get("error") or data.get("reason", "")
    return Note(
        title=inert(f"{who} {news}"),
        blocks=[
            *map(guarded, [*cause.splitlines(), *about_repair(repair, data["scrap"])]),
            advice,
        ],
        link=safe_link(data["url"]),
        is_failure="error" in data,
    )
