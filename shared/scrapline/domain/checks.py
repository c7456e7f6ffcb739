"""One line of what `doctor` or `notify test` found."""

from collections.abc import Callable
from dataclasses import dataclass

from scrapline.domain.errors import ScraplineError


@dataclass(frozen=True, slots=True)
class Check:
    check: str
    ok: bool
    detail: str  # what was found; for a failure, its cause and its cure


def checked(name: str, attempt: Callable[[], str]) -> Check:
    """Passes with what `attempt` returns, and fails with what it raises."""
    try:
        return Check(name, True, attempt())
    except ScraplineError as error:
        return Check(name, False, str(error))
