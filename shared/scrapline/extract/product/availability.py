"""What a product page shows of its stock: notices, and whether there is a way to buy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from scrapline.page.documents import visible
from scrapline.page.outline import Element
from scrapline.page.subject import Subject
from scrapline.page.values.stock import in_stock, invites_buying, says_sold_out
from scrapline.page.words import words

_STOCK = words("stock|availability|inventory")
_BUYING = words(
    "add ?(to|2)? ?(cart|basket|bag)|atc|buy( ?(now|button|btn))?|to ?(cart|basket)|button cart"
)
_VARIANT = words("swatch(es)?|sizes?|colou?rs?|options?|variants?")
_ANOTHER_SUBJECT = re.compile(
    r"pick ?up|collect|in[ -]stores?|financ|klarna|colou?rs|sizes?\b|reviews?|shipping|delivery"
    r"|payments?|offers?\b|warranty|filiale|magasin|\?$",
    re.I,
)
_WAITING = re.compile(
    r"\b(select|choose|pick|loading|w[äa]hlen?|auswählen|choisi|sélection|selecci|elige|scegli"
    "|selezion|selecione|kies|välj|wybierz|выберите)",
    re.I,
)
_CONTROLS = (
    "button, input[type=submit], input[type=button], input[type=image], a[class], a[id], "
    "[role=button], [onclick]"
)
_LABELS = ("aria-label", "alt", "title")
_TEXTS_BEFORE, _TEXTS_AFTER, _CONTROLS_AFTER = 3, 80, 250
_LONGEST = 60
_HAS_WORDS = re.compile(r"[^\W\d]{2}")


# The patterns are slow, and a page repeats its labels. Many are only a figure or a mark.
@lru_cache(maxsize=512)
def _says(text: str) -> bool | None:
    return in_stock(text) if _HAS_WORDS.search(text) else None


@lru_cache(maxsize=512)
def _invites(text: str) -> bool:
    return invites_buying(text)


@dataclass(slots=True)
class ShownStock:
    notices: list[bool] = field(default_factory=list)  # in elements that are meant for them
    buttons: list[bool] = field(default_factory=list)  # whether each lets a visitor buy
    remarks: list[bool] = field(default_factory=list)  # anywhere else
    has_dead_button: bool = False  # which may only be waiting for a size to be chosen
    is_waiting: bool = False  # that button says so
    sold_out_at: int | None = None  # where the page first says so, among the outline's texts

    def answer(self, *, priced: bool) -> bool | None:
        if self.notices or self.buttons:
            return (self.notices or self.buttons)[0]
        if self.remarks and (priced or self.sold_out_at is not None):
            return self.remarks[0]
        if self.is_waiting and priced:
            return True
        return False if self.has_dead_button and not priced else None

    @property
    def cannot_be_bought(self) -> bool:
        """Firmly enough to overrule declared data. Themes hide "Sold out" on every page."""
        if any(self.buttons) or any(self.notices):
            return False
        is_said = self.sold_out_at is not None
        return bool(self.buttons or self.notices) or (is_said and self.has_dead_button)


def shown_stock(subject: Subject) -> ShownStock:
    found, texts = ShownStock(), list(_texts(subject))
    for index, text, own in texts:
        answer = None if _invites(text) else _says(text)
        if answer is None or any(node.tag == "button" for node in own[:3]):
            continue
        is_notice = any(_STOCK.search(node.hint) for node in own[:2])
        if not says_sold_out(text) and _ANOTHER_SUBJECT.search(text) and not (is_notice and answer):
            continue
        (found.notices if is_notice else found.remarks).append(answer)
        if found.sold_out_at is None and (says_sold_out(text) or (is_notice and not answer)):
            found.sold_out_at = index
    for index, control in _controls(subject):
        label = control.text or next(filter(None, map(control.attributes.get, _LABELS)), "")
        if len(label) > _LONGEST:
            continue
        names = f"{control.hint} {control.attributes.get('name', '').replace('-', ' ')}"
        invites = _invites(label)
        is_for_buying = invites or bool(_BUYING.search(names))
        if control.tag == "a" and not (is_for_buying or _is_disabled(control)):
            continue
        # A link that buys leads away, as a link to another product does.
        if not _is_its_own(subject, subject.own_lineage(control)[1:]):
            continue
        if not invites and _says(label) is False:
            if is_for_buying or (control.tag != "a" and not _is_one_variant(subject, control)):
                found.buttons.append(False)
                found.sold_out_at = index if found.sold_out_at is None else found.sold_out_at
        elif _is_disabled(control):
            is_worded = len(label) > 3 and not _is_one_variant(subject, control)
            found.has_dead_button |= is_for_buying or is_worded
            found.is_waiting |= _WAITING.search(label) is not None
        elif is_for_buying:
            found.buttons.append(True)
    # Words with no button of their own, such as a link's.
    if not found.buttons and not found.has_dead_button:
        found.buttons += [True for _, text, _ in texts if invites_buying(text)][:1]
    found.buttons.sort(reverse=True)  # one way to buy is enough
    if any(found.buttons):
        found.sold_out_at = None if all(found.notices) else found.sold_out_at
    return found


def _texts(subject: Subject) -> Iterator[tuple[int, str, list[Element]]]:
    if subject.start is None:
        return
    after = range(subject.start, min(subject.start + _TEXTS_AFTER, subject.end))
    for index in (*after, *range(max(0, subject.start - _TEXTS_BEFORE), subject.start)):
        text = subject.texts[index]
        if len(text) <= _LONGEST and _says(text) is not None:
            own = subject.own_lineage(subject.outline.holder_of(index))
            # A label is one size or colour.
            if _is_its_own(subject, own) and not any(n.tag == "label" for n in own):
                yield index, text, own


def _controls(subject: Subject) -> Iterator[tuple[int, Element]]:
    if subject.start is None:
        return
    outline, last = subject.outline, min(subject.start + _CONTROLS_AFTER, subject.end)
    for node in outline.page.tree.css(_CONTROLS):
        is_near = outline.position_of(node) in range(subject.start, last + 1)
        if not (is_near and (control := outline.element_of(node))) or control.is_concealed:
            continue
        yield control.position, control


def _is_its_own(subject: Subject, own: list[Element]) -> bool:
    return not any(node.is_concealed or subject.is_elsewhere(node) for node in own)


def _is_one_variant(subject: Subject, control: Element) -> bool:
    own = subject.own_lineage(control)[:2]
    return any(_VARIANT.search(node.hint) for node in own)


def _is_disabled(control: Element) -> bool:
    return "disabled" in control.classes or any(
        "disabled" in node.attrs or node.attrs.get("aria-disabled") == "true"
        for node in visible.lineage(control.node)
        if node.tag in ("button", "input", "a", "fieldset")
    )
