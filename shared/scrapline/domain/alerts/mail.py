"""A note as a mail: its HTML, in which nothing scraped can become markup, and its plain part."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from scrapline.domain.alerts.inert import one_line, visible
from scrapline.domain.alerts.notes import Note
from scrapline.domain.alerts.rows import Row
from scrapline.domain.alerts.tables import Line
from scrapline.domain.diff.excerpts import Excerpt, Piece

# Mail programs drop style sheets, so each element carries its own.
_PAGE = "font:15px/1.45 -apple-system,'Segoe UI',Helvetica,Arial,sans-serif;max-width:720px"
_CELL = (
    "padding:10px 12px 10px 0;border-top:1px solid #ddd;vertical-align:top;overflow-wrap:anywhere"
)
_QUIET = "color:#666;font-size:13px"
_PASSAGE = "margin:6px 0;padding-left:10px;border-left:3px solid #ddd"
_TABLE = "border-collapse:collapse;width:100%"
_HEADING = "font-size:18px;margin:24px 0 0"
_FIGURE = "padding:0 0 0 10px;vertical-align:top;text-align:right"
_FIGURES_ON_A_PHONE = 3
_NEWS = "background:#fff3c4;color:#222;padding:1px 4px;font-size:14px"
_COLUMN = f"{_QUIET};font-weight:normal;padding:4px 0 4px 10px;text-align:right"
_WARNING = "color:#8a4b00;font-size:13px;font-weight:600"
_OTHERS = "Other changes"
_EASILY_MISSED = 60  # characters
_MARKS = {
    "removed": ("del", "background:#ffe0e0;color:#8a1010"),
    "added": ("ins", "background:#d9f5df;color:#0b5a20;text-decoration:none"),
}


def as_plain(note: Note, dashboard: str | None = None) -> str:
    rows = (_plain_row(row, dashboard, is_named=note.is_digest) for row in note.rows)
    link = "" if note.has_own_links and not _left_out(note) else note.link
    tables = [*note.tables.as_plain(), _OTHERS * bool(note.tables.lines and note.rows)]
    blocks = ["\n".join(note.blocks), *tables, *rows, _left_out(note), link]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_html(note: Note, dashboard: str | None = None) -> str:
    parts = [f"<p>{_lines(block)}</p>" for block in note.blocks if block]
    parts += map(_table, note.tables.by_heading().values())
    parts += (f"<p>{_lines(remark)}</p>" for remark in note.tables.remarks)
    parts += [f'<h2 style="{_HEADING}">{_OTHERS}</h2>'] * bool(note.tables.lines and note.rows)
    for scrap, group in groupby(note.rows, lambda row: row.scrap):
        rows = list(group)
        if note.is_digest:
            parts.append(f'<h3 style="margin:20px 0 6px">{anchor(scrap, rows[0].page)}</h3>')
        has_pictures = any(row.picture for row in rows)
        cells = "".join(_row(row, dashboard, with_picture=has_pictures) for row in rows)
        parts.append(f'<table style="{_TABLE}">\n{cells}</table>')
    if left := _left_out(note):
        parts.append(f"<p>{left}</p>")
    if note.link:
        parts.append(f'<p style="{_QUIET}">{anchor(note.link, note.link)}</p>')
    return f'<div style="{_PAGE}">\n' + "\n".join(parts) + "\n</div>"


def anchor(text: str, link: str) -> str:
    escaped = escape(one_line(text))
    return f'<a href="{escape(link)}">{escaped}</a>' if link else escaped


def _plain_row(row: Row, dashboard: str | None, *, is_named: bool) -> str:
    names = dict.fromkeys([row.scrap if is_named else row.subject, row.subject])
    first = ": ".join([*names, *[row.headline] * (not row.is_only_prose)])
    links = row.link or (row.page if is_named else ""), row.history_link(dashboard)
    lines = (first, *row.passage_lines(), *row.further_reasons, *row.facts, *links)
    return "\n".join(filter(None, map(one_line, lines)))


def _left_out(note: Note) -> str:
    left = note.changes - len(note.rows) - len(note.blocks)
    return f"… and {left:,} more, of {note.changes:,} changes" if left > 0 else ""


def _table(lines: list[Line]) -> str:
    """Of one rule. A name has the whole width, so that on a phone the figures need not wrap."""
    sides = {line.side for line in lines} - {""}
    has_gaps, has_one_side = any(line.gap for line in lines), len(sides) == 1
    names = [*lines[0].values, *[sides.pop() if has_one_side else "gap"] * has_gaps]
    head = "".join(f'<th scope="col" style="{_COLUMN}">{_lines(name)}</th>' for name in names)
    rows = [f"<tr><td></td>{head}</tr>\n"] * bool(names)
    wide = f'<tr><td colspan="{len(names) + 1}" style="overflow-wrap:anywhere;'
    for line in lines:
        figures = [_lines(value) for value in line.values.values()]
        figures += [f"<b>{_lines(line.gap)}</b> {line.side * (not has_one_side)}"] * has_gaps
        style = _FIGURE + ";white-space:nowrap" * (len(names) <= _FIGURES_ON_A_PHONE)
        style += ";color:#767676;font-style:italic" * line.is_stale
        cells = "".join(f'<td style="{style}">{one}</td>' for one in figures)
        news = f'<div><span style="{_NEWS}">{_lines(line.news)}</span></div>' * bool(line.news)
        origin = f'<div style="{_WARNING if line.is_stale else _QUIET}">{_lines(line.origin)}</div>'
        rows += [
            f'{wide}padding:10px 0 0;border-top:1px solid #ddd">',
            f"<b>{anchor(line.subject, line.link)}</b></td></tr>\n",
            f'<tr><td style="padding:0;width:55%;overflow-wrap:anywhere">{_lines(line.site)}</td>',
            f'{cells}</tr>\n{wide}padding:0 0 10px">{news}{origin}</td></tr>\n',
        ]
    return (
        f'<h2 style="{_HEADING}">{"Ended" if lines[0].has_ended else "Standing"}</h2>\n'
        f'<div style="{_QUIET}">{_lines(lines[0].rule)}</div>\n'
        f'<table style="{_TABLE}">\n{"".join(rows)}</table>'
    )


def _row(row: Row, dashboard: str | None, *, with_picture: bool) -> str:
    parts = [f"<div><b>{anchor(row.subject, row.link or row.page)}</b></div>"]
    lines = [row.headline, *row.lines[1:]]
    # The marked passages say all that a headline of them would.
    parts += (f"<div>{escape(one_line(line))}</div>" for line in lines[row.is_only_prose :])
    parts += _passages(row.excerpts)
    quiet = [escape(one_line(line)) for line in (*row.further_reasons, " · ".join(row.facts))]
    quiet.append(anchor("History", link) if (link := row.history_link(dashboard)) else "")
    parts += (f'<div style="{_QUIET}">{line}</div>' for line in quiet if line)
    image = f'<img src="{escape(row.picture)}" alt="" width="96">' if row.picture else ""
    picture = f'<td width="96" style="{_CELL}">{image}</td>' if with_picture else ""
    return f'<tr>{picture}<td style="{_CELL}">{"".join(parts)}</td></tr>\n'


def _passages(shown: Iterable[Excerpt]) -> Iterator[str]:
    for heading, group in groupby(shown, lambda one: one.heading):
        if heading:
            yield f'<div style="margin-top:10px;font-weight:600">{escape(one_line(heading))}</div>'
        for one in group:
            remark = f'<span style="{_QUIET}">{escape(one_line(one.remark))} </span>'
            marked = "".join(map(_marked, one.inline))
            yield f'<div style="{_PASSAGE}">{remark * bool(one.remark)}{marked}</div>'


def _marked(piece: Piece) -> str:
    kind, text = piece
    if kind == "same":
        return _lines(text)
    tag, style = _MARKS[kind]
    style += ";font-weight:600" * (len(text) < _EASILY_MISSED)
    return f'<{tag} style="{style}">{_lines(text)}</{tag}>'


def _lines(text: str) -> str:
    return escape(visible(text)).replace("\n", "<br>")
