"""Items and changes as JSON Lines, or as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.items import Item, as_number, encode, is_money
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import history
from scrapline.store.connection import Database

_CHANGE_COLUMNS = ("at", "scrap", "run_id", "kind", "key", "field", "old", "new")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def export(
    db: Database,
    scrap: Scrap,
    form: Literal["csv", "jsonl"],
    *,
    changes: bool = False,
    since: datetime | None = None,
) -> Iterator[str]:
    """The file, a line at a time. Changes come oldest first, so that exports can be appended."""
    if since and not changes:
        raise BadInputError("Only changes have a time. Add --changes, or drop --since.")

    def records() -> Iterable[Item]:
        if not changes:
            return history.items(db, scrap)
        found = history.changed_runs(db, scrap, since=since, oldest_first=True)
        return (entry for run in found for entry in run.changes_json())

    if form == "jsonl":
        return (encode(record) + "\n" for record in records())
    if changes:
        return _csv(lambda: map(_flat_change, records()), _CHANGE_COLUMNS)
    return _csv(records, () if scrap.baseline else [field.name for field in scrap.spec.fields])


def _flat_change(change: Item) -> Item:
    item = {f"item.{name}": value for name, value in change["item"].items()}
    return {name: change.get(name) for name in _CHANGE_COLUMNS} | item


def _csv(records: Callable[[], Iterable[Item]], known: Iterable[str]) -> Iterator[str]:
    # Two passes, so that the header has every column and yet no history is held in memory.
    has_money = dict.fromkeys(known, False)
    for record in records():
        for name, value in record.items():
            has_money[name] = has_money.get(name, False) or is_money(value)
    header = [
        n for name, money in has_money.items() for n in [name, f"{name}.currency"][: 1 + money]
    ]
    # The byte order mark is how Excel knows that the file is UTF-8.
    yield "\ufeff" + _line(map(_cell, header))
    for record in records():
        cells = []
        for name, money in has_money.items():
            value = record.get(name)
            cells.append(_cell(value))
            if money:
                cells.append(_cell(value["currency"] if value and is_money(value) else None))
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
