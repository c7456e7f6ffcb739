"""A login that is saved between runs, and how long to stay away after a refusal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol

from scrapline.domain.deadline import Deadline

_FIRST_WAIT, _LONGEST_WAIT = timedelta(minutes=30), timedelta(days=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    cookies: list[dict[str, Any]] = field(default_factory=list, repr=False)
    storage: list[Any] = field(default_factory=list, repr=False)
    fields: Mapping[str, str] = field(default_factory=dict, repr=False)
    token_names: list[str] = field(default_factory=list)  # of what the login itself set
    # When a scrap, by its shape, still could not read its page straight after this login.
    no_help_to: Mapping[str, float] = field(default_factory=dict)
    # The scraps, by their shapes, whose pages have offered to log this session out.
    member_to: list[str] = field(default_factory=list)
    number: int = 0  # which login made it
    is_proven: bool = False  # a page has been read with it


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    id: str  # equal for scraps with the same `login`
    credentials: str = field(repr=False)  # its secrets' values: new ones end any wait


class Logins(Protocol):
    def saved(self, account: Account) -> Session | None: ...

    def renew(
        self,
        account: Account,
        lapsed: Session | None,
        log_in: Callable[[], Session],
        deadline: Deadline,
    ) -> Session:
        """A newer one than `lapsed`: another run's, or else by logging in if that is allowed."""

    def update(self, account: Account, session: Session) -> None:
        """Keep what has become of it. One that is proven ends any wait."""


def wait_after(tries: int) -> timedelta:
    """Each is four times the last, since a site locks an account after a few wrong passwords."""
    times: int = 4 ** min(tries - 1, 10)
    return min(_FIRST_WAIT * times, _LONGEST_WAIT)
