"""What the stored scraps would cost a month on AWS and Atlas, from their runs and ticks."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from scrapline.domain.limits import SNAPSHOT_BYTES
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.engine.space import ATLAS_FREE_MB
from scrapline.engine.tick import LINGER_SECONDS
from scrapline.store import meta, reports, scraps
from scrapline.store.connection import Database

# US East list prices, in dollars, and the free allowances that do not expire.
_GB_SECOND = {"x86_64": 0.0000166667, "arm64": 0.0000133334}
_FREE_GB_SECONDS = 400_000
_REQUEST, _FREE_REQUESTS = 0.20 / 1e6, 1e6
_LOG_GB, _FREE_LOG_GB = 0.50, 5
_METRIC, _FREE_METRICS = 0.30, 10
_ALARM, _FREE_ALARMS = 0.10, 10
_IMAGE_GB_MONTH = 0.10
_KMS_REQUEST, _FREE_KMS_REQUESTS = 0.03 / 10_000, 20_000  # each read of a SecureString is one
_S3_WRITE, _S3_GB_MONTH = 0.005 / 1000, 0.023
# Each with the megabytes that it holds, and the runs a month that it can carry.
_ATLAS_TIERS = (
    ("Free", ATLAS_FREE_MB, 5e6, 0.0),  # 10 GB of transfer a week is about two runs a second
    ("Flex", 5120, math.inf, 8.0),
    ("M10 or larger", math.inf, math.inf, 57.0),
)

_MONTH = timedelta(days=30)
METRICS, ALARMS, TICK_GB, NOTIFY_MB = 4, 7, 0.25, 512  # as in template.yaml
_IMAGE_GB, _LOG_BYTES = 1.0, 1500  # the image is stored once for each of its two functions
_INDEX_BYTES = 170  # for each run, as benchmarks/storage.py measures
_WITH_HISTORY = 1.5  # times the size of a run that changed, by the same measure
# Assumed, where nothing was or can be measured.
_FOLDED_BYTES = 60
_UNMEASURED = {"runs": 1, "fires": 1, "changed": 0, "duration_ms": 2000}
_SHORTEST_TICK_SECONDS = 0.15
_LOOK_SECONDS = 4  # of the weekly run that checks a light page's scripts in the browser
_NOTIFY_SECONDS = 1  # after each run that changed
_SNAPSHOT_BYTES = 40_000
_SHORTEST_SAMPLE = timedelta(days=1)  # of ticks: a burst in less is taken to come once a day
_COLD_START_SECONDS, _STAYS_WARM = 3, timedelta(minutes=6)


@dataclass(frozen=True, slots=True)
class Sizing:
    """The stack's parameters that bear on its bill."""

    memory_mb: int = 2048
    light_memory_mb: int = 512
    architecture: str = "x86_64"
    tick_every: timedelta = timedelta(minutes=1)
    partitions: int = 1


@dataclass(slots=True)
class _Usage:
    """A month of one function's runs."""

    memory_mb: int
    runs: float = 0
    seconds: float = 0

    @property
    def cold_starts(self) -> float:
        """A run starts cold if no other came shortly before it."""
        return self.runs * math.exp(-self.runs * (_STAYS_WARM / _MONTH))

    @property
    def gb_seconds(self) -> float:
        return (self.seconds + self.cold_starts * _COLD_START_SECONDS) * self.memory_mb / 1024


@dataclass(frozen=True, slots=True)
class Estimate:
    scraps: int
    unmeasured: int  # with no run yet, so taken to last two seconds
    runs: int
    light_runs: int  # of those, the ones in the light function
    cold_starts: int
    ticks: int
    tick_gb_seconds: int
    gb_seconds: int  # of runs, their alerts, cold starts and ticks together
    lambda_usd: float
    lambda_usd_after_free_tier: float
    storage_and_logs_usd: float  # the image, snapshots and logs
    secrets_usd: float  # KMS, to decrypt what is read from SSM
    monitoring_usd: float
    monitoring_usd_after_free_tier: float
    database_mb: float  # once history has filled its retention
    atlas_tier: str
    atlas_usd: float
    total_usd: float


