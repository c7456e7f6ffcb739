"""The states of an item, and what each run's event makes of them."""

from enum import StrEnum, auto
from typing import Literal


class State(StrEnum):
    SHOWN = auto()  # in `items`, and in history
    OUT_OF_SIGHT = auto()  # it was shown, and has moved beyond `pages.max`
    LEFT_OUT = auto()  # by `where`
    LEFT_OUT_OF_SIGHT = auto()
    AWAITING_DETAILS = auto()  # it was there when watching began, and its own pages are unread
    NEW_AWAITING_DETAILS = auto()  # it came later, so it is still owed its `added`
    NEW_AWAITING_CONFIRM = auto()
    # The two states of an item that is not remembered.
    ABSENT = auto()
    UNEXPLORED = auto()  # it may have been there all along, where no run looked

    @property
    def is_in_sight(self) -> bool:
        return self not in (State.OUT_OF_SIGHT, State.LEFT_OUT_OF_SIGHT)

    @property
    def is_waiting(self) -> bool:
        return self.awaits_details or self is State.NEW_AWAITING_CONFIRM

    @property
    def awaits_details(self) -> bool:
        return self in (State.AWAITING_DETAILS, State.NEW_AWAITING_DETAILS)


class Event(StrEnum):
    SEEN = auto()
    SEEN_LEFT_OUT = auto()
    SEEN_WITHOUT_DETAILS = auto()
    SEEN_UNCONFIRMED = auto()
    MISSING = auto()  # from a listing that was read to its end
    PASSED = auto()  # it is not within `pages.max`


# What is reported. "changed" is reported only if a watched value differs.
News = Literal["added", "removed", "changed"] | None

_S, _E = State, Event
_TOLD: dict[Event, tuple[State, News]] = {
    _E.SEEN: (_S.SHOWN, "changed"),
    _E.SEEN_LEFT_OUT: (_S.LEFT_OUT, "removed"),
    _E.SEEN_WITHOUT_DETAILS: (_S.SHOWN, "changed"),
    _E.MISSING: (_S.ABSENT, "removed"),
    _E.PASSED: (_S.OUT_OF_SIGHT, None),
}
_UNTOLD: dict[Event, tuple[State, News]] = {
    _E.SEEN: (_S.SHOWN, "added"),
    _E.SEEN_LEFT_OUT: (_S.LEFT_OUT, None),
    _E.SEEN_WITHOUT_DETAILS: (_S.NEW_AWAITING_DETAILS, None),
    _E.SEEN_UNCONFIRMED: (_S.NEW_AWAITING_CONFIRM, None),
    _E.MISSING: (_S.ABSENT, None),
    _E.PASSED: (_S.ABSENT, None),
}
_LEFT_OUT = _UNTOLD | {_E.PASSED: (_S.LEFT_OUT_OF_SIGHT, None)}
_NO_NEWS = _UNTOLD | {
    _E.SEEN: (_S.SHOWN, None),
    _E.SEEN_WITHOUT_DETAILS: (_S.AWAITING_DETAILS, None),
}
_TRANSITIONS = {
    _S.SHOWN: _TOLD,
    _S.OUT_OF_SIGHT: _TOLD,
    _S.LEFT_OUT: _LEFT_OUT,
    _S.LEFT_OUT_OF_SIGHT: _LEFT_OUT,
    _S.AWAITING_DETAILS: _NO_NEWS,
    _S.NEW_AWAITING_DETAILS: _UNTOLD,
    _S.NEW_AWAITING_CONFIRM: _UNTOLD,
    _S.ABSENT: _UNTOLD,
    _S.UNEXPLORED: _NO_NEWS,
}
# An edit of `where` moves items between these, and is no news.
_LEFT_OUT_FROM = {_S.SHOWN: _S.LEFT_OUT, _S.OUT_OF_SIGHT: _S.LEFT_OUT_OF_SIGHT}
_LET_IN_FROM = {left_out: shown for shown, left_out in _LEFT_OUT_FROM.items()}


def transition(state: State, event: Event) -> tuple[State, News]:
    return _TRANSITIONS[state][event]


def under_todays_filter(state: State, *, is_wanted: bool) -> State:
    return (_LET_IN_FROM if is_wanted else _LEFT_OUT_FROM).get(state, state)
