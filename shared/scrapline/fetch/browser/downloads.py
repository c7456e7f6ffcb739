"""A file that an address or a click downloads, which then is the page."""

import mimetypes
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Download, Page

from scrapline import codings
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot

_POLL_MS = 50


class Downloads:
    def __init__(self, tab: Page, folder: Path) -> None:
        self._tab, self._folder = tab, folder
        self._started: Download | None = None
        self._finished: Snapshot | None = None
        tab.on("download", self._note)
        tab.context.on("page", lambda popup: popup.on("download", self._note))

    def forget(self) -> None:
        self._started = self._finished = None

    def wait_for_start(self, deadline: Deadline) -> None:
        while self._started is None:
            self._tab.wait_for_timeout(min(_POLL_MS, deadline.remaining() * 1000))

    def snapshot(self, deadline: Deadline) -> Snapshot | None:
        """The last file, once it has all come."""
        if self._started is None or self._finished:
            return self._finished
        download = self._started
        while True:
            self._tab.wait_for_timeout(min(_POLL_MS, deadline.remaining() * 1000))
            if not (unfinished := list(self._folder.glob("*.crdownload"))):
                break
            with suppress(FileNotFoundError):
                codings.check_size(sum(file.stat().st_size for file in unfinished))
        if failure := download.failure():
            problem = f"The download of {download.url[:200]} failed ({failure})."
            raise ScrapeError(ErrorCode.BAD_RESPONSE, problem)
        codings.check_size(download.path().stat().st_size)
        media = mimetypes.guess_type(download.suggested_filename)[0] or ""
        self._finished = Snapshot(
            url=download.url if download.url.startswith("http") else self._tab.url,
            body=download.path().read_bytes(),
            headers={"content-type": media},
        )
        download.delete()
        return self._finished

    def _note(self, download: Download) -> None:
        self._started, self._finished = download, None
