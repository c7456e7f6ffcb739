"""A change's id: its run's time and id, and a digest of what it says.

So a run, a webhook and history all give the same one, and it marks a place among the changes
even once its run has expired.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import encode

BEGINNING = "0"
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)


def identified(change: Change, at: datetime, run_id: str) -> Iterator[dict[str, Any]]:
    """Its entries by field, each with its `id` and the `rules` that fired."""
    run, content = f"{(at - _EPOCH) // _MILLISECOND}-{run_id}", fingerprint(encode(change.item))
    for entry in change.by_field():
        digest = fingerprint(encode([change.kind, content, entry.get("field")]))[:12]
        yield entry | {"id": f"{run}-{digest}", "rules": list(change.rules)}


@dataclass(frozen=True, slots=True)
class Bookmark:
    id: str
    at: datetime
    run_id: str

    @classmethod
    def of(cls, change_id: str) -> "Bookmark":
        if change_id == BEGINNING:
            return cls(change_id, _EPOCH, "")
        if not (found := re.fullmatch(r"([0-9]{1,14})-([\w.-]{1,99})-[0-9a-f]{12}", change_id)):
            raise not_an_id(change_id)
        return cls(change_id, _EPOCH + int(found[1]) * _MILLISECOND, found[2])


def not_an_id(text: str) -> BadInputError:
    return BadInputError(
        f"{quoted(text)} is not the id of a change. Give the `id` of the last one that you have "
        f"read, or {BEGINNING} to start from the beginning."
    )
