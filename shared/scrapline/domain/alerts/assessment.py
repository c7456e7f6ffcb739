"""From a healthy result to all that it means: its changes, their history, and the rules."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.firings import Firings
from scrapline.domain.alerts.rules import Rule, day_for, filter_of
from scrapline.domain.changes.amounts import with_amounts_of
from scrapline.domain.changes.comparison import GUID, Comparison
from scrapline.domain.changes.formers import Reference
from scrapline.domain.changes.ledger import Filter, Ledger, Line
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.page_rest import compared_rest
from scrapline.domain.changes.review import Review, review
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec

Histories = Callable[[Sequence[str]], Mapping[str, Sequence[Item]]]  # by history key, oldest first


def assess(
    spec: Spec,
    memory: Memory,
    reference: Reference,
    scraped: Scraped,
    histories: Histories,
    *,
    run_id: str,
    at: datetime,
    accept: bool = False,  # the user has confirmed whatever it finds
) -> Review:
    recipe = spec.recipe
    confirm = recipe.confirm if reference.coverage and not accept else 1
    where, day = filter_of(recipe, at), day_for(recipe, at)
    before = where.on(memory.last_day) if where and memory.last_day else where
    filters = _filter(before), _filter(where)
    lines = list(Ledger(recipe, reference, scraped, filters, confirm, at).lines())
    lines, returns = _with_returns(recipe, lines, histories)
    found = review(spec, memory, reference, scraped, lines, run_id=run_id, at=at)
    assert found.memory
    firings = Firings(spec, memory, found, lines, at)
    changes = tuple(firings.of_changes(returns))
    met = tuple(firings.already_met())
    rest = compared_rest(recipe, memory, reference, scraped, confirm, at)
    if rest.change:
        changes += (firings.of_the_page(rest.change),)
    alerted = firings.worth_remembering(found.memory)
    after = replace(found.memory, alerted=alerted, rest=rest.next, day=day)
    fired = {id(change.item): change.rules for change in changes}
    entries = (replace(e, rules=fired[id(e.item)]) if e.run_id else e for e in found.entries)
    return replace(
        found,
        entries=tuple(entries),
        baseline=replace(found.baseline, has_doubts=after.has_doubts, day=day),
        changes=changes,
        met=met,
        memory=after,
        has_moved=found.has_moved or rest.has_moved,
    )


def filtered(recipe: Recipe, scraped: Scraped, at: datetime | None = None) -> Scraped:
    """With the items that `where` leaves out marked. They stay, so that health is judged on all."""
    if recipe.where is None:
        return scraped
    is_wanted = _filter(filter_of(recipe, at))
    # An item that is waiting for its own pages cannot be judged by their fields yet.
    sightings = [
        replace(one, is_left_out=not is_wanted(one.item, () if one.has_details else one.unknown))
        for one in scraped.sightings
    ]
    return replace(scraped, sightings=sightings)


def _filter(where: Rule | None) -> Filter:
    return where.may_hold_for if where else lambda _item, _unknown: True


def _with_returns(
    recipe: Recipe, lines: list[Line], histories: Histories
) -> tuple[list[Line], Collection[int]]:
    """An item that comes back takes up its earlier amounts. Also gives the positions of such."""
    comparison = Comparison(recipe)
    added = {
        position: comparison.history_key(line.next.item)
        for position, line in enumerate(lines)
        if line.change and line.change.kind == "added"
    }
    earlier = histories(list(added.values())) if added else {}
    keys = Counter(comparison.history_key(line.next.item) for line in lines) if earlier else {}
    result, returns = list(lines), set()
    for position, its_key in added.items():
        line, values = lines[position], earlier.get(its_key)
        if values and _is_back(comparison, line.next.item, values, has_a_twin=keys[its_key] > 1):
            returns.add(position)
            amounts = line.next.amounts or with_amounts_of({}, values)
            result[position] = replace(line, next=replace(line.next, amounts=amounts))
    return result, returns


def _is_back(
    comparison: Comparison, item: Item, earlier: Sequence[Item], *, has_a_twin: bool
) -> bool:
    """A key may not be one item's alone: each entry of a status feed has the same link."""
    if not (has_a_twin or item.get(GUID)):
        return True
    if item.get(GUID) and any(one.get(GUID) in (item[GUID], None) for one in earlier):
        return True
    return any(not comparison.differences(one, item) for one in earlier)
