"""The tags, and for each one: a table of its scraps' latest items, and one that compares sites."""

from collections import Counter
from itertools import islice

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from scrapline.domain.errors import BadInputError, NotFoundError, quoted
from scrapline.domain.items import is_link, number_of, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.searches import has_all, wanted_in
from scrapline.manage import catalogue, compare
from scrapline.manage.lookup import find_scraps, stored_tag
from scrapline.web.pages import rows
from scrapline.web.pages.exports import chunks, saved_as
from scrapline.web.renderer import render
from scrapline.web.services import page_number, path_value, runtime, search_text
from scrapline.web.tables import TableRow, leading_field, table_of

_READ_AT_ONCE = 500  # scraps, by name. Searching and sorting are among those.
_MOST_ITEMS, _ON_A_PAGE = 10_000, 100
_SAMPLED = 200  # scraps, to choose what to compare by


def every_tag(request: Request) -> Response:
    return render(request, "tags.html", tags=catalogue.tags(runtime(request).db))


def one_tag(request: Request) -> Response:
    tag, part = _tag(request), page_number(request, "part")
    skip = (part - 1) * _READ_AT_ONCE
    scraps, total = catalogue.of_tag(runtime(request).db, tag, skip, _READ_AT_ONCE)
    if not total:
        raise NotFoundError(f"No scrap has the tag {quoted(tag)}. Give it to one by editing it.")
    found = list(islice(rows.of_scraps(request, scraps), _MOST_ITEMS + 1))
    return render(
        request,
        "tag.html",
        tag=tag,
        table=table_of(request, found[:_MOST_ITEMS], _ON_A_PAGE),
        cut_at=_MOST_ITEMS if found[_MOST_ITEMS:] else None,
        total=total,
        part=part,
        first=skip + 1,
        last=min(skip + _READ_AT_ONCE, total),
    )


def comparison(request: Request) -> Response:
    tag, page, words = _tag(request), page_number(request), wanted_in(search_text(request))
    scraps = find_scraps(runtime(request).db, None, tag)
    sample = list(islice(rows.of_scraps(request, scraps[:_SAMPLED]), _MOST_ITEMS))
    table = _compared(request, scraps, sample)
    found = [
        row
        for row in (table.rows if table else ())
        if has_all(words, map(show, (row["by"], row["name"] or "")))
    ]
    shown = found[(page - 1) * _ON_A_PAGE : page * _ON_A_PAGE]
    return render(
        request,
        "compare.html",
        tag=tag,
        total=len(scraps),
        table=table,
        rows=shown,
        sites=sorted({site for row in shown for site in row["values"]}),
        fields=list(dict.fromkeys(name for row in sample for name in row.item if name != "rest")),
        page=page,
        more=page * _ON_A_PAGE < len(found),
    )


def comparison_file(request: Request) -> Response:
    tag, db = _tag(request), runtime(request).db
    by, field = (search_text(request, name) for name in ("by", "field"))
    if not (by and field):
        raise BadInputError("Choose what to compare first, and export it from that page.")
    lines = compare.csv_lines(compare.compare(db, find_scraps(db, None, tag), by, field))
    return StreamingResponse(chunks(lines), 200, saved_as(f"{tag}-compared.csv"), "text/csv")


def _tag(request: Request) -> str:
    return stored_tag(path_value(request, "tag")) or ""


def _compared(
    request: Request, scraps: list[Scrap], sample: list[TableRow]
) -> compare.Table | None:
    """None if there is no number to compare, or nothing to match things by."""
    own = {n for scrap in scraps[:_SAMPLED] for n, f in scrap.spec.recipe.fields.items() if f.value}
    field = search_text(request, "field") or leading_field([row.item for row in sample], own)
    by = search_text(request, "by") or _likeliest_by(sample, field)
    return compare.compare(runtime(request).db, scraps, by, field) if by and field else None


def _likeliest_by(sample: list[TableRow], field: str | None) -> str | None:
    """The field with the most values that several scraps have in common."""
    seen = {
        (name, value, row.scrap and row.scrap.id): None
        for row in sample
        for name, value in row.item.items()
        if name not in (field, "rest", "text") and isinstance(value, str | int)
        if not (isinstance(value, bool) or is_link(value))
        if isinstance(value, int) or "." not in value or number_of(value) is None
    }
    times = Counter((name, value) for name, value, _ in seen)
    common = Counter(name for (name, _), n in times.items() if n > 1)
    names = dict.fromkeys(name for name, _ in times)
    return max(names, key=lambda name: (common[name], name == "sku"), default=None)


ROUTES = [
    Route("/tags", every_tag),
    Route("/tags/{tag}", one_tag),
    Route("/tags/{tag}/compare", comparison),
    Route("/tags/{tag}/compare.csv", comparison_file),
]
