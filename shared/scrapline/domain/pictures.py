"""A screenshot of a page, on which a user can point at the values that they want."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Spot:
    """A text, and where it is, in pixels."""

    text: str
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    jpeg: str = ""  # in base64
    spots: list[Spot] = field(default_factory=list)
    is_cut: bool = False  # the page goes on below it
    error: str | None = None  # why there is none
