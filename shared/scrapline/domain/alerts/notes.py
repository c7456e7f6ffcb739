"""A message for a person, and how it is fitted to a chat."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from scrapline.domain.alerts.inert import cut, guarded, inert
from scrapline.domain.alerts.rows import Row
from scrapline.domain.alerts.tables import Tables
from scrapline.domain.plurals import count

LONGEST_NOTE = 4000  # whatever a service allows, this is read on a phone
_LONGEST_NAMES, _LONGEST_SUBJECT = 300, 160
_LEAST_SHARE = 800  # characters for one row's details, however many rows follow it


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    title: str
    blocks: list[str] = field(default_factory=list)  # of a notice, already inert
    tables: Tables = field(default_factory=Tables)  # of a digest: how things stand
    rows: list[Row] = field(default_factory=list)  # by scrap
    changes: int = 0  # how many there are in all; none in a notice
    link: str = ""
    has_own_links: bool = False  # every change links to its item
    is_failure: bool = False
    is_digest: bool = False

    @classmethod
    def from_content(cls, content: str) -> "Note":
        keys = json.loads(content)
        rows = list(map(Row.from_json, keys.get("rows", ())))
        return cls(**keys | {"rows": rows, "tables": Tables.from_json(keys.get("tables", {}))})

    @property
    def is_told_by_its_title(self) -> bool:
        if self.is_digest or not self.changes == len(self.rows) == 1:
            return False
        return self.rows[0].is_only_prose or self.title.endswith(self.rows[0].news)

    def body(self, room: int, dashboard: str | None = None) -> str:
        """At most `room` characters. What does not fit is counted, not cut off."""
        if self.tables.lines or self.tables.unknown:
            first = self.tables.for_chat(room * 3 // 5 if self.changes else room)
            rest = (
                replace(self, tables=Tables()).body(room - len(first) - 2, dashboard)
                if self.changes
                else ""
            )
            return f"{first}\n\n{rest}".strip()
        if not self.changes:
            return cut("\n".join(filter(None, [*self.blocks, self.link])), room)
        total, used = self.changes, 0
        shown: list[str] = []
        ending = f"\n{self.link}" if self.link and len(self.link) < room // 3 else ""
        for_names = min(room // 5, _LONGEST_NAMES) if self.is_digest else 0
        reserved = len(f"\n… and {total:,} more, of {total:,} changes{ending}") + for_names
        share = min(room - reserved, max((room - reserved) // total, _LEAST_SHARE))
        for block in (*self.blocks, *self._row_blocks(dashboard, share)):
            if used + len(block) + reserved > room:
                if not shown and room - reserved > 20:
                    shown.append(cut(block, room - reserved))
                break
            shown.append(block)
            used += len(block) + 1
        if len(shown) < total:
            unseen = self.rows[max(0, len(shown) - len(self.blocks)) :]
            left_out = ", ".join(dict.fromkeys(row.scrap for row in unseen))
            names = cut(f": {inert(left_out)}", for_names) if for_names and left_out else ""
            shown.append(f"… and {total - len(shown):,} more, of {total:,} changes{names}")
        elif self.has_own_links:
            ending = ""
        return cut(("\n".join(shown) + ending).lstrip("\n"), room) or cut(self.title, room)

    def _row_blocks(self, dashboard: str | None, share: int) -> Iterator[str]:
        """Each in about `share` characters."""
        for scrap, rows in groupby(self.rows, lambda row: row.scrap):
            for position, row in enumerate(rows):
                is_first = position == 0 and self.is_digest
                above = [f"\n{inert(scrap)}"] if is_first and row.subject != scrap else []
                above += [f"{inert(row.subject)}: {row.news}"] * (not self.is_told_by_its_title)
                facts = cut(inert(" · ".join(row.facts)), share // 3)
                links = (row.link or (row.page if is_first else ""), row.history_link(dashboard))
                below = list(filter(None, [*map(guarded, row.further_reasons), facts, *links]))
                room = share - sum(len(line) + 1 for line in (*above, *below))
                passages = _fitted(list(map(inert, row.passage_lines(max(room, 1)))), room)
                yield "\n".join([*above, *passages, *below])


def subject_of(rows: Sequence[Row], total: int) -> str:
    """Of one scrap's changes: the first of them, so that it can be read unopened."""
    first = rows[0]
    names = dict.fromkeys([first.scrap, cut(first.subject, _LONGEST_SUBJECT // 3)])
    more = f", and {total - 1:,} more" if total > 1 else ""
    return cut(": ".join([*map(inert, names), first.news]), _LONGEST_SUBJECT) + more


def _fitted(lines: list[str], room: int) -> list[str]:
    if sum(len(line) + 1 for line in lines) <= room:
        return lines
    shown: list[str] = []
    room -= len("… and 999,999 more lines ")
    for line in lines:
        if len(line) >= room:
            shown += [cut(line, room)] if room > 100 and len(shown) < 2 else []
            break
        shown.append(line)
        room -= len(line) + 1
    # A line that went must not seem to have gone for good, for lack of the one in its place.
    if shown[1:] and shown[-1].startswith("−") and "".join(lines[len(shown) :][:1]).startswith("+"):
        shown.pop()
    return [
        *shown,
        *[f"… and {count(len(lines) - len(shown), 'more line')}"] * (len(shown) < len(lines)),
    ]
