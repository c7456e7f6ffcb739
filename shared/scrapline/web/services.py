"""What the dashboard is given, and how it reads a request."""

from collections.abc import Callable
from urllib.parse import parse_qsl, unquote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.client import Client, client_on
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage.lookup import find_scrap
from scrapline.runtime import Runtime

Fields = dict[str, str]  # of a form

_LARGEST_BODY = 512 * 1024


def runtime(request: Request) -> Runtime:
    found: Runtime = request.app.state.runtime
    return found


def client(request: Request) -> Client:
    return client_on(runtime(request))


def token(request: Request) -> str:
    found: str = request.app.state.token
    return found


def path_value(request: Request, name: str) -> str:
    """Routes match the path as it was sent, so that %2F in a name is not a separator."""
    return unquote(request.path_params[name]).strip()


def named_scrap(request: Request) -> Scrap:
    return find_scrap(runtime(request).db, path_value(request, "name"))


def whole_number(request: Request, name: str, default: int, least: int, most: int) -> int:
    return _whole(request.query_params.get(name, str(default)), name, least, most)


def page_number(request: Request, name: str = "page") -> int:
    return whole_number(request, name, 1, 1, 10_000)


def posted_number(fields: Fields, name: str) -> int:
    return _whole(fields.get(name, ""), name, 0, 999_999_999)


def search_text(request: Request, name: str = "q") -> str:
    if len(text := request.query_params.get(name, "").strip()) > 200:
        raise BadInputError("The search is over 200 characters. Shorten it.")
    return text


def posted(path: str, view: Callable[[Request, Fields], Response]) -> Route:
    """The route of a view that takes a form."""

    async def endpoint(request: Request) -> Response:
        text = (await body_of(request)).decode(errors="replace")
        return await run_in_threadpool(view, request, dict(parse_qsl(text)))

    return Route(path, endpoint, methods=["POST"])


async def body_of(request: Request, largest: int = _LARGEST_BODY) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > largest:
            raise HTTPException(413, f"That is over the limit of {largest // 1024:,} KB.")
    return body


def _whole(text: str, name: str, least: int, most: int) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and least <= int(text) <= most):
        raise BadInputError(
            f"`{name}` is {quoted(text)}. Give a whole number from {least} to {most:,}."
        )
    return int(text)
