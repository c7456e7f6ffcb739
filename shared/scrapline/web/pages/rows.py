"""The rows of a listing's table and of a tag's, for the page and for its export alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from starlette.requests import Request

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import catalogue
from scrapline.web.services import runtime, search_text
from scrapline.web.tables import TableRow, leading_field


def of_listing(request: Request, scrap: Scrap, items: list[Item]) -> list[TableRow]:
    """A search looks among the removed items too."""
    db, recipe, rows = runtime(request).db, scrap.spec.recipe, []
    shows_removed = "removed" in request.query_params
    if not shows_removed:
        lead, key_of = leading_field(items, recipe.item_key), Comparison(recipe).history_key
        moves = catalogue.moves(db, scrap, lead)
        keys = [key_of(item) if moves else "" for item in items]
        times = Counter(keys)  # items that share a key share a history, so whose move is unknown
        rows = [
            TableRow(item, move=moves.get(key) if times[key] == 1 else None, lead=lead)
            for item, key in zip(items, keys, strict=True)
        ]
    if shows_removed or search_text(request):
        rows += [TableRow(*gone) for gone in catalogue.removed(db, scrap, items)]
    return rows


def of_scraps(request: Request, scraps: Sequence[Scrap]) -> Iterator[TableRow]:
    found = catalogue.latest_of(runtime(request).db, scraps)
    return (TableRow(item, scrap=scrap) for scrap, item in found)
