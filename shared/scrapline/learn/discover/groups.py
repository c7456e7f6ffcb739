"""The runs of look-alike elements on a page, any of which may be the rows of a list."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from scrapline.learn.names import bare_step, steps_of
from scrapline.learn.tables import is_heading_row
from scrapline.page.outline import Element, Outline

_NEVER_ROWS = frozenset("option br hr img input button label td th tbody thead b i em".split())
_SHAPES_COMPARED = 40
_LONGEST_ROW = 300  # more text in a row does not make it more of a list


@dataclass(frozen=True)
class Group:
    outline: Outline
    rows: tuple[Element, ...]

    @cached_property
    def bulk(self) -> float:
        """How much of the page it takes, where a picture counts as a line of text."""
        return sum(min(row.size, _LONGEST_ROW) + 60 * bool(row.images) for row in self.rows)

    @cached_property
    def regularity(self) -> float:
        """From 0 to 1: how alike its rows are inside."""
        sample = self.rows[:: max(1, len(self.rows) // _SHAPES_COMPARED)]
        return sum(map(self.likeness, sample)) / len(sample)

    def likeness(self, row: Element) -> float:
        shape = row.shape
        return len(shape & self._usual_shape) / len(shape | self._usual_shape)

    def overlaps(self, other: "Group") -> bool:
        """Whether most rows of either are inside rows of the other."""
        return self._is_inside(other) or other._is_inside(self)

    def _is_inside(self, other: "Group") -> bool:
        sample = self.rows[:: max(1, len(self.rows) // _SHAPES_COMPARED)]
        inside = sum(not other._members.isdisjoint((row, *row.ancestors())) for row in sample)
        return inside * 2 > len(sample)

    @cached_property
    def _members(self) -> frozenset[Element]:
        return frozenset(self.rows)

    @cached_property
    def _usual_shape(self) -> frozenset[str]:
        sample = self.rows[:: max(1, len(self.rows) // _SHAPES_COMPARED)]
        counts = Counter(part for row in sample for part in row.shape)
        return frozenset(part for part, count in counts.items() if count * 2 >= len(sample))


def groups_of(outline: Outline, fewest: int = 2) -> list[Group]:
    """Siblings, and also cousins, since a list is often cut into lines or sections."""
    members: defaultdict[tuple[object, ...], list[Element]] = defaultdict(list)
    kinds: dict[tuple[int, str], int] = {}
    places = {outline.body: 0}  # the same for elements that have the same kinds of ancestor
    for element in outline.elements[1:]:
        parent = element.parent
        assert parent
        steps = [step for step in steps_of(element) if not step.css.startswith("#")]
        kind = steps[0].css if steps[0].cost < 2 else element.tag
        places[element] = kinds.setdefault((places[parent], kind), len(kinds) + 1)
        if not element.size or element.tag in _NEVER_ROWS or is_heading_row(element):
            continue
        zone = element.is_furniture, element.is_hidden
        for step in {*steps[:4], bare_step(element)}:
            members[parent, step.css].append(element)
            members[places[parent], zone, step.css].append(element)
            if step.cost < 1.8:
                members[zone, element.is_beside, step.css].append(element)
    runs = dict.fromkeys(_outermost(run) for run in members.values() if len(run) >= fewest)
    return [Group(outline, run) for run in runs if len(run) >= fewest]


def _outermost(run: list[Element]) -> tuple[Element, ...]:
    kept = run[:1]
    for element in run:
        if not kept[-1].holds(element):
            kept.append(element)
    return tuple(kept)
