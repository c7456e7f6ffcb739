"""The fields of a table: one for each column, named by its heading."""

import re
from collections.abc import Sequence

from scrapline.domain.stamps.words import COUNTED, DAYS_COUNTED
from scrapline.learn.discover.columns import Column, Keys, field_of
from scrapline.learn.discover.evidence import share
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.roles import (
    date_field,
    is_date,
    link_columns,
    moves_by_itself,
    names_an_id,
    title_column,
)
from scrapline.learn.tables import headings_of
from scrapline.page.values.prices import is_amount
from scrapline.page.words import PRICE

_WHOLE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8}|[1-9]\d{0,2}(,\d{3})+)")
_MOST_COLUMNS, _MOST_LINKS = 20, 4
_SIMPLE_CELL = 8  # elements; a cell with more is a card that is laid out by a table


def is_table(group: Group) -> bool:
    row = group.rows[0]
    if row.tag != "tr" or len(group.outline.page.grids.cells_of(row.node)) < 2:
        return False
    is_simple = all(cell.end - cell.index <= _SIMPLE_CELL for cell in row.children)
    return is_simple or bool(headings_of(group.outline, row))


def table_fields(group: Group, columns: Sequence[Column]) -> Keys:
    outline, first = group.outline, group.rows[0]
    headings = headings_of(outline, first)
    width = max(len(outline.page.grids.cells_of(row.node)) for row in group.rows[:50])
    cells = {
        number: column
        for number in range(1, min(width, _MOST_COLUMNS) + 1)
        for column in columns
        if not column.attribute and f":nth-col({number})" in column.spellings
        if not (moves_by_itself(column) or _is_a_rank(column) or _is_an_icon(column))
        if not _is_a_stamp(column, headings[number - 1] if number <= len(headings) else "")
    }
    title = title_column(list(cells.values()))
    named: dict[str, Column] = {}
    for number, column in cells.items():
        heading = _name(headings[number - 1]) if number <= len(headings) else ""
        role = "title" if column is title else "price" if _is_money(column) else ""
        name = heading or role or f"column{number}"
        column.source = f":nth-col({number})"
        named[f"{name}_{number}" if name in named or name == "link" else name] = column
    fields = {
        name: _typed(name, column, is_first=not i) for i, (name, column) in enumerate(named.items())
    }
    return fields | _links(named, title, columns) if named else {}


def _typed(name: str, column: Column, *, is_first: bool) -> str | Keys:
    """The first column names the row, so it stays as the page gives it."""
    if _is_money(column):
        return field_of([column], "money", optional=True)
    if not is_first and is_date(column):
        return date_field(column)
    if not (is_first or names_an_id(name)) and all(map(_WHOLE_NUMBER.fullmatch, column.texts)):
        return field_of([column], "int", optional=True)
    return field_of([column], "text", optional=not is_first or column.coverage < 1)


def _is_money(column: Column) -> bool:
    filled = [row for row, cell in enumerate(column.cells) if cell]
    is_priced = share(column.texts, is_amount) > 0.7 or (
        PRICE.search(column.hint) and share(column.texts, lambda text: text[:1].isdigit()) > 0.7
    )
    is_bare = share(column.texts, lambda text: len(re.findall(r"[^\W\d]{2,}", text)) < 4) > 0.7
    return (
        bool(is_priced) and is_bare and share(filled, lambda row: column.value(row, "money")) > 0.7
    )


def _is_a_stamp(column: Column, heading: str) -> bool:
    """Of views or days left, or the day that a row was looked at. In `rest` it is a stamp."""
    if re.fullmatch(r"(?i)last (checked|reviewed|updated)|as of", heading) and is_date(column):
        return len(set(column.texts)) == 1  # dates that differ say which row has news
    is_social = re.fullmatch(COUNTED, heading, re.I) and not re.search("(?i)vote|download", heading)
    is_a_count = is_social or re.fullmatch(DAYS_COUNTED, heading, re.I)
    return bool(is_a_count) and all(re.fullmatch(r"[\d.,]+[kKmM]?", text) for text in column.texts)


def _is_an_icon(column: Column) -> bool:
    return len(set(column.texts)) == 1 and not re.search(r"\w", column.texts[0])


def _links(named: dict[str, Column], title: Column | None, columns: Sequence[Column]) -> Keys:
    """`link` is the main one. The others are named after the column that they stand in."""
    links = [column for column in columns if column.is_link]
    main = link_columns(links, title or next(iter(named.values())))[:1]
    fields = {"link": field_of(main, "url", optional=True)} if main else {}
    given = [set(column.texts) for column in main]
    for name, cells in named.items():
        source = f"{cells.source} a"
        own = next((link for link in links if source in link.spellings), None)
        if own and own.variety > 0.5 and not any(set(own.texts) <= one for one in given):
            own.source = f"{source} @href"
            fields[f"{name}_link" if fields else "link"] = field_of([own], "url", optional=True)
            given.append(set(own.texts))
    return dict(list(fields.items())[:_MOST_LINKS])


def _is_a_rank(column: Column) -> bool:
    """1, 2, 3: one new row would change every other."""
    return (
        len(column.texts) > 2
        and all(text.rstrip(".") == str(number) for number, text in enumerate(column.texts[:20], 1))
        and not re.search(r"\b(id|ref|lot)\b", column.hint)
    )


def _name(heading: str) -> str:
    return re.sub(r"\W+", "_", heading.lower()).strip("_")[:40]
