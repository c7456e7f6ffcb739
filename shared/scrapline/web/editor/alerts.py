"""Rules in plain words: those that a scrap's fields allow, and those that it has."""

from collections.abc import Iterator
from dataclasses import dataclass

from scrapline.domain.alerts.conditions import BOOLS, Condition
from scrapline.domain.alerts.faults import check_alert
from scrapline.domain.alerts.rules import rule_in
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.items import as_number
from scrapline.domain.spec.recipe import Recipe
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import UnreadableError
from scrapline.web.editor.draft import Draft

# A rule ends in what the user is to type, if anything.
_NUMBER, _PERCENT, _TEXT = " {number}", " {number}% since alert", " {text}"
_EXAMPLES = {_PERCENT: "10", _NUMBER: "400", _TEXT: "a word"}
_OF_NUMBERS = ("drops", f"drops{_PERCENT}", f"<{_NUMBER}", "is lowest", "rises", f">{_NUMBER}")
_OF_BOOLS = ("becomes true", "becomes false")
_OF_TEXT = (f"contains{_TEXT}",)
_BY_TYPE = dict.fromkeys(("money", "number", "int"), _OF_NUMBERS) | {
    "bool": _OF_BOOLS,
    "text": _OF_TEXT,
    None: (*_OF_NUMBERS, *_OF_TEXT),
}
_OF_ITEMS = {
    "added": "an item is added",
    "new": "an item appears for the first time",
    "removed": "an item is removed",
    "changed": "any value changes",
}
_VERBS = {
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "=": "is",
    "!=": "is not",
    "lowest": "is the lowest so far",
    "highest": "is the highest so far",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleOffer:
    rule: str
    words: str
    example: str  # of what to type; empty if there is nothing to


def offers(recipe: Recipe) -> Iterator[RuleOffer]:
    rules = list(_OF_ITEMS) if recipe.items else ["changed"]
    for name, kind in (recipe.field_types or {}).items():
        if name not in recipe.item_key and kind != "url":
            rules += [f"{name} {verb}" for verb in (*_BY_TYPE.get(kind, ()), "changes")]
        elif kind in ("text", None):
            rules += [f"{name} {verb}" for verb in _OF_TEXT]
    for rule in rules:
        if is_usable(recipe, sample := rule.replace(_TEXT, " 0").replace(_NUMBER, " 0")):
            example = next((text for end, text in _EXAMPLES.items() if rule.endswith(end)), "")
            words = in_words(recipe, sample, blank="…" if example else None)
            yield RuleOffer(rule=rule, words=words, example=example)


def is_usable(recipe: Recipe, rule: str) -> bool:
    try:
        check_alert(rule_in(recipe, rule), recipe)
    except BadInputError:
        return False
    return True


def in_words(recipe: Recipe, text: str, blank: str | None = None) -> str:
    """`blank` stands in the place of its number or text."""
    rule = rule_in(recipe, text)
    clauses = (*rule.with_events, *rule.of_states)
    return ", or ".join(" and ".join(_words(one, blank) for one in clause) for clause in clauses)


def with_alert(draft: Draft, rule: str, typed: str) -> Draft:
    if _NUMBER in rule:
        number = _number(typed, draft.recipe.locale)
        if rule.endswith(_PERCENT) and not 0 < float(number) <= 100:
            raise BadInputError("Type a percentage above 0 and up to 100, such as 10.")
        rule = rule.replace(_NUMBER, f" {number}")
    elif _TEXT in rule:
        if not typed.strip():
            raise BadInputError("Type the word to look for.")
        mark = "'" if '"' in typed else '"'
        rule = rule.replace(_TEXT, f" {mark}{typed.strip()}{mark}")
    return draft.with_keys({"alerts": list(dict.fromkeys([*draft.keys.get("alerts", ()), rule]))})


def without_alert(draft: Draft, rule: str) -> Draft:
    return draft.with_keys(
        {"alerts": [r for r in draft.keys.get("alerts", ()) if r != rule] or None}
    )


def _number(typed: str, locale: str | None) -> str:
    """As people type one: 1,299.50, €400 or 10%."""
    try:
        number = as_number(convert(typed.replace("%", ""), "number", locale))
    except UnreadableError:
        number = None
    if number is None:
        raise BadInputError(f"{quoted(typed)} is not a number. Type one such as 400 or 19.50.")
    return f"{number:f}"


def _words(condition: Condition, blank: str | None) -> str:
    verb, name = condition.verb, condition.field.replace("_", " ")
    operand = blank or condition.operand or condition.other
    if verb == "mentions":
        words = f"a change mentions “{operand}”"
    elif not name:
        words = _OF_ITEMS[verb]
    elif verb == "becomes" and operand.lower() in BOOLS:
        is_true = BOOLS[operand.lower()]
        of_stock = "it is back in stock" if is_true else "it sells out"
        words = of_stock if name == "in stock" else f"{name} becomes {'yes' if is_true else 'no'}"
    elif verb in ("drops", "rises"):
        words = f"{name} {verb}" + (f" by {operand}%" if operand else "")
        words += " since the last alert" if condition.since_alert else ""
    else:
        shown = f"“{operand}”" if verb in ("contains", "matches") and not blank else operand
        words = f"{name} {_VERBS.get(verb, verb)} {shown}".strip()
    return f"it is not so that {words}" if condition.negated else words
