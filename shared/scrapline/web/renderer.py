"""The templates, and the few functions that they may call. Everything is escaped."""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from scrapline.domain import items, links
from scrapline.domain.alerts import sentences
from scrapline.domain.alerts.conditions import percent_moved
from scrapline.domain.changes.comparison import Change, Comparison, key_digest
from scrapline.domain.diff.excerpts import excerpts
from scrapline.domain.diff.passages import passages
from scrapline.domain.durations import relative
from scrapline.domain.items import number_of
from scrapline.domain.plurals import count
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage.decisions import asks_to_accept
from scrapline.manage.remedies import may_be_optional
from scrapline.web import charts, failures, notices, wording
from scrapline.web.services import runtime

_LONGEST_PASSAGE = 1500  # characters, on a page that links to the whole of it


def item_path(scrap: str, change: Change) -> str | None:
    """None where a change does not say which item it is of, as in a listing with no key."""
    if change.key is None:
        return links.scrap_path(scrap) if change.kind == "changed" else None
    return f"{links.scrap_path(scrap)}?id={key_digest(items.show(change.key))}"


def _history_path(scrap: Scrap, item: items.Item) -> str:
    return f"{links.scrap_path(scrap.name)}?id={Comparison(scrap.spec.recipe).history_key(item)}"


def _with_code(text: str) -> Markup:
    """Messages put commands in backticks."""
    parts = re.split(r"`([^`]{1,200})`", text)
    return Markup("").join(
        Markup("<code>{}</code>").format(p) if i % 2 else p for i, p in enumerate(parts)
    )


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%d %b %Y, %H:%M UTC")


_templates = Environment(
    loader=PackageLoader("scrapline.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "show": items.show,
    "with_code": _with_code,
    "first_sentence": wording.first_sentence,
    "in_plain_words": wording.in_plain_words,
    "without_commands": wording.without_commands,
    "utc": _utc,
    "relative": relative,
    "number": "{:,}".format,
    "count": count,
    "as_json": items.encode,
    "abridged": lambda one: one.cut_to(_LONGEST_PASSAGE) if one.size > _LONGEST_PASSAGE else one,
    "signed": sentences.signed,
    "scrap_url": links.scrap_path,
    "tag_url": links.tag_path,
}
_templates.tests |= {
    "link": items.is_link,
    "list": lambda value: isinstance(value, list),
    "numeric": lambda value: number_of(value) is not None,
}
_templates.globals |= {
    "sentences": sentences,
    "passages": passages,
    "excerpts": excerpts,
    "charts": charts,
    "link_of": items.link_of,
    "percent_change": items.percent_change,
    "percent_moved": percent_moved,
    "item_url": item_path,
    "history_url": _history_path,
    "trouble_of": failures.trouble_of,
    "asks_to_accept": asks_to_accept,
    "may_be_optional": may_be_optional,
}


def render(
    request: Request, template: str, status: int = 200, /, *, private: bool = False, **values: Any
) -> HTMLResponse:
    """`private` keeps the database's name from somebody who was refused."""

    def here(**changes: object) -> str:
        query = {**request.query_params, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value is not None})

    common = {
        "path": request.scope["path"],
        "query": request.query_params,
        "here": here,
        "now": datetime.now(UTC),
        "notice": notices.waiting(request),
        "database": None if private else runtime(request).connection.label,
        "is_signed_in": not private,
    }
    response = HTMLResponse(_templates.get_template(template).render(common | values), status)
    if common["notice"]:
        notices.mark_shown(response)
    return response
