"""Teaching by example: from values that a page shows to the scrap that gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.hints import Kind
from scrapline.domain.items import Item
from scrapline.domain.pictures import Pointer
from scrapline.learn.candidate import tried
from scrapline.learn.data_labels import by_name
from scrapline.learn.discover.columns import Column, Keys, as_optional, field_of
from scrapline.learn.discover.discovery import Discovery, described
from scrapline.learn.discover.evidence import share, weighed
from scrapline.learn.discover.groups import Group, groups_of
from scrapline.learn.discover.html_columns import columns_of_page
from scrapline.learn.discover.listings import by_part, keyed_reading, strength
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.records import lists_in_data, values_in_data
from scrapline.learn.discover.roles import link_columns, title_column, title_score
from scrapline.learn.discover.row_prices import likelihood
from scrapline.learn.discover.rows import Rows, rows_of
from scrapline.learn.example_fields import field_for
from scrapline.learn.examples import Click, Example, runs_on
from scrapline.learn.inducer import is_positional
from scrapline.learn.labels import row_around
from scrapline.learn.pointing import element_at
from scrapline.page.documents.document import Document
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Element, Outline, outline_of
from scrapline.page.words import words_of

_PARTS_TRIED, _LISTS_TRIED, _ROWS_TRIED = 3, 3, 4
_LONGEST_HOLDER = 400  # beyond the value's own length
_CLOSE = 1.0


def teach(
    document: Document,
    wanted: Mapping[str, str],
    deadline: Deadline,
    kind: Kind | None = None,
    *,
    clicked: Pointer | None = None,  # the element of the only wanted value
    items: str | None = None,  # the selector of rows that are to gain the fields
) -> Discovery:
    """The whole list if the values are one row of it, or else one item. Raises ScrapeError."""
    outline = outline_of(document)
    examples = [
        Click.on(element_at(outline, clicked), name) if clicked else Example(name, text)
        for name, text in wanted.items()
    ]
    if outline and items and (given := _in_given_rows(outline, items, examples, deadline)):
        return Discovery(given, (), ())
    longest = max(len(example.text) for example in examples) + _LONGEST_HOLDER
    columns = columns_of_page(outline, longest) if outline else []
    places = {example: _places(example, columns) for example in examples}
    if is_in_data := not all(places.values()):
        columns += values_in_data(document)
        places = {example: _places(example, columns) for example in examples}
    parts = (
        _lists_around(outline, places)
        if outline and not is_in_data
        else [[rows] for rows in lists_in_data(document)]
    )
    found: list[Reading] = []
    for part in parts:
        readings = (_as_listing(rows, examples, document, deadline) for rows in part)
        found += islice(filter(None, readings), 1)
    found += filter(None, [_as_one_item(places, document, deadline)])
    found.sort(key=lambda reading: -reading.score)
    allowed = [
        one for one in found if kind is None or (one.kind == "listing") == (kind == "listing")
    ]
    if not allowed:
        raise _not_found(places, kind)
    best, *rivals = allowed
    is_close = rivals and best.score - rivals[0].score < _CLOSE
    doubts = [f"The values are also in {described(rivals[0])}."] if is_close else []
    return Discovery(best, tuple(one for one in found if one is not best), tuple(doubts))


def _places(example: Example, columns: Sequence[Column]) -> list[Column]:
    """Where the page gives it, best first."""
    fits = ((example.fit(column, 0)[0], column) for column in columns)
    ranked = sorted((pair for pair in fits if pair[0]), key=lambda pair: -pair[0])
    return [column for _, column in ranked]


def _lists_around(outline: Outline, places: Mapping[Example, list[Column]]) -> list[list[Rows]]:
    """For each part of the page that has a row with every value in it, its groups."""
    holders = [
        {outer for column in found[:400] for e in column.elements for outer in (e, *e.ancestors())}
        for found in places.values()
    ]
    with_all = set.intersection(*holders)
    groups = [group for group in groups_of(outline) if not with_all.isdisjoint(group.rows)]
    parts = [
        [g for g in part if not with_all.isdisjoint(g.rows)] for part in by_part(groups, strength)
    ]
    return [
        [_learned_from(g, with_all) for g in part[:_LISTS_TRIED]] for part in parts[:_PARTS_TRIED]
    ]


def _in_given_rows(
    outline: Outline, items: str, examples: list[Example], deadline: Deadline
) -> Reading | None:
    nodes = outline.page.root.select(parse_selector(items))
    if not (elements := tuple(filter(None, (outline.element_at(n.identity) for n in nodes)))):
        return None
    own = {row for row in elements if all(example.may_be_in(row) for example in examples)}
    rows = replace(_learned_from(Group(outline, elements), own), find_selector=lambda: items)
    return _as_listing(rows, examples, outline.page, deadline, are_optional=True)


def _learned_from(group: Group, examples: set[Element]) -> Rows:
    """The example's row has to be among those that a long list is learned from."""
    own = [row for row in group.rows if row in examples][:_ROWS_TRIED]
    sample = replace(group, rows=(*own, *(row for row in group.rows if row not in own)))
    return replace(rows_of(group), find_columns=rows_of(sample).find_columns)


