"""From a healthy result to its meaning: its changes, their history, and the next memory."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.changes.baseline import READER, Baseline, Before, Memory, Remembered, headline
from scrapline.domain.changes.comparison import Change, Comparison, Match
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.history import Entry, EntryKind, entry_id
from scrapline.domain.changes.references import Reference
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.weight import is_light
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, encode
from scrapline.domain.snapshots import digest_of
from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    baseline: Baseline
    memory: Memory | None = None  # None if the stored one stands
    silent: bool = False  # it was compared with nothing
    changes: tuple[Change, ...] = ()
    met: tuple[Change, ...] = ()  # thresholds that were already met when an item was first seen
    entries: tuple[Entry, ...] = ()
    superseded: tuple[str, ...] = ()  # the entries that no longer hold a last known value
    # For the rules: items that were seen without being reported, each with its stored value;
    # and items that were not seen again.
    unreported: list[tuple[Item, Item | None]] = field(default_factory=list)
    unseen: list[Item] = field(default_factory=list)


def unchanged(spec: Spec, known: Baseline | None, scraped: Scraped) -> Review | None:
    """The review of a run that gave just what the last one did, without reading the memory."""
    if known is None or (known.shape, known.reader) != (spec.shape, READER):
        return None
    if scraped.not_modified:
        return Review(baseline=known)
    if known.has_snapshots != bool(spec.keep.good_pages and scraped.snapshots):
        return None
    fresh = _baseline(spec, scraped, known.coverage, known.count)
    if (fresh.digest, fresh.coverage.reach) != (known.digest, known.coverage.reach):
        return None
    return Review(baseline=replace(fresh, has_snapshots=known.has_snapshots))


def review(
    spec: Spec,
    memory: Memory,
    reference: Reference,
    scraped: Scraped,
    is_wanted: Callable[[Item], bool] = lambda _: True,
    *,
    run_id: str,
    at: datetime,
) -> Review:
    """`is_wanted` says whether an old item meets today's `where`."""
    ledger = _Ledger(spec, reference, scraped, is_wanted, run_id, at)
    known = ledger.known
    still_needed = {one.entry for one in known}
    superseded = dict.fromkeys(one.entry for one in memory.known if one.entry not in still_needed)
    return Review(
        baseline=_baseline(
            spec,
            scraped,
            reference.coverage,
            sum(one.current and not one.left_out for one in known),
        ),
        memory=Memory(known=known, spec_json=spec.json),
        silent=reference.coverage is None,
        changes=tuple(ledger.changes),
        entries=tuple(ledger.entries),
        superseded=tuple(superseded),
        unreported=ledger.unreported,
        unseen=ledger.unseen,
    )


def _baseline(spec: Spec, scraped: Scraped, earlier: Coverage | None, count: int) -> Baseline:
    beside_the_items = (*scraped.followed, *sorted(scraped.left_out))
    text, figure = headline(spec.recipe, scraped.whole_items)
    return Baseline(
        shape=spec.shape,
        digest=fingerprint(encode(scraped.items) + "".join(map(repr, beside_the_items))),
        count=count,
        coverage=scraped.coverage.after(earlier),
        reader=READER,
        pages_digest=digest_of(scraped.snapshots),
        needs_browser=scraped.needs_browser,
        light=is_light(spec.recipe, scraped),
        validator=scraped.validator,
        variant=scraped.variant,
        headline=text,
        figure=figure,
    )


