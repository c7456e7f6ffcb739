"""Noticing that a selector which goes by position has lost its label."""

from collections.abc import Mapping

from scrapline.domain.spec.recipe import Field
from scrapline.learn.data_labels import by_name, values_at
from scrapline.learn.labels import column_heading, label_of
from scrapline.learn.repair.case import matches
from scrapline.learn.repair.places import bare_words, move_of, picked
from scrapline.learn.tables import headings_of
from scrapline.page.documents.document import Document
from scrapline.page.outline import Element, Outline, outline_of

_ROWS_LOOKED_AT = 6


def moved_field(
    items: str | None, fields: Mapping[str, Field], old: Document, new: Document
) -> tuple[str, str] | None:
    """The name of such a field, and the label that it had, if any."""
    then, now = outline_of(old), outline_of(new)
    for name, field in fields.items():
        if items:
            if then and now and (label := _lost_by_column(items, field, then, now)):
                return name, label
        elif renamed_source(field, old, new):
            return name, ""
        elif then and now and (move := move_of(field, then, now)):
            return name, move.label
    return None


def renamed_source(field: Field, old: Document, new: Document) -> str | None:
    """In JSON: the path to its record by name, if another record has taken that one's place."""
    source = field.sources[0]
    named = by_name(old, source)
    return named if named != source and values_at(new, named) != values_at(new, source) else None


def _lost_by_column(items: str, field: Field, old: Outline, new: Outline) -> str | None:
    """The heading or label that all its cells had, if that now stands by other cells."""
    was, has = _cells(items, field, old), _cells(items, field, new)
    for read in (column_heading, label_of):
        before, after = ({bare_words(read(cell)) for _, cell in side} for side in (was, has))
        if len(was) < 2 or len(before) > 1 or not any(before) or not has or before & after:
            continue
        row = has[0][0]
        others = headings_of(new, row) or map(label_of, new.inside(row)[:100])
        if before & set(map(bare_words, others)):
            return read(was[0][1])
    return None


def _cells(items: str, field: Field, outline: Outline) -> list[tuple[Element, Element]]:
    """Each with its row."""
    scopes = matches(outline.page.root, items)[:_ROWS_LOOKED_AT]
    pairs = ((outline.element_at(one.identity), picked(field, outline, one)[0]) for one in scopes)
    return [(row, cell) for row, cell in pairs if row and cell]
