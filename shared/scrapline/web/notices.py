"""Saying on the next page what a button did. It is said once, so a reload does not repeat it."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

_COOKIE = "scrapline_notice"
_NOTICES = {
    "run": "A run is queued. Its result will appear here.",
    "pause": "Paused. A run that has started will finish.",
    "resume": "Resumed.",
    "redrive": "It will be tried again. The result will appear here.",
    "accept": "Accepted. The next run reports those changes.",
    "save": "Saved.",
    "remove": "Removed. “Removed scraps”, below, has a way back.",
    "return": "It is back, with its history.",
    "restore": "That revision is in use again.",
    "repair": "The repair is in use, and a run is queued.",
    "undo": "The repair is undone, and a run is queued.",
    "remedy": "Saved. It will be tried again, and the result will appear here.",
    "ignore": "It is ignored from the next run on. To take that back, restore the revision before.",
    "ignored": "That is already ignored.",
    "revoke": "That link no longer works.",
}


def then_to(path: str, notice: str) -> Response:
    return with_notice(RedirectResponse(path, 303), notice)


def with_notice(response: Response, notice: str) -> Response:
    response.set_cookie(_COOKIE, notice, max_age=60, httponly=True)
    return response


def waiting(request: Request) -> str | None:
    return _NOTICES.get(request.cookies.get(_COOKIE, ""))


def mark_shown(response: Response) -> None:
    response.delete_cookie(_COOKIE)
