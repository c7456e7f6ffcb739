"""Several messages for a person as one: a burst, or what waited while a channel was down."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from scrapline.domain.alerts.deliveries import Pending
from scrapline.domain.alerts.inert import inert
from scrapline.domain.alerts.notes import Note
from scrapline.domain.alerts.rows import Row, within_limits
from scrapline.domain.alerts.tables import Tables
from scrapline.domain.plurals import count

_MOST_ONE_BY_ONE = 3
_MOST_ROWS = 5000
_LATE_AFTER = timedelta(hours=1)


def go_as_one(waiting: Sequence[Pending]) -> bool:
    has_failed = any(one.delivery.error for one in waiting)
    return len(waiting) > (1 if has_failed else _MOST_ONE_BY_ONE)


def as_one(waiting: Sequence[Pending], now: datetime) -> Note:
    """`waiting` comes oldest first. Unlike a digest it has every change, and not the net one."""
    rows: list[Row] = []
    blocks: list[str] = []
    changes = notices = 0
    tables = Tables()
    for one in (one for one in waiting if one.content):
        note = Note.from_content(one.content or "")
        when = f", on {one.at:%d %b at %H:%M} UTC" if now - one.at > _LATE_AFTER else ""
        changes += note.changes
        rows += [_dated(row, when) for row in note.rows] if when else note.rows
        if note.is_digest:
            tables = note.tables.after(tables)
        if note.changes or note.is_digest:
            blocks += note.blocks
        else:
            notices += 1
            blocks.append(
                "\n".join(filter(None, [note.title + inert(when), *note.blocks, note.link]))
            )
    scraps = sorted({row.scrap for row in rows})
    where = scraps[0] if len(scraps) == 1 else count(len(scraps), "scrap")
    parts = [tables.title] if tables.title else []
    parts += [f"{count(changes, 'change')} in {where}"] if changes else []
    parts += [count(notices, "notice")] if notices else []
    return Note(
        title=inert(", and ".join(parts)),
        blocks=blocks,
        tables=tables,
        rows=within_limits(sorted(rows, key=lambda row: row.scrap), _MOST_ROWS),
        changes=changes + notices,
        is_digest=True,
    )


def _dated(row: Row, when: str) -> Row:
    lines = [row.headline + when, *row.lines[1:]]
    reasons = row.reasons[row.is_standing :]
    return replace(row, lines=lines, reasons=reasons, is_standing=False, is_only_prose=False)
