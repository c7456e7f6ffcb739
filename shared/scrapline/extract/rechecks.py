"""Which followed pages are read again in every run, although their item has not changed."""

import re

from scrapline.domain.alerts.rules import filter_of, rules_of
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe

_DOCUMENT_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OF_A_PAGE = re.compile(r"[/+](x?html|json|xml)\b", re.I)
_NAMED_AS_A_DOCUMENT = re.compile(r"\.(pdf|xlsx?|[ct]sv|ics|txt)($|[?#])", re.I)


def named_steps(recipe: Recipe) -> set[int]:
    """The steps with a field that a rule, `where` or `watch` names, and those that lead to them."""
    rules = filter(None, [*rules_of(recipe), filter_of(recipe)])
    names = {*recipe.watch, *(n for r in rules for c in r.conditions for n in (c.field, c.other))}
    own, steps = set(recipe.own_field_types or ()), set()
    for index, step in reversed(list(enumerate(recipe.follow))):
        if not (names - own).isdisjoint(step.field_types):
            steps.add(index)
            names.add(step.source)
    return steps


def is_document(page: Snapshot) -> bool:
    """A file such as a PDF, a workbook or a CSV, and not a web page or an API's answer."""
    start = page.body[:1000].lstrip()
    if start.startswith(_DOCUMENT_STARTS):
        return True
    return not (_OF_A_PAGE.search(page.content_type) or start.startswith((b"<", b"{", b"[")))


def is_named_as_a_document(address: str) -> bool:
    return _NAMED_AS_A_DOCUMENT.search(address) is not None
