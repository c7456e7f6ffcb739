"""Looking for a scrap's repair in snapshots: of its own page, or of one that it follows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.items import Item, clean, comparable
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.repairs import Repair
from scrapline.domain.spec.spec import Spec
from scrapline.fetch.documents import parsed
from scrapline.learn.candidate import tried
from scrapline.learn.repair import LastGood, find_repair
from scrapline.page.documents.document import Document


def repair_from(
    spec: Spec,
    items: list[Item],  # the last good ones
    old_pages: Sequence[Snapshot],  # that they were read from, if those were kept
    page: Snapshot,
    deadline: Deadline,
    *,
    pages: int = 1,
    suggested: Mapping[str, Any]
    | None = None,  # the keys that mended another scrap of the same `each`
) -> Repair:
    """Raises ScrapeError at the deadline, or if a snapshot cannot be read."""
    if len(page.body) > limits.REPAIRED_BYTES:
        size = limits.REPAIRED_BYTES // limits.MB
        return Repair(verdict="none", reason=f"A page of over {size} MB is not repaired.")
    # `rest` has no selector to repair, and a redesign rewords it.
    spec = Spec.from_keys({key: value for key, value in spec.keys.items() if key != "rest"})
    document = parsed(page, deadline)
    repair = _of_a_followed_page(spec, items, document, deadline)
    if repair is None:
        names = spec.recipe.own_field_types
        own = [{name: item.get(name) for name in names} for item in items] if names else items
        old = parsed(old_pages[0], deadline) if old_pages else None
        past = LastGood(items=own, document=old, pages=pages)
        keys = {key: value for key, value in spec.keys.items() if key != "follow"}
        repair = find_repair(keys, past, document, deadline)
        if suggested and "follow" not in suggested:
            repair = _as_suggested(repair, suggested, keys, document, deadline)
    return replace(repair, items=clean(repair.items))


def _of_a_followed_page(
    spec: Spec, items: list[Item], document: Document, deadline: Deadline
) -> Repair | None:
    """None unless it is the page of one of the items."""
    for position, step in enumerate(spec.recipe.follow):
        its = (
            item for item in items if comparable(item.get(step.source)) == comparable(document.url)
        )
        if (item := next(its, None)) is None:
            continue
        steps = list(spec.keys["follow"])
        keys = {key: spec.keys[key] for key in ("url", "locale") if key in spec.keys}
        keys |= {
            key: steps[position][key] for key in ("product", "fields") if key in steps[position]
        }
        past = LastGood(items=[{name: item.get(name) for name in step.field_types}])
        repair = find_repair(keys, past, document, deadline)
        steps[position] = steps[position] | dict(repair.keys)
        return replace(repair, keys={"follow": steps}) if repair.keys else repair
    return None


def _as_suggested(
    own: Repair,
    suggested: Mapping[str, Any],
    keys: dict[str, object],
    document: Document,
    deadline: Deadline,
) -> Repair:
    """The same selectors as its sibling's, where they give what its own would."""
    page = tried(keys | dict(suggested), document, deadline) if own.keys else None
    return replace(own, keys=suggested) if page and page.items == own.items else own
