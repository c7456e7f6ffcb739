"""A scrap's versions: listed, compared, and each with the page that was kept."""

import io
import zipfile

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.errors import NotFoundError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.engine.archive import Archive
from scrapline.manage import versions
from scrapline.manage.kept_pages import ending_of, pages_at
from scrapline.manage.lookup import find_run
from scrapline.manage.versions import Version
from scrapline.web.pages.exports import saved_as
from scrapline.web.renderer import render
from scrapline.web.services import named_scrap, page_number, path_value, runtime

_ON_A_PAGE, _CHANGES_ON_A_PAGE = 50, 200


def every_version(request: Request) -> Response:
    db, scrap, page = runtime(request).db, named_scrap(request), page_number(request)
    found = versions.versions(db, scrap, skip=(page - 1) * _ON_A_PAGE, limit=_ON_A_PAGE + 1)
    chosen = [request.query_params[side] for side in ("from", "to") if side in request.query_params]
    return render(
        request,
        "versions.html",
        scrap=scrap,
        versions=found[:_ON_A_PAGE],
        # One that was chosen on another page stays in sight, so that any two can be compared.
        elsewhere=[
            versions.version_of(db, scrap, run_id)
            for run_id in dict.fromkeys(chosen)
            if all(one.run_id != run_id for one in found[:_ON_A_PAGE])
        ],
        page=page,
        more=len(found) > _ON_A_PAGE,
    )


def difference(request: Request) -> Response:
    db, scrap, page = runtime(request).db, named_scrap(request), page_number(request)
    old, new = _chosen(request, scrap)
    try:
        changes = versions.difference(db, scrap, old.at, new.at)
    except NotFoundError:
        changes = None
    return render(
        request,
        "diff.html",
        scrap=scrap,
        old=old,
        new=new,
        earlier=versions.neighbours(db, scrap, old)[0],
        later=versions.neighbours(db, scrap, new)[1],
        run=find_run(db, new.run_id),
        since=old.run_id,
        side_by_side=request.query_params.get("view") == "sides",
        total=None if changes is None else len(changes),
        changes=(changes or [])[(page - 1) * _CHANGES_ON_A_PAGE : page * _CHANGES_ON_A_PAGE],
        page=page,
        more=page * _CHANGES_ON_A_PAGE < len(changes or ()),
    )


def kept_page(request: Request) -> Response:
    """As bytes to save, which no browser shows here. A listing's several pages come as a zip."""
    parts, scrap = runtime(request), named_scrap(request)
    version = versions.version_of(parts.db, scrap, path_value(request, "id"))
    at, pages = pages_at(Archive(parts.db, parts.artifacts), scrap, version.at)
    body, ending = pages[0].body, ending_of(pages[0])
    if pages[1:]:
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for number, page in enumerate(pages, 1):
                archive.writestr(f"page-{number}{ending_of(page)}", page.body)
        body, ending = file.getvalue(), ".zip"
    name = f"{scrap.name}-{at:%Y-%m-%dT%H%M%SZ}{ending}"
    return Response(body, headers=saved_as(name), media_type="application/octet-stream")


def _chosen(request: Request, scrap: Scrap) -> tuple[Version, Version]:
    """The earlier first. A version that is given alone is compared with the one before it."""
    db, query = runtime(request).db, request.query_params
    new = versions.version_of(db, scrap, query.get("to") or query.get("from", ""))
    if query.get("from") and query.get("to"):
        old = versions.version_of(db, scrap, query["from"])
    else:
        old = versions.neighbours(db, scrap, new)[0] or new
    return (old, new) if old.at <= new.at else (new, old)


ROUTES = [
    Route("/scraps/{name}/versions", every_version),
    Route("/scraps/{name}/diff", difference),
    Route("/scraps/{name}/versions/{id}/page", kept_page),
]