def _as_listing(
    rows: Rows,
    examples: list[Example],
    document: Document,
    deadline: Deadline,
    *,
    are_optional: bool = False,
) -> Reading | None:
    deadline.remaining()
    columns = rows.columns
    if not columns or rows.count < 2:
        return None
    fits = [
        [max(example.fit(column, row)[0] for column in columns) for example in examples]
        for row in range(len(columns[0].cells))
    ]
    row = max(range(len(fits)), key=lambda row: (min(fits[row]) > 0, sum(fits[row])))
    chosen = {example: _column_for(example, columns, row) for example in examples}
    found = {example: column for example, column in chosen.items() if column}
    if len(found) < len(examples):
        return None
    fields = {e.name: field_for(e, column, row, columns) for e, column in found.items()}
    if are_optional:
        fields = {name: as_optional(field) for name, field in fields.items()}
    reading = keyed_reading(rows, fields, document, deadline)
    if reading is None:
        return None
    if "key" not in reading.keys:
        named = (fields | more for more in _naming_fields(columns, list(found.values()), fields))
        tries = (keyed_reading(rows, one, document, deadline) for one in named)
        reading = next((one for one in tries if one and "key" in one.keys), reading)
    group, own = rows.group, list(found.values())
    signals = (
        (4.0, min(fits[row])),
        (4.0, min(column.coverage for column in own) ** 2),
        (1.0, max(column.variety for column in own)),
        (2.0, group.regularity if group else 1),
        (2.0, min(rows.count, 12) / 12),
        (1.0, min(strength(group) / 3000, 1) if group else rows.share),
        (-3.0, group and group.rows[0].is_furniture),
        (-5.0, group and _is_a_table_of_facts(group, found, row)),
        (-5.0, group and len(found) == 1 and _are_unlike(group, reading.page.items)),
    )
    return replace(reading, score=weighed(signals) - 3)


def _naming_fields(columns: Sequence[Column], own: list[Column], fields: Keys) -> Iterator[Keys]:
    """What could say whose value each is. Without it, two rows that swap theirs are no change."""
    if "link" not in fields and (links := link_columns(columns, own[0])):
        yield {"link": field_of(links, "url", optional=True)}
    if "title" not in fields and (title := title_column([c for c in columns if c not in own])):
        yield {"title": field_of([title], "text", optional=title.coverage < 1)}


def _column_for(example: Example, columns: Sequence[Column], row: int) -> Column | None:
    def worth(column: Column) -> float:
        fit, kind = example.fit(column, row)
        cell = column.cells[row]
        assert cell
        rows = [number for number, one in enumerate(column.cells) if one]
        return weighed(
            (
                (6.0, fit),
                (5.0, example.coverage(column)),
                (2.0, share(rows, lambda number: column.value(number, kind) is not None)),
                (0.5, column.variety),
                (-1.0, runs_on(column, row)),
                (1.0, _is_named(example, column)),
                (0.3, title_score(column) if kind == "text" and fit < 1 else 0),
                (0.3, likelihood(cell, column.hint) if kind == "money" else 0),
                (-0.5, column.attribute and kind == "text"),
                (-0.3, column.cost),
            )
        )

    fitting = sorted((c for c in columns if example.fit(c, row)[0]), key=worth, reverse=True)
    return next((column for column in fitting[:8] if column.source), None)


