"""Weaker signs of stock, for a priced product that neither declares nor shows any by its heading.

Many shops add their button by script, or put it far down the markup.
"""

import re

from scrapline.page.subject import Subject
from scrapline.page.values.stock import in_stock, invites_buying

_STATED = (
    '[itemprop=availability], meta[name*="availability" i], meta[property*="availability" i], '
    "[data-availability]"
)
_IN_A_SCRIPT = re.compile(
    r"""["'](\w{0,12}(?:in_?stock|sold_?out|out_?of_?stock)|availability|available"""
    r"""|(?:stock|availability)_?status)\\?["']\s*:\s*\\?["']?([\w:/. -]{1,40})""",
    re.I,
)
_CART = 'form:is([action*="cart" i], [action*="basket" i], [action*="warenkorb" i])'
_WAYS_TO_ORDER = (
    # A form that holds a notice in the place of its button offers nothing.
    f'{_CART}:not(:has([class*="alert" i], [class*="notice" i], [role=alert], p)), '
    f"{_CART} :is(button, input:not([type=hidden])), "
    'input[name*="quantity" i], input[name*="qty" i], select[name*="quantity" i], '
    'select[name*="qty" i], [class*="addtocart" i], [class*="add-to-cart" i], [id*="addtocart" i]'
)
_DISPATCH = re.compile(
    r"\b(ships|dispatched|delivered|delivery|get it|arrives)( \w+)? (in|within|by|today|tomorrow)\b"
    r"|order within|ready to ship|place bid|lieferzeit|lieferung (in|bis|am)|expédié|livré"
    "|entrega en|recíbelo|spedito|consegna (in|entro)|morgen in huis|leveranstid|wysyłka w",
    re.I,
)
_LONGEST, _LONGEST_SCRIPT = 80, 300_000
_NEAR, _FAR = 120, 600  # texts from the heading


def stock_by_traces(subject: Subject, *, has_dead_button: bool) -> bool | None:
    page = subject.outline.page
    stated = (
        " ".join(value or "" for name, value in tag.attributes.items() if name != "class")
        + f" {tag.text()[:_LONGEST]}"
        for tag in page.tree.css(_STATED)
    )
    # Other products have theirs too, so these count only if all of them agree.
    if len(answers := set(map(in_stock, stated)) - {None}) == 1:
        return answers.pop()
    scripts = (script.text()[:_LONGEST_SCRIPT] for script in page.tree.tags("script"))
    found = (pair for script in scripts for pair in _IN_A_SCRIPT.findall(script))
    answers = {_meaning(*pair) for pair in set(found)} - {None}
    if has_dead_button:
        return answers.pop() if len(answers) == 1 else None
    near = [text for text in subject.texts_after_heading(_NEAR) if len(text) <= _LONGEST]
    if answers == {False} or any(in_stock(text) is False for text in near):
        return None
    start = subject.start or 0
    around = set(subject.texts[max(0, start - _NEAR) : start + _FAR])
    is_offered = (
        answers == {True}
        or any(map(_DISPATCH.search, near))
        or any(len(text) <= _LONGEST and invites_buying(text) for text in around)
        or page.tree.css_first(_WAYS_TO_ORDER) is not None
    )
    return True if is_offered else None


def _meaning(key: str, value: str) -> bool | None:
    """A text under a key such as `soldOut` is a translation, and says nothing of this product."""
    if value.strip() in ("true", "false"):
        return (value.strip() == "true") != ("out" in key.lower())
    return in_stock(value) if key.lower().endswith(("availability", "status")) else None
