"""Regular expressions that users wrote, which may be slow and so run against the clock."""

from functools import lru_cache
from typing import TYPE_CHECKING

from scrapline.domain import limits
from scrapline.domain.errors import BadInputError, ErrorCode, ScrapeError, quoted

if TYPE_CHECKING:
    import regex

_MOST_REPEATS = 100_000
# Any words, short of a sentence's end. An initial, as in "C. Diaz", ends none.
IN_A_SENTENCE = r"(?:(?!(?<=\w\w)[.!?] ).)*?"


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
    return _value(found) if found else None


def find_all(pattern: str, text: str) -> list[str]:
    """What `search` would give, for each match."""
    try:
        every = compile_pattern(f"(?m){pattern}").finditer(text, timeout=limits.REGEX_SECONDS)
        return list(map(_value, every))
    except TimeoutError:
        raise _too_slow(pattern) from None


def erase(pattern: str, text: str) -> str:
    return replace(pattern, "", text)


def replace(pattern: str, replacement: str, text: str) -> str:
    """`\\1` in the replacement is the first group."""
    try:
        compiled = compile_pattern(f"(?m){pattern}")
        return compiled.sub(replacement, text, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None


def check_replacement(pattern: str, replacement: str) -> None:
    """Raises BadInputError. A replacement is read only at a match, so this makes one."""
    import regex

    try:
        regex.sub(f"|(?:{pattern})", replacement, "", count=1)
    except (regex.error, IndexError) as error:
        raise BadInputError(
            f"{quoted(replacement)} cannot replace {quoted(pattern)}: {error}. "
            "Write \\1 for the first group, and \\\\ for a backslash."
        ) from None


def _value(found: "regex.Match[str]") -> str:
    return next((group for group in found.groups() if group is not None), found[0])


def _too_slow(pattern: str) -> ScrapeError:
    return ScrapeError(
        ErrorCode.SLOW_REGEX,
        f"The regex {quoted(pattern)} ran past the limit of {limits.REGEX_SECONDS:g} s. "
        "Remove its nested repetition.",
        permanent=True,
    )
