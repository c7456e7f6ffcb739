"""Reading a rule. It comes out as clauses joined by `or`, each of conditions joined by `and`.

A text to match needs no quotation marks, so an `and` or an `or` may be part of it, as in
`title matches black or white`. It is a joint only where a whole condition follows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapline.domain import patterns
from scrapline.domain.alerts.conditions import Condition
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.items import NUMBER

Clause = tuple[Condition, ...]

_LONGEST, _MOST_CLAUSES, _DEEPEST = 1000, 256, 20
_FIELD = r"(?P<field>[^<>=!]+?)"
_FORMS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<verb>added|removed|changed|new)",
        rf"{_FIELD}\s+(?P<verb>becomes|matches|contains)\s+(?P<operand>.+)",
        rf"{_FIELD}\s+(?P<verb>changes)",
        rf"{_FIELD}\s+is\s+(?:the\s+)?(?P<verb>lowest|highest)",
        rf"{_FIELD}\s*(?P<verb><=|>=|<|>)\s*(?:(?P<operand>{NUMBER})|(?P<other>[^\W\d][^<>=!]*))",
        rf"{_FIELD}\s+(?P<verb>drops|rises)(?:\s+(?:by\s+)?(?P<operand>(?!-){NUMBER})\s*%)?"
        r"(?P<since>\s+since\s+(?:the\s+)?(?:last\s+)?alert)?",
    )
]
_OPENING = re.compile(r"\s*(\(|not\b(?=[\s(]))\s*", re.I)
_OF_A_CONDITION = re.compile(r"[<>]|\b(added|removed|change[sd]|drops|rises|becomes|matches)\b")
_TAKES_TEXT = ("becomes", "matches", "contains")
_QUOTES = "'\"/"
_GRAMMAR = (
    "Write added, new, removed, changed, F changes, F < N (or <=, >, >=), F drops N%, F rises N%, "
    "F is lowest, F is highest, F becomes V, F contains TEXT or F matches RE, with and, or, not "
    "and parentheses. N is a plain number, such as 1299.50."
)
# Inside a field's own name, these stand for what would otherwise be grammar.
_SHIELDED, _RESTORED = str.maketrans(" ()", "\0\1\2"), str.maketrans("\0\1\2", " ()")


@dataclass(frozen=True, slots=True)
class _Part:
    """What stands between two joints."""

    openings: tuple[str, ...]  # each "(" or "not"
    text: str
    closings: int

    @property
    def form(self) -> re.Match[str] | None:
        return next(filter(None, (form.fullmatch(self.text) for form in _FORMS)), None)


def clauses_of(text: str, names: tuple[str, ...] = ()) -> list[Clause]:
    """`names` are fields whose names hold words of the grammar. Raises BadInputError."""
    if len(text) > _LONGEST:
        raise BadInputError(f"The rule {quoted(text)} is over 1,000 characters. Split it.")
    shielded = text.strip()
    for name in names:
        shielded = shielded.replace(name, name.translate(_SHIELDED))
    return _RuleParser(text, list(_tokens(shielded, text))).rule()


def _tokens(text: str, rule: str) -> Iterator[str | Condition]:
    first, *rest = re.split(r"(\s+(?:and|or))(?=[\s(])", text, flags=re.IGNORECASE)
    written, depth = first, 0
    for joint, piece in (*zip(rest[::2], rest[1::2], strict=True), ("", "")):
        part = _part(written, depth)
        inside = depth + part.openings.count("(") - part.closings
        if joint and _goes_on(part, joint.strip().lower(), _part(piece, inside)):
            written += joint + piece
            continue
        yield from part.openings
        yield _condition(part, rule)
        yield from ")" * part.closings
        yield joint.strip().lower()
        written, depth = piece, inside


def _part(text: str, depth: int) -> _Part:
    text, openings = text.lstrip(), []
    while opening := _OPENING.match(text):
        openings.append(opening[1].lower())
        text = text[opening.end() :]
    closings = 0
    # A regex has parentheses of its own, which are balanced.
    while closings < depth + openings.count("(") and text.endswith(")") and _balance(text) < 0:
        text, closings = text[:-1].rstrip(), closings + 1
    return _Part(tuple(openings), text, closings)


def _balance(text: str) -> int:
    bare = re.sub(r"""\\.|\[[^]]*]|(?<=\s)("[^"]*"|'[^']*')""", "", text)
    return bare.count("(") - bare.count(")")


