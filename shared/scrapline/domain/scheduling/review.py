"""From a result to its meaning: first its health, then its changes, then the rules they fire."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from scrapline.domain.alerts.rules import Rule, parse_rule
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.counting import count
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.hashing import fingerprint
from scrapline.domain.items import Item, as_number, encode, is_money, link_of, name_of, show
from scrapline.domain.scheduling.run import Result, Review
from scrapline.domain.scheduling.scrap import Baseline, Ending, Scrap
from scrapline.domain.spec.spec import Spec

_SHRINK_COUNTS_FROM = 10
_HEADLINE_LENGTH = 80


def review(scrap: Scrap, result: Result, stored_items: Callable[[], list[Item]]) -> Review:
    """Raises ScrapeError for a collapse. The stored items are read only if something differs."""
    spec, items, shape = scrap.spec, result.items, scrap.spec.shape
    known = scrap.baseline if scrap.baseline and scrap.baseline.shape == shape else None
    if known and result.not_modified:
        return Review(known)
    digest = fingerprint(encode(items))
    baseline = Baseline(
        shape,
        digest,
        len(items),
        result.fetched_with or "http",
        _lost_after(known, result),
        result.validator,
        *_headline(spec, items),
        ending=_ending(known, result),
    )
    if known and known.digest == digest and (result.partial or known.count == len(items)):
        return Review(replace(baseline, count=known.count))

    compare, rules = Comparison(spec), [parse_rule(text) for text in spec.alerts]
    if known is None:
        thresholds = [rule for rule in rules if rule.is_threshold]
        met = _judged(compare.changes([], items), thresholds, ()) if thresholds else ()
        return Review(baseline, items, tuple(c for c in met if c.rules), silent=True)

    before = stored_items()
    if not (scrap.accept or result.partial):
        _refuse_collapse(scrap, before, result)
    changes = compare.changes(before, items)
    former = [] if spec.key else [change.item for change in changes if change.kind == "removed"]
    if 0 < known.lost_after < result.pages:  # items on a page never seen before are not news
        changes = [change for change in changes if change.kind != "added"]
    if result.partial:
        changes = [change for change in changes if change.kind != "removed"]
        items = compare.merged(before, items)
    return Review(replace(baseline, count=len(items)), items, _judged(changes, rules, former))


def _lost_after(known: Baseline | None, result: Result) -> int:
    if known is None and result.ending == "apology":  # the next run shows if it was a fault
        return result.pages
    if result.partial != "lost" or (known and not known.lost_after):
        return 0
    return max(result.pages, known.lost_after if known else 0)


def _ending(known: Baseline | None, result: Result) -> Ending:
    """A site may end in two ways, but an apology that stops was a fault after all."""
    if known and (result.partial or (result.ending == "plain" and known.ending != "apology")):
        return known.ending
    return result.ending


def _subject(item: Item) -> str:
    return name_of(item) or link_of(item) or encode(item)


def _judged(
    changes: Sequence[Change], rules: Sequence[Rule], former: Sequence[Item]
) -> tuple[Change, ...]:
    """Without a key, an edited item is removed and added: what `former` items met is not news."""
    met = Counter(
        (rule.text, _subject(item))
        for rule in rules
        for item in former
        if not rule.events and rule.holds_for(item)
    )

    def is_news(rule: Rule, change: Change) -> bool:
        if not met:
            return True
        met[pair := (rule.text, _subject(change.item))] -= 1
        return met[pair] < 0

    def fired(change: Change) -> tuple[str, ...]:
        return tuple(rule.text for rule in rules if rule.fires(change) and is_news(rule, change))

    return tuple(Change(c.kind, c.key, c.item, c.old, fired(c)) for c in changes)


def _refuse_collapse(scrap: Scrap, before: list[Item], result: Result) -> None:
    after, most = result.items, scrap.spec.expect.max_shrink
    cure = "If that is real, run `scrapline accept` for this scrap."
    unit, was, now = "items", len(before), len(after)
    if scrap.spec.text:  # an error page served as 200 is short
        unit = "lines of text"
        was, now = (
            sum(len(item["text"].splitlines()) for item in side) for side in (before, after)
        )
    if was >= _SHRINK_COUNTS_FROM and (was - now) * 100 > float(most.removesuffix("%")) * was:
        raise ScrapeError(
            ErrorCode.COLLAPSED,
            f"The {unit} fell from {was} to {now}, by more than "
            f"`expect.max_shrink` ({most}). {cure}",
        )
    # An optional field that vanishes from every item at once is a renamed class, not news.
    for field in scrap.spec.fields if after else ():
        had = sum(item.get(field.name) not in (None, []) for item in before)
        common = had >= _SHRINK_COUNTS_FROM and had * 2 > len(before)
        if common and all(item.get(field.name) in (None, []) for item in after):
            raise ScrapeError(
                ErrorCode.COLLAPSED,
                f"The field {field.name!r} was in {had} items and is now in none. {cure}",
            )


def _headline(spec: Spec, items: list[Item]) -> tuple[str, float | None]:
    """The one value to show for a scrap: a price or other number, or how many items it has."""
    if spec.items or not items:
        return count(len(items), "item"), len(items)
    if spec.text and (lines := len(items[0]["text"].splitlines())) > 1:
        return f"{lines:,} lines of text", None
    values = [value for value in items[0].values() if value is not None]
    for value in sorted(values, key=lambda value: not is_money(value)):
        if (number := as_number(value)) is not None:
            return show(value)[:_HEADLINE_LENGTH], float(number)
    if spec.product and items[0].get("in_stock") is False:
        return "sold out", None
    return " ".join(show(values[:1])[: 4 * _HEADLINE_LENGTH].split())[:_HEADLINE_LENGTH], None
