"""`each`: one scrap for every row of a spreadsheet or a list, or every combination of values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from scrapline.domain import limits
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.spec import bodies
from scrapline.domain.spec.placeholders import PLACEHOLDER, map_text, substitute
from scrapline.files.forms import SWITCHES
from scrapline.files.members import Member, folded
from scrapline.files.sheet_members import sheet_members
from scrapline.files.sheets import SUFFIXES, as_typed, read_sheet
from scrapline.files.tree import Line, Plain, Tree
from scrapline.page.documents.table import Cell

_MARK_BEFORE_THREE = re.compile(r"[.,]\d{3}(?!\d)")
_IN_ANY_ORDER = re.compile(r"(?<!\d)((0?\d|1[012])[./-] ?){2}|(?<!\d)(\d\d?[./-] ?){2}\d\d(?!\d)")
_NO_VALUE = re.compile(r"[-–—?]+|n[./]? ?a\.?|k\. ?a\.|tb[acd]|nan|none|null|unknown", re.I)
_EXCEL_EPOCH = date(1899, 12, 30)
_FORMS = (
    "`each` is a spreadsheet (`each: products.csv`), a list of rows, "
    "or a list of values for each key (`each: {model: [a, b]}`)."
)


def members(
    each: Any, name: str, keys: Mapping[str, Any], tree: Tree, folder: Path | None
) -> Iterator[Member]:
    """`folder` is where a spreadsheet may be. Raises InvalidScrapError."""
    place = tree.place(("each",))
    if isinstance(each, dict):
        return _combinations(each, keys, place)
    if isinstance(each, str):
        if folder is None:
            raise place.error("A spreadsheet has to be beside a scrap file. List the rows here.")
        try:
            used = {folded(one) for one in placeholders_in(keys)}
            sheet = read_sheet(folder / each, used)
            found = list(sheet_members(sheet, str(keys.get("url")).strip(), used, name))
        except BadInputError as error:
            raise place.error(str(error)) from None
        _refuse_too_many(len(found), place)
        return iter(found)
    if not (each and all(isinstance(row, dict) and row for row in each)):
        raise place.error(_FORMS)
    if any(isinstance(value, dict | list) for row in each for value in row.values()):
        raise place.error("A row of `each` has one value for each column, and no lists.")
    return _rows(each, place)


def placeholders_in(value: Any) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.extend(PLACEHOLDER.findall(text))
        return text

    map_text(value, note)
    return found


def _combinations(each: dict[str, Any], keys: Mapping[str, Any], place: Line) -> Iterator[Member]:
    lists = {key: value if isinstance(value, list) else [value] for key, value in each.items()}
    if not all(its and all(isinstance(one, str) for one in its) for its in lists.values()):
        raise place.error("`each` gives each key a list of values, as in `each: {model: [a, b]}`.")
    for key, (first, *others) in lists.items():
        is_a_file = not others and first.lower().endswith(SUFFIXES) and "://" not in first
        if is_a_file and keys.get("url") == f"${{{key}}}":
            raise place.error(f"To read the rows of that file, write `each: {first}`.")
    _refuse_too_many(prod(map(len, lists.values())), place)
    return (Member(dict(zip(lists, one, strict=True)), one) for one in product(*lists.values()))


def _rows(rows: Sequence[Mapping[str, Any]], place: Line) -> Iterator[Member]:
    _refuse_too_many(len(rows), place)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    seen: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        values = {column: as_typed(row.get(column)) for column in columns}
        name, where = values[columns[0]].strip(), f"Row {number} of `each`"
        if not name or name in seen:
            cause = f"repeats {quoted(name)} of row {seen[name]}" if name else "is empty"
            raise place.error(
                f"{where}: its {columns[0]} {cause}. The first column names each scrap, "
                "so give every row a value of its own there."
            )
        seen[name] = number
        yield Member(values, [name], where)


def _refuse_too_many(count: int, place: Line) -> None:
    if count > limits.SCRAPS_PER_EACH:
        raise place.error(
            f"`each` makes more than the limit of {limits.SCRAPS_PER_EACH:,} scraps. Split it."
        )


def filled(keys: dict[str, Any], member: Member) -> dict[str, Any]:
    def fill(text: str) -> str:
        if isinstance(text, Plain) and (whole := PLACEHOLDER.fullmatch(text)):
            value = member.lookup(whole[1])  # as it was typed, so a number stays one in a body
            return text if value is None else value
        return substitute(text, member.lookup) if "${" in text else text

    def nested(name: str) -> str | None:
        return value if (value := member.lookup(name)) and "${" in value else None

    def within(value: Any, key: str) -> Any:
        if isinstance(value, list) and key in ("steps", "notify"):
            return [within(one, key) for one in value]
        if isinstance(value, dict) and key in ("steps", "notify"):
            return {fill(name): within(one, name) for name, one in value.items()}
        if isinstance(value, dict) and key == "fields":
            value = {name: _as_its_cell_means(field, member) for name, field in value.items()}
        if not (isinstance(value, str) and key in ("url", "goto", "webhook", "body")):
            return map_text(value, fill)
        # A value that is itself a placeholder is escaped when it is resolved.
        text = substitute(value, nested)
        if key == "body":
            return bodies.fill_body(text, bodies.named_type(keys.get("headers")), member.lookup)
        return substitute(text, member.lookup, in_url=True)

    return {key: within(value, key) for key, value in keys.items()}


def _as_its_cell_means(field: Any, member: Member) -> Any:
    """A constant of 1.250 or 04.03.2027 means what the rest of its column says that it means."""
    kind = field.get("type") if isinstance(field, dict) else None
    whole = PLACEHOLDER.fullmatch(str(field.get("value"))) if kind else None
    cell = member.lookup(whole[1]) if whole else None
    if not isinstance(cell, Cell) or kind not in ("money", "number", "int", "date", "bool"):
        return field
    is_a_note = kind != "bool" and not any(map(str.isdigit, cell))
    if _NO_VALUE.fullmatch(cell) or (
        is_a_note and SWITCHES.get(str(field.get("optional")).lower())
    ):
        return field | {"value": ""}
    if kind == "date" and re.fullmatch(r"[2-6][0-9]{4}", cell):  # a date that lost its format
        return field | {"value": str(_EXCEL_EPOCH + timedelta(int(cell)))}
    in_doubt = _IN_ANY_ORDER if kind == "date" else _MARK_BEFORE_THREE
    says_which = cell.locale and (kind != "date" or "-" in cell.locale)
    return {"locale": cell.locale} | field if says_which and in_doubt.search(cell) else field
