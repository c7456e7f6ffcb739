"""How much of the database is used. A full one fails every write, so ticks and alerts stop."""

import math
from dataclasses import dataclass

from scrapline.domain.limits import MB
from scrapline.domain.scheduling.admission import Limits
from scrapline.engine.delivery.notices import tell_channels
from scrapline.store import meta, reports, scraps
from scrapline.store.connection import Database

ATLAS_FREE_MB = 512
_WARN_FROM = 0.75
_CLEAR_UNDER = 0.7  # lower, so that a size that hovers at the level is told of once
# Atlas Free stops at its limit, so a database that is well past it is on a larger tier.
_SURELY_NOT_FREE_MB = 1.1 * ATLAS_FREE_MB


@dataclass(frozen=True, slots=True)
class Space:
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
            "stop. Shorten `keep`, use `scrapline rm NAME --purge`, or move to a larger tier. "
            "If it holds more, say so with `scrapline limits --database-mb N`."
        )


def room(db: Database, limits: Limits) -> Space:
    used_mb = round(reports.used_bytes(db) / MB, 1)
    may_be_free = not db.is_on_this_machine and used_mb < _SURELY_NOT_FREE_MB
    return Space(used_mb, limits.database_mb or (ATLAS_FREE_MB if may_be_free else None))


def tell_of_filling(db: Database, found: meta.Meta) -> None:
    """Once, to every channel, while the database still takes the writes that this needs."""
    if db.is_on_this_machine and not found.limits.database_mb:
        return
    space = room(db, found.limits)
    if space.warning and not found.told_of_filling:
        text = space.warning.replace(". ", ".\n")
        occasion = f"filling since {meta.mark_filling(db)}"
        tell_channels(db, scraps.every(db), "database.filling", text, found.now, occasion=occasion)
        meta.mark_told_of_filling(db)
    elif found.told_of_filling and space.used_mb < _CLEAR_UNDER * (space.limit_mb or math.inf):
        meta.clear_filling(db)
