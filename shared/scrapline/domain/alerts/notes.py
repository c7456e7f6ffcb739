"""A message for a person, and how it is fitted to a channel: as a few lines, or as a table."""

import html
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote

from scrapline.domain.alerts.sentences import describe, subject
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import link_of, show
from scrapline.domain.links import scrap_path

LONGEST_NOTE = 4000  # whatever a service allows, this is read on a phone
MOST_ROWS = 500
_LONGEST_LINE, _LONGEST_SUBJECT = 300, 120
_MOST_DIFF_LINES = 12
# Look-alikes, because no one escape works in Slack, Discord, Telegram and mail together.
_INERT = str.maketrans({"<": "‹", ">": "›", "`": "ˋ", "*": "∗", "~": "∼", "|": "∣", "\\": "∖"})
_INERT |= str.maketrans({"[": "⟦", "]": "⟧", "@": "＠"})
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_CELL = 'style="padding:4px 12px 4px 0;border-top:1px solid #ddd;vertical-align:top"'


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One item's change. Its texts are as they were scraped."""

    scrap: str
    subject: str
    lines: list[str]  # what happened, then the lines of any text that changed
    link: str = ""
    key: str | None = None
    page: str = ""  # the scrap's

    @classmethod
    def of(cls, change: Change, scrap: str, page: str | None, *, already: bool = False) -> "Row":
        who = " ".join(subject(change, scrap)[:120].split())
        first, *diff = describe(change, scrap, already=already)
        lines = [
            _cut(line, _LONGEST_LINE) for line in (first[len(who) + 2 :], *diff[:_MOST_DIFF_LINES])
        ]
        if len(diff) > _MOST_DIFF_LINES:
            lines.append(f"… and {len(diff) - _MOST_DIFF_LINES:,} more lines")
        key = None if change.key is None else show(change.key)[:500]
        link = safe_link(link_of(change.item))
        return cls(scrap=scrap, subject=who, lines=lines, link=link, key=key, page=safe_link(page))

    @property
    def headline(self) -> str:
        return f"{self.subject}: {self.lines[0]}"

    def history_link(self, dashboard: str | None) -> str:
        if not dashboard:
            return ""
        query = "" if self.key is None else f"?item={quote(self.key, safe='')}"
        return f"{dashboard.rstrip('/')}{scrap_path(self.scrap)}{query}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    title: str
    blocks: list[str] = field(default_factory=list)  # of a notice, already inert
    rows: list[Row] = field(default_factory=list)  # by scrap
    changes: int = 0  # how many there are in all; none in a notice
    link: str = ""
    has_own_links: bool = False  # every change links to its item
    is_failure: bool = False
    is_digest: bool = False

    @classmethod
    def from_content(cls, content: str) -> "Note":
        keys = json.loads(content)
        return cls(**keys | {"rows": [Row(**row) for row in keys.get("rows", ())]})

    def body(self, room: int, dashboard: str | None = None) -> str:
        """At most `room` characters. What does not fit is counted, not cut off."""
        if not self.changes:
            return _cut("\n".join(filter(None, [*self.blocks, self.link])), room)
        total, used = self.changes, 0
        shown: list[str] = []
        ending = f"\n{self.link}" if self.link and len(self.link) < room // 3 else ""
        for_names = min(room // 5, _LONGEST_LINE) if self.is_digest else 0
        reserved = len(f"\n… and {total:,} more, of {total:,} changes{ending}") + for_names
        for block in (*self.blocks, *self._row_blocks(dashboard)):
            if used + len(block) + reserved > room:
                if not shown and room - reserved > 20:
                    shown.append(_cut(block, room - reserved))
                break
            shown.append(block)
            used += len(block) + 1
        if len(shown) < total:
            left_out = dict.fromkeys(
                r.scrap for r in self.rows[max(0, len(shown) - len(self.blocks)) :]
            )
            names = (
                _cut(f": {inert(', '.join(left_out))}", for_names) if for_names and left_out else ""
            )
            shown.append(f"… and {total - len(shown):,} more, of {total:,} changes{names}")
        elif self.has_own_links:
            ending = ""
        return _cut("\n".join(shown).lstrip("\n") + ending, room)

    def as_html(self, dashboard: str | None = None) -> str:
        """For mail. Nothing that was scraped can become markup."""
        blocks = (html.escape(block).replace("\n", "<br>") for block in self.blocks if block)
        parts = [f"<p>{block}</p>" for block in blocks]
        if self.rows:
            rows = "".join(self._html_rows(dashboard))
            parts.append(f'<table style="border-collapse:collapse">\n{rows}</table>')
        if (left := self.changes - len(self.rows) - len(self.blocks)) > 0:
            parts.append(f"<p>… and {left:,} more, of {self.changes:,} changes</p>")
        if self.link:
            parts.append(f"<p>{_anchor(self.link, self.link)}</p>")
        return "\n".join(parts)

    def _row_blocks(self, dashboard: str | None) -> Iterator[str]:
        for scrap, rows in groupby(self.rows, lambda row: row.scrap):
            for position, row in enumerate(rows):
                is_first = position == 0 and self.is_digest
                heading = [f"\n{inert(scrap)}"] if is_first and row.subject != scrap else []
                links = (row.link or (row.page if is_first else ""), row.history_link(dashboard))
                lines = map(inert, (row.headline, *row.lines[1:]))
                yield "\n".join([*heading, *lines, *filter(None, links)])

    def _html_rows(self, dashboard: str | None) -> Iterator[str]:
        headings = ("Scrap", "Item", "Change")
        yield f"<tr>{''.join(f'<th align=left>{name}</th>' for name in headings)}</tr>\n"
        for scrap, rows in groupby(self.rows, lambda row: row.scrap):
            for position, row in enumerate(rows):
                cells = (
                    "" if position else _anchor(scrap, row.page),
                    _anchor(row.subject, row.link or row.page),
                    "<br>".join(html.escape(_plain(line)) for line in row.lines),
                    _anchor("History", link) if (link := row.history_link(dashboard)) else "",
                )
                yield f"<tr>{''.join(f'<td {_CELL}>{cell}</td>' for cell in cells)}</tr>\n"


def subject_of(rows: Sequence[Row], total: int) -> str:
    """Of one scrap's changes: the first of them, so that it can be read unopened."""
    first = rows[0]
    what = first.lines[0] if first.subject == first.scrap else first.headline
    more = f", and {total - 1:,} more" if total > 1 else ""
    return inert(_cut(f"{first.scrap}: {what}", _LONGEST_SUBJECT) + more)


def inert(text: str) -> str:
    """One line in which no service will find markup, a mention or a header."""
    text = _cut(_plain(text), _LONGEST_LINE).translate(_INERT)
    text = re.sub(r"&(?=#?\w+;)", "＆", text)
    return re.sub(r"^#|(?<![^\W_])_|_(?![^\W_])", lambda m: {"#": "＃", "_": "＿"}[m[0]], text)


def safe_link(link: str | None) -> str:
    return quote(link, safe="%/:?=&#+,;") if link else ""


def _anchor(text: str, link: str) -> str:
    escaped = html.escape(_plain(text))
    return f'<a href="{html.escape(link)}">{escaped}</a>' if link else escaped


def _plain(text: str) -> str:
    return _INVISIBLE.sub(" ", text).strip()


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
