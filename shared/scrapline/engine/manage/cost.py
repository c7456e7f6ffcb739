"""What the stored scraps would cost a month on AWS and Atlas, from their measured runs."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from scrapline.domain.scrap import Scrap
from scrapline.store import meta, reports, scraps
from scrapline.store.connection import Database

# US East list prices, in dollars, and the free allowances that do not expire.
_GB_SECOND, _FREE_GB_SECONDS = 0.0000166667, 400_000
_REQUEST, _FREE_REQUESTS = 0.20 / 1e6, 1e6
_LOG_GB, _IMAGE_GB_MONTH = 0.50, 0.10
_METRIC, _ALARM = 0.30, 0.10
_ATLAS_FREE_MB, _ATLAS_FLEX_MB, _ATLAS_FLEX, _ATLAS_M10 = 512, 5120, 8.0, 57.0

_MONTH = timedelta(days=30)
_METRICS, _ALARMS = 4, 7  # as in template.yaml
_IMAGE_GB, _LOG_BYTES = 0.5, 1500
_TICK_GB_SECONDS = 0.25 * 0.15
_INDEX_BYTES = 170  # for each run, as benchmarks/storage.py measures
_UNMEASURED = {"runs": 1, "fires": 1, "changed": 0, "duration_ms": 2000}


@dataclass(frozen=True, slots=True)
class Estimate:
    scraps: int
    unmeasured: int  # with no run yet, so taken to last two seconds
    runs: int
    gb_seconds: int
    lambda_usd: float
    lambda_usd_after_free_tier: float
    storage_and_logs_usd: float
    monitoring_usd: float
    database_mb: float  # once history has filled its retention
    atlas_tier: str
    atlas_usd: float
    total_usd: float


def estimate(db: Database, memory_mb: int) -> Estimate:
    now = meta.read(db).now
    averages = reports.run_averages(db, now - timedelta(days=7))
    active = [s for s in scraps.every(db) if isinstance(s, Scrap) and s.mode == "active"]
    runs = seconds = 0.0
    stored = float(reports.standing_bytes(db))
    for scrap in active:
        seen = averages.get(scrap.id, _UNMEASURED)
        monthly = _fires(scrap, now) * seen["runs"] / max(seen["fires"], 1)
        runs, seconds = runs + monthly, seconds + monthly * seen["duration_ms"] / 1000
        share = seen["changed"] / seen["runs"]
        for changes, part, size in ((False, 1 - share, "bytes"), (True, share, "changed_bytes")):
            kept = monthly * part * (scrap.spec.keep(changes=changes) / _MONTH)
            stored += kept * ((seen.get(size) or 700) + _INDEX_BYTES)
    ticks = _MONTH / timedelta(minutes=1)
    gb_seconds, requests = seconds * memory_mb / 1024 + ticks * _TICK_GB_SECONDS, runs + ticks
    billed = (
        max(0, gb_seconds - _FREE_GB_SECONDS) * _GB_SECOND
        + max(0, requests - _FREE_REQUESTS) * _REQUEST
    )
    storage = _IMAGE_GB * _IMAGE_GB_MONTH + requests * _LOG_BYTES / 1e9 * _LOG_GB
    monitoring, megabytes = _METRICS * _METRIC + _ALARMS * _ALARM, stored / 2**20
    tiers = ((_ATLAS_FREE_MB, "Free", 0.0), (_ATLAS_FLEX_MB, "Flex", _ATLAS_FLEX))
    tier, atlas = next((t[1:] for t in tiers if megabytes < t[0]), ("M10 or larger", _ATLAS_M10))
    return Estimate(
        scraps=len(active),
        unmeasured=sum(scrap.id not in averages for scrap in active),
        runs=round(runs),
        gb_seconds=round(gb_seconds),
        lambda_usd=round(gb_seconds * _GB_SECOND + requests * _REQUEST, 2),
        lambda_usd_after_free_tier=round(billed, 2),
        storage_and_logs_usd=round(storage, 2),
        monitoring_usd=round(monitoring, 2),
        database_mb=round(megabytes, 1),
        atlas_tier=tier,
        atlas_usd=atlas,
        total_usd=round(billed + storage + monitoring + atlas, 2),
    )


def _fires(scrap: Scrap, now: datetime) -> float:
    schedule = scrap.spec.schedule
    if schedule.cron:
        return schedule.cron.count(now, now + _MONTH, schedule.zone)
    return _MONTH / schedule.interval if schedule.interval else int(scrap.next_fire_at is not None)
