"""The heading above a place in a text."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise, takewhile

from scrapline.domain.diff.data_paths import places_of
from scrapline.domain.diff.words import Words

_MOST_WORDS, _GUESSED_LEVEL, _MOST_STEPS = 12, 7, 3
_ENDS_A_PHRASE = re.compile(r"[.,;!。、][\"”’)]?$")


class Headings:
    def __init__(self, text: Words, known: Mapping[str, int]) -> None:
        """`known` has the level of each that the page marks up. With none, they are guessed."""
        self._known, self._guesses = known, not known
        self._starts: list[int] = []
        self._paths: list[list[str]] = []
        above: list[tuple[int, str]] = []
        lines = list(pairwise(text.starts))
        for (start, end), (_, next_end) in zip(lines, [*lines[1:], (0, 0)], strict=False):
            line = text.slice(start, end) if end - start <= 4 * _MOST_WORDS else ""
            if level := self.level_of(line, end - start, next_end - end):
                above = [*(one for one in above if one[0] < level), (level, line)]
                self._starts.append(start)
                self._paths.append([heading for _, heading in above])
        # A table of contents repeats each heading, but with nothing under it.
        ends, starts = dict(lines), set(self._starts)
        sections = zip(self._starts, self._paths, strict=True)
        self._times = Counter(path[-1] for start, path in sections if ends[start] not in starts)

    def level_of(self, line: str, words: int, words_below: int) -> int:
        """0 if the line is no heading."""
        if line in self._known or not self._guesses:
            return self._known.get(line, 0)
        is_short = words <= _MOST_WORDS and words_below > max(words + 1, 5)
        is_a_name = re.match(r"[\d.§() ]*[^\W\d_]", line) and not line[0].islower()
        return _GUESSED_LEVEL * bool(is_short and is_a_name and not _ENDS_A_PHRASE.search(line))

    def above(self, position: int) -> str:
        """With its parent, if it stands more than once, as "Support" does under each plan."""
        if not (path := self._path_at(position)):
            return ""
        return " › ".join(path[-2:] if self._times[path[-1]] > 1 else path[-1:])

    def all_above(self, position: int) -> tuple[str, ...]:
        """Less the page's own title, which everything is under."""
        return tuple(one for one in self._path_at(position) if self._known.get(one) != 1)

    def _path_at(self, position: int) -> list[str]:
        number = bisect_right(self._starts, position)
        return self._paths[number - 1] if number else []

    def starts_at(self, position: int) -> bool:
        number = bisect_right(self._starts, position)
        return bool(number) and self._starts[number - 1] == position


class DataHeadings:
    """Data has none, so its path stands for one, as "components › Mail" does."""

    def __init__(self, text: Words) -> None:
        self._starts = text.starts
        self._places = places_of([text.slice(*line) for line in pairwise(text.starts)])

    def __bool__(self) -> bool:
        return bool(self._places)

    def over(self, first: int, last: int) -> str:
        """What both of those words are under."""
        lines = (bisect_right(self._starts, max(0, word)) - 1 for word in (first, last))
        one, two = (self._places[min(line, len(self._places) - 1)].path() for line in lines)
        shared = takewhile(lambda steps: steps[0] == steps[1], zip(one, two, strict=False))
        return " › ".join([step for step, _ in shared][-_MOST_STEPS:])
