"""Items, changes and history as JSON Lines, or as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.items import Item, encode
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import history
from scrapline.manage.csv_lines import as_csv
from scrapline.results import ItemRow
from scrapline.results.as_json import to_json
from scrapline.store.connection import Database

_COLUMNS = {
    "changes": ("at", "scrap", "run_id", "kind", "key", "field", "old", "new", "id", "rules"),
    "history": ("scrap", "at", "key", "kind"),
}
_OF_THE_SCRAP = {"scrap.state": "state", "scrap.read_at": "read_at"}
_LONGEST_CELL = 16_000  # Excel takes 32,767, and counts some characters twice

Format = Literal["csv", "jsonl"]
Subject = Literal["items", "changes", "history"]


def export(
    db: Database,
    scraps: Sequence[Scrap],
    form: Format,
    *,
    of: Subject = "items",
    since: datetime | None = None,
    named: bool = False,  # each item says which scrap it is of
) -> Iterator[str]:
    """The file, a line at a time. It runs from oldest to newest, so exports can be appended."""
    if since and of == "items":
        raise BadInputError("Items have no time. Add --changes or --history, or drop --since.")

    if of == "items" and named:
        return of_rows(history.items_of(db, scraps), form)
    if of == "items":
        items = (item for scrap in scraps for item in history.items(db, scrap))
        return of_items(items, form, () if scraps[0].baseline else scraps[0].spec.recipe.fields)
    records: Iterable[Item]
    if of == "changes":
        records = map(to_json, history.changes(db, scraps, since=since, oldest_first=True))
    else:
        written = lru_cache(maxsize=1)(to_json)  # a run's entries have one time
        records = (
            {**row, "at": written(row["at"])} for row in history.rows(db, scraps, since=since)
        )
    if form == "jsonl":
        return _jsonl(records)
    rows = (row for one in records for row in _by_passage(_flat(one, _COLUMNS[of]), one))
    return as_csv(rows, _COLUMNS[of])


def of_items(items: Iterable[Item], form: Format, columns: Iterable[str] = ()) -> Iterator[str]:
    return _jsonl(items) if form == "jsonl" else as_csv(items, columns)


def of_rows(rows: Iterable[ItemRow], form: Format) -> Iterator[str]:
    """Items of several scraps."""
    if form == "jsonl":
        return _jsonl(map(to_json, rows))
    return as_csv(map(beside_its_scrap, map(to_json, rows)), ["scrap"], _OF_THE_SCRAP)


def _jsonl(records: Iterable[Item]) -> Iterator[str]:
    return (encode(record) + "\n" for record in records)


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
