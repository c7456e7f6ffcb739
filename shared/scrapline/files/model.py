"""The keys of a scrap file. This is also the source of its JSON Schema."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scrapline.domain import limits
from scrapline.domain.durations import parse_duration
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.spec.bodies import FORM, named_type
from scrapline.domain.spec.cron import parse_cron
from scrapline.domain.spec.placeholders import map_text
from scrapline.files import scalars as kinds
from scrapline.files.scalars import Name, Selector, duration, folded, one_or_many
from scrapline.scraping.documents.selectors import parse_selector

_YEARS = timedelta(days=36500)
_SWITCHES = {"true": True, "yes": True, "false": False, "no": False}
_KEY_NAMES = {
    name.lower(): name
    for name in (
        *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Home", "End", "PageUp"),
        *("PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Control", "Shift", "Alt"),
    )
} | {"return": "Enter", "esc": "Escape", "ctrl": "Control"}
_SYNONYMS = {
    **dict.fromkeys(("schedule", "interval", "frequency"), "every"),
    **dict.fromkeys(("selector", "css", "select"), "from"),
    "tz": "timezone",
    "retries": "retry",
    "pagination": "pages",
    "required": "optional",
}


class _Keys(BaseModel):
    # Deferred, because a command that reads no file should not pay for building these.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise UnknownKeyError(key, known)
        return given


class UnknownKeyError(BadInputError):
    def __init__(self, key: str, known: list[str]) -> None:
        hint = suggest(_SYNONYMS.get(key, key), known)
        self.key = key
        self.has_suggestion = bool(hint) and key.isidentifier()
        hint = hint or f" The keys here are: {', '.join(known)}."
        super().__init__(f"{quoted(key)} is not a known key.{hint}")


class FieldKeys(_Keys):
    sources: Annotated[list[Selector], one_or_many(str)] = Field(alias="from", min_length=1)
    type: (
        Annotated[Literal["text", "int", "number", "bool", "date", "url", "money"], folded()] | None
    ) = None
    regex: kinds.Pattern | None = None
    optional: bool | None = None
    all: bool | None = None
    locale: kinds.Locale | None = None


def _field(given: Any) -> Any:
    if isinstance(given, list) and len(given) == 1:
        raise BadInputError("A list of one selector is probably an [attribute] selector. Quote it.")
    return given if isinstance(given, dict) else {"from": given}


def _in_browser(selector: str) -> str:
    if parse_selector(selector).kind not in ("css", "xpath") or parse_selector(selector).attribute:
        raise BadInputError(
            f"{quoted(selector)} must pick an element. Use CSS or xpath:, with no @attribute."
        )
    return selector.strip()


def _wait(text: str) -> str:
    if re.match(r"\s*[0-9]", text):
        return f"{parse_duration(text).total_seconds():f}".rstrip("0").rstrip(".") + "s"
    return _in_browser(text)


def _scroll(text: str) -> str:
    return text if re.fullmatch("bottom|[0-9]{1,3}", text) else _in_browser(text)


def _goto(text: str) -> str:
    if re.match(r"(?!https?:)[a-z][\w+.-]*:", text.strip(), re.I):
        raise BadInputError(f"{quoted(text)} is not an http or https address.")
    return text.strip()


def _keystroke(text: str) -> str:
    return "+".join(_KEY_NAMES.get(part.strip().lower(), part) for part in text.split("+"))


Element = Annotated[str, AfterValidator(_in_browser)]
Keystroke = Annotated[str, AfterValidator(_keystroke)]


class Step(_Keys):
    goto: Annotated[str, AfterValidator(_goto)] | None = None
    click: Element | None = None
    fill: dict[Element, kinds.Text] | None = None
    select: dict[Element, kinds.Text] | None = None
    press: Keystroke | dict[Element, Keystroke] | None = None
    scroll: Annotated[kinds.Text, AfterValidator(_scroll)] | None = None
    wait: Annotated[str, AfterValidator(_wait)] | None = None
    optional: bool | None = None

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(bool(value) for name, value in self if name != "optional") != 1:
            raise BadInputError(
                "A step has one of goto, click, fill, select, press, scroll and wait. "
                "Start each with a dash, and quote any selector that starts with #."
            )
        return self


class TextKeys(_Keys):
    select: Selector | None = None
    remove: Annotated[list[Selector], one_or_many(str)] | None = None
    ignore: Annotated[list[kinds.Pattern], one_or_many(str)] | None = None


def _text(given: Any) -> Any:
    if isinstance(given, str) and given.lower() in _SWITCHES:
        return {} if _SWITCHES[given.lower()] else None
    return given if isinstance(given, dict) else {"select": given}


class Pages(_Keys):
    next: Selector | None = None
    param: Name | None = None
    cursor: Selector | None = None
    click: Element | None = None
    max: int | None = Field(None, ge=1, le=limits.PAGES)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {name for name, value in self if value and name != "max"}
        if given not in ({"next"}, {"param"}, {"cursor", "param"}, {"click"}):
            raise BadInputError("Give one of `next`, `param`, `cursor` with `param`, or `click`.")
        return self


class Retry(_Keys):
    attempts: int | None = Field(None, ge=1, le=100)
    backoff: Annotated[str, duration(timedelta(0), timedelta(days=1))] | None = None


class Expect(_Keys):
    min_items: int | None = Field(None, ge=0, le=limits.ITEMS)
    max_shrink: kinds.Percentage | None = None
    contains: kinds.Text | None = None


class Keep(_Keys):
    runs: Annotated[str, duration(timedelta(0), _YEARS)] | None = None
    changes: Annotated[str, duration(timedelta(0), _YEARS)] | None = None


class Channel(_Keys):
    """A webhook. An Apprise URL is written as plain text instead."""

    webhook: kinds.Webhook
    secret: str | None = None


def _channel(given: Any) -> Any:
    return (
        given.strip()
        if isinstance(given, str)
        else Channel.model_validate(given).model_dump(exclude_none=True)
    )


def _browser(given: Any) -> Any:
    spellings = {"auto": "auto", **_SWITCHES}
    if not isinstance(given, str) or given.lower() not in spellings:
        raise BadInputError(f"{quoted(given)} is not a choice. Write true, false or auto.")
    return spellings[given.lower()]


def _key(description: str) -> Any:
    return Field(None, description=description)


class ScrapFile(_Keys):
    """One scrap: what to fetch, when, what to extract and whom to tell."""

    name: Name | None = _key("Defaults to the file's name.")
    url: kinds.PageAddress = Field(description="The page to fetch.")
    each: dict[str, Annotated[list[kinds.Text], one_or_many(kinds.Text)]] | None = _key(
        "One scrap for each value, which replaces ${key}."
    )
    every: kinds.Every | None = _key("hourly, daily, weekly, monthly, or a duration from 1m.")
    cron: Annotated[str, AfterValidator(lambda text: parse_cron(text).text)] | None = _key(
        "Five fields, by Debian cron's rules."
    )
    at: str | None = _key("One fire, at this ISO 8601 time.")
    timezone: kinds.Zone | None = _key("An IANA zone. Defaults to UTC.")
    jitter: Annotated[kinds.Text, duration(timedelta(0), timedelta(days=7))] | None = _key(
        "The window after each nominal time over which scraps are spread."
    )
    missed: Annotated[Literal["skip", "catch_up"], folded()] | None = _key(
        "What becomes of missed fires."
    )
    priority: Annotated[Literal["high", "normal", "low"], folded()] | None = _key(
        "Its lane in a backlog."
    )
    account: Name | None = _key("The account that quotas count.")
    retry: Retry | None = _key("Attempts include the first.")
    timeout: (
        Annotated[str, duration(timedelta(seconds=1), timedelta(seconds=limits.TIMEOUT_SECONDS))]
        | None
    ) = _key("For a whole run. Defaults to 60s.")
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH"], folded(str.upper)] | None = _key(
        "Defaults to GET, or to POST with a body."
    )
    headers: dict[kinds.HeaderName, kinds.HeaderValue] | None = _key("Request headers.")
    body: Annotated[
        Any, BeforeValidator(lambda v: str(v) if isinstance(v, str) else kinds.as_json(v))
    ] = _key("Text, or a mapping or list to send as JSON.")
    proxy: kinds.Proxy | None = _key("An http:// proxy.")
    robots: bool | None = _key("Obey robots.txt. Defaults to true.")
    browser: Annotated[bool | Literal["auto"], BeforeValidator(_browser)] | None = _key(
        "auto starts Chromium only if the page needs its scripts."
    )
    steps: Annotated[list[Step], one_or_many(Step)] | None = _key(
        "Actions in the browser, in order."
    )
    locale: kinds.Locale | None = _key("For numbers and dates. Defaults to the page's.")
    product: bool | None = _key("Find name, price, in_stock and sku without selectors.")
    items: Selector | None = _key("The selector of each item.")
    key: Annotated[list[Name], one_or_many(str)] | None = _key("The fields that identify an item.")
    fields: (
        dict[
            Name,
            Annotated[
                FieldKeys,
                BeforeValidator(_field, json_schema_input_type=str | list[str] | FieldKeys),
            ],
        ]
        | None
    ) = _key("What to extract from each item, or from the page.")
    text: Annotated[
        TextKeys | None, BeforeValidator(_text, json_schema_input_type=str | bool | TextKeys)
    ] = _key("Watch the page's text.")
    pages: Pages | None = _key("How to reach the next page.")
    expect: Expect | None = _key("What a healthy result looks like.")
    watch: Annotated[list[Name], one_or_many(str)] | None = _key(
        "The fields to compare. Defaults to all."
    )
    alerts: Annotated[list[str], one_or_many(str)] | None = _key("Rules. Defaults to any change.")
    notify: (
        Annotated[
            list[Annotated[Any, BeforeValidator(_channel, json_schema_input_type=str | Channel)]],
            one_or_many(str | Channel),
        ]
        | None
    ) = _key("Apprise URLs and webhooks, with credentials as ${secret:NAME}.")
    keep: Keep | None = _key("How long history is kept.")

    @model_validator(mode="before")
    @classmethod
    def _keep_a_form_as_typed(cls, given: Any) -> Any:
        """Only JSON has numbers and bools: in a form, 1.50 is not 1.5."""
        if isinstance(given, dict) and "body" in given and FORM in named_type(given.get("headers")):
            return given | {"body": map_text(given["body"], str)}
        return given

    def clean_keys(self) -> dict[str, Any]:
        keys = self.model_dump(by_alias=True, exclude_none=True, exclude={"name", "each"})
        for name, field in keys.get("fields", {}).items():
            if field.keys() == {"from"} and len(field["from"]) == 1:
                keys["fields"][name] = field["from"][0]
        return keys


def json_schema() -> dict[str, Any]:
    schema = ScrapFile.model_json_schema()
    # defaults.yaml has the same keys, and a scrap may take even its url from there.
    del schema["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Scrap"}
