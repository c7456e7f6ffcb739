"""How long a rendered page goes on changing after it seems to be done."""

from dataclasses import dataclass, field

from scrapline.domain.snapshots import Snapshot


@dataclass(slots=True, kw_only=True)
class Settling:
    """The browser waits by it, and writes in it what it learns."""

    seconds: float = 0  # from a page's last request to its last change
    is_learning: bool = False  # the next page is watched for long, to measure that
    # For a run that has to know what it would have read before: each page as the site served it,
    # and as it was when it first seemed done.
    keeps_stages: bool = False
    served: list[Snapshot] = field(default_factory=list)
    early: list[Snapshot] = field(default_factory=list)
