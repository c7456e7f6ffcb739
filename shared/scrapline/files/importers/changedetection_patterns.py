"""changedetection.io's patterns: plain text, or /regex/flags."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scrapline.domain.patterns import compile_pattern


@dataclass(frozen=True, slots=True)
class Pattern:
    body: str
    flags: str

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """Both forms ignore case, unless there are flags that lack i."""
        if found := re.fullmatch(r"/(.+)/([a-z]*)", text.strip(), re.S):
            return cls(found[1], re.sub("[^aimsx]", "", found[2] or "i"))
        return cls(escaped(text.strip()), "i")

    def __str__(self) -> str:
        return f"(?{self.flags}){self.body}" if self.flags else self.body

    @property
    def spans_lines(self) -> bool:
        """Otherwise it is tried on one line at a time."""
        return bool({"s", "m"} & {*self.flags})

    @property
    def groups(self) -> int:
        return compile_pattern(str(self)).groups

    @property
    def scoped(self) -> str:
        """To stand within another, which is tried on a whole text."""
        anchors = ""
        if re.search(r"(?<![\\\[])\^|(?<!\\)\$", self.body) and "m" not in self.flags:
            anchors = "-m" if self.spans_lines else "m"
        return f"(?{self.flags}{anchors}:{self.body})"

    @property
    def whole_lines(self) -> str:
        """Every line that a match touches."""
        return rf"^.*?{self.scoped}(?:(?<!\n).*)?"


def escaped(text: str) -> str:
    return re.sub(r"[][\\.^$*+?{}()|]", r"\\\g<0>", text)


def only_groups(patterns: Sequence[Pattern]) -> dict[str, str]:
    """A replacement that leaves a line for each match, of all its groups. `extract` gives one."""
    either = "|".join(one.scoped if one.groups else f"({one.scoped})" for one in patterns)
    groups = "".join(f"\\g<{n + 1}>" for n in range(max(one.groups for one in patterns)))
    return {f"(?s:.*?)(?|{either})|(?s:.+)": groups + r"\n"}


def matching(pattern: str) -> str:
    """As a condition of a rule."""
    return 'text matches "' + pattern.replace('"', r"\x22") + '"'
