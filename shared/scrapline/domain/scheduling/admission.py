"""Who runs next: free slots, full hosts and priority lanes.

This is only one claimer's plan. The unique indexes on the slots have the last word.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from scrapline.domain.hashes import new_id
from scrapline.domain.scheduling.scrap import TIME_TO_START, Lease, Quota, Scrap

# A lane's head start is finite, so a flood of high priority cannot starve the rest.
_LANE_DELAYS = (timedelta(0), timedelta(minutes=5), timedelta(minutes=15))


@dataclass(frozen=True, slots=True)
class Limits:
    concurrency: int = 5
    per_host: int = 2
    database_mb: int | None = None  # what the database's tier holds, if somebody has said
    quotas: Mapping[str, Quota] = field(default_factory=dict)


def in_turn(scraps: Iterable[Scrap], now: datetime) -> list[Scrap]:
    return sorted(scraps, key=lambda s: (s.due_at or now) + _LANE_DELAYS[s.spec.priority])


class Room:
    """The slots that were free at a survey, handed out one lease at a time.

    `rests` has the hosts that ask for a crawl delay, each with how much of it is left.
    """

    def __init__(
        self,
        limits: Limits,
        held: Iterable[tuple[int, str]],
        rests: Mapping[str, timedelta],
        partition: tuple[int, int] = (0, 1),
    ) -> None:
        self._limits, self._rests = limits, rests
        self._host_slots: defaultdict[str, set[str]] = defaultdict(set)
        taken = set()
        for slot, host_slot in held:
            taken.add(slot)
            self._host_slots[host_slot.rpartition("#")[0]].add(host_slot)
        free = [slot for slot in range(limits.concurrency) if slot not in taken]
        # Racing claimers collide less if each tries different slots first.
        random.shuffle(free)
        free.sort(key=lambda slot: slot % partition[1] != partition[0])
        # After a cap is lowered, leases in the slots above it still count against it.
        self._free = free[: max(0, limits.concurrency - len(taken))][::-1]

    @property
    def free(self) -> int:
        return len(self._free)

    @property
    def full_hosts(self) -> list[str]:
        return list(filter(self.is_full, self._host_slots))

    def is_full(self, host: str) -> bool:
        held = self._host_slots.get(host, ())
        if host in self._rests:
            return bool(held) or self._rests[host] > timedelta(0)
        return len(held) >= self._limits.per_host

    def admit(self, scrap: Scrap, now: datetime) -> Lease | None:
        held = self._host_slots[scrap.spec.host]
        if not self._free or self.is_full(scrap.spec.host):
            return None
        names = (f"{scrap.spec.host}#{(len(held) + n) % self._limits.per_host}" for n in count())
        host_slot = next(name for name in names if name not in held)
        held.add(host_slot)
        quota = self._limits.quotas.get(scrap.spec.account)
        return Lease(new_id(), self._free.pop(), host_slot, now + TIME_TO_START, quota)
