"""Checking a scrap's keys as people write them, by a pydantic model made from the recipe."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import MISSING, is_dataclass
from datetime import timedelta
from functools import cache, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.spec.bodies import FORM, named_type
from scrapline.domain.spec.keys import Between, Form, keys_of
from scrapline.domain.spec.placeholders import map_text
from scrapline.domain.spec.recipe import (
    ChannelKeys,
    Field,
    Follow,
    Login,
    Pages,
    Recipe,
    Step,
    TextWatch,
)
from scrapline.files.forms import FORMS, SWITCHES, choice, duration, one_or_many

_SYNONYMS = {
    **dict.fromkeys(("schedule", "interval", "frequency"), "every"),
    **dict.fromkeys(("selector", "css", "select"), "from"),
    "tz": "timezone",
    "retries": "retry",
    "pagination": "pages",
    "required": "optional",
    "tag": "tags",
    "filter": "where",
}


class UnknownKeyError(BadInputError):
    def __init__(self, key: str, known: list[str]) -> None:
        hint = suggest(_SYNONYMS.get(key, key), known)
        self.key = key
        self.has_suggestion = bool(hint) and key.isidentifier()
        hint = hint or f" The keys here are: {', '.join(known)}."
        super().__init__(f"{quoted(key)} is not a known key.{hint}")


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise UnknownKeyError(key, known)
        return given


def clean_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys that were given, each in its one clean spelling. Raises ValidationError."""
    keys = _with_form_as_text(keys)
    if isinstance(keys.get("login"), dict):
        keys = keys | {"login": _with_form_as_text(keys["login"])}
    cleaned = _dumped(_scrap_file().model_validate(keys))
    for group in (cleaned, cleaned.get("login", {}), *cleaned.get("follow", ())):
        for name, field in group.get("fields", {}).items():
            if field.keys() == {"from"} and len(field["from"]) == 1:
                group["fields"][name] = field["from"][0]
    if cleaned.get("rest") == {}:
        cleaned["rest"] = True
    # An item has to be recognised before its page is read, or every page would be read every time.
    if cleaned.get("follow") and "items" in cleaned and not cleaned.get("key"):
        cleaned["key"] = [cleaned["follow"][0]["from"]]
    return cleaned


def _with_form_as_text(request: dict[str, Any]) -> dict[str, Any]:
    """Only JSON has numbers and bools: in a form, 1.50 is not 1.5."""
    if "body" in request and FORM in named_type(request.get("headers")):
        return request | {"body": map_text(request["body"], str)}
    return request


def json_schema() -> dict[str, Any]:
    schema = _scrap_file().model_json_schema()
    # defaults.yaml has the same keys, and a scrap may take even its url from there.
    del schema["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Scrap"}


@cache
def _scrap_file() -> type[BaseModel]:
    """A recipe, and the two keys that say which scraps a file makes of it."""
    text = FORMS[Form.TEXT]
    values = Annotated[list[text], one_or_many(text)]  # type: ignore[valid-type]
    name = pydantic.Field(None, description="Defaults to the file's name.")
    each = pydantic.Field(None, description="One scrap for each value or row; see ${key}.")
    return pydantic.create_model(
        "Scrap",
        __base__=_model(Recipe),
        __doc__=Recipe.__doc__,
        name=(FORMS[Form.NAME] | None, name),
        each=(dict[str, values] | list[dict[str, text]] | str | None, each),  # type: ignore[valid-type]
    )


@cache
def _model(declared: type) -> type[BaseModel]:
    """Every default is None here, so that only the keys that were given are stored."""
    fields: dict[str, Any] = {}
    for key in keys_of(declared).values():
        written = _as_written(key.hint)
        if key.default is not MISSING:
            field = pydantic.Field(None, alias=key.name, description=key.about)
            fields[key.attribute] = (written | None, field)
        else:
            least = 1 if get_origin(key.hint) is tuple else None
            field = pydantic.Field(alias=key.name, description=key.about, min_length=least)
            fields[key.attribute] = (written, field)
    return pydantic.create_model(declared.__name__, __base__=_Keys, **fields)


