"""Whether a response is another page than the one that was watched, from general evidence."""

import re
from dataclasses import dataclass
from typing import Literal

from scrapline.page.identity.marks import Marks, share_kept, words_in
from scrapline.page.identity.walls import is_only_a_wall, wall_in

Vote = Literal["same", "differs"] | None  # None if one side lacks the mark

_SEPARATOR = re.compile(r"\s+[-–—|·•:»/]+\s+|\s*[|｜]\s*|: ")
_ALIKE = 0.6  # of the words of two names
_MOSTLY_KEPT, _PARTLY_KEPT, _HARDLY_KEPT = 0.75, 0.5, 0.15  # of the old content
_SAME_TEMPLATE = 0.5  # of the kinds of element
_FEW_WORDS = 200  # characters; so short a text can change whole, heading and all


@dataclass(frozen=True, slots=True, kw_only=True)
class Goods:
    """The product that a page gave."""

    name: str = ""
    sku: str = ""


def other_page(
    old: Marks, new: Marks, goods: tuple[Goods, Goods] | None = None, *, rotates: bool = False
) -> str | None:
    """What the new page is, if it is another. An address that `rotates` has a new subject often."""
    if is_only_a_wall(old):
        return None  # the user has been waiting for the real page
    title, heading = _titles(old.title, new.title), _names(old.heading, new.heading)
    canonical = _vote(old.canonical, new.canonical)
    kept, has_moved = share_kept(old.text, new.text), old.address != new.address
    is_rebuilt = old.is_a_page != new.is_a_page or not have_one_template(old, new)
    if kept < _PARTLY_KEPT and (heading != "same" or is_rebuilt or has_moved):
        loosely = is_rebuilt or title == "differs" or (has_moved and title != "same")
        if wall := wall_in(new, f"{old.title}\n{old.text}", loosely=loosely):
            return wall
    if rotates and not is_rebuilt:
        return None
    if not (old.is_a_page and new.is_a_page):
        # A file has no names to go by, and /latest.csv may well lead to another each day.
        return "another kind of document" if is_rebuilt and kept < _PARTLY_KEPT else None
    is_elsewhere = has_moved or canonical == "differs"
    if goods and (is_other := _is_other_product(*goods, is_elsewhere, kept)) is not None:
        return "another product" if is_other else None
    if _is_other(
        title, heading, canonical, kept, has_moved, is_rebuilt or len(old.text) > _FEW_WORDS
    ):
        return "the home page" if has_moved and "/" not in new.address else "another page"
    return None


def have_one_template(old: Marks, new: Marks) -> bool:
    one, two = old.structure, new.structure
    return len(one & two) >= _SAME_TEMPLATE * len(one | two)


def _is_other(
    title: Vote, heading: Vote, canonical: Vote, kept: float, has_moved: bool, is_telling: bool
) -> bool:
    """`is_telling` is false for a few words in an unchanged frame, as "Open" and "Closed" are."""
    names = [vote for vote in (title, heading) if vote]
    against = names.count("differs")
    if has_moved or canonical == "differs":
        if against and against == len(names):
            return kept < _MOSTLY_KEPT or against > 1
        return kept < (_PARTLY_KEPT if against else _HARDLY_KEPT * (is_telling and not names))
    if not (against and is_telling) or title == "same":
        return False  # A front page's heading is its lead story.
    if canonical == heading == "same":
        return False
    return kept < (_HARDLY_KEPT if "same" in (canonical, heading) else _PARTLY_KEPT)


def _is_other_product(old: Goods, new: Goods, is_elsewhere: bool, kept: float) -> bool | None:
    """None if its name and SKU leave it open."""
    sku, is_renamed = _vote(old.sku, new.sku), words_in(old.name) != words_in(new.name)
    if sku == "same" or (old.name and not is_renamed):
        return False
    if sku == "differs" and (is_elsewhere or _names(old.name, new.name) == "differs"):
        return True
    # Without a SKU, "Kettle 2" at another address is the successor of "Kettle", and not it.
    return True if old.name and new.name and is_elsewhere and kept < _MOSTLY_KEPT else None


def _vote(old: str, new: str) -> Vote:
    return None if not (old and new) else "same" if old == new else "differs"


def _names(old: str, new: str) -> Vote:
    """Figures are left aside, since a title may hold a date, a version or a count."""
    one, two = ({w for w in words_in(name) if not re.search(r"\d", w)} for name in (old, new))
    if not (one and two):
        return _vote(old, new)
    is_alike = one <= two or two <= one or len(one & two) >= _ALIKE * len(one | two)
    return "same" if is_alike else "differs"


def _titles(old: str, new: str) -> Vote:
    """Without the part that they share at an end, which is the site's name."""
    one, two = _SEPARATOR.split(old), _SEPARATOR.split(new)
    if not (old and new) or len(one) == len(two) == 1:
        return _names(old, new)
    if one[-1] == two[-1] and min(len(one), len(two)) == 1:
        return "differs"  # the site's name alone is the home page's title
    while min(len(one), len(two)) > 1 and one[-1] == two[-1]:
        one, two = one[:-1], two[:-1]
    return _names(" ".join(one), " ".join(two))
