"""A screenshot of a page, on which a user can point at the values that they want."""

import re
from dataclasses import dataclass, field

from scrapline.domain.errors import BadInputError
from scrapline.domain.hashes import fingerprint


@dataclass(frozen=True, slots=True)
class Pointer:
    """One element, by its place among its twins: those with the same tag and the same words.

    Unlike a path, that holds for the page as it is served and after scripts have added to it.
    """

    tag: str
    mark: str  # of its words
    position: int
    twins: int  # itself too

    @staticmethod
    def mark_of(words: str) -> str:
        return fingerprint(re.sub(r"[\s\ufeff]+", "", words).encode(errors="replace"))

    @classmethod
    def parse(cls, text: object) -> "Pointer":
        """Raises BadInputError."""
        found = re.fullmatch(r"(\S{1,100}) ([0-9a-f]{1,40}) ([0-9]{1,6})/([0-9]{1,6})", str(text))
        if not found or int(found[3]) >= int(found[4]):
            raise BadInputError("That is no place on the picture. Click the value again.")
        return cls(found[1], found[2], int(found[3]), int(found[4]))

    def __str__(self) -> str:
        return f"{self.tag} {self.mark} {self.position}/{self.twins}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Spot:
    """A text, and where it is, in pixels."""

    text: str
    element: str  # a Pointer
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    jpeg: str = ""  # in base64
    spots: list[Spot] = field(default_factory=list)
    is_cut: bool = False  # the page goes on below it
    had_pop_up: bool = False  # which was taken out of it
    buttons: dict[str, str] = field(default_factory=dict)  # the pop-up's: selectors, by label
    error: str | None = None  # why there is none
    error_code: str | None = None
