"""One watch of another tool, on its way to being a scrap."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from scrapline.domain.errors import BadInputError


class UnsupportedError(Exception):
    """No scrap could do this part of a job. The message says why."""


@dataclass(kw_only=True)
class ImportedJob:
    name: str
    keys: dict[str, Any] = field(default_factory=dict)  # with credentials as the tool had them
    differences: list[str] = field(default_factory=list)  # each makes it approximate
    refusal: str | None = None  # why it is skipped
    is_whole: bool = True  # if not, it gets no schedule: it would alert on other things than before

    @contextmanager
    def carrying(self, part: str) -> Iterator[None]:
        """So that a part which cannot be converted does not stop the others."""
        try:
            yield
        except UnsupportedError as error:
            self.lacks(str(error))
        except BadInputError as error:
            self.lacks(f"{part.capitalize()} could not be read. {error}")
        except (TypeError, ValueError, AttributeError, KeyError, ArithmeticError):
            self.lacks(f"{part.capitalize()} had a value of a kind that was not expected.")

    def lacks(self, what: str) -> None:
        self.is_whole = False
        self.differs(what)

    def differs(self, how: str) -> None:
        if how not in self.differences:
            self.differences.append(how)

    def add_to_text(self, key: str, *values: str) -> None:
        if values:
            self.keys.setdefault("text", {}).setdefault(key, []).extend(values)


def name_for(title: object, url: object) -> str:
    """Its title, or else its address without what may be a credential."""
    if isinstance(title, str) and (words := title.split()) and "://" not in title:
        return " ".join(words)[:150]
    address = re.sub(r"^(\w+://)?([^/?]*@)?", "", str(url or "").strip())
    return re.sub(r":\d+(?=/|$)", "", re.split("[?#]", address)[0]).strip("/")[:150] or "job"
