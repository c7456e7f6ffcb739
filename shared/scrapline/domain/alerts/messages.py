"""What a delivery says: JSON for a webhook, and a few lines for a person."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from scrapline.domain.alerts.wording import describe
from scrapline.domain.changes.comparison import Change
from scrapline.domain.counting import count
from scrapline.domain.items import encode, link_of
from scrapline.domain.limits import MB
from scrapline.domain.scheduling.run import Delivery, DeliveryType, Run

_NOTICES = {
    "scrap.failing": ("is failing", "Its last good result is kept."),
    "scrap.recovered": ("has recovered", "It is giving good results again."),
    "scrap.suspended": ("is suspended", "It keeps killing its worker. Mend it, then resume it."),
    "quota.exhausted": ("is out of quota", "It will run again in the next period."),
    "scrap.test": ("can reach you", "This is a test. Its alerts will arrive here."),
}
_WEBHOOK_ITEM_BYTES = 4 * MB
_LONGEST_LINE = 300
_MOST_DIFF_LINES = 12
# Look-alikes, because no one escape works in Slack, Discord, Telegram and mail together.
_INERT = str.maketrans({"<": "‹", ">": "›", "`": "ˋ", "*": "∗", "~": "∼", "|": "∣", "\\": "∖"})
_INERT |= str.maketrans({"[": "⟦", "]": "⟧", "@": "＠"})
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    type: DeliveryType
    at: datetime
    scrap: str
    run_id: str | None = None
    link: str | None = None
    error: str | None = None
    changes: tuple[Change, ...] = ()
    already: bool = False  # thresholds that were met at a first run

    @classmethod
    def of(cls, run: Run, delivery: Delivery) -> "Message":
        changes = tuple(run.alerts) if delivery.type == "scrap.changed" else ()
        return cls(
            delivery.id, delivery.type, run.started_at, run.scrap,
            run.id, run.link, run.error, changes, run.silent,
        )  # fmt: skip

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"scrap": self.scrap, "run_id": self.run_id, "url": self.link}
        # Each changed field repeats its whole item, so the body can be far larger than the run.
        entries: list[dict[str, Any]] = []
        size = omitted = 0
        for change in self.changes:
            item_size = len(encode(change.item))
            for entry in change.to_json():
                size += item_size
                if size <= _WEBHOOK_ITEM_BYTES or not entries:
                    entries.append(entry | {"rules": list(change.rules)})
                else:
                    omitted += 1
        data |= {"changes": entries, "omitted": omitted}
        if self.error:
            data["error"] = self.error
        timestamp = self.at.isoformat(timespec="milliseconds")
        return {"type": self.type, "timestamp": timestamp, "data": data}

    @property
    def title(self) -> str:
        if self.type in _NOTICES:
            return _inert(f"{self.scrap} {_NOTICES[self.type][0]}")
        noun = "alert" if self.already else "change"
        return _inert(f"{self.scrap}: {count(len(self.changes), noun)}")

    def body(self, room: int) -> str:
        """At most `room` characters. What does not fit is counted, not cut off."""
        link = _safe_link(self.link)
        if self.type in _NOTICES:
            lines = [_inert(self.error or ""), _NOTICES[self.type][1], link]
            return _cut("\n".join(filter(None, lines)), room)
        total, used = len(self.changes), 0
        blocks: list[str] = []
        ending = f"\n{link}" if link and len(link) < room // 3 else ""
        reserved = len(f"\n… and {total:,} more, of {total:,} changes{ending}")
        for change in self.changes:
            block = self._block(change)
            if used + len(block) + reserved > room:
                if not blocks and room - reserved > 20:
                    blocks.append(_cut(block, room - reserved))
                break
            blocks.append(block)
            used += len(block) + 1
        if len(blocks) < total:
            blocks.append(f"… and {total - len(blocks):,} more, of {total:,} changes")
        elif all(link_of(change.item) for change in self.changes):
            ending = ""
        return _cut("\n".join(blocks) + ending, room)

    def _block(self, change: Change) -> str:
        first, *diff = describe(change, self.scrap, already=self.already)
        lines = [_inert(line) for line in (first, *diff[:_MOST_DIFF_LINES])]
        if len(diff) > _MOST_DIFF_LINES:
            lines.append(f"… and {len(diff) - _MOST_DIFF_LINES:,} more lines")
        return "\n".join(filter(None, [*lines, _safe_link(link_of(change.item))]))


def _inert(text: str) -> str:
    """One line in which no service will find markup, a mention or a header."""
    text = _cut(_INVISIBLE.sub(" ", text).strip(), _LONGEST_LINE).translate(_INERT)
    text = re.sub(r"&(?=#?\w+;)", "＆", text)
    return re.sub(r"^#|(?<![^\W_])_|_(?![^\W_])", lambda m: {"#": "＃", "_": "＿"}[m[0]], text)


def _safe_link(link: str | None) -> str:
    return quote(link, safe="%/:?=&#+,;") if link else ""


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
