"""The columns of rows of HTML: each selector that could be used in a row, with what it gives."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from scrapline.learn.discover.columns import Column, Value
from scrapline.learn.inducer import by_label, selector_for_one
from scrapline.learn.labels import column_heading, label_before
from scrapline.learn.names import SelectorPart, bare_step, positional_step, steps_of
from scrapline.page.documents.document import TextNode
from scrapline.page.documents.visible import fold, is_struck_out
from scrapline.page.outline import HEADINGS, Element, Outline, leads_away
from scrapline.page.words import words_of

Row = tuple[Outline, Element]  # a listing's rows may come from several of its pages

_ATTRIBUTES = ("href", "src", "title", "alt", "aria-label", "datetime", "content")
_MOST_ELEMENTS, _ANCESTORS = 250, 3
_LONGEST, _LONGEST_LABEL = 20_000, 25
_SPELLINGS_TRIED = 6


def columns_of(rows: Sequence[Row]) -> list[Column]:
    found: defaultdict[tuple[str, str | None], dict[int, Element]] = defaultdict(dict)
    costs: dict[str, float] = {}
    for number, (outline, row) in enumerate(rows):
        for element, step in _selectable(outline, row):
            costs[step.css] = step.cost
            for attribute in _readable(element):
                firsts = found[step.css, attribute]
                # As a field does, take the first that is shown and not struck out.
                if number not in firsts or (
                    attribute is None and _is_passed_over(firsts[number], row)
                ):
                    firsts[number] = element
    alike: defaultdict[tuple[object, ...], list[SelectorPart]] = defaultdict(list)
    for (css, attribute), firsts in found.items():
        alike[attribute, *firsts.items()].append(SelectorPart(costs[css], css))
    cells = _Cells()
    columns, scopes = [], [outline.node_of(row) for outline, row in rows]
    for (name, *_), spellings in alike.items():
        attribute = name if isinstance(name, str) else None
        spellings.sort()
        firsts = found[spellings[0].css, attribute]
        own = [cells.of(rows[n][0], firsts.get(n), attribute) for n in range(len(rows))]
        first_row, first = next(iter(firsts.items()))
        columns.append(
            Column(
                document=rows[0][0].page,
                cells=own,
                cost=spellings[0].cost,
                hint=hint_in_row(first, rows[first_row][1]),
                find_source=_confirmed,
                scopes=scopes,
                attribute=attribute,
                spellings=[step.css for step in spellings],
            )
        )
    return [column for column in columns if column.texts]


def columns_of_page(outline: Outline, longest: int) -> list[Column]:
    """For a single item, whose one row is the page: each element that is not too long."""
    cells = _Cells()
    found = (
        (element, cells.of(outline, element, attribute), attribute)
        for element in outline.elements[1:]
        for attribute in _readable(element)
        if attribute or element.size <= longest
    )
    return [
        Column(
            document=outline.page,
            cells=[cell],
            cost=steps_of(element)[0].cost,
            hint=hint_on_page(element, outline),
            find_source=partial(_on_the_page, outline),
            attribute=attribute,
        )
        for element, cell, attribute in found
        if cell
    ]


def hint_in_row(element: Element, row: Element) -> str:
    """Its own words, then those of the wrappers that hold nothing else, its label and heading."""
    words = [element.hint]
    holder = element
    while holder is not row and holder.parent and holder.parent.size == element.size:
        if len(words) > _ANCESTORS:
            break
        holder = holder.parent
        words.append(holder.hint)
    if label := label_before(holder):
        words.append(words_of(label.text))
    if row.tag == "tr" and element is not row:
        cell = next(e for e in (element, *element.ancestors()) if e.parent is row)
        words.append(words_of(column_heading(cell)))
    return " ".join(filter(None, words))


def hint_on_page(element: Element, outline: Outline) -> str:
    """With no other rows to compare it with, the small box that it is in has to name it too."""
    box = next((outer for outer in element.ancestors() if outer.size > element.size), None)
    is_small = box is not None and box.size < element.size + _LONGEST_LABEL
    around = (
        f"{box.hint} {words_of(box.text.replace(element.text, ' '))}" if box and is_small else ""
    )
    return f"{hint_in_row(element, outline.body)} {around}"


class _Cells:
    """Each is made once, however many selectors reach it."""

    def __init__(self) -> None:
        self._made: dict[tuple[Element, str | None], Value | None] = {}

    def of(self, outline: Outline, element: Element | None, attribute: str | None) -> Value | None:
        if element is None:
            return None
        if (element, attribute) not in self._made:
            if attribute is None:
                cell = Value(outline.node_of(element), element.text, element)
            else:
                value = outline.page.attribute(element.node, attribute) or ""
                node = TextNode(value, for_machines=attribute == "content")
                cell = Value(node, fold(value), element)
            self._made[element, attribute] = cell if cell.text else None
        return self._made[element, attribute]


def _selectable(outline: Outline, row: Element) -> Iterator[tuple[Element, SelectorPart]]:
    """In the page's order, so that the first element given for a selector is its first match."""
    yield row, SelectorPart(1.5, ":scope")
    paths, outer = {row: SelectorPart(2.4, "")}, {row: list[SelectorPart]()}
    seen: defaultdict[Element, Counter[str]] = defaultdict(Counter)
    in_table = _in_columns(outline, row)
    yield from in_table.items()
    for element in outline.inside(row)[1:_MOST_ELEMENTS]:
        parent = element.parent
        assert parent
        steps, bare = steps_of(element), bare_step(element)
        seen[parent][element.tag] += 1
        is_first = seen[parent][element.tag] == 1
        step = bare if is_first else positional_step(element)
        path = SelectorPart(
            paths[parent].cost + (0.4 if is_first else 1), f"{paths[parent].css} > {step.css}"
        )
        paths[element] = path._replace(css=path.css.strip())
        named = [s for s in steps[:2] if s.cost < 2 and (s != bare or element.tag in HEADINGS)]
        named = [in_table[element]] if element in in_table else named
        outer[element] = [*outer[parent], *named][-2 * _ANCESTORS :]
        if not _readable(element):
            continue
        for one in (*steps, paths[element], *(by_label(element) if element.size else ())):
            yield element, one
        for above in outer[parent]:
            for inner in {steps[0], bare}:
                cost = max(above.cost, min(inner.cost, 1.5 if inner.css == "a" else 4)) + 0.4
                yield (
                    element,
                    SelectorPart(cost - 0.5 * (inner.css == "a"), f"{above.css} {inner.css}"),
                )
    # Some lists give each item two siblings: a term and its description, or two rows.
    following = outline.elements[row.end] if row.end < len(outline.elements) else None
    if following and following.parent is row.parent and row.tag == "dt" and following.tag == "dd":
        yield following, SelectorPart(1.5, "+ dd")


