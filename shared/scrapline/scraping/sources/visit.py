"""What the sources of one run share."""

from collections.abc import Mapping

from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.resolver import Resolver
from scrapline.net.address import Guard, Target
from scrapline.net.http import USER_AGENT, Response, exchange
from scrapline.scraping.sources.outgoing import Outgoing
from scrapline.scraping.sources.redirects import follow
from scrapline.scraping.sources.robots import Robots


class Visit:
    def __init__(self, recipe: Recipe, resolver: Resolver, deadline: Deadline) -> None:
        self.recipe, self.deadline = recipe, deadline
        self.outgoing = Outgoing(recipe, resolver)
        self.guard = Guard.trusting(self.outgoing.home, self.outgoing.proxy)
        self.robots = Robots(self._fetch_robots, deadline, obeyed=recipe.robots)
        # For a run that fails: what was seen last.
        self.last_page: Snapshot | None = None
        self.screenshot: Snapshot | None = None

    def send(
        self, method: str, target: Target, headers: Mapping[str, str], body: bytes | None = None
    ) -> Response:
        return exchange(
            method,
            target,
            headers,
            body,
            guard=self.guard,
            deadline=self.deadline,
            proxy=self.outgoing.proxy,
        )

    def _fetch_robots(self, target: Target) -> Response:
        agent = {"User-Agent": self.outgoing.user_agent or USER_AGENT}
        return follow(target, lambda hop: self.send("GET", hop, agent))[1]
