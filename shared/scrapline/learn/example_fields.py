"""The field that reads an example from its column: its type, and a regex for a part of a cell."""

import re
from collections.abc import Sequence

from scrapline.learn.discover.columns import Column, Keys, field_of
from scrapline.learn.discover.roles import date_field
from scrapline.learn.discover.row_prices import price_columns
from scrapline.learn.examples import Example, alone, is_a_figure

_FIGURE = r"(\d+(?:[.,'’]\d+)*)"


def field_for(example: Example, column: Column, row: int, among: Sequence[Column]) -> str | Keys:
    kind = example.fit(column, row)[1]
    is_listed = len(column.cells) > 1
    if kind == "date":
        return date_field(column)
    if kind == "money" and is_listed:
        # Rows that are on sale may need a selector that this one does not.
        prices = price_columns(among)
        first = next((one for one in prices if one.cells[row]), None)
        is_the_price = first and example.fit(first, row) == (1, "money")
        return field_of(prices if is_the_price else [column], kind, optional=True)
    is_optional = is_listed and (column.coverage < 1 or kind == "number")
    if kind in ("text", "number") and (figure := _figure_among_others(example, column, row)):
        kind, pattern = figure
        return field_of([column], kind, regex=pattern, optional=is_listed)
    regex = _regex(example, column, row) if kind == "text" else None
    return field_of([column], kind, regex=regex, optional=is_optional)


def _figure_among_others(example: Example, column: Column, row: int) -> tuple[str, str] | None:
    """The type and pattern of one figure in a line, by its unit or label: 61 in "1 Zi. · 61 m²"."""
    text, wanted = cell.text if (cell := column.cells[row]) else "", example.text.strip()
    found = is_a_figure(wanted) and re.search(alone(wanted), text)
    if not found or len(re.findall(_FIGURE, text)) < 2 or not re.fullmatch(_FIGURE, wanted):
        return None
    unit = re.match(r"\.?\s?(?:[^\W\d]+|[%°€$£])", text[found.end() :])
    label = re.search(r"[^\W\d]+\W{0,3}$", text[: found.start()])
    head, tail = (_as_pattern(part[0]) if part else "" for part in (label, unit))
    patterns = [
        (tail, _FIGURE + tail),
        (head, head + _FIGURE),
        (head + tail, head + _FIGURE + tail),
    ]
    fitting = [
        pattern
        for anchor, pattern in patterns[:: -1 if label and ":" in label[0] else 1]
        if anchor and (first := re.search(pattern, text)) and first.span(1) == found.span()
    ]
    if not fitting:
        return None
    best = max(fitting, key=lambda one: sum(bool(re.search(one, t)) for t in column.texts))
    is_a_number = not (example.is_a_code or example.is_a_version(text) or wanted.count(".") > 1)
    return "number" if is_a_number else "text", best


def _as_pattern(text: str) -> str:
    return re.sub(r"\s+", r"\\s*", re.sub(r"[^\w\s:,;#%°€£-]", r"\\\g<0>", text))


def _regex(example: Example, column: Column, row: int) -> str | None:
    """To drop a label, as in "Ref: AB-12". Other words are taken to be more of the value."""
    cell = column.cells[row]
    found = cell and re.search(re.escape(" ".join(example.text.split())), cell.text, re.I)
    if not (cell and found) or found[0] == cell.text:
        return None
    before, after = cell.text[: found.start()], cell.text[found.end() :]
    if len(column.texts) == 1:
        is_label = bool(before) and len(before) < 30 and not re.search(r"\d", before)
        tail = re.match(r"\s*[|·•,;(–-]", after)
        before, after = before * is_label, tail[0] if tail and is_label else ""
    else:
        before = before if all(text.startswith(before) for text in column.texts) else ""
        after = after if all(text.endswith(after) for text in column.texts) else ""
    head, tail_text = (re.sub(r"[^\w\s:,;#-]", r"\\\g<0>", part) for part in (before, after))
    if not (head or tail_text):
        return None
    return f"{head}(.+?){tail_text}" if tail_text else f"{head}(.+)"
