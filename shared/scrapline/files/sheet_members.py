"""Which scraps a sheet makes, and what a new one is called."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from unicodedata import normalize
from urllib.parse import unquote

from scrapline.domain.errors import BadInputError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.spec.placeholders import PLACEHOLDER
from scrapline.files.addresses import addresses_in, is_a_picture, site_of, without_start
from scrapline.files.members import Member, folded
from scrapline.files.sheets import Sheet
from scrapline.page.documents.table import NumberedRow, is_a_total

# Headings that say what a row is, the surest first.
_NAMING = tuple(
    re.compile(rf"(?<![^\W_])({words})(?![^\W_])", re.I)
    for words in (
        "sku",
        r"id|code|ref|reference|ean|gtin|upc|mpn|asin|isbn|(part|item) (no|number)|art\w*\W*n\w+",
        r"name|title|product|produkt|produit|producto|item|article|artikel|model|nom|bezeichnung",
    )
)
_FIGURE = re.compile(r"\W*\d[\d.,' -]*\W*")
_UNNAMED = re.compile(r"column \d+|(url|link)( \d+)?", re.I)
_LONGEST_NAME = 190  # with room for a number after it


@dataclass(slots=True)
class _Entry:
    row: NumberedRow
    column: str | None  # of its address
    address: str
    parts: list[str]


def sheet_members(sheet: Sheet, url: str, used: Collection[str], family: str) -> Iterator[Member]:
    """`url` is the scrap file's, and `used` its placeholders. Raises BadInputError."""
    by_name = {folded(column): column for column in sheet.columns}
    in_url = [folded(name) for name in PLACEHOLDER.findall(url)]
    # A heading that is repeated for each rival has been numbered.
    repeats = [
        by_name[name] for name in by_name if re.fullmatch(r"url_\d+", name) and name not in used
    ]
    is_wide = "url" in in_url and ("url" not in by_name or bool(repeats))
    if is_wide:
        sources = [by_name["url"], *repeats] if "url" in by_name else _address_columns(sheet)
    else:
        first = by_name.get(in_url[0]) if url.startswith("${") and in_url else None
        sources = [first] if first and PLACEHOLDER.fullmatch(url) else []
    entries = list(_entries(sheet, sources, is_wide=is_wide))
    if not entries:
        where = f"its column {sources[0]}" if sources else "any column"
        raise BadInputError(
            f"{sheet.name} has no address in {where}. Write them as https://example.com/page."
        )
    rows = list({entry.row.number: entry.row for entry in entries}.values())
    labels = _label_columns(sheet.columns, rows, sources, is_wide=is_wide)
    for entry in entries:
        entry.parts = _first_name(entry, labels, is_wide=is_wide)
    entries = _without_repeats(entries, [c for c in sheet.columns if folded(c) in used])
    _tell_apart(entries, labels)
    is_numbered = bool(labels) and _counts_rows(sheet.rows, labels[0])
    taken: set[str] = set()
    for entry in entries:
        row, name = entry.row, _shortened("/".join(entry.parts), _LONGEST_NAME - len(family))
        name = _numbered(normalize("NFC", name), taken)
        values = dict(row)
        if entry.column and is_wide:
            values = {c: cell for c, cell in values.items() if folded(c) not in ("url", "column")}
            values |= {"url": entry.address, "column": entry.column}
        elif entry.column:
            values[entry.column] = entry.address
            values.setdefault(by_name.get("column", "column"), entry.column)
        words = [row[c] for c in labels if c == labels[0] or not is_a_figure(c, row[c])]
        yield Member(
            values,
            [name],
            f"Row {row.number} of {sheet.name}",
            address_column=entry.column if is_wide else None,
            words=_parts_of([*words, *entry.parts]),
            figures=_parts_of([row[column] for column in labels]),
            is_numbered=is_numbered,
        )


def _parts_of(texts: Sequence[str]) -> frozenset[str]:
    return frozenset(normalize("NFC", "/".join(map(_one_line, texts))).split("/"))


def _address_columns(sheet: Sheet) -> list[str]:
    """A column of bare hosts names the shops, unless the sheet has no fuller address."""

    def holding(*, expected: bool) -> list[str]:
        return [
            column
            for column in sheet.columns
            if any(
                not is_a_picture(address)
                for row in sheet.rows
                for address in addresses_in(row[column], expected=expected)
            )
        ]

    return holding(expected=False) or holding(expected=True)


