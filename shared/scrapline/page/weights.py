"""What each signal says about whether an amount is the price to pay, in each of three scopes.

A product's scope is a whole page, a row's is one card of a listing, and a field's is what its
selector matched. `python -m benchmarks.accuracy.weights FOLDER` checks the table on labelled pages.
It is not fitted, since dropping, halving or doubling any one weight gains a page at most.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum


class Scope(IntEnum):
    PRODUCT = 0
    ROW = 1
    FIELD = 2


# A 0 means that the scope does not go by that signal.
# fmt: off
WEIGHTS: dict[str, tuple[float, float, float]] = {
    #                        product  row   field
    # What the amount is called
    "named_a_price":         ( 2.0,  2.0,  0.0),
    "marked_up_as_price":    ( 0.5,  0.0,  0.0),  # It has itemprop=price.
    "has_currency":          ( 1.0,  1.5,  0.0),
    "called_current":        ( 0.7,  0.7,  0.0),
    "without_tax":           (-1.5, -1.3,  0.0),
    # Whether it still applies
    "struck_out":            (-9.0, -5.0, -1.0),
    "called_former":         (-9.0, -2.5, -1.0),  # In a row it may be the only price.
    "called_list_price":     ( 0.0, -0.5, -0.5),
    "undercut":              (-9.0, -2.0,  0.0),  # It is a list price, and a lower one is near.
    # Whether it is the price of something else
    "side_hint":             (-3.0, -4.0,  0.0),  # Its class names a saving, a fee or a unit price.
    "side_words":            (-3.0, -4.0,  0.0),  # Its sentence mentions one.
    "side_label":            (-2.0, -4.0, -1.0),  # The words that touch it name one.
    "second_hand":           (-1.5, -4.0,  0.0),
    "percentage":            ( 0.0, -4.0,  0.0),
    # How it is written
    "concealed":             (-2.0, -1.5,  0.0),
    "not_bare":              (-0.4,  0.0,  0.0),  # Its text says more than the amount.
    "long_text":             (-1.0,  0.0,  0.0),
    "prose":                 ( 0.0, -3.0,  0.0),
    "range":                 (-1.0,  0.0,  0.0),
    "several_amounts":       ( 0.0, -1.3,  0.0),  # It is a box around more than one.
    "undecided":             ( 0.0,  0.0,  0.0),  # Its text has another that is as likely.
    # Where it stands on the page
    "near_heading":          ( 3.0,  0.0,  0.0),  # This one fades from 1 to 0 with the distance.
    "far_from_heading":      (-1.5,  0.0,  0.0),
    "card_in_later_section": (-1.0,  0.0,  0.0),
    "among_other_products":  (-4.0,  0.0,  0.0),
    "elsewhere":             (-5.0,  0.0,  0.0),  # It is in a link, a menu or a box of others.
    "after_sold_out":        (-5.0,  0.0,  0.0),
}
# fmt: on
FORMER = frozenset({"struck_out", "called_former", "undercut"})


@dataclass(frozen=True, slots=True)
class Verdict:
    scope: Scope
    signals: Mapping[str, float]  # the strength, up to 1, of each that is present
    score: float

    @classmethod
    def of(cls, scope: Scope, signals: Mapping[str, object]) -> "Verdict":
        """Each signal is a strength, or else is present if it is true."""
        present = {name: s if isinstance(s, float) else 1.0 for name, s in signals.items() if s}
        return cls(scope, present, sum(WEIGHTS[name][scope] * s for name, s in present.items()))

    def having(self, **signals: object) -> "Verdict":
        return Verdict.of(self.scope, {**self.signals, **signals})

    def has(self, *names: str) -> bool:
        return any(name in self.signals for name in names)

    @property
    def is_former(self) -> bool:
        return self.has(*FORMER)

    def __str__(self) -> str:
        """For example "0.5: named_a_price +2.0, concealed -1.5"."""
        points = ((name, WEIGHTS[name][self.scope] * s) for name, s in self.signals.items())
        return f"{self.score:.1f}: " + ", ".join(f"{name} {p:+.1f}" for name, p in points if p)
