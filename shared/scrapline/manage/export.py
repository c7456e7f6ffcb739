"""Items, changes and history as JSON Lines, or as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.items import Item, as_number, currency_of, encode
from scrapline.domain.money import Money
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import history
from scrapline.results.as_json import to_json
from scrapline.store.connection import Database

_COLUMNS = {
    "changes": ("at", "scrap", "run_id", "kind", "key", "field", "old", "new", "id", "rules"),
    "history": ("scrap", "at", "key", "kind"),
}
_OF_THE_SCRAP = {"scrap.state": "state", "scrap.read_at": "read_at"}
_LONGEST_CELL = 16_000  # Excel takes 32,767, and counts some characters twice
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


Subject = Literal["items", "changes", "history"]


def export(
    db: Database,
    scraps: Sequence[Scrap],
    form: Literal["csv", "jsonl"],
    *,
    of: Subject = "items",
    since: datetime | None = None,
    named: bool = False,  # each item says which scrap it is of
) -> Iterator[str]:
    """The file, a line at a time. It runs from oldest to newest, so exports can be appended."""
    if since and of == "items":
        raise BadInputError("Items have no time. Add --changes or --history, or drop --since.")

    def records() -> Iterable[Item]:
        if of == "changes":
            return map(to_json, history.changes(db, scraps, since=since, oldest_first=True))
        if of == "history":
            return map(to_json, history.rows(db, scraps, since=since))
        if named:
            return map(to_json, history.items_of(db, scraps))
        return (item for scrap in scraps for item in history.items(db, scrap))

    if form == "jsonl":
        return (encode(record) + "\n" for record in records())
    if of == "items" and named:
        return as_csv(lambda: map(beside_its_scrap, records()), ["scrap"], _OF_THE_SCRAP)
    if of == "items":
        return as_csv(records, () if scraps[0].baseline else scraps[0].spec.recipe.fields)

    def rows() -> Iterator[Item]:
        return (
            row for record in records() for row in _by_passage(_flat(record, _COLUMNS[of]), record)
        )

    return as_csv(rows, _COLUMNS[of])


def beside_its_scrap(row: Item) -> Item:
    own = {"item.scrap" if name == "scrap" else name: v for name, v in row["item"].items()}
    about = {column: row[name] for column, name in _OF_THE_SCRAP.items() if name in row}
    return {"scrap": row["scrap"], **own, **about}


def _flat(record: Item, columns: Iterable[str]) -> Item:
    item = {f"item.{name}": value for name, value in record["item"].items()}
    return {name: record.get(name) for name in columns} | item


def _by_passage(row: Item, record: Item) -> Iterator[Item]:
    """A text's change is a row for each passage. One too long for a cell takes several."""
    if not record.get("passages"):
        yield row
        return
    del row[f"item.{record['field']}"]
    for one in record["passages"]:
        for start in range(0, max(len(one["old"]), len(one["new"])), _LONGEST_CELL):
            part = {side: one[side][start : start + _LONGEST_CELL] for side in ("old", "new")}
            yield row | part | {"heading": one["heading"]}


def as_csv(
    records: Callable[[], Iterable[Item]], known: Iterable[str], last: Mapping[str, str] = {}
) -> Iterator[str]:
    """The columns of `last` come last, by their short names unless another column has that."""
    # Two passes, so that the header has every column and yet no history is held in memory.
    has_money = dict.fromkeys(known, False)
    for record in records():
        for name, value in record.items():
            has_money[name] = has_money.get(name, False) or Money.of(value) is not None
    for name in last:
        has_money[name] = has_money.pop(name, False)
    header = []
    for name, money in has_money.items():
        header += [name, f"{name}.currency"] if money else [name]
    header = [
        name if last.get(name, name) in has_money else last.get(name, name) for name in header
    ]
    # The byte order mark is how Excel knows that the file is UTF-8.
    yield "\ufeff" + _line(map(_cell, header))
    for record in records():
        cells = []
        for name, money in has_money.items():
            value = record.get(name)
            cells.append(_cell(value))
            if money:
                cells.append(_cell(currency_of(value)))
        yield _line(cells)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if (number := as_number(value)) is not None:
        return f"{number:f}"
    text = value if isinstance(value, str) else encode(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    # Everything is quoted, or a spreadsheet that splits at semicolons could find a formula.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
