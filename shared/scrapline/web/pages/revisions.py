"""The versions of a scrap's spec, and going back to one."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.links import scrap_path
from scrapline.domain.spec.repairs import selectors_of
from scrapline.domain.spec.spec import Spec
from scrapline.files.writer import lines_changed, to_yaml
from scrapline.manage import editor
from scrapline.results import RevisionInfo
from scrapline.web.notices import then_to
from scrapline.web.pages.settings import settings_changed
from scrapline.web.renderer import render
from scrapline.web.services import (
    Fields,
    client,
    named_scrap,
    page_number,
    path_value,
    posted,
    posted_number,
    runtime,
    whole_number,
)

_ON_A_PAGE = 10


def revisions_page(request: Request) -> Response:
    scrap, page = named_scrap(request), page_number(request)
    newest_first = client(request).revisions(scrap.name)[::-1]
    with_earlier = list(zip(newest_first, [*newest_first[1:], None], strict=True))
    shown = [
        (one, to_yaml(one.spec), earlier and _edit(earlier, one))
        for one, earlier in with_earlier[(page - 1) * _ON_A_PAGE : page * _ON_A_PAGE]
    ]
    more = page * _ON_A_PAGE < len(newest_first)
    return render(request, "revisions.html", scrap=scrap, revisions=shown, page=page, more=more)


def _edit(earlier: RevisionInfo, later: RevisionInfo) -> dict[str, object]:
    old, new = Spec.from_keys(earlier.spec), Spec.from_keys(later.spec)
    return {
        "settings": settings_changed(old, new),
        "reads_otherwise": selectors_of(old) != selectors_of(new),
        "lines": lines_changed(earlier.spec, later.spec),
    }


def ask_to_restore(request: Request) -> Response:
    scrap, number = named_scrap(request), whole_number(request, "number", 0, 1, 999_999_999)
    spec = editor.earlier_spec(runtime(request).db, scrap, number)
    return render(
        request,
        "restore.html",
        scrap=scrap,
        number=number,
        settings=settings_changed(scrap.spec, spec),
        reads_otherwise=selectors_of(spec) != selectors_of(scrap.spec),
        lines=lines_changed(scrap.spec.shown, spec.shown),
    )


def restore(request: Request, fields: Fields) -> Response:
    number, seen = posted_number(fields, "number"), posted_number(fields, "revision")
    scrap = editor.restore(runtime(request).db, path_value(request, "name"), number, seen)
    return then_to(scrap_path(scrap.name), "restore")


ROUTES = [
    Route("/scraps/{name}/revisions", revisions_page),
    Route("/scraps/{name}/restore", ask_to_restore),
    posted("/scraps/{name}/restore", restore),
]
