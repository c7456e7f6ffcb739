"""Whether two JSON values differ in nothing but their stamps."""

from datetime import datetime
from typing import Any

from scrapline.domain.items import comparable
from scrapline.domain.stamps.names import is_the_subject, names_a_stamp
from scrapline.domain.stamps.texts import are_alike_members


def are_alike_values(path: str, old: Any, new: Any, now: datetime | None, *, social: bool) -> bool:
    if comparable(old) == comparable(new) or names_a_stamp(path, (old, new), among_posts=social):
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        members = ((f"{path}.{name}", old.get(name), new.get(name)) for name in {**old, **new})
        names = " ".join(new)
        subjects = (name for name in new if is_the_subject(name, names))
        is_alike = all(are_alike_values(*member, now, social=social) for member in members)
        return is_alike and all(comparable(old.get(n)) == comparable(new[n]) for n in subjects)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = zip(old, new, strict=True)
        return all(are_alike_values(path, *pair, now, social=social) for pair in pairs)
    return isinstance(old, str) and isinstance(new, str) and are_alike_members(path, old, new, now)


def without_stamps(path: str, value: Any, *, social: bool) -> Any:
    """With null in the place of each member that is a stamp by its name."""
    if names_a_stamp(path, [value], among_posts=social):
        return None
    if isinstance(value, dict):
        return {n: without_stamps(f"{path}.{n}", v, social=social) for n, v in value.items()}
    if isinstance(value, list):
        return [without_stamps(path, member, social=social) for member in value]
    return value