def estimate(db: Database, sizing: Sizing) -> Estimate:
    found = meta.read(db)
    averages = reports.run_averages(db, found.now - timedelta(days=7))
    active = [s for s in scraps.every(db) if isinstance(s, Scrap) and s.mode == "active"]
    full, light = _Usage(sizing.memory_mb), _Usage(sizing.light_memory_mb)
    notify, every_run = _Usage(NOTIFY_MB), 0.0  # also those that are made at home
    stored = float(reports.standing_bytes(db))
    snapshot_sizes = reports.snapshot_sizes(db)
    s3_usd = secret_reads = 0.0
    for scrap in active:
        seen = averages.get(scrap.id, _UNMEASURED)
        monthly = _fires(scrap, found.now) * seen["runs"] / max(seen["fires"], 1)
        if scrap.spec.place is None:
            usage, seconds = light if scrap.fits_light else full, seen["duration_ms"] / 1000
            has_looks = usage is light and scrap.baseline and scrap.baseline.look_at
            looks = min(monthly, _MONTH / timedelta(weeks=1)) if has_looks else 0
            # The average holds the looks too, so their seconds are moved and not added.
            looking = min(looks * _LOOK_SECONDS, monthly * seconds)
            usage.runs += monthly - looks
            usage.seconds += monthly * seconds - looking
            full.runs += looks
            full.seconds += looking
        share = seen["changed"] / seen["runs"]
        every_run += monthly
        if scrap.spec.channels:
            notify.runs += monthly * share
            notify.seconds += monthly * share * _NOTIFY_SECONDS
        keep = scrap.spec.keep
        # After two days, a day's quiet runs share one document.
        whole = (seen.get("bytes") or 700) + _INDEX_BYTES
        folded = min(whole, _FOLDED_BYTES + whole / max(min(monthly / 30, 24), 1))
        young = min(keep.runs, timedelta(days=2))
        plain = (1 - share) * (young / _MONTH * whole + (keep.runs - young) / _MONTH * folded)
        changed_bytes = _WITH_HISTORY * ((seen.get("changed_bytes") or 700) + _INDEX_BYTES)
        stored += monthly * (plain + share * (keep.changes / _MONTH) * changed_bytes)

        size = snapshot_sizes.get(scrap.id, _SNAPSHOT_BYTES)
        if keep.good_pages:
            writes = monthly * share * seen.get("pages", 1)
            kept = min(writes * (keep.good_pages / _MONTH) * size, SNAPSHOT_BYTES)
            s3_usd += writes * _S3_WRITE + kept / 1e9 * _S3_GB_MONTH
        # A process reads each at most once a minute, so this is the most that there can be.
        secret_reads += monthly * (1 + len(scrap.spec.secret_names))
    runs = full.runs + light.runs
    ticks = sizing.partitions * (_MONTH / sizing.tick_every)
    tick_gb_seconds = ticks * _tick_seconds(found, sizing) * TICK_GB
    gb_seconds = full.gb_seconds + light.gb_seconds + notify.gb_seconds + tick_gb_seconds
    requests, price = runs + notify.runs + ticks, _GB_SECOND[sizing.architecture]
    billed = _charge(gb_seconds, _FREE_GB_SECONDS, price)
    billed += _charge(requests, _FREE_REQUESTS, _REQUEST)
    logs = _charge(requests * _LOG_BYTES / 1e9, _FREE_LOG_GB, _LOG_GB)
    storage = _IMAGE_GB * _IMAGE_GB_MONTH + logs + s3_usd
    kms = _charge(secret_reads + ticks, _FREE_KMS_REQUESTS, _KMS_REQUEST)
    monitoring = _charge(METRICS, _FREE_METRICS, _METRIC) + _charge(ALARMS, _FREE_ALARMS, _ALARM)
    megabytes = stored / 2**20
    tier, atlas = next(
        (name, usd)
        for name, room, most_runs, usd in _ATLAS_TIERS
        if megabytes < room and every_run < most_runs
    )
    return Estimate(
        scraps=len(active),
        unmeasured=sum(scrap.id not in averages for scrap in active),
        runs=round(runs),
        light_runs=round(light.runs),
        cold_starts=round(full.cold_starts + light.cold_starts),
        ticks=round(ticks),
        tick_gb_seconds=round(tick_gb_seconds),
        gb_seconds=round(gb_seconds),
        lambda_usd=round(gb_seconds * price + requests * _REQUEST, 2),
        lambda_usd_after_free_tier=round(billed, 2),
        storage_and_logs_usd=round(storage, 2),
        secrets_usd=round(kms, 2),
        monitoring_usd=round(METRICS * _METRIC + ALARMS * _ALARM, 2),
        monitoring_usd_after_free_tier=round(monitoring, 2),
        database_mb=round(megabytes, 1),
        atlas_tier=tier,
        atlas_usd=atlas,
        total_usd=round(billed + storage + kms + monitoring + atlas, 2),
    )


def _charge(amount: float, free: float, price: float) -> float:
    return max(0, amount - free) * price


def _tick_seconds(found: meta.Meta, sizing: Sizing) -> float:
    """The mean length of a tick: its first pass, and its share of the time spent lingering."""
    days = found.ticks.values()
    if not days:
        return _SHORTEST_TICK_SECONDS
    first_pass = sum(day.seconds for day in days) / max(1, sum(day.count for day in days))
    # By the time that was watched and not by the count, since a laptop ticks far more often.
    watched = max(found.now - min(day.first_at for day in days), _SHORTEST_SAMPLE)
    ticks_in_that_time = sizing.partitions * (watched / sizing.tick_every)
    lingering = sum(day.lingered for day in days) / ticks_in_that_time
    return max(first_pass, _SHORTEST_TICK_SECONDS) + min(lingering, LINGER_SECONDS)


def _fires(scrap: Scrap, now: datetime) -> float:
    schedule = scrap.spec.schedule
    if schedule.cron:
        return schedule.cron.count(now, now + _MONTH, schedule.zone)
    return _MONTH / schedule.interval if schedule.interval else int(scrap.next_fire_at is not None)
