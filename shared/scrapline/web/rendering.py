"""The templates, and the few functions that they may call. Everything is escaped."""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from scrapline.domain import items
from scrapline.domain.alerts import wording
from scrapline.domain.durations import relative
from scrapline.web import charts
from scrapline.web.services import runtime


def scrap_url(name: str) -> str:
    return f"/scraps/{quote(name, safe='')}"


def _with_code(text: str) -> Markup:
    """Messages put commands in backticks."""
    parts = re.split(r"`([^`]{1,200})`", text)
    return Markup("").join(
        Markup("<code>{}</code>").format(p) if i % 2 else p for i, p in enumerate(parts)
    )


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%d %b %Y, %H:%M:%S UTC")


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
    "utc": _utc,
    "relative": relative,
}
_templates.filters |= {"number": "{:,}".format, "signed": wording.signed, "scrap_url": scrap_url}
_templates.tests |= {
    "link": items.is_link,
    "numeric": lambda value: items.as_number(value) is not None,
}
_templates.globals |= {"wording": wording, "charts": charts, "link_of": items.link_of}
_templates.globals |= {"percent_change": items.percent_change}


def render(
    request: Request, template: str, status: int = 200, /, *, private: bool = False, **values: Any
) -> HTMLResponse:
    """`private` keeps the database's name from somebody who was refused."""

    def here(**changes: object) -> str:
        query = {**request.query_params, **changes, "done": None}
        return "?" + urlencode({name: value for name, value in query.items() if value is not None})

    common = {"path": request.scope["path"], "here": here, "now": datetime.now(UTC)}
    common["database"] = None if private else runtime(request).connection.label
    return HTMLResponse(_templates.get_template(template).render(common | values), status)
