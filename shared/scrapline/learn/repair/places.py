"""Which element of a page is the one that an earlier page had, by what stands around it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from scrapline.domain.spec.recipe import Field
from scrapline.learn.inducer import is_positional
from scrapline.learn.labels import (
    column_heading,
    first_row_around,
    is_newest,
    label_before,
    label_of,
    leading_words,
    wrappers,
)
from scrapline.learn.repair.case import matches
from scrapline.page.documents.document import Node
from scrapline.page.outline import Element, Outline
from scrapline.page.prices.field import is_former_price, price_in_force

_ANCESTORS, _MOST_COMPARED, _LONGEST = 6, 300, 200
_CLEARLY = 0.4  # more alike
_AT_AN_END = re.compile(r"(?<!t[dh]):(first|last)-|\[last\(\)]")
_BESIDE_ANOTHER = re.compile(r"[+~](?!=)")


@dataclass(frozen=True, slots=True)
class Place:
    """All words are without their figures, which move by themselves."""

    element: Element
    kinds: tuple[str, ...]  # its own and its ancestors'
    label: str
    heading: str  # of its column
    before: str
    after: str
    words: str
    has_stayed: bool = False  # as many places have its text on one page as on the other

    @classmethod
    def of(cls, element: Element) -> "Place":
        outline = element.outline
        following = outline.elements[element.end : element.end + 1]
        after = outline.texts[following[0].position :][:1] if following else []
        lineage = islice(element.lineage(), _ANCESTORS)
        return cls(
            element,
            tuple(f"{e.tag}#{e.attributes.get('id')}.{e.classes}" for e in lineage),
            label=bare_words(label_of(element)),
            heading=bare_words(column_heading(element)),
            before=bare_words(element.text_before),
            after=bare_words("".join(after)),
            words=bare_words(element.text),
        )

    def likeness(self, other: "Place") -> float:
        """A label says most. The value says nothing if it may have changed."""
        kinds = sum(a == b for a, b in zip(self.kinds, other.kinds, strict=False))
        return (
            3 * (self.label == other.label)
            + 3 * (self.heading == other.heading)
            + 3 * kinds / max(len(self.kinds), len(other.kinds))
            + (self.before == other.before)
            + 0.5 * (self.after == other.after)
            + 0.5 * (self.words == other.words)
            + 2 * (self.has_stayed and self.element.text == other.element.text)
        )


@dataclass(frozen=True, slots=True)
class Move:
    label: str  # that the value had
    to: Element | None  # where it is now, if anywhere


def move_of(field: Field, old: Outline, new: Outline) -> Move | None:
    """For a lone item's field: None unless its selectors have come to pick another element."""
    (was, then), (has, now) = (picked(field, side, side.page.root) for side in (old, new))
    is_counted = any(map(is_positional, field.sources))
    is_placed = is_counted or any(map(_BESIDE_ANOTHER.search, field.sources))
    if was and has and not field.all and _has_become_a_teaser(was, has):
        return Move(label_of(was), None)
    if was is None or field.all or not (is_placed or then > 1 or now > 1):
        return None
    if has and _both_head_their_list(field, was, has):
        return None
    before, after, label = Place.of(was), Place.of(has) if has else None, label_of(was)
    is_relabelled = bool(after and is_counted and _is_relabelled(before, after))
    if has and has.text == was.text and not is_relabelled:
        return None
    olds, news = (_places_like(was, side) for side in (old, new))
    if not is_placed:  # then it can only have taken one of its matches for another
        olds, news = _matching(field, old, olds), _matching(field, new, news)
    texts = [Counter(one.element.text for one in side) for side in (olds, news)]

    def weighed(place: Place) -> Place:
        text = place.element.text
        return replace(place, has_stayed=texts[0][text] == texts[1][text])

    olds, news = list(map(weighed, olds)), list(map(weighed, news))
    before, after = weighed(before), weighed(after) if after else None
    heir = _counterpart(before, news, olds, rather_than=after)
    if after is None:
        return Move(label, heir.element) if heir and label and heir.label == before.label else None
    # The old value stands as it did, and what is picked is of another kind, or one more of its own.
    twins = [[one.element.text for one in side if _is_twin(one, before)] for side in (olds, news)]
    is_another = len(twins[1]) > len(twins[0]) or not _is_twin(after, before)
    is_crowded_out = is_another and was.text in twins[0] and Counter(twins[0]) <= Counter(twins[1])
    is_crowded_out |= _has_pushed_it_on(after.element, was)
    if heir or is_relabelled or is_crowded_out or _counterpart(after, olds, news, before):
        return Move(label, heir.element if heir and heir.label == before.label else None)
    return None


