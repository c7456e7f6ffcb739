"""The editor's page. Its script asks for all of it each time, and takes the parts that differ."""

import json
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import encode
from scrapline.domain.spec.channels import Channel
from scrapline.domain.spec.summary import what_is_watched
from scrapline.manage import editor
from scrapline.web.editor import channels, failures, offers, readings, schedules
from scrapline.web.editor.alerts import in_words
from scrapline.web.editor.draft import Draft
from scrapline.web.renderer import render
from scrapline.web.services import Fields, runtime

_NOT_IN_A_PREVIEW = ("every", "cron", "at", "notify", "tags")
_EXTRAS = (
    "said",
    "explored",
    "preview",
    "past",
    "past_error",
    "questions",
    "conflict",
    "namesakes",
    "unset",
    "is_unread",
    "has_file",
    "has_repair",
)


def editor_page(
    request: Request,
    draft: Draft | None,
    fields: Fields,
    *,
    error: Exception | None = None,
    status: int = 200,
    template: str = "editor/page.html",
    **extras: Any,
) -> Response:
    form = None
    try:
        form = _form(request, draft) if draft else None
    except BadInputError as invalid:
        error = error or invalid
    return render(
        request,
        template,
        200 if "live" in fields else status,  # for the script, a refusal is just another page
        private=False,
        draft=draft,
        failures=failures,
        form=form,
        url=fields.get("url", ""),
        editing=fields.get("editing", ""),
        revision=fields.get("revision", ""),
        errors=_by_line(error, draft.text if draft else "") if error else [],
        **dict.fromkeys(_EXTRAS) | extras,
    )


def _form(request: Request, draft: Draft) -> dict[str, Any]:
    recipe, keys = draft.recipe, draft.keys
    in_use = editor.channels_in_use(runtime(request).db)
    others = [one for one in in_use if one not in draft.spec.channels]
    every_channel = [*draft.spec.channels, *others]
    previewed = {key: value for key, value in keys.items() if key not in _NOT_IN_A_PREVIEW}
    return {
        "preview_mark": fingerprint(encode(previewed)),
        "reading_mark": readings.reading_mark(draft),
        "request_mark": fingerprint(readings.request_of(draft).json),
        "watched": what_is_watched(recipe, names_selectors=False),
        "kind": readings.kind_of(recipe),
        "schedule": schedules.schedule_in_words(keys),
        "schedules": schedules.CHOICES,
        "alerts": {rule: in_words(recipe, rule) for rule in keys.get("alerts", ())},
        "offers": list(offers.offers(recipe)),
        "channels": [_choice(one, every_channel) for one in draft.spec.channels],
        "other_channels": [_choice(one, every_channel) for one in others],
        "services": channels.SERVICES,
        "digests": channels.DIGESTS,
    }


def _choice(channel: Channel, among: list[Channel]) -> tuple[str, str]:
    return json.dumps(channel), channels.described(channel, among)


def _by_line(error: Exception, text: str) -> list[tuple[int | None, str, str]]:
    """Each problem as its line's number, that line, and the message."""
    if not isinstance(error, InvalidScrapError):
        return [(None, "", str(error))]
    lines = dict(enumerate(text.splitlines(), 1))
    return [(one.line, lines.get(one.line or 0, ""), one.message) for one in error.problems]
