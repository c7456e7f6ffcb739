"""How things stand, in words: the tables of a digest for a person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from scrapline.domain.alerts.inert import cut, guarded, inert, one_line, safe_link
from scrapline.domain.alerts.sentences import account_of
from scrapline.domain.alerts.standing import Entry, Source, Standing
from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import as_number, show

_MOST_LINES, _MOST_NAMED = 500, 8
_LONGEST_NEWS, _LONGEST_VALUE = 300, 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    """One item under one rule. Its texts are as they were scraped."""

    rule: str
    has_ended: bool
    subject: str
    site: str
    scrap: str
    link: str
    values: dict[str, str]  # by field
    gap: str
    side: str  # under or over
    news: str  # what has moved since the last digest
    read: str
    is_stale: bool

    @classmethod
    def of(cls, entry: Entry, *, has_ended: bool) -> "Line":
        fact, source, gap = entry.fact, entry.source, as_number(entry.fact.gap)
        is_gone = has_ended and entry.item is None
        values = {name: None if is_gone else fact.values.get(name) for name in entry.amounts}
        return cls(
            rule=fact.rule,
            has_ended=has_ended,
            subject=fact.name,
            site=urlsplit(source.url).netloc.removeprefix("www."),
            scrap=source.scrap,
            link=safe_link(fact.link or source.url),
            values={
                n: "" if v is None else cut(show(v), _LONGEST_VALUE) for n, v in values.items()
            },
            gap="" if gap is None else show(fact.gap).lstrip("-"),
            side="" if not gap else "under" if gap < 0 else "over",
            news="No longer listed" if is_gone else cut(_news(entry), _LONGEST_NEWS),
            read=f"Not current: {_why_stale(source)}" if source.is_stale else _read(source),
            is_stale=source.is_stale,
        )

    @property
    def heading(self) -> str:
        return f"{'Ended' if self.has_ended else 'Standing'}: {self.rule}"

    @property
    def summary(self) -> str:
        values = ", ".join(f"{name} {value}" for name, value in self.values.items() if value)
        gap = f": {self.gap} {self.side}" if self.side else ""
        return f"{self.subject} at {self.site}{', ' * bool(values)}{values}{gap}"

    @property
    def origin(self) -> str:
        return f"{self.scrap} · {self.read}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Tables:
    lines: list[Line] = field(default_factory=list)  # what stands, and then what has ended
    total: int = 0
    title: str = ""
    unknown: str = ""  # names the scraps that are not current

    @classmethod
    def of(cls, found: Standing) -> "Tables":
        shown, new = found.foremost(_MOST_LINES), sum(one.is_new for one in found.standing)
        moved = sum(one.has_moved for one in found.standing) - new
        stale = sum(one.source.is_stale for one in found.standing)
        of_them = _counted({"new": new, "moved": moved, "not current": stale})
        title = [f"{len(found.standing):,} standing" + f" ({of_them})" * bool(of_them)]
        title += [f"{len(found.ended):,} ended"] * bool(found.ended)
        title = title if found.standing else [*title[1:], "none standing"]
        in_a_line = {one.source.scrap for one in shown.standing}
        unknown = [f"{s.scrap} ({_why_stale(s)})" for s in found.stale if s.scrap not in in_a_line]
        return cls(
            lines=[
                *(Line.of(one, has_ended=False) for one in shown.standing),
                *(Line.of(one, has_ended=True) for one in shown.ended),
            ],
            total=found.total,
            title=", ".join(title) if found.total else "",
            unknown=f"Not current, and so left out: {some(unknown)}" if unknown else "",
        )

    @classmethod
    def from_json(cls, keys: dict[str, Any]) -> "Tables":
        return replace(cls(**keys), lines=[Line(**one) for one in keys.get("lines", ())])

    def after(self, earlier: "Tables") -> "Tables":
        """For two digests that go as one. What ended in the first is still news."""
        own = {(one.scrap, one.subject, one.rule) for one in self.lines}
        ended = [
            e for e in earlier.lines if e.has_ended and (e.scrap, e.subject, e.rule) not in own
        ]
        title = [self.title, f"{len(ended):,} ended earlier" * bool(ended)]
        return replace(
            self,
            lines=[*self.lines, *ended],
            total=self.total + len(ended),
            title=", ".join(filter(None, title)),
        )

    def by_heading(self) -> dict[str, list[Line]]:
        tables: dict[str, list[Line]] = {}
        for line in self.lines:
            tables.setdefault(line.heading, []).append(line)
        return tables

    @property
    def remarks(self) -> list[str]:
        left = self.total - len(self.lines)
        return list(filter(None, [f"… and {left:,} more" * bool(left), self.unknown]))

    def as_plain(self) -> Iterator[str]:
        """Its paragraphs."""
        for heading, lines in self.by_heading().items():
            yield one_line(heading)
            for line in lines:
                texts = filter(None, (line.summary, line.news, line.origin, line.link))
                yield "- " + "\n  ".join(map(one_line, texts))
        yield from map(one_line, self.remarks)

    def for_chat(self, room: int) -> str:
        """As many lines as fit. Those with news are the last to go."""
        fixed = [*self.by_heading(), f"… and {self.total:,} more", self.unknown]
        room_for_lines = room - sum(len(text) + 2 for text in fixed)
        kept = set()
        for line in sorted(self.lines, key=lambda line: not line.news):
            if (room_for_lines := room_for_lines - len(_in_chat(line)) - 1) < 0:
                break
            kept.add(id(line))
        shown = replace(self, lines=[line for line in self.lines if id(line) in kept])
        tables = (
            "\n".join([guarded(heading), *map(_in_chat, lines)])
            for heading, lines in shown.by_heading().items()
        )
        return cut("\n\n".join([*tables, *map(inert, shown.remarks)]), room)


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _in_chat(line: Line) -> str:
    said = filter(None, (line.summary, line.news, line.read * line.is_stale))
    return f"• {inert('. '.join(said))}\n{line.link}"


def _news(entry: Entry) -> str:
    values, was = entry.fact.values, entry.was
    if was.get("in_stock", False) is not False and values["in_stock"] is False:
        return "Sold out"
    moves = account_of(Change("changed", None, values, was), entry.source.scrap).what
    return ": ".join(filter(None, ["New" * entry.is_new, moves]))


def _read(source: Source) -> str:
    at = source.read_at
    return f"read {at.day} {at:%b, %H:%M %Z}" if at else "never read"


def _why_stale(source: Source) -> str:
    state = {"ok": "overdue", "running": "overdue", "new": ""}.get(source.state, source.state)
    return ", ".join(filter(None, [state, _read(source)]))


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)
