"""The rules that a scrap's fields allow, and filling in what they leave blank."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from scrapline.domain.alerts.faults import check_alert
from scrapline.domain.alerts.rules import rule_in
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.items import as_number
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError
from scrapline.web.editor.alerts import OF_ITEMS, in_words
from scrapline.web.editor.draft import Draft

_AMOUNTS = ("money", "number", "int")
_MOST_COMPARED = 5  # amounts, each of which is offered against each other
_OF_NUMBERS = (
    "F drops",
    "F drops {percent}% since alert",
    "F < {number}",
    "F is lowest",
    "F rises",
    "F rises {percent}% since alert",
    "F > {number}",
)
_OF_TEXT = ("F contains {text}", "F = {text}", "F != {text}")
_OF_TWO = ("F < G", "F < G * {under}", "F < G - {number}", "F > G", "F > G * {over}")
_BY_TYPE = dict.fromkeys(_AMOUNTS, (*_OF_NUMBERS, "F = {number}", "F != {number}")) | {
    "bool": ("F becomes true", "F becomes false", "F is true", "F is false"),
    "date": (
        "F >= today and F <= today + {days}d",
        "F <= today and F >= today - {days}d",
        "F < {date}",
        "F > {date}",
    ),
    "text": _OF_TEXT,
    None: (*_OF_NUMBERS, *_OF_TEXT),
}


def _number(typed: str, locale: str | None) -> Decimal:
    """As people type one: 1,299.50 or €400."""
    with suppress(UnreadableError):
        if (number := as_number(convert(typed, "number", locale))) is not None:
            return number
    raise BadInputError(f"{quoted(typed)} is not a number. Type one such as 400 or 19.50.")


def _amount(typed: str, locale: str | None) -> str:
    if re.search("%|per ?cent", typed, re.I):
        raise BadInputError(
            "This rule takes an amount, such as 400. For a percentage, choose a rule with a % in "
            "it."
        )
    return f"{_number(typed, locale):f}"


def _percent(typed: str, locale: str | None) -> Decimal:
    if re.search(r"[^\d\s.,%]", typed) or not 0 < (n := _number(typed.strip(" %"), locale)) <= 100:
        raise BadInputError("Type a percentage above 0 and up to 100, such as 10.")
    return n


def _days(typed: str, _locale: str | None) -> str:
    if not (found := re.fullmatch(r"([0-9]{1,4}) *(d|days?)?", typed, re.I)):
        raise BadInputError("Type a whole number of days, such as 14.")
    return found[1]


def _date(typed: str, _locale: str | None) -> str:
    try:
        return date.fromisoformat(typed).isoformat()
    except ValueError:
        raise BadInputError("Choose a date, or type one as 2027-02-01.") from None


def _text(typed: str, _locale: str | None) -> str:
    if not typed:
        raise BadInputError("Type the words to look for.")
    mark = "'" if '"' in typed else '"'
    return f"{mark}{typed}{mark}"


@dataclass(frozen=True, slots=True)
class Blank:
    label: str
    example: str
    written: Callable[[str, str | None], str]  # from what was typed, and the scrap's locale


_BLANKS = {
    "{number}": Blank("amount", "400", _amount),
    "{percent}": Blank("percentage", "10", lambda *typed: f"{_percent(*typed):f}"),
    "{under}": Blank("percentage", "5", lambda *typed: f"{1 - _percent(*typed) / 100:f}"),
    "{over}": Blank("percentage", "5", lambda *typed: f"{1 + _percent(*typed) / 100:f}"),
    "{days}": Blank("number of days", "14", _days),
    "{date}": Blank("date", "2027-02-01", _date),
    "{text}": Blank("words", "a word", _text),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleOffer:
    rule: str
    words: str
    about: str  # the field, if any
    blank: Blank | None
    is_state: bool  # so that it can narrow another rule


def offers(recipe: Recipe) -> Iterator[RuleOffer]:
    for about, rule in _candidates(recipe):
        blank = next((blank for mark, blank in _BLANKS.items() if mark in rule), None)
        if is_usable(recipe, sample := _filled_in(rule, blank.example if blank else "", "en")):
            yield RuleOffer(
                rule=rule,
                words=in_words(recipe, sample, blank="…" if blank else None),
                about=about.replace("_", " "),
                blank=blank,
                is_state=not rule_in(recipe, sample).with_events,
            )


def is_usable(recipe: Recipe, rule: str) -> bool:
    try:
        check_alert(rule_in(recipe, rule), recipe)
    except BadInputError:
        return False
    return True


def with_alert(draft: Draft, *parts: tuple[str, str]) -> Draft:
    """Each part is an offer's rule, and what was typed for its blank. All must hold."""
    locale = draft.recipe.locale
    rule = " and ".join(_filled_in(rule, typed, locale) for rule, typed in parts if rule)
    return draft.with_keys({"alerts": list(dict.fromkeys([*draft.keys.get("alerts", ()), rule]))})


def without_alert(draft: Draft, rule: str) -> Draft:
    return draft.with_keys(
        {"alerts": [r for r in draft.keys.get("alerts", ()) if r != rule] or None}
    )


def _candidates(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each rule, after the field that it is about."""
    types = recipe.field_types or {}
    constants = recipe.fields.keys() - recipe.selected.keys()
    amounts = [name for name, kind in types.items() if kind in _AMOUNTS][:_MOST_COMPARED]

    def named(rule: str, one: str, other: str = "") -> tuple[str, str]:
        return one, re.sub(r"\b[FG]\b", lambda found: one if found[0] == "F" else other, rule)

    yield from (("", rule) for rule in (OF_ITEMS if recipe.items else ["changed"]))
    yield "", "change mentions {text}"
    for name, kind in types.items():
        if name in constants or name == REST or kind == "url":
            continue
        if name == "text":
            yield named("F contains {text}", name)
            continue
        yield from (named(rule, name) for rule in (*_BY_TYPE.get(kind, ()), "F changes"))
        others = (other for other in amounts if other != name and types[other] == kind)
        yield from (named(rule, name, other) for other in others for rule in _OF_TWO)


def _filled_in(rule: str, typed: str, locale: str | None) -> str:
    for mark, blank in _BLANKS.items():
        if mark in rule:
            return rule.replace(mark, blank.written(typed.strip(), locale))
    return rule
