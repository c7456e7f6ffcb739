"""How a key of a scrap is declared, and how a stored one is read by its declaration."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from datetime import timedelta
from enum import Enum, Flag, auto
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from scrapline.domain.durations import FOREVER, parse_duration
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted

T = TypeVar("T")


class Trait(Flag):
    NONE = 0
    # What an edit to the key means for the baseline; see `domain.changes.references`.
    ADDRESS = auto()  # another thing is being watched
    REQUEST = auto()  # the same thing is asked for in another way
    EXTRACTION = auto()  # the same pages are read in another way
    # How it is written
    SCHEDULE = auto()  # a scrap has at most one such key
    PLACEHOLDERS = auto()  # may hold ${secret:...} and ${fire:...}
    SELECTORS = auto()  # holds selectors, so a # in it is not the start of a comment
    ONE_LINE = auto()  # written as {a: 1, b: 2}


class Form(Enum):
    """A kind of value. `files.forms` has the check and the clean spelling of each."""

    TEXT = auto()
    NAME = auto()
    PAGE_ADDRESS = auto()
    WEBHOOK = auto()
    PROXY = auto()
    CERTIFICATE = auto()
    HEADER_NAME = auto()
    HEADER_VALUE = auto()
    BODY = auto()
    BROWSER = auto()
    SELECTOR = auto()
    ELEMENT = auto()
    GOTO = auto()
    KEYSTROKE = auto()
    SCROLL = auto()
    WAIT = auto()
    PATTERN = auto()
    LOCALE = auto()
    PERCENTAGE = auto()
    EVERY = auto()
    CRON = auto()
    ZONE = auto()
    CHANNEL = auto()
    PERIOD = auto()
    TAGS = auto()
    PLACE = auto()
    RETENTION = auto()


@dataclass(frozen=True, slots=True)
class Between:
    """The bounds of a whole number, or of a duration."""

    least: int | str
    most: int | str


@dataclass(frozen=True, slots=True)
class Key:
    attribute: str
    name: str  # as it is written
    hint: Any
    default: Any  # MISSING if it must be given
    about: str | None
    traits: Trait


def key(
    about: str | None = None,
    traits: Trait = Trait.NONE,
    *,
    default: Any = None,
    written: str | None = None,
) -> Any:
    metadata = {"about": about, "traits": traits, "written": written}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@cache
def keys_of(declared: type) -> dict[str, Key]:
    """By the name that is written, in the order that they are stored."""
    found = (
        Key(
            attribute=member.name,
            name=member.metadata.get("written") or member.name,
            hint=member.type,
            default=member.default if member.default_factory is MISSING else {},
            about=member.metadata.get("about"),
            traits=member.metadata.get("traits", Trait.NONE),
        )
        for member in fields(declared)
    )
    return {one.name: one for one in found}


def read_stored(declared: type[T], stored: Mapping[str, Any]) -> T:
    """Raises ScrapeError for a key that this release does not know."""
    known = keys_of(declared)  # type: ignore[arg-type]
    if unknown := [name for name in stored if name not in known]:
        raise ScrapeError(
            ErrorCode.UNKNOWN_KEY,
            f"This scrap has the key {quoted(unknown[0])}, which a newer Scrapline stored. "
            "Upgrade Scrapline on the machine or stack that runs it.",
            permanent=True,
        )
    values = {known[name].attribute: _read(known[name].hint, v) for name, v in stored.items()}
    return declared(**values)


def read_known(declared: type[T], stored: Mapping[str, Any]) -> T:
    """For scheduling, which must go on whichever release stored the scrap."""
    known = keys_of(declared)  # type: ignore[arg-type]
    return read_stored(declared, {name: v for name, v in stored.items() if name in known})


def _read(hint: Any, value: Any) -> Any:
    for option in _options(hint):
        origin = get_origin(option)
        if isinstance(option, type) and is_dataclass(option):
            if isinstance(value, dict) or value is True:  # `rest: true` has every default
                return read_stored(option, {} if value is True else value)
            if shorthand := getattr(option, "SHORTHAND", None):
                return read_stored(option, {shorthand: value})
        elif origin is tuple:
            members = value if isinstance(value, list) else [value]
            return tuple(_read(get_args(option)[0], member) for member in members)
        elif origin is Mapping and isinstance(value, dict):
            return {name: _read(get_args(option)[1], member) for name, member in value.items()}
        elif option is timedelta:
            return FOREVER if value == "forever" else parse_duration(value)
    return value


@cache
def _options(hint: Any) -> tuple[Any, ...]:
    """The plain types that a hint allows."""
    if get_origin(hint) is Annotated:
        return _options(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return tuple(plain for option in get_args(hint) for plain in _options(option))
    return (hint,)
