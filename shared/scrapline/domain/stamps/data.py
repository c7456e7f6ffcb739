"""Whether two JSON values differ in nothing but their stamps."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from scrapline.domain.items import comparable
from scrapline.domain.stamps.names import is_social, names_a_stamp
from scrapline.domain.stamps.texts import are_alike_members


@dataclass(frozen=True, slots=True)
class Members:
    """Of one record, whose names say what it is about."""

    names: str
    among_posts: bool

    @classmethod
    def of(cls, names: Iterable[str], found_at: str | None) -> "Members":
        """`found_at` is the selector of the records, such as `$.plans[*]`."""
        own = " ".join(names)
        return cls(f"{found_at or ''} {own}", is_social(own))

    def is_a_stamp(self, path: str, values: Iterable[Any]) -> bool:
        return names_a_stamp(path, values, beside=self.names, among_posts=self.among_posts)

    def are_alike(self, path: str, old: Any, new: Any, now: datetime | None) -> bool:
        if comparable(old) == comparable(new) or self.is_a_stamp(path, (old, new)):
            return True
        if isinstance(old, dict) and isinstance(new, dict):
            inner = self._within(path, new)
            return all(
                inner.are_alike(f"{path}.{name}", old.get(name), new.get(name), now)
                for name in {**old, **new}
            )
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return all(self.are_alike(path, *pair, now) for pair in zip(old, new, strict=True))
        are_texts = isinstance(old, str) and isinstance(new, str)
        return are_texts and are_alike_members(path, old, new, now)

    def without_stamps(self, path: str, value: Any) -> Any:
        """With null in the place of each member that is a stamp by its name."""
        if self.is_a_stamp(path, [value]):
            return None
        if isinstance(value, dict):
            inner = self._within(path, value)
            return {n: inner.without_stamps(f"{path}.{n}", v) for n, v in value.items()}
        if isinstance(value, list):
            return [self.without_stamps(path, member) for member in value]
        return value

    def _within(self, path: str, record: Iterable[str]) -> "Members":
        return Members(" ".join([self.names, path, *record]), self.among_posts)
