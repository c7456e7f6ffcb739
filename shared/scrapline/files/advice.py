"""The slips that YAML invites, each with its line corrected."""

import json
import re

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


def advise(line: str) -> str | None:
    """The cause and the corrected line, if the line has a known slip."""
    if len(line) > 300 or not (parts := _LINE.fullmatch(line)):
        return None
    head, value, comment = parts["head"], parts["value"], parts["comment"] or ""
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return _write("YAML is indented with spaces, not tabs", line.replace("\t", "  "))
    if not head.strip().endswith(":") and (
        joined := re.fullmatch(r"([\w-]+)(?::(?!//)| ?= ?)(\S.*)", value)
    ):
        return _write("A key needs a colon and then a space", f"{head}{joined[1]}: {joined[2]}")
    if not head.strip() or not value:
        return None
    if escaped := re.search(r'"([^"]*\\[dswSDWb.($+][^"]*)"', value):
        mended = value.replace(escaped[0], _quote(escaped[1]))
        return _write("In double quotes YAML reads \\ as an escape", head + mended + comment)
    if value[0] in "\"'":
        return None
    if head.strip() == "notify:" and (webhook := re.fullmatch(r"webhook: +(\S+)", value)):
        mended = f"[{{webhook: {_quote(webhook[1].strip(_QUOTES))}}}]"
        return _write("A channel on the same line needs braces", head + mended + comment)
    if re.match(r"\[[\w-]+(?:[~^$*|]?=[^],]*)?]", value):
        return _write("YAML reads [ as the start of a list", head + _quote(value) + comment)
    if value[0] in "[{":
        mended = _FLOW_MEMBER.sub(_quote_if_special, value)
        cause = "Inside [...] or {...}, text that holds brackets, #, @ or * must be quoted"
        return _write(cause, head + mended + comment) if mended != value else None
    cause_here = _SPECIAL_STARTS.get("#" if " #" in value else value[0])
    if ": " in value and head.strip() != "-":
        cause_here = cause_here or "A value that holds a colon and a space must be quoted"
    return _write(cause_here, head + _quote(value) + comment) if cause_here else None


def _quote_if_special(member: re.Match[str]) -> str:
    special = member[2] and re.search(r"[{[]|^[@*#]| #", member[2])
    return _quote(member[2].rstrip()) if special else member[0]


def _quote(text: str) -> str:
    plain = '"' not in text and "\\" not in text
    return json.dumps(text, ensure_ascii=False) if plain else "'" + text.replace("'", "''") + "'"


def _write(cause: str, line: str) -> str:
    return f"{cause}. Write:\n    {line}"
