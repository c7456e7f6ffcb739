"""The rule parser against Python's own `and`, `or` and `not`."""

import random
from fractions import Fraction
from itertools import product

import pytest

from scrapline.domain.alerts.grammar import clauses_of

CONDITIONS = {"a": "a < 5", "b": "b matches cl(ou)d", "c": "c drops 10%", "d": "d contains 'x y'"}


def expression(rng, depth):
    """With a placeholder for each condition."""
    if depth == 0 or rng.random() < 0.2:
        return f"{{{rng.choice(list(CONDITIONS))}}}"
    one, two = expression(rng, depth - 1), expression(rng, depth - 1)
    return rng.choice([f"{one} and {two}", f"{one} or {two}", f"not {one}", f"({one} or {two})"])


def test_a_rule_means_what_python_would_make_of_it():
    rng = random.Random(16)
    for template in (expression(rng, 3) for _ in range(400)):
        clauses = clauses_of(template.format(**CONDITIONS))
        for values in product((False, True), repeat=len(CONDITIONS)):
            truth = dict(zip(CONDITIONS, values, strict=True))
            held = any(all(truth[c.field] != c.negated for c in clause) for clause in clauses)
            assert held == eval(template.format(**truth)), template


LATER_FORMS = (
    "{0}", "{0} is true", "{0} is false", "{0} = open", "{0} != none", "{0} = 'x or y'",
    "{0} < 2027-02-01", "{0} >= today + 14d", "{0} < e * 0.95", "{0} > (e - 5) / 2",
    "({0} + e) * 2 <= 7", "{0} != e", "change mentions {0} word",
)  # fmt: skip


def test_so_does_one_of_bools_values_dates_and_sums():
    rng = random.Random(29)
    for template in (expression(rng, 3) for _ in range(400)):
        texts = {name: rng.choice(LATER_FORMS).format(name) for name in CONDITIONS}
        clauses = clauses_of(rule := template.format(**texts), tuple("abcde"))
        for values in product((False, True), repeat=len(CONDITIONS)):
            truth = dict(zip(CONDITIONS, values, strict=True))
            held = any(
                all(truth[(c.names or c.operand)[0]] != c.negated for c in clause)
                for clause in clauses
            )
            assert held == eval(template.format(**truth)), rule


def arithmetic(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(("{a}", "{b}", "{two}", "{zero}"))
    one, two = arithmetic(rng, depth - 1), arithmetic(rng, depth - 1)
    return rng.choice(("{} %s {}", "({} %s {})")).format(one, two) % rng.choice("+-*/")


def test_a_sum_comes_to_what_python_would_make_of_it():
    rng, item = random.Random(7), {"a": 8, "unit-price": 0.5}
    written = {"a": "a", "b": "unit-price", "two": "2", "zero": "0"}
    exact = {"a": "F(8)", "b": "F(1, 2)", "two": "F(2)", "zero": "F(0)"}
    for _ in range(1500):
        template = f"{arithmetic(rng, 3)} {rng.choice('<>')} {arithmetic(rng, 2)} + 1 / 977"
        try:
            expected = eval(template.format(**exact), {"F": Fraction})
        except ZeroDivisionError:
            expected = False
        ((condition,),) = clauses_of(template.format(**written), rng.choice((None, tuple(item))))
        assert condition.holds_for(item) == expected, template


@pytest.mark.parametrize("fields", [None, ("title", "pepper", "x")])
@pytest.mark.parametrize(
    "text", ["salt and pepper", "salt or pepper", "x = y", "a and x != y", "a or x is true"]
)
def test_an_unquoted_text_stays_whole(text, fields):
    ((condition,),) = clauses_of(f"title contains {text}", fields)
    assert (condition.field, condition.operand) == ("title", text)


FIELDS = ("price", "unit price", "in_stock", "new price", "notes", "größe", "colour or size")
# The words that the grammar has gained were plain text in a released rule.
WORDS = ("black", "or", "not", "new", "(a|b)", "is", "lowest", "since", "alert", "^x$", "7")


def released_condition(rng):
    """Its text in the released grammar, and what that release took it for."""
    name, number = rng.choice(FIELDS), rng.choice(("5", "19.5", ".5", "1299"))
    event, compare = rng.choice(("added", "removed", "changed")), rng.choice(("<", "<=", ">", ">="))
    moves, takes_text = rng.choice(("drops", "rises")), rng.choice(("becomes", "matches"))
    text = " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))
    quoted = f"{text} and {rng.choice(FIELDS)} < 3"
    mark = rng.choice("'\"/")
    return rng.choice([
        (event, ("", event, "")),
        (f"{name} changes", (name, "changes", "")),
        (f"{name}{rng.choice(('', ' '))}{compare} -{number}", (name, compare, f"-{number}")),
        (f"{name} {moves}", (name, moves, "")),
        (f"{name} {moves.upper()} by {number} %", (name, moves, number)),
        (f"{name} {takes_text} {text}", (name, takes_text, text)),
        (f"{name} {takes_text} {text} and white", (name, takes_text, f"{text} and white")),
        (f"{name} {takes_text} {mark}{quoted}{mark}", (name, takes_text, quoted)),
    ])  # fmt: skip


def test_a_rule_from_before_or_and_not_keeps_its_meaning():
    rng = random.Random(58945)
    for _ in range(5000):
        texts, meant = zip(
            *(released_condition(rng) for _ in range(rng.randint(1, 3))), strict=True
        )
        rule = " and ".join(texts)
        (clause,) = clauses_of(rule, rng.choice((FIELDS, None)) if "colour" not in rule else FIELDS)
        assert [(c.field, c.verb, c.operand) for c in clause] == list(meant), rule
        assert not any(c.negated or c.other or c.since_alert for c in clause), rule
