"""When a page is done: not after a fixed time, but once it gives a steady result."""

import time
from collections.abc import Callable
from contextlib import suppress

from playwright.sync_api import Error
from playwright.sync_api import Page as Tab

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.browser.traffic import Traffic
from scrapline.fetch.net.address import Target
from scrapline.fetch.redirects import too_many_redirects
from scrapline.fetch.settling import Settling
from scrapline.fetch.source import PageRequest, Progress
from scrapline.fetch.visit import Visit

POLL, _LONGEST_POLL = 0.03, 0.25
EMPTY_WHEN_QUIET = 1.5  # where no items is a valid answer
_MOMENT = 0.015  # for a script that has arrived to run
_TO_SHOW_DATA = 0.15  # a page may debounce or fade before it shows what it fetched
_GIVE_UP_WHEN_QUIET = 6.0  # nothing has matched, and the page has stopped changing
_STEADY_DESPITE_TRAFFIC = 3.0  # some pages never stop polling
_NEVER_STEADY = 10.0  # and some hold a clock
_TEXT_STEADY = 0.5  # a text watch has no selector whose arrival says that the page is done
_WATCH, _LONGEST_WATCH = 2.0, 6.0  # for a late change: since the last one, and in all
_WATCH_POLL = 0.1
_MARGIN, _LEAST_MARGIN = 1.25, 0.15  # on the time that a page is known to take
_CHANGES_OF_A_TICKER = 3

Look = Callable[[], Snapshot | None]  # None while the tab is between two pages


