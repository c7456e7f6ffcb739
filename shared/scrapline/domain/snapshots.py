"""A snapshot is one response. All that extraction knows of a site is in its snapshots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapline.domain.hashes import fingerprint

SCREENSHOT = "image/png"
SERVED_AS = "x-served-as"  # a header of our own: the encoding that a rendered page came in


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    url: str  # after redirects
    body: bytes  # from the browser, the page as its scripts left it
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)  # with their names in lower case
    offers_more: bool = False  # the button of `pages.click` can be pressed
    parsed: list[Any] = field(default_factory=list, compare=False, repr=False)  # see `parsed`

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptSnapshot:
    """A snapshot whose body is a file among the artifacts."""

    file: str
    url: str
    status: int
    headers: Mapping[str, str]  # only those that bear on how it is read


def digest_of(snapshots: Sequence[Snapshot]) -> str:
    return fingerprint("".join(fingerprint(snapshot.body) for snapshot in snapshots))[:12]


def evidence_in(snapshots: Sequence[KeptSnapshot]) -> dict[str, KeptSnapshot]:
    """What shows why a run failed, by name: its last page, and any screenshot."""
    # Named .txt so that nothing will ever render it.
    return {
        "screenshot.png" if kept.headers.get("content-type") == SCREENSHOT else "page.txt": kept
        for kept in snapshots
    }
