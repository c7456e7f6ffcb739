"""From a healthy result to all that it means: `confirm`, `where`, its changes and the rules."""

from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.judging import Histories, judged
from scrapline.domain.alerts.rules import filter_of
from scrapline.domain.changes.baseline import Memory
from scrapline.domain.changes.confirming import confirmed
from scrapline.domain.changes.references import Reference
from scrapline.domain.changes.review import Review, review
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec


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
    recipe, where = spec.recipe, filter_of(spec.recipe)
    doubted: dict[str, int] = {}
    if recipe.confirm > 1 and reference.coverage and not accept:
        scraped, doubted = confirmed(recipe, memory.doubted, reference.items, scraped)
        scraped = filtered(recipe, scraped)
    found = review(
        spec,
        memory,
        reference,
        scraped,
        lambda item: not where or where.holds_for(item),
        run_id=run_id,
        at=at,
    )
    assert found.memory
    if doubted:
        # The next run has to be counted, even if its page is the same or the site says 304.
        baseline = replace(found.baseline, digest="", validator=None)
        found = replace(found, baseline=baseline, memory=replace(found.memory, doubted=doubted))
    return judged(recipe, found, memory, histories, at)


def filtered(recipe: Recipe, scraped: Scraped) -> Scraped:
    """With the items that `where` leaves out marked. They stay, so that health is judged on all."""
    if (where := filter_of(recipe)) is None:
        return scraped
    # An item that is waiting for its own pages cannot be judged by their fields yet.
    waiting = {i: one.unread for i, one in enumerate(scraped.followed) if one.trail.held}
    left_out = (
        i
        for i, item in enumerate(scraped.items)
        if not where.may_hold_for(item, waiting.get(i, ()))
    )
    return replace(scraped, left_out=frozenset(left_out))
