"""What a run sends: its address, headers and body, and where the secrets in them may go."""

import json
import re
from functools import reduce
from operator import getitem
from urllib.parse import urlencode

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec import bodies
from scrapline.domain.spec.placeholders import CONFIDENTIAL, map_text
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.resolver import Resolver
from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import basic_credentials

_CREDENTIAL_HEADERS = ("authorization", "cookie", "host")


class Outbound:
    def __init__(self, recipe: Recipe, resolver: Resolver) -> None:
        self._recipe, self.resolver = recipe, resolver
        self.home = Target.parse(resolver.url(recipe.url))
        self.proxy = Target.parse(resolver.url(recipe.proxy)) if recipe.proxy else None
        if self.proxy and self.proxy.scheme != "http":
            raise ScrapeError(
                ErrorCode.BAD_REQUEST,
                "The proxy's secret must hold an http:// address.",
                permanent=True,
            )
        self._headers: dict[str, str] = {}
        self._home_headers: dict[str, str] = {}
        for name, template in recipe.headers.items():
            private = CONFIDENTIAL.search(template) or name.lower() in _CREDENTIAL_HEADERS
            headers = self._home_headers if private else self._headers
            headers[name] = resolver.text(template).strip()
        if self.home.auth:
            self._home_headers["Authorization"] = basic_credentials(self.home.auth)
            resolver.hide(self._home_headers["Authorization"].removeprefix("Basic "))

    @property
    def user_agent(self) -> str | None:
        """The scrap's own, if any origin may see it."""
        return next((v for name, v in self._headers.items() if name.lower() == "user-agent"), None)

    def headers_for(self, target: Target) -> dict[str, str]:
        return self._headers | (self._home_headers if target.is_within(self.home) else {})

    def body(self, param: str | None) -> tuple[bytes, str] | None:
        """The request's body and its default media type. `param` is the page to ask for."""
        template, place = self._recipe.body, bodies.place_of_param(self._recipe)
        if template is None:
            return None
        named = bodies.named_type(self._headers)
        if isinstance(template, str):
            text = bodies.fill_body(template, named, self.resolver.lookup)
            if not (place and param):
                return text.encode(), bodies.syntax_of(template, named)
            data = json.loads(text)
        else:
            data = map_text(template, self.resolver.text)
        if not isinstance(data, dict):
            return json.dumps(data).encode(), bodies.JSON
        if place and param:
            holder = reduce(getitem, place[:-1], data)
            assert self._recipe.pages
            counts = isinstance(holder.get(place[-1]), int) or (
                holder.get(place[-1]) is None and len(place) > 1 and not self._recipe.pages.cursor
            )
            holder[place[-1]] = (
                int(param) if counts and re.fullmatch("[0-9]{1,18}", param) else param
            )
        if bodies.FORM in named:
            fields = {name: "" if value is None else value for name, value in data.items()}
            return urlencode(fields, doseq=True).encode(), bodies.FORM
        return json.dumps(data).encode(), bodies.JSON

    def refuse_leak(self, target: Target, body: bytes | None = None) -> None:
        """For a redirect or a next link, which the site chose and the user did not."""
        carried = target.url + (body or b"").decode(errors="replace")
        if not target.is_within(self.home) and self.resolver.would_leak(carried):
            raise ScrapeError(
                ErrorCode.SECRET_LEAK,
                f"The site points to {target.origin} in a way that would send it a secret. "
                "If you trust that origin, use it as the scrap's `url`.",
                permanent=True,
            )
