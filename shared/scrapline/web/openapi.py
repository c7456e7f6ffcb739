"""The API's OpenAPI document."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from scrapline import __version__
from scrapline.domain.scheduling.scrap import Outcome, Trigger, Verdict

if TYPE_CHECKING:
    from scrapline.web.api import Endpoint

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_TEXT_OR_NULL: Schema = {"type": ["string", "null"]}
_TIME: Schema = {"type": ["string", "null"], "format": "date-time"}
_COUNT: Schema = {"type": "integer"}
_PARAMETERS: dict[str, tuple[str, Schema]] = {
    "name": ("The scrap's name, percent-encoded.", _TEXT),
    "id": ("The run's id.", _TEXT),
    "q": ("Text in the name or the host.", _TEXT),
    "key": ("Only the item with this key.", _TEXT),
    "since": ("Only from this ISO 8601 time on, or an age such as 7d.", _TEXT),
    "limit": ("How many to give.", _COUNT | {"minimum": 1, "maximum": 1000, "default": 100}),
    "offset": ("How many to skip.", _COUNT | {"minimum": 0, "maximum": 1_000_000, "default": 0}),
}


def _named(name: str) -> Schema:
    if name.startswith("["):
        return {"type": "array", "items": _named(name.strip("[]"))}
    return {"$ref": f"#/components/schemas/{name}"}


def _object(required: Schema, **optional: Schema) -> Schema:
    return {"type": "object", "required": list(required), "properties": required | optional}


_STRINGS = {"type": "array", "items": _TEXT}
_SCHEMAS = {
    "Error": _object({"error": _TEXT}),
    "Item": {"type": "object", "description": "The scrap's fields, with their typed values."},
    "Scrap": _object(
        {
            **dict.fromkeys(("name", "state"), _TEXT),
            "mode": {"enum": ["active", "paused", "suspended"]},
            "last_outcome": {"enum": [*get_args(Outcome), None]},
            **dict.fromkeys(("next_run_at", "last_ok_at"), _TIME),
            **dict.fromkeys(("url", "error"), _TEXT_OR_NULL),
        },
        spec={"type": "object"},
        why=_STRINGS,
    ),
    "Change": _object(
        {"kind": {"enum": ["added", "removed", "changed"]}, "key": {}, "item": _named("Item")},
        field=_TEXT,
        old={},
        new={},
        scrap=_TEXT,
        run_id=_TEXT,
        at=_TIME,
    ),
    "Run": _object(
        {
            **dict.fromkeys(("scrap", "run_id", "fire_id"), _TEXT),
            "trigger": {"enum": list(get_args(Trigger))},
            "outcome": {"enum": list(get_args(Outcome))},
            "verdict": {"enum": list(get_args(Verdict))},
            **dict.fromkeys(("error", "error_code", "fetched_with"), _TEXT_OR_NULL),
            **dict.fromkeys(("started_at", "fire_at"), _TIME),
            **dict.fromkeys(("attempt", "duration_ms", "item_count", "pages", "skipped"), _COUNT),
            **dict.fromkeys(("warnings", "evidence", "rules"), _STRINGS),
            "partial": {"type": "boolean"},
            "changes": _named("[Change]"),
            "deliveries": {"type": "array", "items": {"type": "object"}},
        }
    ),
    "Status": _object(
        {
            **dict.fromkeys(
                ("scraps", "due", "running", "retrying", "dead", "stuck_leases"), _COUNT
            ),
            **dict.fromkeys(("runs_last_hour", "deliveries_pending", "deliveries_failed"), _COUNT),
            **{
                name: {"type": ["integer", "null"]}
                for name in ("oldest_due_seconds", "last_tick_seconds")
            },
            "ticks_stopped": {"type": "boolean"},
            "quotas": {"type": "array", "items": {"type": "object"}},
        }
    ),
}


def document(endpoints: Sequence["Endpoint"]) -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {"title": "Scrapline", "version": __version__},
        "paths": {
            endpoint.path: {endpoint.method.lower(): _operation(endpoint)} for endpoint in endpoints
        },
        "security": [{}, {"token": []}],
        "components": {
            "schemas": _SCHEMAS,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: "Endpoint") -> Schema:
    def response(description: str, name: str) -> Schema:
        return {
            "description": description,
            "content": {"application/json": {"schema": _named(name)}},
        }

    places = dict.fromkeys(re.findall(r"{(\w+)}", endpoint.path), "path") | dict.fromkeys(
        endpoint.query, "query"
    )
    return {
        "summary": endpoint.view.__doc__,
        "parameters": [
            {"name": name, "in": place, "required": place == "path"}
            | dict(zip(("description", "schema"), _PARAMETERS[name], strict=True))
            for name, place in places.items()
        ],
        "responses": {
            str(endpoint.status): response("Done.", endpoint.answer),
            "4XX": response("The request is wrong or not allowed.", "Error"),
            "503": response("The database cannot be reached.", "Error"),
        },
    }
