"""Results as JSON values, and back."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def to_json(value: Any, timespec: str = "seconds") -> Any:
    """A result, a history row or a list of them, as JSON values."""
    if isinstance(value, datetime):
        return value.isoformat(timespec=timespec)
    if isinstance(value, list | tuple):
        return [to_json(member) for member in value]
    if isinstance(value, dict):
        return {
            name: to_json(one) if name != "item" and isinstance(one, datetime | dict) else one
            for name, one in value.items()
        }
    if not is_dataclass(value):
        return value
    return {
        one.name: to_json(getattr(value, one.name), one.metadata.get("timespec", "seconds"))
        for one in fields(value)
        if "only_with" not in one.metadata or getattr(value, one.metadata["only_with"]) is not None
    }


def from_json(kind: type[T], answer: Any) -> T:
    """A function's answer as the result that it was made from."""
    result: T = _adapter(kind).validate_python(answer)  # type: ignore[arg-type]
    return result


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
