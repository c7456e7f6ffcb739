"""One watch of another tool, on its way to being a scrap."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


class UnsupportedError(Exception):
    """No scrap could do what the job does. The message says why."""


@dataclass(kw_only=True)
class ImportedJob:
    name: str
    keys: dict[str, Any] = field(default_factory=dict)  # with credentials as the tool had them
    differences: list[str] = field(default_factory=list)  # each makes it approximate
    refusal: str | None = None  # why it is skipped

    @contextmanager
    def refused_on_error(self, *, if_malformed: str) -> Iterator[None]:
        """So that one job which cannot be converted does not stop the others."""
        try:
            yield
        except UnsupportedError as error:
            self.refusal = str(error)
        except (TypeError, ValueError, AttributeError, KeyError, ArithmeticError):
            self.refusal = if_malformed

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
