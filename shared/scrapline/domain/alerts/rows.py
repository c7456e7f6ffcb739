"""One item's change, as a message for a person holds it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any
from urllib.parse import quote

from scrapline.domain.alerts.explanations import uses_today
from scrapline.domain.alerts.inert import cut, guarded, inert, safe_link
from scrapline.domain.alerts.reasons import reasons_for
from scrapline.domain.alerts.sentences import account_of, picture_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.diff.excerpts import Excerpt, as_lines
from scrapline.domain.items import Item, is_link, link_of, show
from scrapline.domain.links import scrap_path
from scrapline.domain.plurals import count

MOST_ROWS = 500
_LONGEST_HEADLINE = 600
_ALL_EXCERPTS, _LEAST_EXCERPTS = 200_000, 600  # characters: in a message, and still for each row


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """Its texts are as they were scraped."""

    scrap: str
    subject: str
    lines: list[str]  # what happened, and any lines to go below that
    reasons: list[str] = field(default_factory=list)  # each rule that fired, with its values
    excerpts: list[Excerpt] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    picture: str = ""
    link: str = ""
    key: str | None = None
    page: str = ""  # the scrap's
    is_only_prose: bool = False  # its excerpts are all that changed
    is_standing: bool = False  # nothing happened to it, and its reasons are the news
    is_due: bool = False  # it stands, and its day has come

    @classmethod
    def of(
        cls,
        change: Change,
        scrap: str,
        page: str | None,
        *,
        already: bool = False,
        today: date | None = None,
    ) -> "Row":
        account, picture = account_of(change, scrap), picture_of(change.item)
        reasons = reasons_for(change, today)
        return cls(
            scrap=scrap,
            subject=account.who,
            lines=[cut(account.what, _LONGEST_HEADLINE)],
            reasons=reasons,
            excerpts=account.excerpts,
            facts=account.facts,
            picture=safe_link(picture),
            link=safe_link(_link_in(change.item, picture)),
            key=None if change.key is None else show(change.key)[:500],
            page=safe_link(page),
            is_only_prose=bool(account.excerpts) and len(change.old) == 1,
            is_standing=already and bool(reasons),
            is_due=already and any(uses_today(rule, change.item) for rule in change.rules),
        )

    @classmethod
    def from_json(cls, keys: dict[str, Any]) -> "Row":
        return replace(cls(**keys), excerpts=[Excerpt(**one) for one in keys.get("excerpts", ())])

    @property
    def headline(self) -> str:
        if not self.is_standing:
            return self.lines[0]
        return f"{'now' if self.is_due else 'already'} {self.reasons[0]}"

    @property
    def news(self) -> str:
        """Its headline, fit for a chat."""
        return guarded(self.headline) if self.is_standing else inert(self.headline)

    @property
    def further_reasons(self) -> list[str]:
        return [f"Rule: {reason}" for reason in self.reasons[self.is_standing :]]

    def passage_lines(self, room: int | None = None) -> list[str]:
        """With `room`, no one passage takes all of it, so that both of its sides are seen."""
        shown = [
            one.cut_to(room * 2 // 3) if room and one.size > room else one for one in self.excerpts
        ]
        return [*self.lines[1:], *as_lines(shown)]

    def history_link(self, dashboard: str | None) -> str:
        if not dashboard:
            return ""
        query = "" if self.key is None else f"?item={quote(self.key, safe='')}"
        return f"{dashboard.rstrip('/')}{scrap_path(self.scrap)}{query}"


def _link_in(item: Item, picture: str | None) -> str | None:
    own = {name: value for name, value in item.items() if value != picture}
    inner = (
        value.get("url") or value.get("link") for value in own.values() if isinstance(value, dict)
    )
    return link_of(own) or next(filter(is_link, inner), None)


def within_limits(rows: Iterable[Row], most: int = MOST_ROWS) -> list[Row]:
    """As many as a message holds. The passages that it has no room for are counted."""
    kept: list[Row] = []
    room = _ALL_EXCERPTS
    for row, _ in zip(rows, range(most), strict=False):
        own, shown = max(room, _LEAST_EXCERPTS), list[Excerpt]()
        for one in row.excerpts:
            if shown and one.size > own:
                left = count(len(row.excerpts) - len(shown), "more passage")
                shown.append(Excerpt(remark=f"… and {left}"))
                break
            shown.append(one if one.size <= own else one.cut_to(own))
            own, room = own - one.size, room - one.size
        kept.append(replace(row, excerpts=shown))
    return kept
