"""Reading a rule. It comes out as clauses joined by `or`, each of conditions joined by `and`.

A text to match needs no quotation marks, so an `and` or an `or` may be part of it, as in
`title matches black or white`. It is a joint only where a whole condition follows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapline.domain import patterns
from scrapline.domain.alerts.conditions import BOOLS, COMPARE, EQUALITY, NULLS, Condition
from scrapline.domain.alerts.expressions import Side, field_side, side_of, value_of
from scrapline.domain.alerts.slips import cure_for
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import NUMBER

Clause = tuple[Condition, ...]
Fields = tuple[str, ...] | None  # a scrap's; None where only a run can tell

_LONGEST, _MOST_CLAUSES, _DEEPEST = 1000, 256, 20
_FLAGS = re.IGNORECASE | re.DOTALL
_FIELD = r"(?P<field>[^<>=!]+?)"
# Only these end an unquoted text after `becomes`, `matches` or `contains`. Stored rules rely on
# that: in `title contains salt and pepper`, the pepper is no bool.
_ENDING_A_TEXT = [
    re.compile(pattern, _FLAGS)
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
_FORMS = [
    re.compile(r"change\s+(?P<verb>mentions)\s+(?P<operand>.+)", _FLAGS),
    *_ENDING_A_TEXT,
    re.compile(rf"{_FIELD}\s*(?P<verb><=|>=|<|>)\s*(?P<sum>[^<>=!\s][^<>=!]*)", _FLAGS),
    re.compile(rf"{_FIELD}\s*(?P<verb>!=|==?)\s*(?P<operand>[^<>=!\s].*)", _FLAGS),
    re.compile(rf"{_FIELD}\s+(?P<verb>is)\s+(?P<operand>true|false)", _FLAGS),
]
_WORD = re.compile(r"[^\W\d][\w.-]*")
_OPENING = re.compile(r"\s*(\(|not\b(?=[\s(]))\s*", re.I)
_OF_A_CONDITION = re.compile(r"[<>]|\b(added|removed|change[sd]|drops|rises|becomes|matches)\b")
_OF_THE_GRAMMAR = re.compile(r"^not |^\(|\)$| (or|contains|is) |( contains)$", re.I)
_JOINT = re.compile(r"(\s+(?:and|or))(?=[\s(])", re.I)
_OR = re.compile(r"\s+or\s+", re.I)
_TAKES_TEXT = ("becomes", "matches", "contains")
_QUOTES = "'\"/"
_GRAMMAR = (
    "Write added, new, removed, changed, F changes, F < N (or <=, >, >=), F = V, F != V, "
    "F drops N%, F rises N%, F is lowest, F is highest, F becomes V, F contains TEXT, F matches RE "
    "or change mentions TEXT, with and, or, not and parentheses. N is a plain number, such as "
    "1299.50, a date, such as 2027-02-01 or today + 14d, or a sum, such as ours * 0.95."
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

    @property
    def ends_a_text(self) -> bool:
        return any(form.fullmatch(self.text) for form in _ENDING_A_TEXT)

    def is_a_bool(self, fields: Fields) -> bool:
        if fields is None:
            return bool(_WORD.fullmatch(self.text))
        return self.text.translate(_RESTORED) in fields


def clauses_of(text: str, fields: Fields = None) -> list[Clause]:
    """Raises BadInputError."""
    if len(text) > _LONGEST:
        raise BadInputError(f"The rule {quoted(text)} is over 1,000 characters. Split it.")
    shielded = text.strip()
    for name in filter(_OF_THE_GRAMMAR.search, fields or ()):
        shielded = shielded.replace(name, name.translate(_SHIELDED))
    return _RuleParser(text, list(_tokens(shielded, text, fields))).rule()


def condition_within(text: str, fields: tuple[str, ...]) -> str | None:
    """The end of a text to match, if its writer may have meant that as a condition."""
    for piece in _JOINT.split(text)[2::2]:
        part = _part(piece, 0)
        form = part.form
        if part.is_a_bool(fields) or (form and form.groupdict().get("field") in (None, *fields)):
            return None if part.ends_a_text else part.text
    return None


def _tokens(text: str, rule: str, fields: Fields) -> Iterator[str | Condition]:
    first, *rest = _JOINT.split(text)
    written, depth = first, 0
    pairs = [*zip(rest[::2], rest[1::2], strict=True), ("", "")]
    for position, (joint, piece) in enumerate(pairs):
        part, word = _part(written, depth), joint.strip().lower()
        inside = depth + part.openings.count("(") - part.closings
        if not joint or part.closings:
            goes_on = False
        elif form := part.form:
            goes_on = _is_in_text(form, word, _part(piece, inside), fields)
        else:
            is_whole = part.is_a_bool(fields) and (fields or not _is_in_name(pairs[position:]))
            goes_on = word == "or" and not is_whole
        if goes_on:
            written += joint + piece
            continue
        yield from part.openings
        yield _condition(part, rule, fields)
        yield from ")" * part.closings
        yield word
        written, depth = piece, inside


def _part(text: str, depth: int) -> _Part:
    text, openings = text.lstrip(), []
    while (opening := _OPENING.match(text)) and not _opens_a_sum(text):
        openings.append(opening[1].lower())
        text = text[opening.end() :]
    closings = 0
    # A regex has parentheses of its own, which are balanced.
    while closings < depth + openings.count("(") and text.endswith(")") and _balance(text) < 0:
        text, closings = text[:-1].rstrip(), closings + 1
    return _Part(tuple(openings), text, closings)


def _opens_a_sum(text: str) -> bool:
    """As in `(price + postage) * 2 < 50`."""
    left = re.match(r"\([\w\s.+*/()-]*(?=[<>=!])", text)
    return bool(left and side_of(left[0]))


def _balance(text: str) -> int:
    bare = re.sub(r"""\\.|\[[^]]*]|(?<=\s)("[^"]*"|'[^']*')""", "", text)
    return bare.count("(") - bare.count(")")


