"""What a set of values looks like, so that other values of the same sort can be told."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_SAMPLE, _READ_OF_EACH = 40, 400


class Shape:
    def __init__(self, texts: Sequence[str]) -> None:
        texts = [text[:_READ_OF_EACH] for text in texts[:: max(1, len(texts) // _SAMPLE)]]
        self._size = max(1, len(texts))
        features = [_features(text) for text in texts]
        self._words = Counter(word for words, _, _ in features for word in words)
        self._marks = Counter(mark for _, marks, _ in features for mark in marks)
        self._measures = [sum(m) / self._size for m in zip(*(f[2] for f in features), strict=True)]

    def likeness(self, other: "Shape") -> float:
        """From 0 to 1."""
        if not (self._measures and other._measures):
            return 0
        (length, *shares), (other_length, *other_shares) = self._measures, other._measures
        in_length = math.exp(-abs(length - other_length))
        in_makeup = max(0, 1 - sum(abs(a - b) for a, b in zip(shares, other_shares, strict=True)))
        words, marks = cosine(self._words, other._words), cosine(self._marks, other._marks)
        return 0.25 * in_length + 0.2 * in_makeup + 0.3 * marks + 0.25 * math.sqrt(words)


def cosine(one: Counter[str], two: Counter[str]) -> float:
    shared = sum(count * two[key] for key, count in one.items() if key in two)
    sizes = [math.sqrt(sum(count * count for count in side.values())) for side in (one, two)]
    return shared / (sizes[0] * sizes[1]) if shared else 0


@lru_cache(maxsize=8192)
def _features(text: str) -> tuple[frozenset[str], frozenset[str], tuple[float, ...]]:
    """Its words; the runs of three in its pattern, such as "9-9"; its length and make-up."""
    words = frozenset(re.findall(r"[^\W\d_]+|9+", re.sub(r"\d", "9", text.casefold())))
    pattern = "^" + re.sub(r"[^\W\d_]+( [^\W\d_]+)*", "a", re.sub(r"[\d¼-¾⅐-⅞]+", "9", text)) + "$"
    marks = frozenset(
        [pattern[:2], pattern[-2:], *(pattern[i : i + 3] for i in range(len(pattern) - 2))]
    )
    size = max(1, len(text))
    digits, spaces = sum(map(str.isdigit, text)), text.count(" ")
    return words, marks, (math.log(size + 3), digits / size, spaces / size)
