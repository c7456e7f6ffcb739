"""Why a page could not be read, for somebody who writes no YAML, and what a button can do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scrapline.domain.errors import ErrorCode

# Sentences that tell of a key, an option or a command.
_FOR_THE_COMMAND_LINE = re.compile(r"`|(?<![\w-])--[a-z]|\bscrapline [a-z]")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Cure:
    label: str
    keys: Mapping[str, Any]


CURES = {
    "browser": Cure("Try it in a browser", {"browser": True}),
    "time": Cure("Give it two minutes", {"timeout": "120s"}),
    "robots": Cure("I have the site's permission", {"robots": False}),
}
_UNREAD = "The page opened, but"
_WORDS: dict[str, tuple[str, str | None]] = {
    ErrorCode.DNS: ("No site has that name. Check the spelling of the address.", None),
    ErrorCode.CONNECTION: ("The site did not answer. Check the address, or try later.", None),
    ErrorCode.TLS: ("The site's secure connection could not be trusted.", None),
    ErrorCode.TIMEOUT: ("The site took too long to answer.", "time"),
    ErrorCode.REDIRECTS: ("The address keeps leading on to other addresses.", "browser"),
    ErrorCode.REFUSED_ADDRESS: ("That address, or one that it leads to, may not be read.", None),
    ErrorCode.ROBOTS: ("The site asks programs not to read this page.", "robots"),
    ErrorCode.LOGIN: ("Signing in to the site did not work.", None),
    ErrorCode.BLOCKED: ("The site turned Scrapline away. It may let it in later.", "browser"),
    ErrorCode.NOT_FOUND: ("The site has no page at this address. Check the address.", None),
    ErrorCode.HTTP_STATUS: ("The site answered with an error. It may pass; try again.", None),
    ErrorCode.BAD_RESPONSE: ("The site sent something that could not be read.", None),
    ErrorCode.TOO_LARGE: ("The page is larger than Scrapline can read.", None),
    ErrorCode.NO_BROWSER: ("This needs a browser, and none is installed where it runs.", None),
    ErrorCode.BROWSER: ("The browser could not open the page. Try again.", None),
    ErrorCode.STEP: ("A button or a box that it has to use was not on the page.", None),
    ErrorCode.NO_MATCH: (f"{_UNREAD} a value was not where it was expected.", None),
    ErrorCode.BAD_VALUE: (f"{_UNREAD} a value was not the price, number or date expected.", None),
    ErrorCode.EMPTY: (f"{_UNREAD} it had none of the items that were expected.", None),
    ErrorCode.OTHER_PAGE: ("The address gave another page than the one that was meant.", None),
    ErrorCode.SECRET: ("It needs a secret that is not set.", None),
    ErrorCode.UNAVAILABLE: ("Scrapline could not start the reading. Try again.", None),
}
_OF_THE_READING = (ErrorCode.NO_MATCH, ErrorCode.BAD_VALUE, ErrorCode.EMPTY)


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    words: str
    cure: str | None  # among CURES
    has_opened: bool  # the page did, so another reading of it may work


def failure(code: str | None, error: str, keys: Mapping[str, Any]) -> Failure:
    """`keys` are the draft's, which may have had the cure already."""
    words, cure = _WORDS.get(code or "", (plain(error), None))
    is_untried = cure and not CURES[cure].keys.keys() <= keys.keys()
    return Failure(
        words=words, cure=cure if is_untried else None, has_opened=code in _OF_THE_READING
    )


def explained(code: str | None, error: str) -> str:
    """For an attempt to choose a reading, whose own refusals are meant for anyone."""
    return plain(error) if code in _OF_THE_READING else failure(code, error, {}).words


def plain(message: str) -> str:
    """Without its advice on keys and commands, unless that is all that it says."""
    kept = (one for one in _SENTENCE_END.split(message) if not _FOR_THE_COMMAND_LINE.search(one))
    return " ".join(kept) or message
