"""Regular expressions that users wrote, which may be slow and so run against the clock."""

from functools import lru_cache
from typing import TYPE_CHECKING

from scrapline.domain import limits
from scrapline.domain.errors import BadInputError, ErrorCode, ScrapeError, quoted

if TYPE_CHECKING:
    import regex

_MOST_REPEATS = 100_000


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    import regex  # slow to import, and most scraps have no pattern

    # The engine unrolls counted repeats as it compiles, and nested ones multiply.
    repeats = 1
    for least in regex.findall(r"[)]\{([0-9]+)", pattern):
        repeats *= max(1, int(least[:9]))
    if repeats > _MOST_REPEATS or regex.search(r"\{[0-9]{6}", pattern):
        raise BadInputError(f"The regex {quoted(pattern)} repeats too much. Use + or * instead.")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise BadInputError(f"The regex {quoted(pattern)} does not parse: {error}.") from None


def search(pattern: str, text: str) -> str | None:
    """The first group that took part in the match, or else the whole match."""
    try:
        found = compile_pattern(pattern).search(text, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None
    return next((g for g in found.groups() if g is not None), found[0]) if found else None


def erase(pattern: str, text: str) -> str:
    try:
        return compile_pattern(f"(?m){pattern}").sub("", text, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None


def _too_slow(pattern: str) -> ScrapeError:
    return ScrapeError(
        ErrorCode.SLOW_REGEX,
        f"The regex {quoted(pattern)} ran past the limit of {limits.REGEX_SECONDS:g} s. "
        "Remove its nested repetition.",
        permanent=True,
    )
