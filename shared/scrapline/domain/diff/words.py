"""A text as words, which know their lines and which of them number a clause."""

import re
from itertools import accumulate, compress, count, pairwise

# Thai, Lao, Khmer, Chinese and Japanese put no spaces between words, so each character is one.
_UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u3001-\u9fff\uf900-\ufaff\uff00-\uffef"
WORD = re.compile(rf"(?:[^\s{_UNSPACED}]+|\S)\s*")
LABEL = re.compile(r"(\(?(?:\d{1,3}\.){0,4})(\d{1,4}|[a-zA-Z])([.):]?)")
_BEFORE_A_NUMBER = frozenset("§ article art. section clause rule step chapter artikel".split())
ANY_LABEL = " "  # no word is a space, so it can stand for every clause's number


def have_the_same_words(old: str, new: str) -> bool:
    """However their lines are wrapped, which in Chinese or Japanese may be anywhere."""
    one, two = old.split(), new.split()
    if one == two or "".join(one) != "".join(two):
        return one == two
    return Words(old).words == Words(new).words


class Words:
    def __init__(self, text: str) -> None:
        self.text, tokens = text, WORD.findall(text)
        self.words = list(map(str.rstrip, tokens))
        self._offsets = list(accumulate(map(len, tokens), initial=len(text) - len(text.lstrip())))
        breaks = compress(count(1), ["\n" in token for token in tokens])
        self.starts = list(dict.fromkeys([0, *breaks, len(tokens)]))  # of each line, and the end
        self.is_a_start = set(self.starts).__contains__
        self.labels = self._labels()

    def keys(self) -> list[str]:
        """With all clauses' numbers alike, so that a clause is known when it is renumbered."""
        keys = list(self.words)
        for position in self.labels:
            keys[position] = ANY_LABEL
        return keys

    def offset(self, position: int) -> int:
        return self._offsets[position]

    def end_of(self, start: int, end: int) -> int:
        """The offset after those words, without the space that follows them."""
        return (
            self._offsets[end - 1] + len(self.words[end - 1]) if end > start else self.offset(start)
        )

    def slice(self, start: int, end: int) -> str:
        return self.text[self.offset(start) : self.end_of(start, end)]

    def _labels(self) -> list[int]:
        """The numbers at the start of a line that count on from one another, as no prices do."""
        found = {}
        for start, end in pairwise(self.starts):
            is_named = end > start + 1 and self.words[start].casefold() in _BEFORE_A_NUMBER
            label = LABEL.fullmatch(self.words[start + is_named])
            if label and (is_named or label[1] or label[3]):
                number = int(label[2]) if label[2].isdigit() else ord(label[2]) + 10_000
                found[start + is_named] = label[1], number
        seen = set(found.values())
        return [
            position
            for position, (prefix, n) in found.items()
            if n == 1 or (prefix, n - 1) in seen or (prefix, n + 1) in seen
        ]