def _in_columns(outline: Outline, row: Element) -> dict[Element, SelectorPart]:
    cells: dict[Element, SelectorPart] = {}
    for number, node in enumerate(outline.page.grids.cells_of(row.node), 1):
        if cell := outline.element_of(node):
            cells.setdefault(cell, SelectorPart(1.3, f":nth-col({number})"))
    return cells


def _readable(element: Element) -> list[str | None]:
    """None stands for its text."""
    names: list[str | None] = [None] if 0 < element.size < _LONGEST else []
    for name in element.attributes:
        if name in _ATTRIBUTES and (name != "href" or leads_away(element.attributes[name])):
            names.append(name)
    return names


def _is_passed_over(element: Element, row: Element) -> bool:
    outer: Element | None = element
    while outer and outer is not row:
        if outer.hides or is_struck_out(outer.node):
            return True
        outer = outer.parent
    return False


def _confirmed(column: Column) -> str | None:
    """The cheapest spelling that the real selector engine agrees with."""
    for css in column.spellings[:_SPELLINGS_TRIED]:
        name = column.attribute
        source = f"{css.removeprefix(':scope')} @{name}".strip() if name else css
        if column.is_given_by(source):
            return source
    return None


def _on_the_page(outline: Outline, column: Column) -> str | None:
    css = selector_for_one(outline, column.elements[0])
    return f"{css} @{column.attribute}" if css and column.attribute else css
