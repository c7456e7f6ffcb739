"""The API's OpenAPI document. Its schemas are made from the types that the views return."""

import json
import re
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline import __version__
from scrapline.web.api import ENDPOINTS, Endpoint

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_COUNT: Schema = {"type": "integer"}
_ERROR: Schema = {"type": "object", "required": ["error"], "properties": {"error": _TEXT}}
_PARAMETERS: dict[str, tuple[str, Schema]] = {
    "name": ("The scrap's name, percent-encoded.", _TEXT),
    "id": ("The id of the run, or of the link.", _TEXT),
    "by": ("The field that tells which thing an item is, such as sku.", _TEXT),
    "field": ("The field to compare.", _TEXT | {"default": "price"}),
    "q": ("Text in the name or the host.", _TEXT),
    "key": ("Only the item with this key.", _TEXT),
    "since": ("Only from this ISO 8601 time on, or an age such as 7d.", _TEXT),
    "at": ("As it was at this time or age. 404 if that version is not kept.", _TEXT),
    "from": ("The earlier time or age. 404 if that version is not kept.", _TEXT),
    "to": ("The later time or age. It is now, unless given.", _TEXT),
    "after": ("Only those after the change with this id, oldest first. 0 is the beginning.", _TEXT),
    "limit": ("How many to give.", _COUNT | {"minimum": 1, "maximum": 1000, "default": 100}),
    "scraps": ("A name, or a glob such as prices/*.", {"type": "string"}),
    "tag": ("Only the scraps that have this tag.", {"type": "string"}),
    "offset": ("How many to skip.", _COUNT | {"minimum": 0, "maximum": 1_000_000, "default": 0}),
}


@cache
def document() -> Schema:
    hints = {endpoint: get_type_hints(endpoint.view) for endpoint in ENDPOINTS}
    types: list[Any] = [
        ((endpoint, role), "validation", TypeAdapter(hints[endpoint][role]))
        for endpoint in ENDPOINTS
        for role in hints[endpoint].keys() & {"body", "return"}
    ]
    schemas, shared = TypeAdapter.json_schemas(types, ref_template="#/components/schemas/{model}")
    paths: dict[str, Schema] = {}
    for endpoint in ENDPOINTS:
        body, answer = (
            schemas.get(((endpoint, role), "validation")) for role in ("body", "return")
        )
        operation = _operation(endpoint, body, answer or {})
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    described = {
        "openapi": "3.1.0",
        "info": {"title": "Scrapline", "version": __version__},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": shared["$defs"] | {"Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    # Generated clients know these by their plain names: Run, and not RunInfo.
    return dict(json.loads(re.sub(r'(?<=[a-z])Info"', '"', json.dumps(described))))


def _operation(endpoint: Endpoint, body: Schema | None, answer: Schema) -> Schema:
    def response(description: str, schema: Schema) -> Schema:
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def parameter(name: str, place: str) -> Schema:
        about, schema = _PARAMETERS[name]
        described = {
            "name": name,
            "in": place,
            "required": place == "path" or name in ("from", "by"),
        }
        return described | {"description": about, "schema": schema}

    error = {"$ref": "#/components/schemas/Error"}
    return {
        "summary": endpoint.view.__doc__,
        "parameters": [
            *(parameter(name, "path") for name in re.findall(r"{(\w+)}", endpoint.path)),
            *(parameter(name, "query") for name in endpoint.query),
        ],
        **({"requestBody": response("What to store.", body) | {"required": True}} if body else {}),
        "responses": {
            str(endpoint.status): response("Done.", answer),
            "4XX": response("The request is wrong or not allowed.", error),
            "503": response("The database cannot be reached.", error),
        },
    }


def _describe(_request: Request) -> Response:
    return JSONResponse(document())


ROUTES = [Route("/api", _describe), Route("/api/openapi.json", _describe)]
