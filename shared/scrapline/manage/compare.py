"""One field across sites: a row for each thing, and a column for each site."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast
from urllib.parse import urlsplit

from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import (
    Item,
    comparable,
    currency_of,
    is_link,
    name_of,
    number_of,
    show,
)
from scrapline.domain.scheduling.conclusion import page_link
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage.csv_lines import as_csv
from scrapline.results import ComparedRow, Mark, Offer
from scrapline.results.as_json import to_json
from scrapline.store import memories, meta
from scrapline.store.connection import Database

_NOT_SHARED = {*ComparedRow.__annotations__, "in_stock", "link", "rest"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    by: str
    field: str
    columns: list[str]  # the sites
    shared: list[str]  # the user's own fields that belong to a whole row, such as `ours`
    rows: list[ComparedRow]
    at: datetime  # from which ages are counted


@dataclass(frozen=True, slots=True)
class _Seen:
    scrap: Scrap
    item: Item  # only the user's own fields, if nothing has been read
    is_read: bool = True


def compare(db: Database, scraps: Sequence[Scrap], by: str, field: str) -> Table:
    now, seen = meta.read(db).now, list(_seen(db, scraps))
    for name in (by, field):
        _require_field(name, seen)
    things: dict[tuple[bool, str], list[_Seen]] = {}
    for position, one in enumerate(seen):
        value = one.item.get(by)
        # What has no `by` is a row of its own, at the end.
        thing = (True, f"{position:09}") if value in (None, "") else (False, show(value))
        things.setdefault(thing, []).append(one)
    usual = Counter(currency_of(one.item.get(field)) for one in seen)
    groups = [things[thing] for thing in sorted(things)]
    rows = [_row(group, by, field, usual, now) for group in groups]
    own = dict.fromkeys(name for scrap in scraps for name in _constants(scrap))
    shared = [
        name
        for name in own
        if name not in {by, field, *_NOT_SHARED} and any(name in row for row in rows)
        if all(
            name in row or not _has(name, group) for row, group in zip(rows, groups, strict=True)
        )
    ]
    columns = sorted({column for row in rows for column in row["values"]})
    return Table(by=by, field=field, columns=columns, shared=shared, rows=rows, at=now)


def csv_lines(table: Table) -> Iterator[str]:
    """Each site's values are plain numbers, and what qualifies them follows in other columns."""

    def flat(row: ComparedRow) -> Item:
        cells = {column: to_json(row["values"].get(column, {})) for column in table.columns}
        record = {"name": row["name"], table.by: row["by"]}
        record |= {name: row.get(name) for name in table.shared}
        record |= {column: cell.get("value") for column, cell in cells.items()}
        record["lowest"] = row["lowest"]
        for column, cell in cells.items():
            record |= {f"{column}.{name}": cell.get(name) for name in ("mark", "state", "read_at")}
        return record

    records = list(map(flat, table.rows))
    return as_csv(records, [table.by])


def _seen(db: Database, scraps: Sequence[Scrap]) -> Iterator[_Seen]:
    for scrap, memory in memories.in_turn(db, scraps):
        if memory:
            yield from (_Seen(scrap, item) for item in memory.items)
        else:
            yield _Seen(scrap, _constants(scrap), is_read=False)


def _constants(scrap: Scrap) -> Item:
    fields = scrap.spec.keys.get("fields", {})
    return {
        n: one["value"] for n, one in fields.items() if isinstance(one, dict) and "value" in one
    }


def _has(name: str, group: list[_Seen]) -> bool:
    """Whether several sites were read for the thing, and any has a value for that field."""
    values = [one.item.get(name) for one in group if one.is_read]
    sites = {_column(one.scrap) for one in group}
    return len(sites) > 1 and any(value is not None for value in values)


def _require_field(name: str, seen: Sequence[_Seen]) -> None:
    if not isinstance(name, str):
        raise BadInputError(f"Give the name of one field, and not {name!r}.")
    if any(one.is_read for one in seen) and not any(name in one.item for one in seen):
        known = sorted({field for one in seen for field in one.item})
        hint = suggest(name, known) or f" They have: {', '.join(known[:20])}."
        raise BadInputError(f"No item of these scraps has the field {quoted(name)}.{hint}")


def _row(
    group: list[_Seen], by: str, field: str, usual: Counter[str | None], now: datetime
) -> ComparedRow:
    items = [one.item for one in group if one.is_read] or [one.item for one in group]
    same = {
        name: value
        for name, value in items[0].items()
        if name not in (by, field) and name not in _NOT_SHARED and value is not None
        if all(comparable(other.get(name)) == comparable(value) for other in items[1:])
    }
    own = [same.get(name) for name in _constants(group[0].scrap)]
    currency = _commonest(own, usual) or _commonest((item.get(field) for item in items), usual)
    offers = sorted(
        ((_column(one.scrap), _offer(one, field, currency, now)) for one in group),
        key=lambda pair: (bool(pair[1]["mark"]), number_of(pair[1]["value"]) or 0, pair[0]),
    )
    best = dict(reversed(offers))  # where a site has the thing twice
    column, first = offers[0]
    row = ComparedRow(
        by=items[0].get(by),
        name=next(filter(None, map(name_of, items)), None),
        values=dict(sorted(best.items())),
        lowest=None if first["mark"] or number_of(first["value"]) is None else column,
    )
    return cast(ComparedRow, row | same)


def _commonest(values: Iterable[Any], usual: Counter[str | None]) -> str | None:
    """Of their currencies. A tie goes to the one that the whole table has most."""
    times = Counter(filter(None, map(currency_of, values)))
    return max(times, key=lambda currency: (times[currency], usual[currency]), default=None)


def _offer(one: _Seen, field: str, currency: str | None, now: datetime) -> Offer:
    scrap, item, value = one.scrap, one.item, one.item.get(field) if one.is_read else None
    marks: dict[Mark, bool] = {
        "not read": not one.is_read,
        "stale": scrap.is_stale(now),
        "sold out": item.get("in_stock") is False,
        "no value": value is None,
        "other currency": currency_of(value) not in (None, currency),
    }
    links = filter(is_link, (item.get("link"), item.get("url")))
    return Offer(
        value=value,
        in_stock=item.get("in_stock"),
        link=next(links, None) or page_link(scrap, now),
        state=scrap.state,
        read_at=scrap.last_ok_at,
        mark=next((mark for mark, applies in marks.items() if applies), None),
        scrap=scrap.name,
    )


def _column(scrap: Scrap) -> str:
    address, host = urlsplit(scrap.spec.url), scrap.spec.host
    host = f"[{host}]" if ":" in host else host
    with suppress(ValueError):
        if address.port not in (None, {"http": 80, "https": 443}.get(address.scheme)):
            return f"{host}:{address.port}"
    return host