def _as_one_item(
    places: Mapping[Example, list[Column]], document: Document, deadline: Deadline
) -> Reading | None:
    chosen: dict[Example, Column] = {}
    for example, found in places.items():
        anchors = [element for column in chosen.values() for element in column.elements]
        ranked = sorted(found[:200], key=lambda column: -_standing(example, column, anchors))
        if (column := next((column for column in ranked[:5] if column.source), None)) is None:
            return None
        chosen[example] = column = _narrowed(example, column, found)
        column.source = by_name(document, column.source or "")
    keys = {"fields": {e.name: field_for(e, column, 0, [column]) for e, column in chosen.items()}}
    if (page := tried(keys, document, deadline)) is None:
        return None
    elements = [element for column in chosen.values() for element in column.elements]
    signals = (
        (4.0, min(example.fit(column, 0)[0] for example, column in chosen.items())),
        (5.0, any(e.tag == "h1" or (e.parent and e.parent.tag == "h1") for e in elements)),
        (
            2.0,
            all(_is_singled_out(column, is_alone=len(chosen) == 1) for column in chosen.values()),
        ),
    )
    return Reading(kind="product", keys=keys, score=weighed(signals), page=page)


def _is_singled_out(column: Column, *, is_alone: bool) -> bool:
    """Or else it is more likely one row's: the first, the third, or the one with that title."""
    source = column.source or ""
    if is_positional(source) or "[?" in source:
        return False
    is_in_a_row = any(map(row_around, column.elements))
    is_the_only_one = len(column.document.root.select(parse_selector(source))) == 1
    return not is_in_a_row or (is_the_only_one and (is_alone or ":contains" not in source))


def _narrowed(example: Example, column: Column, among: list[Column]) -> Column:
    """The part of a line that is the value alone, unless only its position would find that."""
    parts = (
        one
        for one in among
        if one.elements and column.elements and column.elements[0].holds(one.elements[0])
        if one.length < column.length and one.attribute == column.attribute
        if example.fit(one, 0) == example.fit(column, 0)
    )
    named = (one for one in islice(parts, 5) if one.source and not is_positional(one.source))
    return min(named, key=lambda one: (one.length, one.cost), default=column)


def _standing(example: Example, column: Column, anchors: list[Element]) -> float:
    (fit, kind), cell = example.fit(column, 0), column.cells[0]
    assert cell
    element = cell.element
    distance = min((abs(one.index - element.index) for one in anchors), default=0) if element else 0
    return weighed(
        (
            (8.0, fit),
            (1.5, _is_named(example, column)),
            (2.0, element and element.tag == "h1"),
            (0.3, likelihood(cell, column.hint) if kind == "money" else 0),
            (-2.0, element and (element.is_furniture or element.is_beside or element.is_hidden)),
            (-1.0, column.attribute and kind == "text"),
            (-1.0, min(distance / 200, 1)),
            (-1.0, min(len(cell.text) / 100, 1)),
            (-0.4, column.cost),
        )
    )


def _is_named(example: Example, column: Column) -> bool:
    return not set(words_of(example.name).split()).isdisjoint(column.hint.split())


def _is_a_table_of_facts(group: Group, found: Mapping[Example, Column], row: int) -> bool:
    """Each of its rows is another fact of one thing, and the example is named after its own."""
    holders = (
        e for column in found.values() if (cell := column.cells[row]) and (e := cell.element)
    )
    for example, element in zip(found, holders, strict=False):
        own = next((one for one in group.rows if one.holds(element)), None)
        label = own.children[0] if own and len(own.children) == 2 else None
        if label and not label.holds(element):
            named = set(words_of(label.text).split()) & set(words_of(example.name).split())
            if len(found) == 1 and (named or label.tag in ("th", "dt")):
                return True
    return False


def _are_unlike(group: Group, items: Sequence[Item]) -> bool:
    """Rows that only share a tag: the facts of a definition list, or the paragraphs of a text."""
    first = group.rows[0]
    if first.tag not in ("dd", "p") or all(row.classes for row in group.rows):
        return False
    given = share(items, lambda item: next(iter(item.values())) is not None)
    are_sentences = share(group.rows, lambda row: row.size > 80) > 0.5
    return first.tag == "dd" or len(group.rows) < 4 or given < 0.7 or are_sentences


def _not_found(places: Mapping[Example, list[Column]], kind: Kind | None) -> ScrapeError:
    missing = [example for example, found in places.items() if not found]
    if missing:
        problem = f"The page does not show the {missing[0].name} {quoted(missing[0].text)}."
        cure = "Copy the value from the page, as it is now."
    elif kind == "listing":
        problem, cure = "Those values are not one row of a list.", "Take them all from one row."
    else:
        problem, cure = "No selector gives those values.", "Give each one whole."
    return ScrapeError(ErrorCode.NO_MATCH, f"{problem} {cure}")
