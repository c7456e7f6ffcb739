"""A list that a document may hold, whatever the document's type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from scrapline.learn.discover.columns import SAMPLE, Column
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.html_columns import Row, columns_of
from scrapline.learn.inducer import selector_for_all
from scrapline.learn.names import steps_of

_FIRST_ROWS, _MOST_ROWS, _MOST_ELEMENTS = 16, 1000, 1200


@dataclass(eq=False)
class Rows:
    count: int
    find_selector: Callable[[], str | None]
    find_columns: Callable[[], list[Column]]
    group: Group | None = None  # if they are elements
    share: float = 1  # of the data that they are part of

    @cached_property
    def selector(self) -> str | None:
        return self.find_selector()

    @cached_property
    def columns(self) -> list[Column]:
        return self.find_columns()


def rows_of(group: Group, *later_pages: Group) -> Rows:
    """Later pages may show a field in a way that the first does not."""
    return Rows(
        count=len(group.rows),
        find_selector=lambda: selector_for_all(group.outline, group.rows),
        find_columns=lambda: columns_of(_telling([group, *later_pages])),
        group=group,
    )


def _telling(groups: list[Group]) -> list[Row]:
    """The rows to learn from: all if they are small, or else the first and those unlike them."""
    rows = [(group.outline, row) for group in groups for row in group.rows]
    if len(rows) <= SAMPLE and sum(row.end - row.index for _, row in rows) <= _MOST_ELEMENTS:
        return rows
    seen: set[str] = set()
    kept: list[Row] = []
    for outline, row in rows[:_MOST_ROWS]:
        inner = outline.inside(row)[:_MOST_ELEMENTS]
        kinds = {steps_of(element)[0].css for element in inner if element.own_size}
        if len(kept) < _FIRST_ROWS or (len(kept) < SAMPLE and not kinds <= seen):
            kept.append((outline, row))
            seen |= kinds
    return kept
