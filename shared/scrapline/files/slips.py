"""The line to blame for text that is not YAML. The parser often notices a slip only later."""

from collections.abc import Sequence
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from scrapline.files.advice import mend, with_colon

_LINES_BACK, _LINES_ON = 12, 2
_LONGEST_TRIED = 20_000  # characters, since each guess parses them anew


def blamed(lines: Sequence[str], marks: list[int], problem: str) -> tuple[int, str]:
    """Its index, and what to say. `marks` are where the parser stopped, and what it was in."""
    stopped, began = (min(mark, len(lines) - 1) for mark in (marks[0], marks[-1]))
    is_unclosed = any(words in problem for words in ("stream end", "end of stream", "expected ':'"))
    nearest = range(stopped, max(stopped - _LINES_BACK, -1), -1)
    suspects = list(dict.fromkeys([*([began] if is_unclosed else []), *nearest, began]))
    general = not_yaml(problem)
    may_try = sum(map(len, lines[: stopped + _LINES_ON])) <= _LONGEST_TRIED

    def is_cured(index: int, line: str) -> bool:
        return _parses([*lines[:index], line, *lines[index + 1 :]], stopped + _LINES_ON)

    for index in suspects if may_try else ():
        for found in (mend(lines[index]), with_colon(lines[index])):
            if found and is_cured(index, found.line):
                return index, str(found)
    # With several slips close together, no one correction is enough.
    broken = [index for index in suspects if not _parses([lines[index].lstrip(" ")], 1)]
    for index in broken:
        if found := mend(lines[index]):
            return index, str(found)
    if is_unclosed:
        found = with_colon(lines[began]) if "expected ':'" in problem else None
        return began, str(found or general)
    return next((index for index in broken if may_try and is_cured(index, "")), stopped), general


def not_yaml(problem: str) -> str:
    return f"This is not valid YAML ({problem}). Check the indentation, brackets and quotes."


def _parses(lines: Sequence[str], through: int) -> bool:
    """Up to the line of that index."""
    with suppress(YAMLError, AssertionError, ValueError, OverflowError):
        for event in YAML(typ="safe", pure=True).parse("\n".join(lines)[: 2 * _LONGEST_TRIED]):
            if event.start_mark.line > through:
                break
        return True
    return False
