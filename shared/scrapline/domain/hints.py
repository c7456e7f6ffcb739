"""What a user says of a page for which Scrapline is to choose the selectors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.pictures import Pointer

Kind = Literal["product", "listing", "text"]

_MOST_WANTED, _LONGEST_VALUE = 30, 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Hints:
    kind: Kind | None = None
    wanted: Mapping[str, str] = field(default_factory=dict)  # by field: a value that the page shows
    clicked: Pointer | None = None  # the element that shows it, if only one is wanted

    @classmethod
    def checked(cls, kind: Any, wanted: Any, clicked: Any = None) -> "Hints":
        """Raises BadInputError."""
        if kind is not None and kind not in get_args(Kind):
            raise BadInputError(f"A page is a product, a listing or text, and not {quoted(kind)}.")
        if not isinstance(wanted, Mapping) or len(wanted) > _MOST_WANTED:
            raise BadInputError(f"Give up to {_MOST_WANTED} wanted values, each by a field's name.")
        values = {
            name: str("" if value is None else value).strip() for name, value in wanted.items()
        }
        for name, value in values.items():
            if not (isinstance(name, str) and re.fullmatch(r"\w[\w -]{0,59}", name)):
                raise BadInputError(
                    f"{quoted(name)} cannot name a field. Use a word, such as price."
                )
            if not 0 < len(value) <= _LONGEST_VALUE:
                raise BadInputError(
                    f"The value wanted as {name} must have from 1 to {_LONGEST_VALUE:,} "
                    f"characters. Give it as the page shows it, as in {name}=14.50."
                )
        if values and kind == "text":
            raise BadInputError("A text has no fields. Give a kind or wanted values, not both.")
        if clicked and len(values) != 1:
            raise BadInputError("A click gives one value. Give the name of one field with it.")
        return cls(kind=kind, wanted=values, clicked=Pointer.parse(clicked) if clicked else None)

    @property
    def event(self) -> dict[str, Any]:
        """As the scrape function's event has them."""
        given = {"as": self.kind, "want": dict(self.wanted), "clicked": str(self.clicked or "")}
        return {"explore": True} | {name: value for name, value in given.items() if value}
