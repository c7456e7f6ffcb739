"""The slips that YAML invites, each with its line corrected."""

import json
import re
from typing import NamedTuple

_LINE = re.compile(r"(?P<head>\s*(?:- +)?(?:[\w.-]+: +)?)(?P<value>.*?)(?P<comment>\s+# .*)?")
_QUOTES = "\"'"
_SPECIAL_STARTS = {
    "#": "YAML reads # as the start of a comment",
    "*": "YAML reads * as an alias",
    "@": "A value that starts with @ must be quoted",
    "%": "A value that starts with % must be quoted",
    "`": "A value that starts with ` must be quoted",
}
# A key or a value in [...] or {...}, taking in any ${...} or a[b] that it holds.
_FLOW_MEMBER = re.compile(
    r"""("[^"]*"|'[^']*')|(?=\S)((?:\$\{[^{}]*}|(?<=[\w)])\[[^][]*]|:(?=\S)|[^][{},:])+)"""
)


class Mended(NamedTuple):
    cause: str
    line: str

    def __str__(self) -> str:
        # A line that may hold a credential is never echoed.
        if re.search(r"://[^/]*@|^\s*notify: +\S+://", self.line):
            return f"{self.cause}."
        return f"{self.cause}. Write:\n    {self.line}"


def advise(line: str) -> str | None:
    """The cause and the corrected line, if the line has a known slip."""
    return str(found) if (found := mend(line)) else None


def with_colon(line: str) -> Mended | None:
    """Any line of two words may look like this, so it is tried only on one that YAML refused."""
    found = len(line) <= 300 and re.fullmatch(r"( *[\w-]*\w)(?: *;)?( +[^\s:].*)?", line)
    return Mended("A key needs a colon after it", f"{found[1]}:{found[2] or ''}") if found else None


def mend(line: str) -> Mended | None:
    if len(line) > 300 or not (parts := _LINE.fullmatch(line)):
        return None
    head, value, comment = parts["head"], parts["value"], parts["comment"] or ""
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return Mended("YAML is indented with spaces, not tabs", line.replace("\t", "  "))
    if not head.strip().endswith(":") and (
        joined := re.fullmatch(r"([\w-]+)(?::(?!//)| ?= ?)(\S.*)", value)
    ):
        return Mended("A key needs a colon and then a space", f"{head}{joined[1]}: {joined[2]}")
    if not head.strip() or not value:
        return None
    if escaped := re.search(r'"([^"]*\\[dswSDWb.($+][^"]*)"', value):
        mended = value.replace(escaped[0], _quote(escaped[1]))
        return Mended("In double quotes YAML reads \\ as an escape", head + mended + comment)
    if value[0] in "\"'":
        return None
    if head.strip() == "notify:" and (webhook := re.fullmatch(r"webhook: +(\S+)", value)):
        mended = f"[{{webhook: {_quote(webhook[1].strip(_QUOTES))}}}]"
        return Mended("A channel on the same line needs braces", head + mended + comment)
    if re.match(r"\[[\w-]+(?:[~^$*|]?=[^],]*)?]", value):
        return Mended("YAML reads [ as the start of a list", head + _quote(value) + comment)
    if value[0] in "[{":
        mended = _FLOW_MEMBER.sub(_quote_if_special, value)
        cause = "Inside [...] or {...}, text that holds brackets, #, @ or * must be quoted"
        return Mended(cause, head + mended + comment) if mended != value else None
    cause_here = _SPECIAL_STARTS.get("#" if " #" in value else value[0])
    if ": " in value and head.strip() != "-":
        cause_here = cause_here or "A value that holds a colon and a space must be quoted"
    return Mended(cause_here, head + _quote(value) + comment) if cause_here else None


def _quote_if_special(member: re.Match[str]) -> str:
    special = member[2] and re.search(r"[{[]|^[@*#]| #", member[2])
    return _quote(member[2].rstrip()) if special else member[0]


def _quote(text: str) -> str:
    plain = '"' not in text and "\\" not in text
    return json.dumps(text, ensure_ascii=False) if plain else "'" + text.replace("'", "''") + "'"
