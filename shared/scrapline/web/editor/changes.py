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
from scrapline.web.editor import channels, offers, readings, schedules
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.failures import CURES
from scrapline.web.editor.fields import with_constant, with_field, without_field
from scrapline.web.editor.secrets import fill_in, safe_address
from scrapline.web.services import Fields

_UNREADABLE = "That choice could not be read. Reload the page, and choose again."


@dataclass(frozen=True, slots=True)
class Outcome:
    draft: Draft
    said: str | None = None
    explored: ScrapeResult | None = None  # with the other ways to read the page
    is_unread: bool = False  # the page did not open, so the draft's reading is not of it


def _check(_runtime: Runtime, draft: Draft, _fields: Fields) -> Outcome:
    return Outcome(draft)


def _set_address(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    moved = draft.with_keys({"url": safe_address(runtime.secrets, fields.get("url", ""))})
    return Outcome(moved) if fields.get("editing") else looked_at(runtime, moved)


def _look(runtime: Runtime, draft: Draft, _fields: Fields) -> Outcome:
    return looked_at(runtime, draft)


def looked_at(runtime: Runtime, draft: Draft) -> Outcome:
    """If the page cannot be read, the draft stays as it is, and its preview says why."""
    try:
        found = readings.explored(runtime, readings.request_of(draft), Hints())
    except BadInputError:
        return Outcome(draft, is_unread=True)
    if readings.still_fits(runtime, draft, found):
        return Outcome(draft, explored=found)
    said = (
        "It was read anew, since this is another page." if readings.has_a_reading(draft) else None
    )
    return Outcome(readings.with_found(draft, found), said, found)


def _read_as(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    hints = Hints.checked(fields.get("kind"), {})
    found = readings.explored(runtime, readings.request_of(draft), hints)
    return Outcome(readings.with_found(draft, found), explored=found)


def _use_reading(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    keys = read_keys({"url": draft.spec.url} | _json(fields, "keys", dict))[1].keys
    return Outcome(readings.with_reading(draft, keys))


def _cure(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    if (cure := CURES.get(fields.get("cure", ""))) is None:
        raise BadInputError(_UNREADABLE)
    return Outcome(draft.with_keys(cure.keys))


def _press_first(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    step = {"click": fields.get("button", ""), "optional": True}
    steps = [*(one for one in draft.keys.get("steps", ()) if one != step), step]
    return Outcome(draft.with_keys({"steps": steps}), "Each check will press that button first.")


def _set_rest(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(readings.with_what_still_works(draft, {"rest": "rest" in fields or None}))


def _add_field(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    name, value = fields.get("field", "").strip(), fields.get("value", "").strip()
    if "own" in fields:
        added = with_constant(draft, name, value)
    else:
        added = with_field(runtime, draft, name, value, fields.get("clicked"))
    if name in (draft.recipe.field_types or ()):
        return Outcome(added.draft, f"Replaced {name}: {added.values}. Undo puts the other back.")
    return Outcome(added.draft, f"Added {name}: {added.values}.")


def _remove_field(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(without_field(draft, fields.get("field", "")))


def _set_key(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(draft.with_keys({"key": [fields["key"]] if fields.get("key") else None}))


def _set_schedule(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(schedules.with_schedule(draft, fields.get("every", "")))


def _add_alert(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    parts = ((fields.get(f"{n}rule", ""), fields.get(f"{n}value", "")) for n in ("", "also-"))
    return Outcome(offers.with_alert(draft, *parts))


def _remove_alert(_runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    return Outcome(offers.without_alert(draft, fields.get("rule", "")))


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
        raise BadInputError(channels.refusal(channel, check.detail))
    return Outcome(draft, f"A test message was sent to {channels.described(channel)}.")


def _set_secret(runtime: Runtime, draft: Draft, fields: Fields) -> Outcome:
    fill_in(runtime.secrets, draft, fields.get("secret", ""), fields.get("value", ""))
    return Outcome(draft, "The secret is stored, and is never shown again.")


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
    raise BadInputError(_UNREADABLE)


CHANGES: dict[str, Callable[[Runtime, Draft, Fields], Outcome]] = {
    "check": _check,
    "set-address": _set_address,
    "look": _look,
    "cure": _cure,
    "press-first": _press_first,
    "set-rest": _set_rest,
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
    "set-secret": _set_secret,
    "set-name": _set_name,
    "set-tags": _set_tags,
}