class Waiter:
    def __init__(self, tab: Tab, traffic: Traffic, visit: Visit) -> None:
        self._tab, self._traffic, self._visit = tab, traffic, visit
        self._lag = 0.0  # from a request to a change that `steady` saw only well after it
        self._steady_enough = _TEXT_STEADY if visit.recipe.text_watch else _MOMENT

    @property
    def _deadline(self) -> Deadline:
        return self._visit.deadline

    def pause(self, seconds: float) -> None:
        """Unlike a sleep, it lets the tab's events arrive."""
        self._tab.wait_for_timeout(seconds * 1000)

    def settle(self, seconds: float) -> None:
        """Let the requests that a step set off finish, so that the next step sees their result."""
        give_up = time.monotonic() + _STEADY_DESPITE_TRAFFIC
        self.pause(min(seconds, self._deadline.remaining()))
        while self._traffic.in_flight and time.monotonic() < give_up:
            self.pause(min(POLL, self._deadline.remaining()))

    def steady(
        self, look: Look, request: PageRequest, unlike: list[Item] | None
    ) -> tuple[Snapshot, Progress]:
        """After a click, the items are waited for until they are `unlike` the ones before it."""
        began = steady_since = changed_at = looked_at = time.monotonic()
        snapshot, progress = None, Progress("unreadable")
        most_navigations = self._traffic.navigations + limits.REDIRECTS
        while not self._deadline.passed:
            if self._traffic.navigations > most_navigations:
                raise too_many_redirects(Target.parse(self._traffic.navigation or ""))
            last_look, looked_at = looked_at, time.monotonic()
            fresh, now = look(), time.monotonic()
            if fresh and (snapshot is None or fresh.body != snapshot.body):
                earlier = progress
                snapshot, progress, changed_at = fresh, request.progress(fresh), now
                if progress.items != earlier.items:
                    steady_since, moved_at = now, self._traffic.moved_at
                    if earlier.state == "ready" and last_look - moved_at > _TO_SHOW_DATA / 2:
                        is_real = request.differ(earlier.items or [], progress.items or [])
                        self._lag = now - moved_at if is_real else self._lag
            busy = bool(self._traffic.in_flight) or looked_at < self._shown_by(began)
            quiet = 0 if busy else now - max(changed_at, self._traffic.moved_at)
            if progress.state == "unreadable":
                done = quiet > _GIVE_UP_WHEN_QUIET
            elif progress.state == "empty" or progress.items == unlike:
                done = quiet > (_STEADY_DESPITE_TRAFFIC if unlike else EMPTY_WHEN_QUIET)
            elif progress.state == "placeholder":
                done = quiet > _GIVE_UP_WHEN_QUIET or now - steady_since > _NEVER_STEADY
            else:
                enough = _STEADY_DESPITE_TRAFFIC if busy else self._steady_enough
                done = now - steady_since > enough or now - began > _NEVER_STEADY
            done = done and fresh is not None
            if done and (error := progress.error):
                raise error.reworded(f"{error} {self._traffic.failed or ''}".strip())
            if done and snapshot:
                return snapshot, progress
            if self._traffic.in_flight:
                self._wait_for_traffic(since=looked_at - _MOMENT)
                self.pause(_MOMENT)
            else:
                self.pause(max(POLL, min((now - began) / 10, _LONGEST_POLL)))
        timeout = self._deadline.error(" in the browser")
        raise timeout.reworded(f"{timeout} {progress.error or ''}".strip())

    def settled(
        self,
        look: Look,
        request: PageRequest,
        steady: tuple[Snapshot, Progress],
        settling: Settling,
    ) -> tuple[Snapshot, Progress]:
        """A page that seems steady may yet replace a value, on a timer that nothing shows."""
        if settling.is_learning:
            settling.is_learning = False
            steady, seconds = self._watch(look, request, steady)
            # Today's page may happen to show what it served, so a longer time is not forgotten.
            settling.seconds = round(max(seconds, self._lag, settling.seconds), 2)
            return steady
        if not settling.seconds:
            return steady
        done_at = self._traffic.moved_at + settling.seconds * _MARGIN + _LEAST_MARGIN
        self.pause(min(max(done_at - time.monotonic(), 0), self._deadline.remaining()))
        return self.steady(look, request, None)

    def _watch(
        self, look: Look, request: PageRequest, steady: tuple[Snapshot, Progress]
    ) -> tuple[tuple[Snapshot, Progress], float]:
        """Also gives the seconds to its last change. What goes wrong here costs only the watch."""
        (snapshot, progress), since = steady, self._traffic.moved_at
        body, navigations, changes = snapshot.body, self._traffic.navigations, list[float]()
        stirred_at = since
        with suppress(Error, ScrapeError):
            give_up = time.monotonic() + min(_LONGEST_WATCH, self._deadline.remaining() / 2)
            while time.monotonic() < min(stirred_at + _WATCH, give_up):
                self.pause(_WATCH_POLL)
                if (fresh := look()) is None or self._traffic.navigations > navigations:
                    break
                now = time.monotonic()
                moved_at = now if self._traffic.in_flight else self._traffic.moved_at
                stirred_at = max(stirred_at, moved_at - _WATCH / 2)
                if fresh.body != body and (later := request.progress(fresh)).state == "ready":
                    if request.differ(progress.items or [], later.items or []):
                        changes.append(stirred_at := now)
                    snapshot, progress = fresh, later
                body = fresh.body
        # Waiting for a page that never stops would gain nothing.
        never_stops = (
            len(changes) >= _CHANGES_OF_A_TICKER and time.monotonic() < changes[-1] + _WATCH
        )
        return (snapshot, progress), changes[-1] - since if changes and not never_stops else 0

    def _shown_by(self, began: float) -> float:
        """When the page will have acted on its answers so far. An earlier look may be stale."""
        moved_at = self._traffic.moved_at
        for_a_slow_page = min(max((moved_at - began) / 20, _MOMENT), _LONGEST_POLL)
        return max(moved_at + for_a_slow_page, self._traffic.data_came_at + _TO_SHOW_DATA)

    def _wait_for_traffic(self, since: float) -> None:
        """A look slows a page that is loading, so the next waits until a request has moved."""
        give_up = time.monotonic() + _LONGEST_POLL
        while self._traffic.moved_at < since and time.monotonic() < give_up:
            self.pause(_MOMENT / 2)
