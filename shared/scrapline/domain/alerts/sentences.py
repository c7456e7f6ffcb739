"""Changes in words, for messages, the command line and the dashboard alike."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scrapline.domain.alerts.explanations import mentions_in
from scrapline.domain.changes.comparison import Change
from scrapline.domain.diff.excerpts import Excerpt, Piece, as_lines, excerpts, gist
from scrapline.domain.diff.passages import Passage, passages
from scrapline.domain.items import (
    Item,
    abridged,
    as_number,
    currency_of,
    is_link,
    name_of,
    percent_change,
    show,
)
from scrapline.domain.money import Money
from scrapline.domain.plurals import count
from scrapline.domain.spec.repairs import in_words

_UNNAMED = ("text", "rest")  # fields whose name says nothing to a reader
_NAMES = ("title", "name", "subject", "summary", "address", "model", "product")
_LONGEST_NAME, _SHORT_VALUE, _LONGEST_FACT = 120, 80, 300
_FIGURES, _FACTS_OF_NEW, _FACTS_OF_KNOWN = 3, 12, 6
_PICTURE_NAME = re.compile(r"image|img|photo|picture|thumb|cover", re.I)
_PICTURE_FILE = re.compile(r"\.(jpe?g|png|gif|webp|avif)(\?|$)", re.I)


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """All that a person is told of one change."""

    who: str
    what: str
    excerpts: list[Excerpt] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # what the item is, beside what is said above

    def lines(self) -> list[str]:
        return [f"{self.who}: {self.what}", *as_lines(self.excerpts)]


def account_of(change: Change, scrap: str) -> Account:
    who = subject(change, scrap)
    if change.kind != "changed":
        figures = [name for name, v in change.item.items() if as_number(v) is not None][:_FIGURES]
        said = ", ".join(f"{name} {show(change.item[name])}" for name in figures)
        facts = _facts(change.item, who, figures, _LONGEST_FACT)[:_FACTS_OF_NEW]
        return Account(who=who, what=change.kind + f" ({said})" * bool(said), facts=facts)
    moves: list[str] = []
    shown: list[Excerpt] = []
    for name, old in change.old.items():
        new, label = change.item.get(name), "" if name in _UNNAMED else name
        if (found := diff_of(change, name)) is not None:
            found = _mentioned_first(found, change)
            moves.append(f"{label}: {gist(found)}" if label else gist(found))
            shown += [replace(one, heading=one.heading or label) for one in excerpts(found)]
        elif isinstance(old, list) and isinstance(new, list):
            members = (f"{'+' if kind == 'added' else '−'} {m}" for kind, m in list_diff(old, new))
            moves.append(f"{name} {', '.join(members) or 'is in another order'}")
        else:
            moves.append(f"{name} {movement(old, new)}")
    facts = _facts(change.item, who, [*change.old, *_UNNAMED], _SHORT_VALUE)[:_FACTS_OF_KNOWN]
    return Account(who=who, what=", ".join(moves), excerpts=shown, facts=facts)


def _mentioned_first(found: list[Passage], change: Change) -> list[Passage]:
    """A chat has room for a few passages, and the one that fired a rule must be among them."""
    wanted = [one for rule in change.rules for one in mentions_in(rule, change.item)]
    return sorted(
        found, key=lambda p: not any(one.is_said_in([p.heading, p.old, p.new]) for one in wanted)
    )


def diff_of(change: Change, name: str) -> list[Passage] | None:
    """Of a text, or of nested data, which is read as a line for each of its values."""
    values = change.old[name], change.item.get(name)
    if any(map(_is_nested, values)):
        old, new = ("\n".join(_data_lines("", value)) for value in values)
        return passages(old, new)
    return change.passages_in(name)


def subject(change: Change, scrap: str) -> str:
    """What a reader would call the item."""
    item = change.item
    # An API's record may keep its name one level down, as GeoJSON does in `properties`.
    records = [item, *(value for value in item.values() if isinstance(value, dict))]
    names = (record.get(name) for record in records for name in _NAMES)
    words = (v for n, v in item.items() if n not in change.old and n != "rest" and not is_link(v))
    first_words = next((text for text in words if isinstance(text, str) and text), None)
    if change.key is None:
        choices = [change.setting.title if change.kind == "changed" else first_words]
    else:
        choices = [first_words if "://" in show(change.key) else None, show(change.key)]
    name = next(
        one for one in [name_of(item), *names, *choices, scrap] if isinstance(one, str) and one
    )
    return str(abridged(" ".join(name[: 2 * _LONGEST_NAME].split()), _LONGEST_NAME))


def picture_of(item: Item) -> str | None:
    links = ((name, value) for name, value in item.items() if is_link(value))
    return next((v for n, v in links if _PICTURE_NAME.search(n) or _PICTURE_FILE.search(v)), None)


def movement(old: Any, new: Any) -> str:
    """For example, '449.00 → 399.00 EUR (−11%)'."""
    was = Money.of(old)
    before = f"{was.amount:f}" if was and was.currency == currency_of(new) else show(old)
    percent = percent_change(old, new)
    return f"{before} → {show(new)}" + (f" ({signed(float(percent))})" if percent else "")


def signed(percent: float) -> str:
    size = abs(percent)
    figure = f"{size:{'.0f' if size >= 1 else '.1g'}}"
    if -100 < percent <= -99.5:  # which is not the same as free
        figure = f"{min(size, 99.9):.1f}"
    return f"{'−' if percent < 0 else '+'}{figure}%"


def about_repair(repair: Mapping[str, Any] | None, scrap: str) -> list[str]:
    """A line for each selector. Of a proposal, also what it gives and how to accept it."""
    if repair is None:
        return []
    lines = [
        f"{where}: {old} → {new}" for where, old, new in in_words(repair["old"], repair["new"])
    ]
    if "verdict" not in repair:
        return lines
    items = (", ".join(show(value) for value in item.values()) for item in repair["items"][:3])
    return [
        f"A repair is proposed. {repair['reason']}",
        *lines,
        f"It gives {count(repair['item_count'], 'item')}:",
        *(f"- {' '.join(item.split())[:160]}" for item in items),
        f"To use it: scrapline repair {shlex.quote(scrap)} --accept",
    ]


def list_diff(old: list[Any], new: list[Any]) -> list[Piece]:
    """The members that went and came. None did, if only the order changed."""
    before, after = Counter(map(show, old)), Counter(map(show, new))
    gone: list[Piece] = [("removed", text) for text in (before - after).elements()]
    return [*gone, *(("added", text) for text in (after - before).elements())]


def _facts(item: Item, who: str, said: list[str], longest: int) -> list[str]:
    """A new item's long texts are abridged. A known one's are left out."""
    facts = []
    for name, value in item.items():
        if name in said or value in (None, "", [], who) or is_link(value):
            continue
        text = " / ".join(_data_lines("", value)) if _is_nested(value) else show(value)
        if len(text) <= longest or longest == _LONGEST_FACT:
            text = abridged(text[: 2 * longest].replace("\n", " / "), longest)
            facts.append(text if name in _UNNAMED else f"{name}: {text}")
    return facts


def _is_nested(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(member, list) or _is_nested(member) for member in value)
    return isinstance(value, dict) and Money.of(value) is None


def _data_lines(path: str, value: Any) -> Iterator[str]:
    if not _is_nested(value):
        yield from [f"{path} = {show(value)}" if path else show(value)] * (value is not None)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _data_lines(f"{path}.{name}" if path else name, member)
    else:
        for member in value:
            yield from _data_lines(path, member)
