"""What each control of the form does to the draft. One that would break it is refused."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scrapline.domain.errors import BadInputError
from scrapline.domain.hints import Hints
from scrapline.domain.spec.channels import Channel
from scrapline.files.reader import read_keys
from scrapline.manage.health import check_channel
from scrapline.results import ScrapeResult
from scrapline.runtime import Runtime
from scrapline.web.editor import alerts, channels, readings, schedules
from scrapline.web.editor.draft import Draft
from scrapline.web.services import Fields


@dataclass(frozen=True, slots=True)
class Outcome:
    draft: Draft
    said: str | None = None
    explored: ScrapeResult | None = None  # with the other ways to read the page


def _check(_runtime: Runtime, draft: Draft, _fields: Fields) -> Outcome:
    return Outcome(draft)


def _set_address(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    moved = draft.with_keys({"url": fields.get("url", "")})
    is_unread = not (fields.get("editing") or readings.has_a_reading(draft))
    return looked_at(runtime, moved) if is_unread else Outcome(moved)


def looked_at(runtime: Runtime, draft: Draft) -> Outcome:
    """If the page cannot be read, the draft stays as it is, and its preview says why."""
    try:
        return _read_as(runtime, draft, {})
    except BadInputError:
        return Outcome(draft)


def _read_as(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    found = readings.explored(runtime, draft, Hints.checked(fields.get("kind"), {}))
    return Outcome(
        readings.with_reading(draft, readings.spelled_out(found.spec or {}, found.items)),
        explored=found,
    )


def _use_reading(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    keys = read_keys(_json(fields, "keys", dict) | {"url": draft.spec.url})[1].keys
    return Outcome(readings.with_reading(draft, keys))


def _add_field(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    name, value = fields.get("field", ""), fields.get("value", "")
    return Outcome(readings.with_field(runtime, draft, name, value), f"Added {name}.")


def _remove_field(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(readings.without_field(draft, fields.get("field", "")))


def _set_key(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(draft.with_keys({"key": [fields["key"]] if fields.get("key") else None}))


def _set_schedule(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(schedules.with_schedule(draft, fields.get("every", "")))


def _add_alert(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(alerts.with_alert(draft, fields.get("rule", ""), fields.get("value", "")))


def _remove_alert(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(alerts.without_alert(draft, fields.get("rule", "")))


def _add_channel(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    channel = channels.new_channel(runtime.secrets, fields.get("service", ""), fields)
    said = "Stored as a secret, which is never shown again. Send a test to be sure of it."
    return Outcome(channels.with_channel(draft, channel), said)


def _use_channel(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(channels.with_channel(draft, _channel(fields)))


def _remove_channel(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(channels.without_channel(draft, _channel(fields)))


def _test_channel(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    if (channel := _channel(fields)) not in draft.spec.channels:
        raise BadInputError("That channel is no longer in the draft. Add it again.")
    check = check_channel(runtime.db, channel, draft.name, runtime.secrets)
    if not check.ok:
        raise BadInputError(f"The test was not sent. {check.detail}")
    return Outcome(draft, f"A test message was sent to {channels.described(channel)}.")


def _set_name(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(draft.with_keys({"name": fields.get("name", "")}))


def _set_tags(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    tags = [tag.strip() for tag in fields.get("tags", "").split(",") if tag.strip()]
    return Outcome(draft.with_keys({"tags": tags or None}))


def _channel(fields: Fields) -> Channel:
    channel: Channel = _json(fields, "channel", str | dict)
    return channel


def _json(fields: Fields, name: str, kind: Any) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(fields.get(name, "")), kind):
            return value
    raise BadInputError("That choice could not be read. Reload the page, and choose again.")


CHANGES: dict[str, Callable[[Runtime, Draft, Fields], Outcome]] = {
    "check": _check,
    "set-address": _set_address,
    "read-as": _read_as,
    "use-reading": _use_reading,
    "add-field": _add_field,
    "remove-field": _remove_field,
    "set-key": _set_key,
    "set-schedule": _set_schedule,
    "add-alert": _add_alert,
    "remove-alert": _remove_alert,
    "add-channel": _add_channel,
    "use-channel": _use_channel,
    "remove-channel": _remove_channel,
    "test-channel": _test_channel,
    "set-name": _set_name,
    "set-tags": _set_tags,
}
