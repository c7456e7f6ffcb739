"""Whether a listing that was found is surely the old one."""

from collections.abc import Hashable, Sequence

from scrapline.domain.items import Item, comparable, name_of
from scrapline.domain.spec.repairs import RepairVerdict
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.groups import Group
from scrapline.learn.repair.case import Case
from scrapline.learn.repair.profiles import Fit, essential
from scrapline.learn.tables import is_heading_row
from scrapline.page.outline import HEADINGS

RETURNING = 0.6  # of the old rows, for a repair to be sure
_FEWEST, _MOST, _FAR_MORE = 0.6, 1.5, 3  # rows, for each old one
_FEWEST_NAMED = 0.15
_CLOSE, _LOOKED_FOR = 0.05, 500
_PLAUSIBLE = 0.75  # the score of a list in which no old row is left


def judge_listing(
    case: Case,
    old: list[Item],
    keys: Keys,
    items: list[Item],
    score: float,
    rivals: Sequence[tuple[float, list[Item]]],  # each with how far it is behind
    group: Group | None,
) -> tuple[RepairVerdict, str]:
    # Of a listing with pages, only the first is here to be judged.
    expected = len(old) if case.past.pages == 1 else min(len(items), len(old))
    back = returned(old, items)
    count = f"{back} of its {expected} items are there again, unchanged."
    if back < RETURNING * expected:
        if back and len(items) < _FEWEST * expected:
            return "none", "The page has only a few of its items, as a teaser would."
        if back and len(items) > _FAR_MORE * expected and back < _CLOSE * len(items):
            return "none", "The likeliest list on the page is far longer, and mostly of others."
        if score < _PLAUSIBLE and not back:
            return "none", "Nothing on the page looks like its items."
        return (
            "proposed",
            f"Only {count}" if back else "These look like its items, with other values.",
        )
    doubt = _doubt(old, items, rivals, group, expected) or _boundary_doubt(
        case, old, keys, items, group
    )
    if doubt:
        return "proposed", f"{count} {doubt}"
    return "sure", count


def objection_to(
    case: Case, items: list[Item], fits: Sequence[Fit], group: Group | None
) -> str | None:
    """To a list with no old item in it. That its values have the right shape is not enough."""
    if any(fit.told >= RETURNING for fit in fits):
        return None
    count, ratio = len(items), len(items) / case.old_count
    # Named columns make a list the same one, though its pages are now of another length.
    is_named = sum(fit.named > 0.2 or fit.role > 0.6 for fit in fits) > 1
    fewest = _FEWEST_NAMED if is_named or any(fit.kept > 0.5 for fit in fits) else 1 / _FAR_MORE
    if not fewest < ratio < _FAR_MORE + 0.5 or count == 1 < case.old_count - 1:
        return f"It had {case.old_count} items, and the likeliest list on the page has {count}."
    if group and _was_beside_the_list(case, group):
        return "The likeliest list on the page was there before, beside its own."
    return None


def _was_beside_the_list(case: Case, group: Group) -> bool:
    if (old := case.old_outline) is None:
        return False
    rows = filter(None, (old.element_at(scope.identity) for scope in case.old_scopes))
    own = {element for row in rows for element in old.inside(row)}
    sizes = {row.size for row in group.rows}
    others = {e.text for e in old.elements if e.size in sizes and e not in own}
    return bool(own) and sum(row.text in others for row in group.rows) > len(group.rows) / 2


def returned(old: Sequence[Item], items: Sequence[Item]) -> int:
    """How many of the old items are among these, whole."""
    names = list(items[0]) if items else []
    found = {_whole(item, names) for item in items}
    return sum(_whole(item, names) in found for item in old)


def _whole(item: Item, names: list[str]) -> Hashable:
    return comparable([item.get(name) for name in names])


def _doubt(
    old: list[Item],
    items: list[Item],
    rivals: Sequence[tuple[float, list[Item]]],
    group: Group | None,
    expected: int,
) -> str | None:
    if len(items) < _FEWEST * expected:
        return "But the list is much shorter."
    # More rows are a longer list only if nothing sets the new ones apart from the old.
    if group and len(group.rows) == len(items):
        known = {_whole(item, list(item)) for item in old}
        pairs = [
            (row, _whole(item, list(old[0])) in known)
            for row, item in zip(group.rows, items, strict=True)
        ]
        homes = {row.parent for row, is_old in pairs if is_old}
        if any(row.parent not in homes for row, _ in pairs) and len(homes) == 1:
            return "But some rows stand apart from those, and may be another list."
    elif len(items) > _MOST * expected:
        return "But the list is much longer."
    if _are_dressed_differently(old, items):
        return "But some values are now written in another way, which would be reported as changes."
    back = returned(old, items)
    if any(
        returned(old, its) > back
        or (gap < _CLOSE and returned(old, its) == back and len(its) < len(items))
        for gap, its in rivals
    ):
        return "But another list on the page fits as well."
    lost = [
        name
        for name in items[0]
        if any(o.get(name) is not None for o in old) and all(i[name] is None for i in items)
    ]
    return f"But {lost[0]} was not found." if lost else None


def _boundary_doubt(
    case: Case, old: list[Item], keys: Keys, items: list[Item], group: Group | None
) -> str | None:
    """The commonest mistake is where the list begins and ends."""
    then = case.past.document and tried({**case.keys, **keys}, case.past.document, case.deadline)
    if (
        then
        and returned(then.items, case.past.items)
        < len(then.items)
        > returned(case.past.items, then.items)
        > 0
    ):
        return "But on the old page these selectors would have given other items too."
    names, text = {name_of(item) for item in items}, case.document.visible_text
    if any(
        (name := name_of(item)) and name not in names and name in text for item in old[:_LOOKED_FOR]
    ):
        return "But some of the old items are elsewhere on the page."
    if group is None or len(group.rows) != len(items):
        return None
    rows, parent = set(group.rows), group.rows[0].parent
    siblings = parent.children if parent else []
    if any(
        one not in rows and one.size and not is_heading_row(one) and group.likeness(one) > 0.6
        for one in siblings
    ):
        return "But rows like them were left out."
    known = {_whole(item, list(items[0])) for item in old}
    last_old = max(
        row.index
        for row, item in zip(group.rows, items, strict=True)
        if _whole(item, list(items[0])) in known
    )
    if any(one.tag in HEADINGS and last_old < one.index < group.rows[-1].index for one in siblings):
        return "But a heading parts the old rows from the others, which may be another list."
    return None


def _are_dressed_differently(old: Sequence[Item], items: Sequence[Item]) -> bool:
    names = list(items[0])
    found = {tuple(essential(item.get(name)) for name in names) for item in items}
    alike = sum(tuple(essential(item.get(name)) for name in names) in found for item in old)
    return alike - returned(old, items) > 0.1 * len(old)
