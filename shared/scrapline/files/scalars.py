"""The kinds of value in a scrap file. Each takes any usual spelling and gives the clean one."""

import json
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from scrapline.domain.durations import format_duration, parse_duration
from scrapline.domain.errors import BadInputError, ScrapeError, quoted
from scrapline.domain.spec.placeholders import PLACEHOLDER, SECRET
from scrapline.domain.spec.schedule import parse_every, parse_zone
from scrapline.files.tree import Plain
from scrapline.net.address import Target
from scrapline.scraping.documents.selectors import parse_selector

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})


def duration(least: timedelta, most: timedelta) -> AfterValidator:
    def check(text: str) -> str:
        if not least <= (length := parse_duration(text)) <= most:
            bounds = f"{format_duration(least)} to {format_duration(most)}"
            raise BadInputError(f"{quoted(text)} is outside the limits. Give from {bounds}.")
        return format_duration(length)

    return AfterValidator(check)


def one_or_many(member: Any) -> BeforeValidator:
    """A lone value where a list is expected is a list of one."""
    return BeforeValidator(
        lambda value: value if isinstance(value, list) else [value],
        json_schema_input_type=member | list[member],
    )


def folded(change: Callable[[str], str] = str.lower) -> BeforeValidator:
    return BeforeValidator(
        lambda v: re.sub("[ -]", "_", change(v.strip())) if isinstance(v, str) else v
    )


def as_json(value: Any) -> Any:
    """For a request's body, the one place where an unquoted 3 or true is not text."""
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_json(member) for member in value]
    if isinstance(value, Plain) and (
        value in ("true", "false", "null") or _NUMBER.fullmatch(value)
    ):
        return json.loads(value)
    return value


def _address(text: str) -> str:
    url = text.strip().removeprefix("<").removesuffix(">")
    if not re.match(r"[A-Za-z][\w+.-]*:(?![0-9]+(/|\?|$))", url):
        local = re.match(r"(localhost|[0-9.]+|\[.*?])(:|/|$)", url.removeprefix("//"))
        url = f"{'http' if local else 'https'}://{url.removeprefix('//')}"
    try:
        target = Target.parse(PLACEHOLDER.sub("x", url))
        if (
            re.search(r"[\s${}%]", target.host)
            or re.search(r"[\x00-\x1f]", url)
            or not urlsplit(url).hostname
        ):
            raise ValueError(url)
    except (ScrapeError, ValueError):
        shown = quoted(re.sub(r"//[^/@]*@", "//***@", text))
        raise BadInputError(
            f"{shown} is not an http or https address. Write one such as https://example.com/page."
        ) from None
    scheme, _, rest = url.partition(":")
    return f"{scheme.lower()}:{rest}"


def _page_address(text: str) -> str:
    if re.match(r"(\w+://)?([^/?@]*@)?[^/?@]*\$\{(?![^/?]*@)", text.strip()):
        raise BadInputError("The host must be written out, because the cap for each host needs it.")
    return _address(text)


def _address_or_secret(text: str) -> str:
    return text.strip() if SECRET.match(text.strip()) else _address(text)


def _proxy(text: str) -> str:
    if "://" not in text and not SECRET.fullmatch(text.strip()):
        text = f"http://{text.strip()}"
    if text.lower().startswith(("https:", "socks")):
        raise BadInputError("Only http:// proxies are supported; they carry https pages too.")
    return _address_or_secret(text)


def _selector(text: str) -> str:
    parse_selector(text)
    return text.strip()


def _pattern(text: str) -> str:
    from scrapline.domain.patterns import compile_pattern

    compile_pattern(text)
    return text


def _locale(text: str) -> str:
    from scrapline.scraping.values.locales import find_locale

    if find_locale(text.strip()) is None:
        raise BadInputError(f"{quoted(text)} is not a locale. Write one such as en-GB or de-DE.")
    return text.strip().replace("_", "-")


def _percentage(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,3})?) ?%", text.strip())
    if not found or (size := float(found[1].replace(",", "."))) > 100:
        raise BadInputError(f"{quoted(text)} is not a percentage. Write one from 0% to 100%.")
    return f"{size:g}%"


def check_name(text: str) -> str:
    if not text.strip() or len(text) > 200 or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise BadInputError(
            f"{quoted(text)} cannot be a name. Use from 1 to 200 printable characters."
        )
    return text.strip()


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise BadInputError(
            f"{quoted(text)} is not a header's name. Write one such as Accept-Language."
        )
    return text


def _header_value(text: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text.strip()):
        raise BadInputError("A header's value cannot hold a line break. Put it on one line.")
    return text.strip()


Text = Annotated[str, _ANY_SCALAR]
Name = Annotated[str, AfterValidator(check_name), _ANY_SCALAR]
PageAddress = Annotated[str, AfterValidator(_page_address)]
Webhook = Annotated[str, AfterValidator(_address_or_secret)]
Proxy = Annotated[str, AfterValidator(_proxy)]
Selector = Annotated[str, AfterValidator(_selector)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Locale = Annotated[str, AfterValidator(_locale)]
Percentage = Annotated[str, AfterValidator(_percentage)]
Every = Annotated[str, AfterValidator(parse_every)]
Zone = Annotated[str, AfterValidator(lambda name: parse_zone(name).key)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[str, AfterValidator(_header_value), _ANY_SCALAR]
