"""What the reader remembers of a site from one run to the next. The engine only stores it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

import selectolax

from scrapline.domain.hashes import fingerprint

# What a site serves past its last numbered page.
Ending = Literal["plain", "blank", "apology", "other_data", "bad_request"]


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteNotes:
    variant: str | None = None  # marks the one of a product that later runs are to stay with
    validator: dict[str, str] | None = None  # by which the next run may know the same page
    needs_browser: bool = False
    scripts_matter: bool = False  # they were seen to replace what is watched, so it stays there
    # The last good run read other values than the page was served with, and lost no request.
    was_scripted: bool = False
    # The baseline holds what the page's scripts make of it, however late, or it has none.
    is_checked: bool = False
    settles_in: float = 0  # seconds, from a rendered page's last request to its last change
    ending: Ending = "plain"

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "SiteNotes":
        return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value and value != "plain"}


def usual_ending(earlier: Ending | None, now: Ending, *, is_partial: bool) -> Ending:
    """A site may end plainly on some days and oddly on others, so an odd ending is remembered.

    An apology is not: if it has gone, it was a fault.
    """
    is_kept = is_partial or (now == "plain" and earlier != "apology")
    return earlier if earlier and is_kept else now


@cache
def reader_fingerprint() -> str:
    """Of the code that reads pages. Another one only means that no page is taken as known."""
    package = Path(__file__).parent.parent
    parts = ("page", "extract", "domain")
    sources = sorted(path for part in parts for path in (package / part).rglob("*.py"))
    return fingerprint(b"".join(map(Path.read_bytes, sources)) + selectolax.__version__.encode())
