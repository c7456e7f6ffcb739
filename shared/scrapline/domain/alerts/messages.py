"""What a delivery says: JSON for a webhook, and a few lines for a person."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from scrapline.domain import limits
from scrapline.domain.alerts.deliveries import DeliveryType
from scrapline.domain.alerts.wording import about_repair, describe
from scrapline.domain.changes.comparison import Change
from scrapline.domain.counting import count
from scrapline.domain.items import encode, link_of
from scrapline.domain.spec.spec import Channel

_NOTICES = {
    "scrap.failing": ("is failing", "Its last good result is kept."),
    "scrap.recovered": ("has recovered", "It is giving good results again."),
    "scrap.repaired": ("has mended itself", "To take that back, use scrapline repair --undo."),
    "scrap.suspended": ("is suspended", "It keeps killing its worker. Mend it, then resume it."),
    "quota.exhausted": ("is out of quota", "It will run again in the next period."),
    "scrap.test": ("can reach you", "This is a test. Its alerts will arrive here."),
}
LONGEST_NOTE = 4000  # whatever a service allows, this is read on a phone
_LONGEST_LINE = 300
_MOST_DIFF_LINES = 12
# Look-alikes, because no one escape works in Slack, Discord, Telegram and mail together.
_INERT = str.maketrans({"<": "‹", ">": "›", "`": "ˋ", "*": "∗", "~": "∼", "|": "∣", "\\": "∖"})
_INERT |= str.maketrans({"[": "⟦", "]": "⟧", "@": "＠"})
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """A message for a person, before it is fitted to a channel."""

    title: str
    blocks: list[str]  # one for each change, of as many as any channel could show
    changes: int = 0  # how many there are in all; none in a notice
    link: str = ""
    has_own_links: bool = False  # every change links to its item
    is_failure: bool = False

    @classmethod
    def from_content(cls, content: str) -> "Note":
        return cls(**json.loads(content))

    def body(self, room: int) -> str:
        """At most `room` characters. What does not fit is counted, not cut off."""
        if not self.changes:
            return _cut("\n".join(filter(None, [*self.blocks, self.link])), room)
        total, used = self.changes, 0
        shown: list[str] = []
        ending = f"\n{self.link}" if self.link and len(self.link) < room // 3 else ""
        reserved = len(f"\n… and {total:,} more, of {total:,} changes{ending}")
        for block in self.blocks:
            if used + len(block) + reserved > room:
                if not shown and room - reserved > 20:
                    shown.append(_cut(block, room - reserved))
                break
            shown.append(block)
            used += len(block) + 1
        if len(shown) < total:
            shown.append(f"… and {total - len(shown):,} more, of {total:,} changes")
        elif self.has_own_links:
            ending = ""
        return _cut("\n".join(shown) + ending, room)


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    type: DeliveryType
    at: datetime
    scrap: str
    run_id: str | None = None
    link: str | None = None
    error: str | None = None
    repair: dict[str, Any] | None = None  # one that was made, or that is proposed
    changes: tuple[Change, ...] = ()
    met: tuple[Change, ...] = ()  # thresholds that were already met when an item was first seen

    def content_for(self, channel: Channel) -> str:
        """What the outbox holds: a webhook's body, or the note that Apprise is given."""
        return encode(asdict(self.note()) if isinstance(channel, str) else self.to_json())

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"scrap": self.scrap, "run_id": self.run_id, "url": self.link}
        data |= {"changes": [], "omitted": 0}
        if self.error:
            data["error"] = self.error
        if self.repair:
            data |= self.repair if self.type == "scrap.repaired" else {"repair": self.repair}
        timestamp = self.at.isoformat(timespec="milliseconds")
        body = {"type": self.type, "timestamp": timestamp, "data": data}
        size = len(encode(body).encode()) + len("999999999")  # room for the count of the omitted
        for change in (*self.changes, *self.met):
            for entry in change.by_field():
                entry["rules"] = list(change.rules)
                if not data["omitted"]:
                    size += len(encode(entry).encode()) + 1
                if size <= limits.WEBHOOK_BYTES:
                    data["changes"].append(entry)
                else:
                    data["omitted"] += 1
        return body

    def note(self) -> Note:
        link = _safe_link(self.link)
        if self.type in _NOTICES:
            news, advice = _NOTICES[self.type]
            return Note(
                title=_inert(f"{self.scrap} {news}"),
                blocks=[
                    *map(_inert, [self.error or "", *about_repair(self.repair, self.scrap)]),
                    advice,
                ],
                link=link,
                is_failure=self.error is not None,
            )
        total = len(self.changes) + len(self.met)
        return Note(
            title=_inert(f"{self.scrap}: {count(total, 'change' if self.changes else 'alert')}"),
            blocks=list(self._blocks()),
            changes=total,
            link=link,
            has_own_links=all(link_of(change.item) for change in (*self.changes, *self.met)),
        )

    def _blocks(self) -> Iterator[str]:
        size = 0
        for position, change in enumerate((*self.changes, *self.met)):
            if size > LONGEST_NOTE:
                return
            first, *diff = describe(change, self.scrap, already=position >= len(self.changes))
            lines = [_inert(line) for line in (first, *diff[:_MOST_DIFF_LINES])]
            if len(diff) > _MOST_DIFF_LINES:
                lines.append(f"… and {len(diff) - _MOST_DIFF_LINES:,} more lines")
            block = "\n".join(filter(None, [*lines, _safe_link(link_of(change.item))]))
            size += len(block)
            yield block


def _inert(text: str) -> str:
    """One line in which no service will find markup, a mention or a header."""
    text = _cut(_INVISIBLE.sub(" ", text).strip(), _LONGEST_LINE).translate(_INERT)
    text = re.sub(r"&(?=#?\w+;)", "＆", text)
    return re.sub(r"^#|(?<![^\W_])_|_(?![^\W_])", lambda m: {"#": "＃", "_": "＿"}[m[0]], text)


def _safe_link(link: str | None) -> str:
    return quote(link, safe="%/:?=&#+,;") if link else ""


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
