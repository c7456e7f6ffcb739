"""Snapshots that were kept, in the place of the site that gave them."""

from collections.abc import Sequence
from dataclasses import replace

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.source import PageRequest


class StoredSource:
    """It answers in order and not by address, since secrets and dates are part of addresses."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self._left = list(reversed(snapshots))

    def fetch(self, request: PageRequest) -> Snapshot:
        if not self._left:
            raise ScrapeError(ErrorCode.NOT_FOUND, "No snapshot of it was kept.", permanent=True)
        snapshot = self._left.pop()
        return replace(snapshot, offers_more=bool(self._left))
