"""Repairing a text watch: the element that holds its old lines, and little else."""

from collections import Counter
from difflib import SequenceMatcher

from scrapline.domain.spec.repairs import Repair, RepairVerdict
from scrapline.learn.discover.articles import removals_of
from scrapline.learn.discover.columns import Keys
from scrapline.learn.inducer import selector_for_all
from scrapline.learn.repair.case import Case, matches
from scrapline.page.outline import Element, Outline

_BOXES_TRIED, _SENTENCE = 3, 45
_SURE, _PLAUSIBLE = 0.85, 0.4  # the share of the old text that is kept, and of the new that is old


def repair_text(case: Case) -> Repair:
    watch, outline = case.recipe.text_watch, case.outline
    assert watch
    if not (watch.select and outline):
        return Repair(verdict="none", reason="It has no `text.select` to repair.")
    old = case.past.items[0]["text"]
    readings = [(keys, case.items_by(keys)) for keys in _candidates(case, outline, old)]
    scored = [(_overlap(old, items[0]["text"]), keys, items) for keys, items in readings if items]
    overlap, keys, items = max(scored, key=lambda one: one[0], default=(0, {}, []))
    if overlap < _PLAUSIBLE:
        return Repair(verdict="none", reason="Little of its text is on the page.")
    reason = f"{overlap:.0%} of the text is the same as before."
    doubt = _doubt(case, outline, keys, old, items[0]["text"])
    verdict: RepairVerdict = "sure" if overlap >= _SURE and not doubt else "proposed"
    return case.repair(verdict, f"{reason} {doubt or ''}".strip(), keys, items)


def _doubt(case: Case, outline: Outline, keys: Keys, old: str, new: str) -> str | None:
    """A new design and a new paragraph look alike at a text's edges."""
    nodes = matches(case.document.root, keys["text"]["select"])
    box = outline.element_at(nodes[-1].identity) if nodes else None
    was, lines = _old_box(case), new.splitlines()
    edges = zip((lines[0], lines[-1]), (old.splitlines()[0], old.splitlines()[-1]), strict=True)
    is_built_alike = box and was and _parts(box) <= _parts(was)
    if not is_built_alike and any(_is_new(line, former, old) for line, former in edges):
        return "But it starts or ends with a new line, which may belong to the design."
    seen_before = case.past.document.visible_text if case.past.document else old
    neighbours = (
        {_kind(e) for e in was.parent.children if e is not was} if was and was.parent else ()
    )
    for other in box.parent.children if box and box.parent else ():
        is_content = not (other is box or other.is_furniture or other.is_beside or other.is_hidden)
        is_content &= not (other.classes and _kind(other) in neighbours)
        beside = outline.node_of(other).lines(set()) if is_content else ()
        if any(
            len(line) >= _SENTENCE and line not in seen_before and line not in new
            for line in beside
        ):
            return "But new text stands beside it, which may belong to it."
    return None


def _is_new(line: str, former: str, old: str) -> bool:
    """And not the old line at that edge, edited, as its date often is."""
    is_edited = SequenceMatcher(None, line, former[: 2 * _SENTENCE]).ratio() > 0.6
    return len(line) < _SENTENCE and line not in old.splitlines() and not is_edited


def _old_box(case: Case) -> Element | None:
    if (old := case.old_outline) is None:
        return None
    nodes = matches(old.page.root, case.keys["text"]["select"])
    return old.element_at(nodes[-1].identity) if nodes else None


def _kind(element: Element) -> tuple[str, ...]:
    return element.tag, *element.classes[:1]


def _parts(box: Element) -> set[tuple[str, ...]]:
    """The kinds of element in it. With no new one, no design has come into the text."""
    return {_kind(element) for element in box.outline.inside(box)[1:]}


def _candidates(case: Case, outline: Outline, old: str) -> list[Keys]:
    stored = case.keys["text"]
    known = _known_sizes(outline, " ".join(old.split()))

    def worth(element: Element) -> float:
        return known[element.index] - 0.5 * (element.size - known[element.index])

    def is_new(element: Element) -> bool:
        """What the redesign put beside the text, or what `remove` no longer finds."""
        return not known[element.index] and (element.is_furniture or element.is_beside)

    watches, heading = [stored], outline.heading
    for box in sorted(outline.elements, key=lambda e: (-worth(e), -e.index))[:_BOXES_TRIED]:
        if not (css := selector_for_all(outline, [box])):
            continue
        if heading and known[heading.index] and not box.holds(heading):
            css = f"{selector_for_all(outline, [heading]) or 'h1'}, {css}"
        removed = [*stored.get("remove", ()), *removals_of(outline, box, is_new)]
        rest = {key: value for key, value in stored.items() if key not in ("select", "remove")}
        watches.append({"select": css} | ({"remove": removed} if removed else {}) | rest)
    return [{"text": watch} for watch in watches]


def _known_sizes(outline: Outline, old: str) -> list[int]:
    """For each element, how much of its text the old text has too."""
    words = set(old.split())
    known = [0] * len(outline.elements)
    for element in reversed(outline.elements):
        if element.own_size and not element.is_hidden:
            own = element.node.text(deep=False).split()
            pairs = [" ".join(own[i : i + 3]) for i in range(0, len(own), 3)]
            if sum(word in words for word in own) * 2 > len(own) and any(
                p in old for p in pairs[:20]
            ):
                known[element.index] += element.own_size
        if element.parent:
            known[element.parent.index] += known[element.index]
    return known


def _overlap(old: str, new: str) -> float:
    before, after = Counter(old.split()), Counter(new.split())
    return (before & after).total() / max(before.total(), after.total())
