"""The rule parser against Python's own `and`, `or` and `not`."""

import random
from itertools import product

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
        (clause,) = clauses_of(rule, ("colour or size",))
        assert [(c.field, c.verb, c.operand) for c in clause] == list(meant), rule
        assert not any(c.negated or c.other or c.since_alert for c in clause), rule