def _goes_on(part: _Part, joint: str, following: _Part) -> bool:
    """Whether the joint is only a word of the part before it."""
    if part.closings:
        return False
    if (form := part.form) is None:
        return joint == "or"  # in a field's name
    verb, operand = form["verb"].lower(), form.groupdict().get("operand") or ""
    if verb not in _TAKES_TEXT:
        return False
    if operand[0] in _QUOTES and operand[0] not in operand[1:]:
        return True
    # "used or new" was a text to match before `new` was a condition.
    is_a_word = verb != "contains" and following.text.lower() == "new" and operand[0] not in _QUOTES
    is_whole = following.form is not None and not is_a_word
    if joint == "or":
        return not is_whole or _balance(operand) > 0
    return not (is_whole or operand[0] in _QUOTES or _OF_A_CONDITION.search(following.text))


def _condition(part: _Part, rule: str) -> Condition:
    if (form := part.form) is None:
        cure = "A comma parts rules: write numbers as 1299.50." if rule[:1].isdigit() else _GRAMMAR
        raise _not_understood(rule, cure)
    found = {name: value.translate(_RESTORED) for name, value in form.groupdict("").items()}
    verb, operand = found["verb"].lower(), found.get("operand", "")
    if len(operand) > 1 and operand[0] == operand[-1] and operand[0] in _QUOTES:
        operand = operand[1:-1]
    if verb == "matches":
        patterns.compile_pattern(operand)
    return Condition(
        verb=verb,
        field=found.get("field", ""),
        operand=operand,
        other=found.get("other", ""),
        since_alert=bool(found.get("since")),
    )


class _RuleParser:
    """`not` binds tightest, then `and`, then `or`."""

    def __init__(self, rule: str, tokens: list[str | Condition]) -> None:
        self._rule, self._left = rule, tokens[::-1]
        if sum(token in ("(", "not") for token in tokens) > 5 * _DEEPEST:
            raise _not_understood(rule, "It is nested too deeply. Split it.")

    def rule(self) -> list[Clause]:
        return self._either(negated=False)

    def _either(self, *, negated: bool) -> list[Clause]:
        clauses = self._both(negated=negated)
        while self._take("or"):
            more = self._both(negated=negated)
            clauses = self._product(clauses, more) if negated else clauses + more
        return clauses

    def _both(self, *, negated: bool) -> list[Clause]:
        clauses = self._one(negated=negated)
        while self._take("and"):
            more = self._one(negated=negated)
            clauses = clauses + more if negated else self._product(clauses, more)
        return clauses

    def _one(self, *, negated: bool) -> list[Clause]:
        token = self._left.pop()
        if isinstance(token, Condition):
            return [(replace(token, negated=negated),)]
        if token == "not":
            return self._one(negated=not negated)
        clauses = self._either(negated=negated)
        if not self._take(")"):
            raise _not_understood(self._rule, "Close each parenthesis that you open.")
        return clauses

    def _take(self, word: str) -> bool:
        if is_next := self._left[-1:] == [word]:
            self._left.pop()
        return is_next

    def _product(self, left: list[Clause], right: list[Clause]) -> list[Clause]:
        if len(left) * len(right) > _MOST_CLAUSES:
            raise _not_understood(self._rule, "It has too many alternatives. Split it.")
        return [one + two for one in left for two in right]


def _not_understood(rule: str, cure: str) -> BadInputError:
    return BadInputError(f"The rule {quoted(rule)} is not understood. {cure}")
