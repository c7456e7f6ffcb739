"""Values that have a field's shape, but are something else: another fact, or another thing's."""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from scrapline.learn.labels import LONGEST_LABEL, label_of
from scrapline.learn.repair.places import bare_words
from scrapline.learn.repair.profiles import Fit, Profile
from scrapline.page.outline import HEADINGS, Element

_OF_ANY_PRICE = frozenset(
    "price prices our your now only just today sale special offer current new from for the buy "
    "total pay you online incl vat preis jetzt nur unser prix precio prezzo prijs".split()
)
_SMALL_BOX = 120  # characters beside the value


class Strangers:
    """As the old page shows them, in which `old` held the field."""

    def __init__(self, old: Element) -> None:
        self._old, self._outline, self._label = old, old.outline, bare_words(label_of(old))

    def include(self, profile: Profile, fit: Fit) -> bool:
        return any(
            self._was_there(element)
            or (not fit.told and self._has_anothers_label(element))
            or (profile.kind == "money" and self._is_of_another_thing(element))
            for element in fit.column.elements
        )

    def has_its_label(self, element: Element) -> bool:
        """Its own, or that of the small box which it is in."""
        boxes = (e for e in islice(element.lineage(), 2) if e.size < element.size + LONGEST_LABEL)
        return bool(self._label) and any(bare_words(label_of(e)) == self._label for e in boxes)

    def _was_there(self, element: Element) -> bool:
        """Whether the old page had it too, beside the field."""
        said = self._said_of(element)
        return any(
            self._said_of(one) & said
            for one in self._by_text.get(element.text, ())
            if not (one.holds(self._old) or self._old.holds(one))
        )

    def _has_anothers_label(self, element: Element) -> bool:
        """Such as "Prep time", which the old page had beside the field's "Total time"."""
        label = bare_words(label_of(element))
        is_its_own = set(self._label.split()) <= set(label.split())
        return bool(label) and not is_its_own and label in self._labels

    def _is_of_another_thing(self, element: Element) -> bool:
        """Of a price: whether a name leads up to it that the field never had before it."""
        new = _lead(element) - _lead(self._old) - _OF_ANY_PRICE
        subjects = (one.heading for one in (self._outline, element.outline))
        return len(new.difference(*(bare_words(e.text).split() for e in subjects if e))) > 1

    @staticmethod
    def _said_of(element: Element) -> set[str]:
        said = bare_words(label_of(element)), bare_words(element.text_before), element.hint
        return set(filter(None, said))

    @cached_property
    def _by_text(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self._outline.elements:
            if 0 < element.size < self._old.size + _SMALL_BOX and not element.is_hidden:
                found[element.text].append(element)
        return found

    @cached_property
    def _labels(self) -> set[str]:
        return {bare_words(label_of(one[-1])) for one in self._by_text.values()}


def is_one_of_several(element: Element) -> bool:
    """In a small box with a title or a picture, among others like it: a card of something else."""
    for outer in [element, *element.ancestors()][:5]:
        if outer.size > 400 or outer.parent is None or outer.tag == "h1":
            return False
        has_a_title = any(child.tag in HEADINGS for child in outer.children)
        is_a_card = has_a_title or (outer.images and outer.links and len(outer.shape) > 2)
        alike = (
            e for e in outer.parent.children[:20] if (e.tag, e.shape) == (outer.tag, outer.shape)
        )
        if is_a_card and sum(1 for _ in alike) > 1:
            return True
    return False


def _lead(element: Element) -> set[str]:
    """The words before its figure: in its own line, and in a title or link just before that."""
    outline, line = element.outline, element
    for outer in islice(element.ancestors(), 3):
        has_the_subject = outline.heading and outer.holds(outline.heading)
        if has_the_subject or outer.size > element.size + _SMALL_BOX:
            break
        line = outer
    texts = [*outline.texts[line.position : element.position], _before_a_figure(element.text)]
    if line.position and (before := outline.holder_of(line.position - 1)):
        is_a_title = any(e.tag in HEADINGS for e in islice(before.lineage(), 2))
        texts += [before.text] if is_a_title else []
    return set(bare_words(" ".join(texts)).split())


def _before_a_figure(text: str) -> str:
    return next((text[:at] for at, character in enumerate(text) if character.isdigit()), "")
