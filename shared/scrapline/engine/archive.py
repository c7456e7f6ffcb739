"""Keeping snapshots among the artifacts: compressed, once for each content, and not for ever."""

import gzip
import logging
import time
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.errors import UnavailableError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.ports import Artifacts
from scrapline.domain.snapshots import KeptSnapshot, Snapshot
from scrapline.store import snapshots as files
from scrapline.store.connection import Database

_WRITERS = 8
_SWEPT_AT_ONCE, _SWEEP_SECONDS = 200, 1.5
# Half of the cap, since the baseline's snapshots and the next run's are held together.
_ONE_RUN_BYTES = limits.SNAPSHOT_BYTES // 2

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Archive:
    db: Database
    artifacts: Artifacts

    def keep(
        self, scrap_id: str, snapshots: Sequence[Snapshot], occasion: files.Occasion, seconds: float
    ) -> tuple[KeptSnapshot, ...]:
        """All of them, or it raises UnavailableError. It waits no longer than `seconds`."""
        digests = [fingerprint(snapshot.body) for snapshot in snapshots]
        reserved = files.reserve(self.db, scrap_id, digests, occasion)
        unwritten = {
            reserved[digest].key: gzip.compress(snapshot.body, compresslevel=6, mtime=0)
            for digest, snapshot in dict(zip(digests, snapshots, strict=True)).items()
            if reserved[digest].size is None
        }
        sizes = {key: len(content) for key, content in unwritten.items()}
        if sum(sizes.values()) + sum(file.size or 0 for file in reserved.values()) > _ONE_RUN_BYTES:
            raise UnavailableError(
                f"Compressed, they are over the limit of {_ONE_RUN_BYTES // limits.MB} MB for one "
                "run. To keep none, set `keep: {pages: 0}`."
            )
        if unwritten:
            self._write(unwritten, seconds)
            files.mark_written(self.db, sizes)
            keys = [file.key for file in reserved.values()]
            files.keep_under(self.db, scrap_id, limits.SNAPSHOT_BYTES, keys)
        return tuple(
            KeptSnapshot(file=reserved[digest].key, url=s.url, status=s.status, headers=s.headers)
            for digest, s in zip(digests, snapshots, strict=True)
        )

    def read(self, kept: KeptSnapshot, *, mark_lost: bool = True) -> Snapshot:
        """Raises UnavailableError if it is missing or damaged."""
        if (content := self.artifacts.get(kept.file)) is None:
            problem = "is missing: it has expired, or was kept on another machine"
        else:
            with suppress(OSError, EOFError, zlib.error):
                if content:  # gzip takes an empty file for an empty body
                    body = gzip.decompress(content)
                    return Snapshot(
                        url=kept.url, body=body, status=kept.status, headers=kept.headers
                    )
            problem = "is damaged"
        if mark_lost:
            files.mark_lost(self.db, kept.file)
        raise UnavailableError(f"The snapshot {self.artifacts.locate(kept.file)} {problem}.")

    def sweep(self, now: datetime, scrap_id: str | None = None) -> None:
        """Delete some of the files that have expired. What is left waits for the next sweep."""
        stop_at, deleted = time.monotonic() + _SWEEP_SECONDS, []
        try:
            for key in files.take_expired(self.db, now, scrap_id, _SWEPT_AT_ONCE):
                self.artifacts.delete(key)
                deleted.append(key)
                if time.monotonic() > stop_at:
                    break
            if deleted:
                files.forget(self.db, deleted)
        except UnavailableError as error:
            _log.warning("%s", error, extra={"event": "snapshot.unswept"})

    def _write(self, contents: dict[str, bytes], seconds: float) -> None:
        threads = ThreadPoolExecutor(_WRITERS)
        writes = [threads.submit(self.artifacts.put, *file) for file in contents.items()]
        done, unfinished = wait(writes, seconds, return_when="FIRST_EXCEPTION")
        # A bucket that hangs must not keep the run from being recorded.
        threads.shutdown(wait=False, cancel_futures=True)
        for write in done:
            write.result()
        if unfinished:
            raise UnavailableError("Writing them took too long.")