class _Ledger:
    """Goes through the items once, and notes what happened to each."""

    def __init__(
        self,
        spec: Spec,
        reference: Reference,
        scraped: Scraped,
        is_wanted: Callable[[Item], bool],
        run_id: str,
        at: datetime,
    ) -> None:
        self._is_wanted = is_wanted
        self._comparison, self._has_key = Comparison(spec.recipe), bool(spec.recipe.item_key)
        self._reference, self._scraped, self._run_id, self._at = reference, scraped, run_id, at
        self.changes: list[Change] = []
        self.entries: list[Entry] = []
        self.unreported: list[tuple[Item, Item | None]] = []
        self.unseen: list[Item] = []

        before, items = reference.items, scraped.items
        matches = list(self._comparison.matches([one.item for one in before], items))
        unexplored = self._unexplored(matches)
        seen: dict[int, Remembered] = {}
        not_seen: dict[int, Remembered] = {}
        for match in matches:
            old = before[match.before[0]] if match.before else None
            if match.after:
                one = self._seen(old, match.after[0], is_news=match.after[0] not in unexplored)
                seen[match.after[0]] = one
                seen |= {i: replace(one, item=items[i]) for i in match.after[1:]}
            elif old and (kept := self._note_not_seen(old, match.before[0])):
                not_seen[match.before[0]] = kept
        in_order = [[side[i] for i in sorted(side)] for side in (seen, not_seen)]
        self.known = _within_limits(*in_order)

    def _seen(self, old: Before | None, position: int, *, is_news: bool) -> Remembered:
        scraped, stored = self._scraped, old.remembered if old else None
        item, listed = scraped.items[position], not scraped.coverage.partial or _was_listed(old)
        if position in scraped.left_out:
            return self._left_out(old, position, listed=listed)
        if old and stored and stored.left_out:
            # It has come to meet `where`; or else `where` was edited, which is no news.
            is_news = not self._is_wanted(old.item) and self._reference.coverage is not None
            old = stored = None
        if not scraped.followed:
            return Remembered(item, self._note_seen(old, item, is_news=is_news), listed=listed)
        trail, unread = scraped.followed[position].trail, scraped.followed[position].unread
        if stored and stored.trail and stored.trail.news and self._reference.coverage:
            old, is_news = None, True  # it is still to be reported as added
        if trail.held:
            entry, trail = "", replace(trail, news=old is None and is_news)
        else:
            old = old and replace(old, unread=(*old.unread, *unread))
            entry = self._note_seen(old, item, is_news=is_news)
            # Once an item has been announced with a null, a value in its place is a change.
            unread = () if old is None and is_news else unread
        return Remembered(item, entry, listed=listed, unread=unread, trail=trail)

    def _left_out(self, old: Before | None, position: int, *, listed: bool) -> Remembered:
        if old and self._was_shown(old) and self._reference.coverage:
            self._report(Change("removed", self._comparison.key(old.item), old.item))
        followed = self._scraped.followed[position] if self._scraped.followed else None
        unread, trail = (followed.unread, followed.trail) if followed else ((), None)
        item = self._scraped.items[position]
        return Remembered(item, "", listed=listed, unread=unread, trail=trail, left_out=True)

    def _was_shown(self, old: Before) -> bool:
        return self._is_wanted(old.item) and not (old.remembered and old.remembered.left_out)

    def _note_seen(self, old: Before | None, item: Item, *, is_news: bool) -> str:
        """Returns the entry that now holds its last known value."""
        key = self._comparison.key(item)
        if old is None:
            return self._report(Change("added", key, item)) if is_news else self._note_first(item)
        was = old.item | {name: item.get(name) for name in old.unread}
        if former := self._comparison.differences(was, item):
            return self._report(Change("changed", key, item, former))
        if (stored := old.remembered) is None or stored.is_held:
            return self._note_first(item)
        # It has not changed on the site, but an edit may have changed how it is read.
        reread = stored.item is not old.item or old.unread
        former = self._comparison.differences(stored.item, item) if reread else {}
        silent = self._reference.coverage is None
        if former or silent:
            self.unreported.append((item, None if silent else old.item | stored.item))
        if old.renamed or (former and silent):
            return self._record("first", item)
        return self._record("changed", item, former) if former else stored.entry

    def _note_first(self, item: Item) -> str:
        self.unreported.append((item, None))
        return self._record("first", item)

    def _note_not_seen(self, old: Before, position: int) -> Remembered | None:
        """Returns what is remembered of it."""
        reach, stored = self._scraped.coverage.reach, old.remembered
        if old.current:
            self.unseen.append(old.item)
        if reach == "whole":
            # One that only ever passed through a window went out of sight, and not missing.
            if (old.current or _was_listed(old)) and self._was_shown(old):
                self._report(Change("removed", self._comparison.key(old.item), old.item))
            return None
        if stored is None:
            return None
        # Without a key, it may be what an item on the pages that were read has changed from.
        if not self._has_key and (reach == "window" or position < len(self._scraped.items)):
            return None
        current = stored.current and reach == "broken"
        return replace(stored, item=old.item, unread=old.unread, current=current)

    def _unexplored(self, matches: list[Match]) -> set[int]:
        """The positions at which an unknown item may have been all along, out of sight."""
        earlier, total = self._reference.coverage, len(self._scraped.items)
        if earlier is None or not earlier.horizon:
            return set()
        current = [i for i, one in enumerate(self._reference.items) if one.current]
        known = [match for match in matches if match.before and match.after]
        start = max((match.after[0] + 1 for match in known), default=0)
        if not any(match.before[-1:] == current[-1:] for match in known):
            start = max(start, len(current))  # the last item has gone, so count its places
        # The pages that were read before have room for more items only if the listing grew.
        growth = range(len(current), sum(self._scraped.page_sizes[: earlier.horizon]))
        return {position for position in range(start, total) if position not in growth}

    def _report(self, change: Change) -> str:
        self.changes.append(change)
        return self._record(change.kind, change.item, change.old, self._run_id)

    def _record(
        self, kind: EntryKind, item: Item, old: Item | None = None, reported_by: str | None = None
    ) -> str:
        entry = Entry(
            id=entry_id(self._run_id, len(self.entries)),
            at=self._at,
            kind=kind,
            key=self._comparison.key(item),
            history_key=self._comparison.history_key(item),
            item=item,
            old=old or {},
            run_id=reported_by,
        )
        self.entries.append(entry)
        return entry.id


def _was_listed(old: Before | None) -> bool:
    return bool(old and old.remembered and old.remembered.listed)


def _within_limits(seen: list[Remembered], not_seen: list[Remembered]) -> tuple[Remembered, ...]:
    """The longest unseen have drifted to the end, and are the first to be forgotten."""
    known, out_of_sight = list(seen), 0
    size = len(encode([one.item for one in seen])) if not_seen else 0
    for one in not_seen:
        size += len(encode(one.item))
        out_of_sight += not one.current
        too_many = len(known) >= limits.ITEMS or out_of_sight > limits.OUT_OF_SIGHT
        if too_many or size > limits.RESULT_BYTES:
            break
        known.append(one)
    return tuple(known)
