"""What a failed run saw: its last page, and in the browser a screenshot."""

from scrapline.domain.errors import NotFoundError, UnavailableError
from scrapline.domain.scheduling.run import Run
from scrapline.domain.snapshots import SCREENSHOT, evidence_in
from scrapline.engine.archive import Archive
from scrapline.page.documents.charsets import decode

_GONE = "That evidence has expired, or was kept on another machine."


def read_evidence(archive: Archive, run: Run, name: str) -> bytes:
    """A page comes as UTF-8. Raises NotFoundError, saying why, if it cannot be had."""
    if f"{run.id}/{name}" not in run.evidence:
        raise NotFoundError(_GONE)
    if (kept := evidence_in(run.snapshots).get(name)) is None:
        if (content := archive.artifacts.get(_file(run, name))) is None:
            raise NotFoundError(_GONE)
        return content
    try:
        snapshot = archive.read(kept)
    except UnavailableError as error:
        raise NotFoundError(str(error)) from None
    if snapshot.content_type == SCREENSHOT:
        return snapshot.body
    return decode(snapshot.body, snapshot.content_type).encode(errors="replace")


def evidence_files(run: Run) -> list[str]:
    """Their keys among the artifacts."""
    return [_file(run, key.rpartition("/")[2]) for key in run.evidence]


def _file(run: Run, name: str) -> str:
    kept = evidence_in(run.snapshots).get(name)
    return kept.file if kept else f"evidence/{run.id}/{name}"  # as stored format 1 wrote it
