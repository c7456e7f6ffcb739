"""The rule parser against Python's own `and`, `or` and `not`."""

import random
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


RELEASED = {
    "added": ("", "added", ""),
    "price changes": ("price", "changes", ""),
    "unit price <= 19.5": ("unit price", "<=", "19.5"),
    "price drops 10%": ("price", "drops", "10"),
    "state becomes used or new": ("state", "becomes", "used or new"),
    "title matches black or white": ("title", "matches", "black or white"),
    "title matches (a|b) not c": ("title", "matches", "(a|b) not c"),
    "title matches 'salt and pepper'": ("title", "matches", "salt and pepper"),
}


@pytest.mark.parametrize("pair", list(product(RELEASED, repeat=2)), ids=" and ".join)
def test_a_rule_from_before_or_and_not_keeps_its_meaning(pair):
    (clause,) = clauses_of(" and ".join(pair))
    assert [(c.field, c.verb, c.operand) for c in clause] == [RELEASED[text] for text in pair]
    assert not any(condition.negated for condition in clause)
