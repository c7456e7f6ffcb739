"""One item, present or removed: its charts, and every change."""

from datetime import UTC, datetime
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from scrapline.domain.changes.comparison import Comparison, key_digest
from scrapline.domain.errors import NotFoundError
from scrapline.domain.items import name_of, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import catalogue, history
from scrapline.manage.catalogue import ItemHistory
from scrapline.web import charts
from scrapline.web.renderer import render
from scrapline.web.services import page_number, runtime

_ON_A_PAGE = 50


def item_page(request: Request, scrap: Scrap) -> Response:
    """Messages name an item by its key, as `item`. The dashboard's own links use `id`."""
    db, query = runtime(request).db, request.query_params
    history_key = query.get("id") or key_digest(query.get("item", ""))
    past = catalogue.past_of(db, scrap, history_key, history.items(db, scrap))
    if past is None:
        raise NotFoundError(f"{scrap.name!r} has no such item, or its history has expired.")
    key = Comparison(scrap.spec.recipe).key(past.item)
    title = name_of(past.item) or ("An item" if key is None else show(key))
    return render(
        request, "item.html", scrap=scrap, title=title, **history_of(request, scrap, past)
    )


def history_of(request: Request, scrap: Scrap, past: ItemHistory) -> dict[str, Any]:
    """What `history.html` shows."""
    page, newest_first = page_number(request), past.entries[::-1]
    shown = newest_first[(page - 1) * _ON_A_PAGE : page * _ON_A_PAGE]
    # Items that share a key share a history, and one line through them all would be wrong.
    is_one = len(past.present) <= 1
    drawn = charts.of_item(past.entries, scrap.spec.recipe, datetime.now(UTC)) if is_one else []
    return {
        "past": past,
        "drawn": drawn,
        "entries": [(entry, history.change_of(runtime(request).db, entry)) for entry in shown],
        "page": page,
        "more": page * _ON_A_PAGE < len(newest_first),
        "is_cut": len(past.entries) == catalogue.MOST_ENTRIES,
    }
