"""From a healthy result to its meaning: its changes, their history, and the next memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.changes.baseline import Baseline, headline
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.formers import Reference
from scrapline.domain.changes.history import Entry, NewKey
from scrapline.domain.changes.journal import Journal
from scrapline.domain.changes.ledger import Line
from scrapline.domain.changes.memory import Memory, Origin, Remembered
from scrapline.domain.changes.scraped import Scraped, Sighting
from scrapline.domain.changes.states import State
from scrapline.domain.changes.weight import is_light
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import encode
from scrapline.domain.snapshots import KeptSnapshot, digest_of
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
    renamed: Mapping[str, NewKey] = field(default_factory=dict)  # by old history key
    has_moved: bool = False  # more than the order, or a field that is not watched, is different
    # For each remembered item that this run's pages show, by its position in the memory.
    sightings: Mapping[int, Sighting] = field(default_factory=dict)


def unchanged(spec: Spec, known: Baseline | None, scraped: Scraped) -> Review | None:
    """The review of a run that gave just what the last one did, without reading the memory."""
    if known is None or known.shape != spec.shape or known.has_doubts:
        return None
    if scraped.not_modified:
        return Review(baseline=known)
    if known.has_snapshots != bool(spec.keep.good_pages and scraped.snapshots):
        return None
    fresh = _baseline(spec, scraped, known.coverage, known.count)
    if (fresh.digest, fresh.coverage.reach) != (known.digest, known.coverage.reach):
        return None
    fresh = replace(fresh, has_snapshots=known.has_snapshots, rotates=known.rotates, day=known.day)
    return Review(baseline=fresh)


def review(
    spec: Spec,
    memory: Memory,
    reference: Reference,
    scraped: Scraped,
    lines: Sequence[Line],
    *,
    run_id: str,
    at: datetime,
) -> Review:
    journal = Journal(spec, memory, run_id, at, is_silent=reference.coverage is None)
    seen: dict[int, Remembered] = {}
    not_seen: dict[int, Remembered] = {}
    sightings = {}
    for line in lines:
        one = journal.noted(line)
        for position in line.match.after:
            sighting = scraped.sightings[position]
            is_repeat = line.is_as_seen and position != line.match.after[0]
            seen[position] = replace(one, item=sighting.item) if is_repeat else one
            if line.is_as_seen:
                sightings[position] = sighting
        if not line.match.after and one.state is not State.ABSENT:
            not_seen[line.match.before[0]] = one
    journal.close_the_rest(reference)
    # A window that a run's time sets may be any size in the next run.
    has_no_max = spec.recipe.pages and spec.recipe.pages.max is None
    most_unseen = limits.ITEMS if has_no_max else limits.OUT_OF_SIGHT
    in_order, left = ([side[i] for i in sorted(side)] for side in (seen, not_seen))
    remembered = _within_limits(in_order, left, most_unseen)
    after = Memory(remembered=remembered, spec_json=spec.json, snapshots=memory.snapshots)
    still_needed = {"", *(one.entry for one in remembered)}
    count = sum(one.state is State.SHOWN or one.state.awaits_details for one in remembered)
    baseline = _baseline(spec, scraped, reference.coverage, count)
    return Review(
        baseline=baseline,
        memory=after,
        silent=reference.coverage is None,
        entries=tuple(journal.entries),
        superseded=tuple({r.entry: None for r in memory.remembered if r.entry not in still_needed}),
        renamed=journal.renamed,
        has_moved=bool(journal.entries) or any(line.has_moved for line in lines),
        sightings=sightings,
    )


def with_pages(
    found: Review,
    pages: tuple[KeptSnapshot, ...] | None,  # None if the memory's still stand for it
    details: Mapping[int, KeptSnapshot],  # by the `id` of each followed page that was kept
) -> Review:
    """With each item told which kept snapshots show it."""
    assert found.memory
    remembered = list(found.memory.remembered)
    for position, sighting in found.sightings.items():
        one = remembered[position]
        if sighting.details:
            # An earlier page that was not kept anew stands only if no value has moved since.
            earlier = {} if one.outdated else dict(enumerate(one.details))
            followed = (
                details.get(id(page)) if page else earlier.get(step)
                for step, page in enumerate(sighting.details)
            )
            one = replace(one, details=tuple(followed))
        if pages and sighting.page is not None and sighting.page < len(pages):
            origin = Origin((pages[sighting.page],), sighting.row, sighting.rows)
            one = replace(one, origin=origin, outdated=())
        remembered[position] = one
    snapshots, rest = found.memory.snapshots if pages is None else pages, found.memory.rest
    if rest and pages and not rest.doubts:
        rest = replace(rest, origin=Origin(pages[:1], 0, 0))
    return replace(
        found,
        baseline=replace(found.baseline, has_snapshots=bool(snapshots)),
        memory=replace(found.memory, remembered=tuple(remembered), snapshots=snapshots, rest=rest),
    )


def _baseline(spec: Spec, scraped: Scraped, earlier: Coverage | None, count: int) -> Baseline:
    # The rules are in the digest, since a threshold that is added may be met already.
    trails = [(one.trail, one.unknown) for one in scraped.sightings if one.trail]
    beside_the_items = repr((trails, spec.recipe.alerts, spec.recipe.where)) + (scraped.rest or "")
    text, figure = headline(spec.recipe, scraped.whole_items)
    return Baseline(
        shape=spec.shape,
        digest=fingerprint(encode(scraped.items) + beside_the_items),
        count=count,
        coverage=scraped.coverage.after(earlier),
        pages_digest=digest_of(scraped.snapshots),
        light=is_light(spec.recipe, scraped),
        site=scraped.site,
        look_at=scraped.look_at,
        headline=f"{text}, a window" if scraped.coverage.cut else text,
        figure=figure,
    )


def _within_limits(
    seen: list[Remembered], not_seen: list[Remembered], most_unseen: int
) -> tuple[Remembered, ...]:
    """The longest unseen have drifted to the end, and are the first to be forgotten."""
    known, out_of_sight = list(seen), 0
    size = len(encode([one.item for one in seen])) if not_seen else 0
    for one in not_seen:
        size += len(encode(one.item))
        out_of_sight += not one.state.is_in_sight
        too_many = len(known) >= limits.ITEMS or out_of_sight > most_unseen
        if too_many or size > limits.RESULT_BYTES:
            break
        known.append(one)
    return tuple(known)
