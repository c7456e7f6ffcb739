"""Rules that could never fire: refused if the scrap file shows it, and warned of if a run does."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal

from scrapline.domain.alerts.conditions import BOOLS, COMPARE, EQUALITY, NULLS, NUMERIC, Condition
from scrapline.domain.alerts.contradictions import ANY_DAY, contradiction_in
from scrapline.domain.alerts.expressions import order_of, value_of
from scrapline.domain.alerts.grammar import Clause, condition_within
from scrapline.domain.alerts.rules import Rule
from scrapline.domain.alerts.slips import cure_for
from scrapline.domain.changes.comparison import GUID
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import NUMBER, Item, currency_of, number_of, show
from scrapline.domain.spec.recipe import Recipe

_GIVE_A_TYPE = "Give the field `type: number` or `type: money`."
_GIVE_A_DATE = "Give the field `type: date`."
_AMOUNTS = ("money", "number", "int")


def check_alert(rule: Rule, recipe: Recipe) -> None:
    """Raises BadInputError."""
    events = [one for one in rule.conditions if not one.is_state]
    if recipe.items and not recipe.item_key and any(event.field for event in events):
        raise _refusal(rule, "must follow an item from run to run.", "Add `key`.")
    _check_fields(rule, recipe)
    _check_clauses(rule, lambda clause: _contradiction(clause) or _beyond(recipe, clause))
    compared = (*events, *(state for clause in rule.of_states for state in clause))
    unwatched = (one for one in compared if recipe.watch and one.field not in recipe.watch)
    lefts = (one.sides[0].names if one.sides else one.names for one in unwatched)
    for name in (name for names in lefts for name in names):
        if name not in recipe.watch:
            raise _refusal(rule, f"needs {name}, which is not watched.", "Add it to `watch`.")


def check_filter(rule: Rule, recipe: Recipe) -> None:
    """For `where`. Raises BadInputError."""
    if not recipe.items:
        raise BadInputError("`where` picks among the items of a listing. Add `items`.")
    if rule.with_events:
        cure = "Use contains, matches, =, < or > here, and put events in `alerts`."
        raise _refusal(rule, "has an event, but `where` judges an item as it stands.", cure)
    _check_fields(rule, recipe)
    _check_clauses(rule, _contradiction)


def warning_of(rule: Rule, items: Sequence[Item]) -> str | None:
    """What `check` could not know: that the rule has nothing to go on."""
    idle = f"The rule {quoted(rule.text)} cannot fire"
    for condition in rule.conditions if items else ():
        names = _names_in(condition, items)
        for name in names:
            if not any(name in item for item in items):
                return f"{idle}: no item has {quoted(name)}.{suggest(name, items[0])}"
            values = [item[name] for item in items if item.get(name) not in (None, "")]
            read = value_of if condition.sides else number_of
            if condition.verb in NUMERIC and values and all(read(v) is None for v in values):
                cure = _GIVE_A_DATE if _has_a_date(condition) else _GIVE_A_TYPE
                return f"{idle}: {name} is {quoted(show(values[0]))}. {cure}"
        if clash := _two_currencies(names, items):
            return f"{idle}{clash} Amounts are never converted: give both in one currency."
    return doubt_about(rule, tuple(items[0])) if items else None


def doubt_about(rule: Rule, fields: tuple[str, ...]) -> str | None:
    """That a text without quotation marks has taken in what looks like a condition."""
    for one in rule.conditions:
        is_unquoted = re.search(rf"{one.verb}\s+{re.escape(one.operand)}", rule.text, re.I)
        if is_unquoted and (inner := condition_within(one.operand, fields)):
            return (
                f"The rule {quoted(rule.text)} takes {quoted(inner)} as part of its text. "
                "Put quotation marks around the text, to say where it ends."
            )
    return None


def _names_in(condition: Condition, items: Sequence[Item]) -> list[str]:
    """In JSON, what looks like a sum may be the name of one field."""
    if not condition.sides:
        return condition.names
    return [
        name
        for side in condition.sides
        for name in ([side.text] if any(side.text in item for item in items) else side.names)
    ]


def _two_currencies(names: list[str], items: Sequence[Item]) -> str | None:
    if len(names) < 2:
        return None
    each = ({currency_of(item.get(name)): name for name in names} for item in items)
    clashes = [by_currency for by_currency in each if len(by_currency.keys() - {None}) > 1]
    if not clashes:
        return None
    which = f" for {len(clashes):,} of its items" if len(clashes) < len(items) else ""
    said = " and ".join(f"{name} is in {code}" for code, name in clashes[0].items() if code)
    return f"{which}: {said}."


def _has_a_date(condition: Condition) -> bool:
    sides = condition.sides or ()
    return condition.uses_today or any(isinstance(s, date) for side in sides for s in side.steps)


def _check_clauses(rule: Rule, fault_of: Callable[[Clause], str | None]) -> None:
    if all(map(fault_of, rule.clauses)):
        raise _never(rule, fault_of(rule.clauses[0]) or "")


def _contradiction(clause: Clause) -> str | None:
    cause = contradiction_in(clause)
    cure = "Make it two rules, or write `or`." if clause[1:] else "Compare it with another value."
    return cause and f"{cause}. {cure}"


def _beyond(recipe: Recipe, clause: Clause) -> str | None:
    """An event that this scrap never has."""
    types, is_default = recipe.field_types, recipe.alerts == Recipe.alerts
    for one in (one for one in clause if not (one.is_state or one.negated)):
        if one.kind in ("added", "removed") and not (recipe.items or is_default):
            cure = "in_stock becomes false" if recipe.product else "changed"
            return (
                "without `items` there is one item, which is never added or removed, and a page "
                f"that has gone is told as a failure. Write `{cure}`, or add `items`."
            )
        if recipe.items and one.field in recipe.item_key and types and GUID not in types:
            return f"{one.field} is the key, so an item with another is a new one. Write `added`."
        is_money = types and types.get(one.field) == "money"
        if one.verb == "drops" and is_money and Decimal(one.operand or 0) > 100:
            return f"{one.field} cannot drop by more than 100%. Write a smaller percentage."
    return None


def _check_fields(rule: Rule, recipe: Recipe) -> None:
    """A type of None is known only at run time."""
    if (types := recipe.field_types) is None:
        return
    for condition in rule.conditions:
        for name in condition.names:
            if name not in types:
                known = suggest(name, types).strip() or f"The fields are: {', '.join(types)}."
                cure = (None if name[:1].isdigit() else cure_for(name)) or known
                raise _refusal(rule, f"names the unknown field {quoted(name)}.", cure)
            if kind := types[name]:
                _check_type(rule, condition, name, kind)
        _check_sides(rule, condition, types)


def _check_type(rule: Rule, condition: Condition, name: str, kind: str) -> None:
    verb, operand = condition.verb, condition.operand.casefold()
    is_dated = kind == "date" and verb in COMPARE
    if verb in NUMERIC and not (kind in _AMOUNTS or is_dated):
        what, cure = ("date", _GIVE_A_DATE) if _has_a_date(condition) else ("number", _GIVE_A_TYPE)
        cure = "Remove its `all`." if kind == "a list" else cure
        raise _refusal(rule, f"compares {name}, which is {kind}, with a {what}.", cure)
    if verb == "contains" and kind == "bool" and operand not in BOOLS:
        raise _never(rule, f"{name} is a bool. Write `{name}` or `{name} is false`.")
    if verb not in ("becomes", *EQUALITY) or condition.sides or operand in NULLS:
        return
    if kind == "bool" and operand not in BOOLS:
        raise _never(rule, f"{name} is a bool. Write true or false.")
    is_bare = verb == "=" and operand == "true" and "true" not in rule.text.casefold()
    if is_bare and kind != "bool":
        cure = f"Write `{name} != none`, or give the field `type: bool`."
        raise _refusal(rule, f"takes {name}, which is {kind}, for a bool.", cure)
    if kind in _AMOUNTS and not re.fullmatch(NUMBER, operand):
        raise _never(rule, f"{name} is {kind}. Write a number.")
    if kind == "date" and not isinstance(value_of(condition.operand.upper()), date):
        raise _never(rule, f"{name} is a date. Write one such as 2027-02-01.")


def _check_sides(rule: Rule, condition: Condition, types: Mapping[str, str | None]) -> None:
    """By working them out for made-up values of the right types."""
    kinds = {name: types[name] for name in condition.names}
    if not condition.sides or None in kinds.values():
        return
    if condition.verb in EQUALITY and all(side.is_field for side in condition.sides):
        return
    item = {
        name: "2001-02-03" if kind == "date" else 1.37 + n**0.5 if kind in _AMOUNTS else None
        for n, (name, kind) in enumerate(kinds.items())
    }
    left, right = (side.value(item, ANY_DAY) for side in condition.sides)
    if left is None or right is None:
        cure = "Amounts take + - * / and no division by zero, and dates take days, as in + 14d."
        raise _never(rule, f"its sum cannot be done. {cure}")
    if order_of(left, right) is None:
        cure = "A date is written as 2027-02-01 or today + 14d, and needs `type: date`."
        raise _never(rule, f"it compares a date or a length of time with another kind. {cure}")


def _never(rule: Rule, why: str) -> BadInputError:
    return BadInputError(f"This can never fire: in the rule {quoted(rule.text)}, {why}")


def _refusal(rule: Rule, cause: str, cure: str) -> BadInputError:
    return BadInputError(f"The rule {quoted(rule.text)} {cause} {cure}")
