"""What a proposed scrap would alert on, from one version of a page to the next."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from benchmarks.accuracy.sets import ADDRESS
from scrapline.domain.alerts.assessment import assess
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.formers import Former, Reference
from scrapline.domain.changes.health import refuse_collapse
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.references import silent
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, show
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import REST
from scrapline.domain.spec.spec import Spec
from scrapline.extract.other_page import refuse_other_page
from scrapline.extract.replay import read_stored
from scrapline.learn.discover.columns import Keys

_AT = datetime(2027, 1, 1, tzinfo=UTC)


class Watch:
    """The reader, the health check, the memory and the rules of a run, with no database."""

    def __init__(self, keys: Keys, first: Snapshot) -> None:
        self._spec = Spec.from_keys({"url": ADDRESS} | keys)
        self._memory: Memory | None = None
        self._page = first  # of its baseline
        self.held_back: ErrorCode | None = None  # why the last run failed
        self._history: dict[str, list[Item]] = {}
        self.alert_on(first)

    def alert_on(self, page: Snapshot) -> list[str] | None:
        """The words of each change that fires a rule. None if the run fails."""
        recipe, memory = self._spec.recipe, self._memory or Memory()
        try:
            seen = read_stored(recipe, [page], Deadline(60))
            reference = silent(recipe, memory, seen.items)
            if self._memory:
                formers = [Former(one.item, one, one.unknown) for one in memory.remembered]
                rest = memory.rest.item[REST] if memory.rest else None
                reference = Reference(formers, seen.coverage, rest=rest)
                refuse_collapse(recipe, reference.in_sight, seen.coverage, seen)
                refuse_other_page(recipe, memory.in_sight, seen, lambda: self._page, Deadline(60))
        except ScrapeError as error:
            self.held_back = error.code
            return None
        self.held_back = None
        found = assess(
            self._spec, memory, reference, seen, lambda _: self._history, run_id="", at=_AT
        )
        self._memory, self._page = found.memory, page if found.has_moved else self._page
        for entry in found.entries:
            self._history.setdefault(entry.history_key, []).append(entry.item)
        return [" ".join(_words_of(change)) for change in found.changes if change.rules]


def _words_of(change: Change) -> Iterator[str]:
    for name, new in change.item.items():
        if name not in ("text", REST) or change.kind != "changed":
            yield show(new)
            yield show(change.old[name]) if name in change.old else ""
        elif name in change.old:
            yield differing_lines(change.old[name] or "", new or "")


def differing_lines(old: str, new: str) -> str:
    was, now = old.splitlines(), new.splitlines()
    differing = (Counter(was) - Counter(now)) + (Counter(now) - Counter(was))
    return " ".join(line for line in was + now if line in differing)
