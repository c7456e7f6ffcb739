"""The dashboard as a function behind a Function URL."""

import logging
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any

from mangum import Mangum
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrapline.aws import downloads, function, invoker
from scrapline.aws.artifacts import S3Artifacts
from scrapline.domain.errors import BadInputError, ScraplineError, UnavailableError
from scrapline.domain.limits import MB
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.spec.spec import Spec
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.web.app import SHORTEST_TOKEN, dashboard

if TYPE_CHECKING:
    from scrapline.store.connection import Database

_LARGEST_REPLY = 4 * MB  # Lambda carries 6 MB, and base64 adds a third

logging.getLogger("mangum.http").setLevel(logging.WARNING)  # it logs paths, and some are private


def answer(event: Any, context: Any) -> dict[str, Any]:
    if not (isinstance(event, dict) and "rawPath" in event):
        raise BadInputError("The dashboard takes only a Function URL's events. Open DashboardUrl.")
    # No type counts as text, so that every reply is in base64, whose size is known beforehand.
    return Mangum(_serve, lifespan="off", text_mime_types=["none"])(event, context)


class _OnLambda(Runtime):
    """The parts that the template names, so that it need not be allowed to read its stack."""

    @property
    def connection(self) -> "Database":
        return function.database()

    @property
    def db(self) -> "Database":
        return function.prepared_database()

    @cached_property
    def secrets(self) -> Secrets:
        return function.secrets()

    @cached_property
    def artifacts(self) -> Artifacts:
        return S3Artifacts(function.setting("SCRAPLINE_ARTIFACT_BUCKET"))

    def ask(self, event: dict[str, Any], spec: Spec) -> dict[str, Any]:
        return invoker.call(function.setting("SCRAPLINE_SCRAPE_FUNCTION"), event)


async def _serve(scope: Scope, receive: Receive, send: Send) -> None:
    event = scope["aws.event"]
    # Mangum gives only the decoded path, in which a name's %2F has become a separator.
    scope.update(raw_path=event["rawPath"].encode(), scheme="https")
    try:
        app = _dashboard(_token(), event["requestContext"]["domainName"])
        response = await _whole_reply(app, scope, receive)
    except ScraplineError as error:
        function.logger.error(str(error))
        response = PlainTextResponse(str(error), 503)
    await response(scope, receive, send)


def _token() -> str:
    token = function.secrets().dashboard_token()
    if token is None or len(token) < SHORTEST_TOKEN:
        raise UnavailableError(
            f"The dashboard will not start without a token of {SHORTEST_TOKEN} or more random "
            "characters. Store one in SSM as the SecureString dashboard-token, under the stack's "
            "SecretPath."
        )
    return token


@lru_cache(maxsize=1)
def _dashboard(token: str, domain: str) -> ASGIApp:
    return dashboard(_OnLambda(Settings(home=Path())), token, [domain])


async def _whole_reply(app: ASGIApp, scope: Scope, receive: Receive) -> Response:
    """A function cannot stream, so one that is too large is sent by way of the bucket."""
    start: Message = {}
    with SpooledTemporaryFile(_LARGEST_REPLY) as body:

        async def keep(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message)
            else:
                body.write(message.get("body", b""))

        await app(scope, receive, keep)
        size = body.tell()
        body.seek(0)
        if size > _LARGEST_REPLY:
            return _through_the_bucket(body, Headers(raw=start["headers"]))
        response = Response(body.read(), start["status"])
    response.raw_headers = start["headers"]
    return response


def _through_the_bucket(body: IO[bytes], headers: Mapping[str, str]) -> Response:
    link = downloads.offer(function.setting("SCRAPLINE_ARTIFACT_BUCKET"), body, headers)
    return RedirectResponse(link, 303, {"Cache-Control": "no-store"})