def _is_in_name(following: list[tuple[str, str]]) -> bool:
    """Whether an `or` is in the name of a field of JSON, as in `colour or size changes`."""
    for joint, piece in following:
        part = _part(piece, _DEEPEST)
        if joint.strip().lower() != "or" or part.openings:
            return False
        if form := part.form:
            return part.ends_a_text and "field" in form.groupdict()
    return False


def _is_in_text(form: re.Match[str], joint: str, following: _Part, fields: Fields) -> bool:
    """Whether the joint is only a word of the text before it."""
    verb, operand = form["verb"].lower(), form.groupdict().get("operand") or ""
    if verb not in (*_TAKES_TEXT, *EQUALITY, "==", "mentions"):
        return False
    is_quoted = operand[0] in _QUOTES
    if is_quoted and operand[0] not in operand[1:]:
        return True
    if verb not in _TAKES_TEXT:
        is_a_value = value_of(operand) is not None or operand.lower() in (*BOOLS, *NULLS)
        is_a_bool = following.is_a_bool(fields or (() if verb == "mentions" else None))
        is_whole = following.form or is_a_bool or _OF_A_CONDITION.search(following.text)
        return not (is_whole or is_quoted or (is_a_value and verb != "mentions"))
    # "used or new" was a text to match before `new` was a condition.
    is_a_word = verb != "contains" and following.text.lower() == "new" and not is_quoted
    ends = following.ends_a_text and not is_a_word
    if is_quoted and operand.endswith(operand[0]):
        ends = bool(following.form) or following.is_a_bool(fields or ())
    if joint == "or":
        return not ends or _balance(operand) > 0
    return not (ends or is_quoted or _OF_A_CONDITION.search(following.text))


def _condition(part: _Part, rule: str, fields: Fields) -> Condition:
    if (form := part.form) is None:
        if part.is_a_bool(fields):
            return Condition(verb="=", field=part.text.translate(_RESTORED), operand="true")
        cure = cure_for(part.text) or f"{suggest(part.text, fields or ())} {_GRAMMAR}".strip()
        raise _not_understood(rule, cure)
    found = {name: value.translate(_RESTORED) for name, value in form.groupdict("").items()}
    verb, written = found["verb"].lower(), found.get("operand", "")
    is_quoted = len(written) > 1 and written[0] == written[-1] and written[0] in _QUOTES
    condition = Condition(
        verb="=" if verb in ("==", "is") else verb,
        field=found.get("field", ""),
        operand=written[1:-1] if is_quoted else written,
        other=found.get("other") or found.get("sum", ""),
        since_alert=bool(found.get("since")),
    )
    # `contains` and `becomes` take an `or` as a word, since stored rules rely on that.
    if condition.verb in ("mentions", *EQUALITY) and not is_quoted and _OR.search(written):
        condition = replace(condition, choices=tuple(_OR.split(written)))
    if verb == "matches":
        patterns.compile_pattern(condition.operand)
    if "sum" in found and side_of(found["sum"], fields or ()) is None:
        raise _not_understood(rule, cure_for(part.text) or _GRAMMAR)
    if verb in COMPARE or (verb != "is" and condition.verb in EQUALITY and not is_quoted):
        return _with_sides(condition, fields or ())
    return condition


def _with_sides(condition: Condition, fields: tuple[str, ...]) -> Condition:
    def side(text: str) -> Side:
        return (None if text in fields else side_of(text, fields)) or field_side(text)

    def is_worked_out(one: Side) -> bool:
        return bool(one.names or one.uses_today) and all(name in fields for name in one.names)

    left, right = side(condition.field), side(condition.other or condition.operand)
    # What follows `=` is a value, such as `open` or `555-1234`, unless it names fields or today.
    is_a_sum = not left.is_field and (not fields or is_worked_out(left))
    is_a_value = not is_worked_out(right) and not (is_a_sum and not right.names)
    if condition.verb in EQUALITY and is_a_value:
        return replace(
            condition, possible_sides=(left, right) if right.names and not fields else None
        )
    return replace(condition, sides=(left, right))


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
