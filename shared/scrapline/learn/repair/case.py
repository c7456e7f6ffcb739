"""All that a repair has to go on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.spec.repairs import Repair, RepairVerdict
from scrapline.domain.spec.spec import Spec
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.repair.witnesses import Statements, statements_of
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Outline, outline_of


@dataclass(frozen=True, slots=True, kw_only=True)
class LastGood:
    items: list[Item]  # the last good ones, of all its pages
    document: Document | None = None  # its first page then, if that was kept
    pages: int = 1


class Case:
    def __init__(
        self, keys: Mapping[str, Any], past: LastGood, document: Document, deadline: Deadline
    ) -> None:
        self.keys, self.past, self.document, self.deadline = keys, past, document, deadline
        self.recipe = Spec.from_keys(keys).recipe

    @property
    def outline(self) -> Outline | None:
        return outline_of(self.document)

    @property
    def old_outline(self) -> Outline | None:
        return outline_of(self.past.document) if self.past.document else None

    @cached_property
    def old_scopes(self) -> list[Node]:
        """What the fields were read from: each row, or the page."""
        if (old := self.past.document) is None:
            return []
        return matches(old.root, self.recipe.items) if self.recipe.items else [old.root]

    @cached_property
    def old_count(self) -> int:
        """Of the items on its first page."""
        return len(self.old_scopes) or math.ceil(len(self.past.items) / self.past.pages)

    @cached_property
    def statements(self) -> tuple[Statements, Statements]:
        """Of the old page, and of the new."""
        return statements_of(self.past.document), statements_of(self.document)

    def items_by(self, changes: Keys) -> list[Item]:
        """What the real extractor gives with these keys changed; nothing if it fails."""
        self.deadline.remaining()
        page = tried({**self.keys, **changes}, self.document, self.deadline)
        return page.items if page else []

    def repair(self, verdict: RepairVerdict, reason: str, keys: Keys, items: list[Item]) -> Repair:
        changed = {key: value for key, value in keys.items() if self.keys.get(key) != value}
        return Repair(verdict=verdict, reason=reason, keys=changed, items=items)


def matches(scope: Node, selector: str) -> list[Node]:
    """None where it is of the wrong kind for the document, as after a move from HTML to JSON."""
    try:
        return scope.select(parse_selector(selector))
    except ScrapeError:
        return []
