"""Writing everything but secrets and logins to one file."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.engine.reaper import Reaped, Reaper
from scrapline.manage.credentials import Scrubber
from scrapline.store import belongings, dump_file, scraps, shares
from scrapline.store.connection import Database
from scrapline.store.documents import scrap_document
from scrapline.store.dump_file import Record


@dataclass(slots=True)
class Dumped:
    scraps: int = 0
    secrets: list[str] = field(default_factory=list)  # that its scraps name, and it does not hold
    warnings: list[str] = field(default_factory=list)


def dump(
    db: Database,
    artifacts: Artifacts,
    secrets: Secrets,
    path: Path,
    on_scrap: Callable[[str], object],
) -> Dumped:
    report = Dumped()
    dump_file.write(path, _records(db, artifacts, secrets, report, on_scrap))
    return report


def _records(
    db: Database,
    artifacts: Artifacts,
    secrets: Secrets,
    report: Dumped,
    on_scrap: Callable[[str], object],
) -> Iterator[Record]:
    found = Reaper(db, Reaped()).survey().meta  # which settles what a killed worker left
    limits, needed, missing = found.limits, set[str](), 0
    caps = {"concurrency": limits.concurrency, "per_host": limits.per_host}
    yield "limits", caps | {"quotas": list(map(asdict, limits.quotas.values()))}
    for name in sorted(scraps.names(db)):
        on_scrap(name)
        if not isinstance(scrap := scraps.by_names(db, [name]).get(name), Scrap):
            report.warnings += [f"{scrap.message} It is not in the dump."] if scrap else []
            continue
        scrubber = Scrubber(db, secrets, scrap)
        yield "scraps", scrubber.record("scraps", scrap_document(scrap))
        for kind, document in belongings.of(db, scrap):
            if kind == "snapshots":
                if (content := artifacts.get(document["_id"])) is None:
                    missing += 1
                    continue
                document["file"] = content
            yield kind, scrubber.record(kind, document)
        report.scraps += 1
        needed.update(scrubber.spec.secret_names)
        if moved := sorted({*scrubber.spec.secret_names} - {*scrap.spec.secret_names}):
            report.warnings.append(
                f"{name} has credentials typed into it. The dump names secrets in their place, "
                f"which now hold them here: {', '.join(moved)}."
            )
    report.secrets = sorted(needed)
    # An old dump would otherwise bring back a link that has since been revoked.
    if shares.every(db):
        report.warnings.append("Shared links are not in a dump. Make new ones after a restore.")
    if missing:
        report.warnings.append(f"Snapshots that were missing, and so are left out: {missing:,}.")
