"""Shared links: making, listing and revoking them."""

from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.manage import catalogue
from scrapline.results import ShareInfo
from scrapline.web.notices import then_to
from scrapline.web.renderer import render
from scrapline.web.services import Fields, client, posted, runtime
from scrapline.web.wording import without_commands


def every_link(request: Request, made: ShareInfo | None = None, problem: str = "") -> Response:
    return render(
        request,
        "links.html",
        400 if problem else 200,
        links=client(request).shares(),
        tags=[one.tag for one in catalogue.tags(runtime(request).db)],
        made=made,
        problem=problem,
        origin=str(request.base_url).rstrip("/"),
    )


def make(request: Request, fields: Fields) -> Response:
    """The answer is the page itself, since the link can be given only this once."""
    try:
        made = client(request).share(
            fields.get("scraps", "").strip() or None, tag=fields.get("tag")
        )
    except BadInputError as error:
        return every_link(request, problem=without_commands(str(error)))
    return every_link(request, made)


def revoke(request: Request, fields: Fields) -> Response:
    with suppress(NotFoundError):  # as after a double click
        client(request).revoke_share(fields.get("id", ""))
    return then_to("/links", "revoke")


ROUTES = [Route("/links", every_link), posted("/links/new", make), posted("/links/revoke", revoke)]
