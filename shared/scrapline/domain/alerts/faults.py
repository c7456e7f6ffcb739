"""Rules that could never fire: refused if the scrap file shows it, and warned of if a run does."""

import re
from collections.abc import Sequence

from scrapline.domain.alerts.conditions import BOOLS, NUMERIC, Condition
from scrapline.domain.alerts.rules import Rule
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import NUMBER, Item, number_of, show
from scrapline.domain.spec.recipe import Recipe

_GIVE_A_TYPE = "Give the field `type: number` or `type: money`."


def check_alert(rule: Rule, recipe: Recipe) -> None:
    """Raises BadInputError."""
    kinds = [
        {c.kind for c in clause if not (c.is_state or c.negated)} for clause in rule.with_events
    ]
    if kinds and all(len(own) > 1 for own in kinds):
        cause = "can never fire: an item is added, removed or changed."
        raise _refusal(rule, cause, "Make it two rules, or write `or`.")
    events = [one for one in rule.conditions if not one.is_state]
    if recipe.items and not recipe.item_key and any(event.field for event in events):
        raise _refusal(rule, "must follow an item from run to run.", "Add `key`.")
    _check_fields(rule, recipe)
    compared = (*events, *(state for clause in rule.of_states for state in clause))
    for name in (one.field for one in compared if one.field and recipe.watch):
        if name not in recipe.watch:
            raise _refusal(rule, f"needs {name}, which is not watched.", "Add it to `watch`.")


def check_filter(rule: Rule, recipe: Recipe) -> None:
    """For `where`. Raises BadInputError."""
    if not recipe.items:
        raise BadInputError("`where` picks among the items of a listing. Add `items`.")
    if rule.with_events:
        cure = "Use contains, matches, < or > here, and put events in `alerts`."
        raise _refusal(rule, "has an event, but `where` judges an item as it stands.", cure)
    _check_fields(rule, recipe)


def warning_of(rule: Rule, items: Sequence[Item]) -> str | None:
    """What `check` could not know of untyped JSON: that the rule has nothing to go on."""
    idle = f"The rule {quoted(rule.text)} cannot fire"
    for condition in rule.conditions if items else ():
        for name in filter(None, (condition.field, condition.other)):
            if not any(name in item for item in items):
                return f"{idle}: no item has {quoted(name)}.{suggest(name, items[0])}"
            values = [item[name] for item in items if item.get(name) not in (None, "")]
            if condition.verb in NUMERIC and values and all(number_of(v) is None for v in values):
                return f"{idle}: {name} is {quoted(show(values[0]))}. {_GIVE_A_TYPE}"
    return None


def _check_fields(rule: Rule, recipe: Recipe) -> None:
    """A type of None is known only at run time."""
    types = recipe.field_types
    for condition in rule.conditions:
        for name in filter(None, (condition.field, condition.other)):
            if types is not None and name not in types:
                cure = suggest(name, types).strip() or f"The fields are: {', '.join(types)}."
                raise _refusal(rule, f"names the unknown field {quoted(name)}.", cure)
            if types and (kind := types[name]):
                _check_type(rule, condition, name, kind)


def _check_type(rule: Rule, condition: Condition, name: str, kind: str) -> None:
    is_numeric, operand = kind in ("money", "number", "int"), condition.operand.casefold()
    if condition.verb in NUMERIC and not is_numeric:
        cure = "Remove its `all`." if kind == "a list" else _GIVE_A_TYPE
        raise _refusal(rule, f"compares {name}, which is {kind}, with a number.", cure)
    if condition.verb != "becomes" or operand in ("null", "none"):
        return
    if kind == "bool" and operand not in BOOLS:
        raise _refusal(rule, f"can never fire: {name} is a bool.", "Write true or false.")
    if is_numeric and not re.fullmatch(NUMBER, operand):
        raise _refusal(rule, f"can never fire: {name} is {kind}.", "Write a number.")


def _refusal(rule: Rule, cause: str, cure: str) -> BadInputError:
    return BadInputError(f"The rule {quoted(rule.text)} {cause} {cure}")
