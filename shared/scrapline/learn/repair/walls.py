"""Pages that stand in the way of the real one. Nothing is to be learned from them."""

import re

from scrapline.learn.repair.case import Case

_SHORT = 1500  # characters of content; a longer page may hold these words for any reason
_SIGN_IN = re.compile(r"\b(log ?in|sign ?in|anmeld\w+|connexion|iniciar sesión|accedi)\b", re.I)
_WALLS = {
    "an error": r"\b(not found|404|50[023]|went wrong|an error|unavailable|maintenance|try again"
    r"|(can.?t|cannot|could ?n.t|could not) (be )?f[io]u?nd|no longer (exists|available)"
    r"|has moved|does ?n.t exist|access denied"
    r"|nicht gefunden|introuvable|no encontrada)\b",
    "a login": r"\b(log ?in|sign ?in|anmelden|connectez-vous) (to|required|with|um|pour)\b",
    "a consent wall": r"\b(accept (all|cookies)|consent|your privacy"
    r"|cookie (settings|preferences))\b",
    "a teaser": r"\b(subscribe|register|become a member|upgrade) (now |today )?to "
    r"(continue|read|see|view|unlock|get)|subscribers only|members only|continue reading\b",
    "an empty list": r"\b(no (results|items|products|records|matches)|nothing (was )?found)\b",
}


def is_merely_empty(case: Case) -> bool:
    """Whether what held its rows is there by the same id, with nothing in it."""
    old, new = case.old_outline, case.outline
    row = old.element_at(case.old_scopes[0].identity) if old and case.old_scopes else None
    name = row.parent.attributes.get("id") if row and row.parent else None
    boxes = [e for e in new.elements if e.attributes.get("id") == name] if new and name else []
    return bool(boxes) and not boxes[0].size


def wall_in(case: Case) -> str | None:
    """What the page is instead, if it says so, and did not say so before."""
    outline, old = case.outline, case.past.document
    if outline is None:
        return None
    content = [e for e in outline.elements if not (e.is_furniture or e.is_beside or e.is_hidden)]
    headline = f"{case.document.title} {outline.heading.text if outline.heading else ''}"
    is_short = sum(e.own_size for e in content if e.tag != "a") < _SHORT
    said = " ".join(
        [headline, *(e.node.text(deep=False) for e in content if is_short and e.own_size)]
    )
    said_before = f"{old.title} {old.visible_text}".casefold() if old else ""
    asks = any(e.attributes.get("type") == "password" for e in content) or _SIGN_IN.search(headline)
    if is_short and asks:
        return "a login"
    for wall, words in _WALLS.items():
        if any(found[0].casefold() not in said_before for found in re.finditer(words, said, re.I)):
            return wall
    return None
