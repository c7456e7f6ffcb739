"""Whether a response is another page than the one that was watched, from general evidence."""

import re
from dataclasses import dataclass
from typing import Literal

from scrapline.page.documents.html import HtmlDocument
from scrapline.page.identity.marks import SHORT, Marks, lies_above, share_kept, words_in
from scrapline.page.identity.states import (
    has_nothing_yet,
    is_named_by_a_state,
    reports_on_a_service,
)
from scrapline.page.identity.walls import failure_in, is_only_a_wall, wall_in, wall_named

Vote = Literal["same", "differs"] | None  # None if one side lacks the mark

_SEPARATOR = re.compile(r"\s+[-–—|·•:»/]+\s+|\s*[|｜]\s*|: ")
_ALIKE = 0.6  # of the words of two names
_ALL_KEPT, _MOSTLY_KEPT, _PARTLY_KEPT, _HARDLY_KEPT = 0.9, 0.75, 0.5, 0.15  # of the old content
_SAME_TEMPLATE = 0.5  # of the kinds of element
_FEW_WORDS = 200  # characters; so short a text can change whole, heading and all
_SHRUNK = 3  # times
_WORDS_OF_A_DESCRIPTION = 5
# A name that gains one of these is an accessory's, a bundle's or a second-hand offer's.
_OF_ANOTHER_OFFER = frozenset(
    "for für pour para refurbished renewed used gebraucht reconditionné bundle replacement".split()
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Goods:
    """The product that a page gave."""

    name: str = ""
    sku: str = ""


def other_page(
    old: Marks,
    new: Marks,
    goods: tuple[Goods, Goods] | None = None,
    *,
    rows: str = "",
    rotates: bool = False,
) -> str | None:
    """What the new page is, if it is another.

    `rows` are the words of the listing that was read from it. An address that `rotates` has a new
    subject often.
    """
    if was := is_only_a_wall(old):  # the user has been waiting for the real page
        return wall if (wall := is_only_a_wall(new)) != was else None
    if old.members and not isinstance(new.document, HtmlDocument):
        return _failure(old, new)
    pair = _Pair(old, new, rows)
    if wall := pair.wall():
        return wall
    if rotates and not pair.is_rebuilt:
        return None
    if not (old.is_a_page and new.is_a_page):
        # A file has no names to go by, and /latest.csv may well lead to another each day.
        return "another kind of document" if pair.is_rebuilt and pair.kept < _PARTLY_KEPT else None
    if goods and (is_other := pair.is_other_product(*goods)) is not None:
        return "another product" if is_other else None
    if not pair.is_other(is_of_goods=goods is not None):
        return None
    return "the home page" if pair.has_moved and "/" not in new.address else "another page"


def have_one_template(old: Marks, new: Marks) -> bool:
    one, two = old.structure, new.structure
    return len(one & two) >= _SAME_TEMPLATE * len(one | two)


def _failure(old: Marks, new: Marks) -> str | None:
    """Data that keeps its members may say what it likes in them, as a status or a log does."""
    has_lost_most = 2 * len(old.members.keys() - new.members.keys()) >= len(old.members)
    if not has_lost_most or len(new.text) > SHORT or has_nothing_yet(new):
        return None
    return failure_in(dict(new.members.items() - old.members.items()))


class _Pair:
    """How the marks of two pages compare."""

    def __init__(self, old: Marks, new: Marks, rows: str) -> None:
        self._old, self._new, self._rows = old, new, rows
        self._title = _titles(old.title, new.title)
        self._heading = _names(old.heading, new.heading)
        self._canonical = _vote(old.canonical, new.canonical)
        self.kept = share_kept(old.text, new.text)
        self.has_moved = old.address != new.address
        self.is_rebuilt = old.is_a_page != new.is_a_page or not have_one_template(old, new)
        self._has_shrunk = len(old.text) > max(_FEW_WORDS, _SHRUNK * len(new.text))
        self._has_gone_up = lies_above(new.address, old.address)

    def wall(self) -> str | None:
        old, new = self._old, self._new
        if self.kept >= _PARTLY_KEPT:
            return None
        said_before = f"{old.title}\n{old.text}"
        is_in_place = not (self.is_rebuilt or self.has_moved)
        if has_nothing_yet(new) or (is_in_place and reports_on_a_service(old)):
            return wall_named([new.title], said_before)
        if is_in_place and self._heading == "same" and not self._has_shrunk:
            return None
        has_lost_its_heading = self._heading != "same" and (self.has_moved or self._has_shrunk)
        loosely = self.is_rebuilt or self._title == "differs" or has_lost_its_heading
        loosely = loosely and not (is_in_place and has_nothing_yet(old))  # "Sign in to book"
        # A list of issues or of incidents is full of errors.
        return wall_in(new, f"{said_before}\n{self._rows * is_in_place}", loosely=loosely)

    def is_other(self, *, is_of_goods: bool) -> bool:
        old, new = self._old, self._new
        if self._has_gone_up and self.kept < _PARTLY_KEPT:
            return not (old.heading and old.heading == new.heading)
        if not is_of_goods and (has_nothing_yet(old) or has_nothing_yet(new)):
            return False
        if self.has_moved or self._canonical == "differs":
            return self._is_other_elsewhere(is_of_goods=is_of_goods)
        return self._is_other_in_place(is_of_goods=is_of_goods)

    def _is_other_elsewhere(self, *, is_of_goods: bool) -> bool:
        names = {self._title, self._heading} - {None}
        if names == {"differs"}:
            # Two products may share nearly every word, where two texts do not.
            has_two_new_names = self._title == self._heading
            if has_two_new_names and (is_of_goods or not self.has_moved):
                return True
            return self.kept < (_ALL_KEPT if has_two_new_names else _MOSTLY_KEPT)
        if "differs" in names:
            return self.kept < _PARTLY_KEPT
        # A title by itself may be the one that every page of the site has.
        is_telling = len(self._old.text) > _FEW_WORDS or (self.is_rebuilt and not names)
        return self._heading is None and is_telling and self.kept < _HARDLY_KEPT

    def _is_other_in_place(self, *, is_of_goods: bool) -> bool:
        old, new = self._old, self._new
        if self._title == "same" or "differs" not in (self._title, self._heading):
            return False  # A front page's heading is its lead story.
        if self._canonical == self._heading == "same":
            return False
        is_in_its_frame = not self.is_rebuilt
        if is_in_its_frame and len(old.text) <= _FEW_WORDS:
            # It changes whole, as from "Open" to "Closed"; but then it keeps a name, or a subject.
            has_a_state = is_named_by_a_state(old) or reports_on_a_service(old)
            is_renamed = self._title == self._heading and not self._shares_a_subject()
            return is_renamed and self.kept < _PARTLY_KEPT and not (has_a_state or is_of_goods)
        claims_its_address = self._canonical == "same" and new.canonical == new.address
        has_turned_over = self._rows and self._shares_a_subject()
        if is_in_its_frame and (has_turned_over or (claims_its_address and not self._has_shrunk)):
            return False
        keeps_a_mark = "same" in (self._canonical, self._heading)
        return self.kept < (_HARDLY_KEPT if keeps_a_mark else _PARTLY_KEPT)

    def _shares_a_subject(self) -> bool:
        return _are_related(self._old.heading, self._new.heading)

    def is_other_product(self, old: Goods, new: Goods) -> bool | None:
        """None if its name and SKU leave it open."""
        sku, name = _vote(old.sku, new.sku), _names(old.name, new.name)
        if sku == "same" or (old.name and words_in(old.name) == words_in(new.name)):
            return False
        # A variant has an address of its own, and the canonical one of its product.
        is_one_page = self._canonical == "same" and "/" in self._new.canonical
        is_elsewhere = self._canonical == "differs" or (self.has_moved and not is_one_page)
        if is_elsewhere:
            # Without a SKU, "Kettle 2" at another address is the successor of "Kettle", and not it.
            is_renumbered = name and _figures(old.name) != _figures(new.name)
            gained = _OF_ANOTHER_OFFER & {*words_in(new.name)} - {*words_in(old.name)}
            is_other = (
                sku == "differs" or is_renumbered or gained or (name and self.kept < _MOSTLY_KEPT)
            )
            return True if is_other else None
        if name != "differs":
            return None
        keeps_its_description = self._keeps_description(old.name)
        if keeps_its_description and _are_related(old.name, new.name):
            return False
        return True if sku == "differs" or not keeps_its_description else None

    def _keeps_description(self, name: str) -> bool:
        words = [w for w in words_in(self._old.text.replace(name, " ")) if not w.isdigit()]
        has_none = len(words) < _WORDS_OF_A_DESCRIPTION
        was, has = (re.sub(r"\d+", " ", t) for t in (" ".join(words), self._new.text))
        return has_none or share_kept(was, has) >= _PARTLY_KEPT


def _figures(name: str) -> list[str]:
    """Without a year, which shops add to the name of the same product."""
    return [one for one in re.findall(r"\d+", name) if not re.fullmatch(r"20\d\d", one)]


def _are_related(old: str, new: str) -> bool:
    """Whether they share half of the shorter one's words, as "Kettle red" and "Kettle blue" do."""
    one, two = set(words_in(old)), set(words_in(new))
    return 2 * len(one & two) >= max(1, min(len(one), len(two)))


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