def _entries(sheet: Sheet, sources: Sequence[str], *, is_wide: bool) -> Iterator[_Entry]:
    for row in sheet.rows:
        if not (sources or is_wide or is_a_total(row.values())):
            yield _Entry(row, None, "", [])
        for column in sources:
            for address in addresses_in(row[column], expected=True):
                if not (is_wide and is_a_picture(address)):
                    yield _Entry(row, column, address, [])


def _label_columns(
    columns: Sequence[str], rows: Sequence[NumberedRow], sources: Sequence[str], *, is_wide: bool
) -> list[str]:
    """Those that could name a row, the best first."""

    def rank(column: str) -> tuple[bool, int, bool]:
        cells = [row[column] for row in rows]
        # With one scrap for each row, a first column whose values differ names them.
        is_a_key = not is_wide and column == columns[0] and len({*cells} - {""}) == len(cells)
        heading = next((i for i, one in enumerate(_NAMING) if one.search(column)), len(_NAMING))
        is_figures = all(is_a_figure(column, cell) for cell in cells if cell)
        return not is_a_key, heading, is_figures and column != columns[0]

    def is_a_label(column: str) -> bool:
        cells = [str(row[column]) for row in rows if row[column]]  # str drops a cell's link
        return bool(cells) and not (
            any(addresses_in(cell, expected=column in sources) for cell in cells)
            or (column in sources and not any(one.search(column) for one in _NAMING))
            or (is_wide and _counts_rows(rows, column) and not _NAMING[0].search(column))
        )

    return sorted(filter(is_a_label, columns), key=rank)


def is_a_figure(column: str, cell: str) -> bool:
    """Such as a price, which will change."""
    return bool(_FIGURE.fullmatch(cell)) and not any(one.search(column) for one in _NAMING[:2])


def _counts_rows(rows: Sequence[NumberedRow], column: str) -> bool:
    """1, 2, 3: people number their rows again when they add one."""
    return len(rows) > 1 and all(row[column] == str(n) for n, row in enumerate(rows, 1))


def _first_name(entry: _Entry, labels: Sequence[str], *, is_wide: bool) -> list[str]:
    row = entry.row
    cells = (row[c] for c in labels if c == labels[0] or not is_a_figure(c, row[c]))
    label = next(filter(None, map(_one_line, cells)), "")
    if not label:
        return [_short(entry.address) or f"row {row.number}"]
    if not (is_wide and entry.column):
        return [label]
    return [label, _site(entry) if _UNNAMED.fullmatch(entry.column) else _one_line(entry.column)]


def _without_repeats(entries: list[_Entry], used: Sequence[str]) -> list[_Entry]:
    """A row that was pasted twice is one scrap."""
    distinct: dict[tuple[str, ...], _Entry] = {}
    for entry in entries:
        distinct.setdefault((*entry.parts, entry.address, *(entry.row[c] for c in used)), entry)
    return list(distinct.values())


def _tell_apart(entries: Sequence[_Entry], labels: Sequence[str]) -> None:
    """Those that would share a name each gain the first thing in which they all differ."""

    def cell(column: str, entry: _Entry, *, figures: bool = False) -> str:
        text = _one_line(entry.row[column])
        return text if figures or not is_a_figure(column, text) else ""

    ways: list[Callable[[_Entry], str]] = [partial(cell, column) for column in labels]
    ways += [_site, lambda entry: _short(entry.address)]
    ways += [partial(cell, column, figures=True) for column in labels]
    groups = defaultdict(list)
    for entry in entries:
        groups[tuple(entry.parts)].append(entry)
    for group in (group for group in groups.values() if len(group) > 1):
        way = next((w for w in ways if len({*map(w, group)} - {""}) == len(group)), None)
        for entry in group:
            more = way(entry) if way else _short(entry.address)
            entry.parts += [more] if more and more not in entry.parts else []


def _numbered(name: str, taken: set[str]) -> str:
    free, number = name, 1
    while free in taken:
        free = f"{name} {(number := number + 1)}"
    taken.add(free)
    return free


def _shortened(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: max(most - 8, 0)]}…{fingerprint(name)[:6]}"


def _one_line(text: str) -> str:
    return re.sub(r"\s*[\x00-\x1f\x7f-\x9f]\s*", " ", text).strip()


def _short(address: str) -> str:
    """Without the characters of a glob."""
    bare = without_start(address)
    return re.sub(r"[?*\[\]\s]+", "-", _one_line(unquote(bare))).strip("/-")


def _site(entry: _Entry) -> str:
    return site_of(entry.address)
