"""The forms of value in a scrap file. Each takes any usual spelling and gives the clean one."""

import json
import re
import ssl
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from scrapline.domain.durations import format_duration, parse_duration
from scrapline.domain.errors import BadInputError, ScrapeError, quoted
from scrapline.domain.spec.cron import parse_cron
from scrapline.domain.spec.keys import Between, Form
from scrapline.domain.spec.placeholders import PLACEHOLDER, SECRET
from scrapline.domain.spec.schedule import parse_every, parse_zone
from scrapline.fetch.net.address import Target
from scrapline.files.tree import Plain
from scrapline.page.documents.selectors import parse_selector

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")
SWITCHES = {"true": True, "yes": True, "false": False, "no": False}
_KEY_NAMES = {
    name.lower(): name
    for name in (
        *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Home", "End", "PageUp"),
        *("PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Control", "Shift", "Alt"),
    )
} | {"return": "Enter", "esc": "Escape", "ctrl": "Control"}
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})


def _retention(text: str) -> str:
    if text.strip().lower() == "forever":
        return "forever"
    try:
        return format_duration(parse_duration(text))
    except BadInputError as error:
        raise BadInputError(f"{error} To keep it for good, write forever.") from None


def duration(bounds: Between) -> Any:
    least, most = parse_duration(str(bounds.least)), parse_duration(str(bounds.most))

    def check(text: str) -> str:
        if not least <= (length := parse_duration(text)) <= most:
            span = f"{format_duration(least)} to {format_duration(most)}"
            raise BadInputError(f"{quoted(text)} is outside the limits. Give from {span}.")
        return format_duration(length)

    return Annotated[str, AfterValidator(check), _ANY_SCALAR]


def one_or_many(member: Any) -> BeforeValidator:
    """A lone value where a list is expected is a list of one."""
    return BeforeValidator(
        lambda value: value if isinstance(value, list) else [value],
        json_schema_input_type=member | list[member],
    )


def choice(literal: Any) -> Any:
    """One of a Literal's words, in any case and with spaces or hyphens for its underscores."""
    recase = str.upper if get_args(literal)[0].isupper() else str.lower

    def fold(given: Any) -> Any:
        return re.sub("[ -]", "_", recase(given.strip())) if isinstance(given, str) else given

    return Annotated[literal, BeforeValidator(fold)]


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


def _certificate(text: str) -> str:
    if not SECRET.fullmatch(text.strip()):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
        except (ssl.SSLError, ValueError, TypeError):
            raise BadInputError(
                "This is not a certificate. Write `certificate: |`, and below it the lines from "
                "-----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----."
            ) from None
    return text.strip()


def _selector(text: str) -> str:
    parse_selector(text)
    return text.strip()


def _pattern(text: str) -> str:
    from scrapline.domain.patterns import compile_pattern

    compile_pattern(text)
    return text


def _locale(text: str) -> str:
    from scrapline.page.values.locales import find_locale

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


def check_place(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", place := text.strip().lower()):
        raise BadInputError(f"{quoted(text)} cannot name a place. Use one word, such as home.")
    return place


def _period(text: str) -> str:
    return parse_cron(text).text if len(text.split()) == 5 else parse_every(text)


def _tags(given: Any) -> list[str]:
    """A spreadsheet's cell may hold several, or none."""
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise BadInputError("Tags are words, as in `tags: [prices, rivals]`.")
    tags = (tag.strip().lower() for text in texts for tag in re.split("[,;]", text))
    return [check_name(tag) for tag in dict.fromkeys(tags) if tag]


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


def _in_browser(selector: str) -> str:
    parsed = parse_selector(selector)
    if parsed.kind not in ("css", "xpath") or parsed.attribute or parsed.then:
        raise BadInputError(
            f"{quoted(selector)} must pick an element. Use CSS or xpath:, with no @attribute or >>."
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


def _browser(given: Any) -> Any:
    spellings = {"auto": "auto", **SWITCHES}
    if not isinstance(given, str) or given.lower() not in spellings:
        raise BadInputError(f"{quoted(given)} is not a choice. Write true, false or auto.")
    return spellings[given.lower()]


def _body(given: Any) -> Any:
    return str(given) if isinstance(given, str) else as_json(given)


def _text(check: Callable[[str], str]) -> Any:
    return Annotated[str, AfterValidator(check)]


def _scalar(check: Callable[[str], str]) -> Any:
    """Text that an editor may take for a number or a bool."""
    return Annotated[str, AfterValidator(check), _ANY_SCALAR]


FORMS: dict[Form, Any] = {
    Form.TEXT: Annotated[str, _ANY_SCALAR],
    Form.NAME: _scalar(check_name),
    Form.RETENTION: _scalar(_retention),
    Form.PAGE_ADDRESS: _text(_page_address),
    Form.WEBHOOK: _text(_address_or_secret),
    Form.PROXY: _text(_proxy),
    Form.CERTIFICATE: _text(_certificate),
    Form.HEADER_NAME: _text(_header_name),
    Form.HEADER_VALUE: _scalar(_header_value),
    Form.BODY: Annotated[Any, BeforeValidator(_body)],
    Form.BROWSER: Annotated[bool | Literal["auto"], BeforeValidator(_browser)],
    Form.SELECTOR: _text(_selector),
    Form.ELEMENT: _text(_in_browser),
    Form.GOTO: _text(_goto),
    Form.KEYSTROKE: _text(_keystroke),
    Form.SCROLL: _scalar(_scroll),
    Form.WAIT: _text(_wait),
    Form.PATTERN: _text(_pattern),
    Form.LOCALE: _text(_locale),
    Form.PERCENTAGE: _text(_percentage),
    Form.EVERY: _text(parse_every),
    Form.CRON: _text(lambda text: parse_cron(text).text),
    Form.PERIOD: _text(_period),
    Form.TAGS: Annotated[list[str], BeforeValidator(_tags, str | list[str])],
    Form.PLACE: _scalar(check_place),
    Form.ZONE: _text(lambda name: parse_zone(name).key),
}
