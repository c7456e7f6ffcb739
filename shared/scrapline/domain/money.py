"""An amount of money. In an item, which is JSON, it is {"amount": "2349.50", "currency": "EUR"}."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

_LARGEST_EXPONENT = 300


@dataclass(frozen=True, slots=True)
class Money:
    amount: Decimal
    currency: str | None = None  # an ISO 4217 code, if the page gives one

    @classmethod
    def of(cls, value: Any) -> "Money | None":
        """The money that a value of an item stands for, if it is any."""
        if not (isinstance(value, dict) and value.keys() == {"amount", "currency"}):
            return None
        amount = finite_decimal(value["amount"])
        if amount is None or not isinstance(value["currency"], str | None):
            return None
        return cls(amount, value["currency"])

    def to_json(self) -> dict[str, str | None]:
        return {"amount": f"{self.amount:f}", "currency": self.currency}

    def __str__(self) -> str:
        return f"{self.amount:f} {self.currency or ''}".strip()


def finite_decimal(value: Any) -> Decimal | None:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < _LARGEST_EXPONENT else None
