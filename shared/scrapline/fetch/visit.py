"""What the sources of one run share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.resolver import Resolver
from scrapline.fetch.cookies import Cookies
from scrapline.fetch.login_page import refuse_login_page
from scrapline.fetch.net.address import Guard, Target
from scrapline.fetch.net.http import USER_AGENT, Response, exchange
from scrapline.fetch.outbound import Outbound
from scrapline.fetch.redirects import follow
from scrapline.fetch.refusals import check_response
from scrapline.fetch.robots import Robots


class Visit:
    def __init__(self, recipe: Recipe, resolver: Resolver, deadline: Deadline) -> None:
        self.recipe, self.deadline, self.resolver = recipe, deadline, resolver
        self.outbound = Outbound(recipe, resolver)
        self._login_page = Target.parse(resolver.url(recipe.login.url)) if recipe.login else None
        self.guard = Guard.trusting(self.outbound.home, self.outbound.proxy, self._login_page)
        self.robots = Robots(self._fetch_robots, deadline, obeyed=recipe.robots)
        self.cookies = Cookies()
        self.storage: list[Any] = []  # the browser's local storage, by origin
        self.shares_session = bool(recipe.login or recipe.follow)  # from the browser to HTTP
        self.may_log_in = False  # the session is from an earlier run, and so may have lapsed
        # For a run that fails: what was seen last.
        self.last_page: Snapshot | None = None
        self.screenshot: Snapshot | None = None

    @contextmanager
    def turned_to(self, recipe: Recipe, deadline: Deadline | None = None) -> Iterator[None]:
        """For a while, the sources make another recipe's requests: a login's or an item's."""
        before = self.recipe, self.outbound, self.deadline
        self.outbound = Outbound(recipe, self.resolver)
        self.recipe, self.deadline = recipe, deadline or self.deadline
        try:
            yield
        finally:
            self.recipe, self.outbound, self.deadline = before

    @contextmanager
    def until(self, deadline: Deadline | None) -> Iterator[None]:
        """For a while, the sources have less time than the run."""
        before, self.deadline = self.deadline, deadline or self.deadline
        try:
            yield
        finally:
            self.deadline = before

    def check(self, snapshot: Snapshot, asked_for: Target) -> None:
        """Raises ScrapeError unless it is the page that was asked for."""
        self.last_page = snapshot
        check_response(snapshot, self.deadline)
        if self.recipe.login and self._login_page:
            refuse_login_page(snapshot, self.recipe.login, self._login_page, asked_for)

    def send(
        self, method: str, target: Target, headers: Mapping[str, str], body: bytes | None = None
    ) -> Response:
        certificate = self.recipe.certificate
        return exchange(
            method,
            target,
            headers,
            body,
            guard=self.guard,
            deadline=self.deadline,
            proxy=self.outbound.proxy,
            certificate=certificate and self.resolver.text(certificate),
        )

    def _fetch_robots(self, target: Target) -> Response:
        agent = {"User-Agent": self.outbound.user_agent or USER_AGENT}
        return follow(target, lambda hop: self.send("GET", hop, agent))[1]
