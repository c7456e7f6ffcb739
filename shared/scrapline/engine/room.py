"""How much of the database is used. A full one fails every write, so ticks and alerts stop."""

from dataclasses import dataclass

from scrapline.domain.limits import MB
from scrapline.domain.scheduling.admission import Limits
from scrapline.store import reports
from scrapline.store.connection import Database

ATLAS_FREE_MB = 512
_WARN_FROM = 0.75
# Atlas Free stops at its limit, so a database that is well past it is on a larger tier.
_SURELY_NOT_FREE_MB = 1.1 * ATLAS_FREE_MB


@dataclass(frozen=True, slots=True)
class Room:
    used_mb: float
    limit_mb: int | None

    @property
    def summary(self) -> str:
        used = f"{self.used_mb:,.1f} MB used"
        return f"{used} of {self.limit_mb:,} MB" if self.limit_mb else used

    @property
    def warning(self) -> str | None:
        if not self.limit_mb or self.used_mb < _WARN_FROM * self.limit_mb:
            return None
        tier = ", which is what Atlas Free holds" if self.limit_mb == ATLAS_FREE_MB else ""
        return (
            f"The database is filling up: {self.summary}{tier}. Once it is full, ticks and alerts "
            "stop. Shorten `keep`, remove scraps or move to a larger tier. If it holds more, "
            "say so with `scrapline limits --database-mb N`."
        )


def room(db: Database, limits: Limits) -> Room:
    used_mb = round(reports.used_bytes(db) / MB, 1)
    may_be_free = not db.is_on_this_machine and used_mb < _SURELY_NOT_FREE_MB
    return Room(used_mb, limits.database_mb or (ATLAS_FREE_MB if may_be_free else None))
