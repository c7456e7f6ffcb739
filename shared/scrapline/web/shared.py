"""What a private link serves. Its reader has not signed in, and so is told nothing else."""

import logging
from itertools import chain

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from scrapline.domain.errors import ScraplineError
from scrapline.manage import shares
from scrapline.web.pages.exports import chunks
from scrapline.web.services import runtime

_UNLISTED = {"X-Robots-Tag": "noindex"}

_log = logging.getLogger(__name__)


def _serve(request: Request) -> Response:
    token, _, file = request.path_params["rest"].partition("/")
    try:
        shared = shares.opened(runtime(request).db, token)
        if shared and file == shares.FEED:
            return Response(shared.feed(), 200, _UNLISTED, "application/atom+xml; charset=utf-8")
        if shared and file == shares.CSV:
            lines = shared.csv()
            header = next(lines)  # which reads every item, while a failure can still be a 503
            return StreamingResponse(chunks(chain([header], lines)), 200, _UNLISTED, "text/csv")
    except ScraplineError as error:
        _log.error("A shared link could not be served. %s", error)
        return PlainTextResponse("This cannot be read just now. Try again later.", 503)
    return PlainTextResponse("There is nothing at this address.", 404)


ROUTES = [Route(shares.ROOT + "{rest:path}", _serve)]
