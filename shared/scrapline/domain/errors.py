"""Every error that Scrapline raises on purpose. A message names the cause and the cure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from enum import StrEnum, auto

_PROBLEMS_SHOWN = 20


class ErrorCode(StrEnum):
    """Why a run gave no result. Programs rely on these, so none is ever renamed."""

    # Reaching the site
    DNS = auto()
    CONNECTION = auto()
    TLS = auto()
    TIMEOUT = auto()
    REDIRECTS = auto()
    REFUSED_ADDRESS = auto()
    ROBOTS = auto()
    BAD_REQUEST = auto()
    LOGIN = auto()
    # Its answer
    BLOCKED = auto()
    NOT_FOUND = auto()
    HTTP_STATUS = auto()
    BAD_RESPONSE = auto()
    TOO_LARGE = auto()
    # The browser
    NO_BROWSER = auto()
    BROWSER = auto()
    STEP = auto()
    # Reading the page
    NO_MATCH = auto()
    BAD_VALUE = auto()
    BAD_SELECTOR = auto()
    SLOW_REGEX = auto()
    EMPTY = auto()
    COLLAPSED = auto()
    OTHER_PAGE = auto()
    # Secrets
    SECRET = auto()
    SECRET_LEAK = auto()
    # Scrapline itself
    DENIED = auto()
    CRASHED = auto()
    INTERRUPTED = auto()
    UNAVAILABLE = auto()
    BAD_SETTING = auto()
    UNKNOWN_KEY = auto()
    UNDELIVERED = auto()
    INTERNAL = auto()


# The failures of a run that got a page, and could not read it or did not believe it.
OF_A_PAGE = (
    ErrorCode.NO_MATCH,
    ErrorCode.BAD_VALUE,
    ErrorCode.EMPTY,
    ErrorCode.COLLAPSED,
    ErrorCode.OTHER_PAGE,
    ErrorCode.NO_BROWSER,
)


class ScraplineError(Exception):
    """The root of every error that Scrapline raises."""

    exit_status = 1


class BadInputError(ScraplineError, ValueError):
    exit_status = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """One thing that is wrong in a scrap file."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}"


class InvalidScrapError(BadInputError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        lines = [str(problem) for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"… and {len(problems) - _PROBLEMS_SHOWN} more.")
        super().__init__("\n".join(lines))
        self.problems = tuple(problems)


class NotFoundError(BadInputError):
    pass


class ConflictError(BadInputError):
    """Somebody else's write came first."""


class UnavailableError(ScraplineError):
    """Something that Scrapline needs is missing or out of reach."""

    exit_status = 3


class BusyError(UnavailableError):
    pass


class ScrapeError(ScraplineError):
    """Why a run gave no result. `code` is stable, for programs; the message is for people."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        permanent: bool = False,
        retry_after: timedelta | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.permanent = permanent
        self.retry_after = retry_after
        self.status = status

    def reworded(self, message: str) -> "ScrapeError":
        return ScrapeError(
            self.code,
            message,
            permanent=self.permanent,
            retry_after=self.retry_after,
            status=self.status,
        )


def error_from(kind: str, message: str) -> ScraplineError | None:
    """An error that another process raised, by the name of its type. None if it is unknown."""
    known = {e.__name__: e for e in (BadInputError, NotFoundError, UnavailableError, BusyError)}
    return known[kind](message) if kind in known else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A ' Did you mean ...?' to end a message with, or nothing."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:100], by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def quoted(text: object, limit: int = 60) -> str:
    """Somebody else's text, short enough for a message."""
    text = str(text)
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
