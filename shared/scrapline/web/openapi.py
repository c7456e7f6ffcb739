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
from scrapline.files.model import json_schema
from scrapline.web.api import ENDPOINTS, Endpoint

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_GIVEN: Schema = _TEXT | {"minLength": 1}
_COUNT: Schema = {"type": "integer"}
_ERROR: Schema = {"type": "object", "required": ["error"], "properties": {"error": _TEXT}}
_OTHER_SPELLINGS: dict[str, list[Schema]] = {
    "integer": [_TEXT | {"pattern": "^[0-9]+$"}],
    "boolean": [{"enum": [0, 1]}, _TEXT | {"pattern": "^([01]|[A-Za-z]{1,5})$"}],
}
_PARAMETERS: dict[str, tuple[str, Schema]] = {
    "name": ("The scrap's name, percent-encoded.", _TEXT),
    "id": ("The id of the run, or of the link.", _TEXT),
    "by": ("The field that tells which thing an item is, such as sku.", _GIVEN),
    "field": ("The field to compare.", _TEXT | {"default": "price"}),
    "q": ("Text in the name, the host or the latest value.", _TEXT),
    "key": ("Only the item with this key.", _TEXT),
    "since": ("Only from this ISO 8601 time on, or an age such as 7d.", _GIVEN),
    "at": ("As it was at this time or age. 404 if that version is not kept.", _GIVEN),
    "from": ("The earlier time or age. 404 if that version is not kept.", _GIVEN),
    "to": ("The later time or age. It is now, unless given.", _GIVEN),
    "after": (
        "Only those after the change with this id, oldest first. 0 is the beginning.",
        _GIVEN,
    ),
    "limit": ("How many to give.", _COUNT | {"minimum": 1, "maximum": 1000, "default": 100}),
    "scraps": (
        "A name, or a glob such as prices/*. A POST, diff, compare and history need it or `tag`.",
        {"type": "string"},
    ),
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
            "schemas": _with_specs(shared["$defs"]) | {"Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    # Generated clients know these by their plain names: Run, and not RunInfo.
    return dict(json.loads(re.sub(r'(?<=[a-z])Info"', '"', json.dumps(described))))


def _with_specs(schemas: Schema) -> Schema:
    """The `spec` that a request holds is a scrap file's keys, and so has that file's schema."""
    text = re.sub(r"#/\$defs/", "#/components/schemas/Spec", json.dumps(json_schema()))
    spec = json.loads(text, object_hook=_as_it_is_read)
    parts = {f"Spec{name}": part for name, part in spec.pop("$defs").items()}
    del spec["$schema"], spec["properties"]["name"], spec["properties"]["each"]
    for name in ("NewScrap", "Replacement", "Trial"):
        schemas[name]["properties"]["spec"] = {"$ref": "#/components/schemas/Spec"}
    for holder, name in ((spec, "url"), (schemas["Trial"], "url"), (schemas["NewScrap"], "name")):
        holder["properties"][name]["minLength"] = 1
    schemas["Trial"]["oneOf"] = [
        {"required": ["url"], "not": {"required": ["spec"]}},
        {"required": ["spec"], "maxProperties": 1},
    ]
    return schemas | parts | {"Spec": spec | {"title": "Spec", "required": ["url"]}}


def _as_it_is_read(schema: Schema) -> Schema:
    """As in a file: a number may stand for text and text for a number, and a word for a switch."""
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const"}:
        return schema | {"type": ["string", "number", "boolean"]}
    other = _OTHER_SPELLINGS.get(str(schema.get("type")))
    return {"anyOf": [schema, *other]} if other else schema


def _operation_id(endpoint: Endpoint) -> str:
    """Its view's name. A view may serve one scrap as well as several."""
    has_a_twin = sum(one.view is endpoint.view for one in ENDPOINTS) > 1
    return endpoint.view.__name__ + "_of_scrap" * (has_a_twin and "{name}" in endpoint.path)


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
        "operationId": _operation_id(endpoint),
        "summary": endpoint.view.__doc__,
        "parameters": [
            *(parameter(name, "path") for name in re.findall(r"{(\w+)}", endpoint.path)),
            *(parameter(name, "query") for name in endpoint.query),
        ],
        **({"requestBody": response("The request.", body) | {"required": True}} if body else {}),
        "responses": {
            str(endpoint.status): response("Done.", answer),
            "4XX": response("It is not allowed, or a value makes no sense.", error),
            "503": response("The database cannot be reached.", error),
        },
    }


def _describe(_request: Request) -> Response:
    return JSONResponse(document())


ROUTES = [Route("/api", _describe), Route("/api/openapi.json", _describe)]
