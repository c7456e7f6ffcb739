"""What the dashboard is given, and how it reads a request."""

from urllib.parse import parse_qsl, unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request

from scrapline.client import Client, client_on
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.engine.lookup import find_scrap
from scrapline.local.runtime import Runtime

_LARGEST_FORM = 512 * 1024


def runtime(request: Request) -> Runtime:
    found: Runtime = request.app.state.runtime
    return found


def client(request: Request) -> Client:
    return client_on(runtime(request))


def path_value(request: Request, name: str) -> str:
    """Routes match the path as it was sent, so that %2F in a name is not a separator."""
    return unquote(request.path_params[name])


def named_scrap(request: Request) -> Scrap:
    return find_scrap(runtime(request).db, path_value(request, "name"))


def whole_number(request: Request, name: str, default: int, least: int, most: int) -> int:
    text = request.query_params.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 10 and least <= int(text) <= most):
        raise BadInputError(
            f"`{name}` is {quoted(text)}. Give a whole number from {least} to {most:,}."
        )
    return int(text)


def search_text(request: Request) -> str:
    if len(text := request.query_params.get("q", "").strip()) > 200:
        raise BadInputError("The search is over 200 characters. Shorten it.")
    return text


async def form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            raise HTTPException(413, f"The form is over the limit of {_LARGEST_FORM // 1024} KB.")
    return dict(parse_qsl(body.decode(errors="replace")))