def _as_written(hint: Any) -> Any:
    """The type that accepts each usual way of writing a value of `hint`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _of_form(*arguments)
    if origin in (Union, UnionType):
        return reduce(operator.or_, (_as_written(a) for a in arguments if a is not NoneType))
    if origin is Literal:
        return choice(hint)
    if origin is tuple:
        member = _as_written(arguments[0])
        return Annotated[list[member], one_or_many(member)]  # type: ignore[valid-type]
    if origin is Mapping:
        return dict[_as_written(arguments[0]), _as_written(arguments[1])]  # type: ignore[misc]
    if isinstance(hint, type) and is_dataclass(hint):
        return _GROUPS.get(hint, lambda model: model)(_model(hint))
    return hint


def _of_form(plain: Any, form: Form | Between) -> Any:
    if form is Form.CHANNEL:
        return Annotated[Any, BeforeValidator(_channel, str | _model(ChannelKeys))]
    if isinstance(form, Form):
        return FORMS[form]
    if plain is timedelta:
        return duration(form)
    return Annotated[int, pydantic.Field(ge=form.least, le=form.most)]


def _dumped(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(by_alias=True, exclude_none=True)


def _channel(given: Any) -> Any:
    if isinstance(given, str):
        return given.strip()
    keys = _dumped(_model(ChannelKeys).model_validate(given))
    if ("to" in keys) == ("webhook" in keys) or keys.keys() >= {"to", "secret"}:
        raise BadInputError("A channel has `webhook` and perhaps `secret`, or else `to`.")
    return keys["to"].strip() if keys.keys() == {"to"} else keys


def _field(given: Any) -> Any:
    if isinstance(given, list) and len(given) == 1:
        raise BadInputError("A list of one selector is probably an [attribute] selector. Quote it.")
    return given if isinstance(given, dict) else {Field.SHORTHAND: given}


def _has_one_source(field: BaseModel) -> BaseModel:
    given = {name for name, value in field if value or value == ""}
    if ("sources" in given) == ("value" in given):
        raise BadInputError("A field needs `from`, with a selector, or else `value`, a constant.")
    if "value" in given and given & {"all", "regex"}:
        raise BadInputError("A constant is one value as it stands. Remove `all` and `regex`.")
    return field


def _text_watch(given: Any) -> Any:
    if isinstance(given, str) and given.lower() in SWITCHES:
        return {} if SWITCHES[given.lower()] else None
    return given if isinstance(given, dict) else {"select": given}


def _one_action(step: BaseModel) -> BaseModel:
    if sum(bool(value) for name, value in step if name != "optional") != 1:
        raise BadInputError(
            "A step has one of goto, click, fill, select, press, scroll and wait. "
            "Start each with a dash, and quote any selector that starts with #."
        )
    return step


def _one_way_on(pages: BaseModel) -> BaseModel:
    given = {name for name, value in pages if value and name != "max"}
    ways = ({"next"}, {"param"}, {"param", "step"}, {"cursor", "param"}, {"click"}, {"header"})
    if given not in ways:
        raise BadInputError(
            "Give one of `next`, `param` (with `step`, for an offset), `cursor` with `param`, "
            "`click`, or `header: link`."
        )
    return pages


def _reads_something(follow: BaseModel) -> BaseModel:
    if not any(value for name, value in follow if name in ("fields", "product")):
        raise BadInputError("Say what to read on that page, with `fields` or `product: true`.")
    return follow


def _one_way_in(login: BaseModel) -> BaseModel:
    given = {name for name, value in login if value}
    if "steps" in given and given & {"method", "body"}:
        raise BadInputError("A login is either `steps` in the browser, or one request. Keep one.")
    return login


# The groups of keys that have a shorter way of being written, or a rule among themselves.
_GROUPS: dict[type, Callable[[Any], Any]] = {
    Field: lambda keys: Annotated[
        keys, BeforeValidator(_field, str | list[str] | keys), AfterValidator(_has_one_source)
    ],
    TextWatch: lambda keys: Annotated[keys | None, BeforeValidator(_text_watch, str | bool | keys)],
    Step: lambda keys: Annotated[keys, AfterValidator(_one_action)],
    Follow: lambda keys: Annotated[keys, AfterValidator(_reads_something)],
    Login: lambda keys: Annotated[keys, AfterValidator(_one_way_in)],
    Pages: lambda keys: Annotated[keys, AfterValidator(_one_way_on)],
}