def picked(field: Field, outline: Outline, scope: Node) -> tuple[Element | None, int]:
    """The element that a field reads, and of how many matches it is the first."""
    found = _matches_of(field, scope)
    shown = ([node for node in nodes[:20] if node.is_shown(price=True)] for nodes in found)
    if not (nodes := next(filter(None, shown), found[0] if found else [])):
        return None, 0
    node = price_in_force(nodes[0], nodes) if field.type == "money" else nodes[0]
    element, first = (outline.element_at(one.identity) for one in (node, nodes[0]))
    return first if first and element and first.holds(element) else element, len(nodes)


def _matches_of(field: Field, scope: Node) -> list[list[Node]]:
    """The elements, for each of its selectors that has any."""
    sources = (re.sub(r"\s*/?@[\w-]+$", "", source) or ":scope" for source in field.sources)
    return [nodes for source in sources if (nodes := matches(scope, source))]


def _matching(field: Field, outline: Outline, places: list[Place]) -> list[Place]:
    found = {node.identity for nodes in _matches_of(field, outline.page.root) for node in nodes}
    return [place for place in places if place.element.node.mem_id in found]


def bare_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", text[:_LONGEST].casefold()))


def _has_become_a_teaser(was: Element, has: Element) -> bool:
    """As when the only price that is left stands by a link, under "Customers also bought"."""
    if not has.is_beside or was.is_beside or has.text == was.text:
        return False
    is_in_place = [one.tag for one in was.lineage()] == [one.tag for one in has.lineage()]
    is_by_a_link = any(one.links for one in islice(has.lineage(), 3) if one.tag != "body")
    return is_by_a_link and not is_in_place


def _both_head_their_list(field: Field, was: Element, has: Element) -> bool:
    """Whoever watches the newest story, or asks for the first row, wants the next one too."""
    rows = first_row_around(was), first_row_around(has)
    is_asked_for = any(_AT_AN_END.search(one) and ":nth-" not in one for one in field.sources)
    if is_asked_for and all(_is_in_a_row(one) for one in (was, has)):
        return True
    if not (rows[0] and rows[1] and rows[0].parent and rows[1].parent):
        return False
    is_one_list = Place.of(rows[0].parent).kinds == Place.of(rows[1].parent).kinds
    is_another_fact = leading_words(was) != leading_words(has) and ":" in was.text
    return is_one_list and is_newest(was) and is_newest(has) and not is_another_fact


def _is_in_a_row(element: Element) -> bool:
    if re.search(":$", label_of(element)) or element.tag == "dd":
        return False
    rows = ("li", "tr", "article")
    return bool(first_row_around(element)) or any(e.tag in rows for e in element.lineage())


def _has_pushed_it_on(has: Element, was: Element) -> bool:
    """Whether it is a new block between a label and its value."""
    new, old = (wrappers(one)[-1] for one in (has, was))
    if not (new.parent and old.parent and label_before(old)):
        return False

    def count(among: Element) -> int:
        alike = (e for e in among.children if (e.tag, e.classes) == (old.tag, old.classes))
        return sum(e.text == old.text and not is_former_price(e.node) for e in alike)

    is_longer = len(new.parent.children) > len(old.parent.children)
    return is_longer and count(new.parent) >= count(old.parent)


def _is_twin(place: Place, of: Place) -> bool:
    is_the_same = (place.kinds, place.label, place.heading) == (of.kinds, of.label, of.heading)
    return is_the_same and not is_former_price(place.element.node)


def _is_relabelled(before: Place, after: Place) -> bool:
    """A label may gain or lose a word, as "Price" does in a sale."""
    pairs = (before.label, after.label), (before.heading, after.heading)
    for was, has in ((set(one.split()), set(two.split())) for one, two in pairs):
        if was and has and not (was <= has or has <= was):
            return True
    return False


def _places_like(element: Element, outline: Outline) -> list[Place]:
    alike = [
        one
        for one in outline.elements
        if one.tag == element.tag and one.size <= 3 * element.size + _LONGEST
        if bool(one.size) == bool(element.size) and one.is_hidden <= element.is_hidden
    ]

    def remoteness(one: Element) -> tuple[bool, bool, int]:
        return (
            one.text != element.text,
            one.classes != element.classes,
            abs(one.index - element.index),
        )

    alike.sort(key=remoteness)
    return [Place.of(one) for one in alike[:_MOST_COMPARED]]


def _counterpart(
    place: Place, across: list[Place], fellows: list[Place], rather_than: Place | None
) -> Place | None:
    """The place on the other page that is clearly more like this one, and like no other as much."""
    least = place.likeness(rather_than) + _CLEARLY if rather_than else 0
    for other in sorted(across, key=place.likeness, reverse=True)[:5]:
        if (alike := place.likeness(other)) < least:
            break
        is_struck = is_former_price(other.element.node) > is_former_price(place.element.node)
        is_its_like = other.kinds[0] == place.kinds[0] or other.label == place.label != ""
        if is_its_like and not is_struck and all(other.likeness(one) <= alike for one in fellows):
            return other
    return None
