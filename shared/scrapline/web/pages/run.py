"""One run, with its evidence."""

import json

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import NotFoundError
from scrapline.domain.scheduling.run import Run
from scrapline.engine.archive import Archive
from scrapline.manage import feed, history
from scrapline.manage.decisions import open_question
from scrapline.manage.evidence import read_evidence
from scrapline.manage.lookup import find_run, scrap_of
from scrapline.web.editor.channels import described
from scrapline.web.pages.saved_page import SavedPage
from scrapline.web.renderer import render
from scrapline.web.services import page_number, path_value, runtime, search_text

_ON_A_PAGE = 200


def run_page(request: Request) -> Response:
    db = runtime(request).db
    run, page = find_run(db, path_value(request, "id")), page_number(request)
    files = [key.rpartition("/")[2] for key in run.evidence]
    saved, lost = None, None
    try:
        saved = SavedPage.of(_evidence(request, run, "page.txt")) if "page.txt" in files else None
    except NotFoundError as error:
        lost = str(error)
    search = search_text(request)
    listed = feed.matching(run, search) if search else run.changes or run.met
    scrap, channels = scrap_of(db, run), [json.loads(one.channel) for one in run.deliveries]
    question = scrap and open_question(db, scrap)
    return render(
        request,
        "run.html",
        run=run,
        scrap=scrap,
        question=question,
        found=len(listed),
        attempts=history.attempts(db, run),
        changes=listed[(page - 1) * _ON_A_PAGE : page * _ON_A_PAGE],
        page=page,
        more=page * _ON_A_PAGE < len(listed),
        held_back=HeldBack.from_json(run.held_back) if run.held_back else None,
        deliveries=[(one, described(json.loads(one.channel), channels)) for one in run.deliveries],
        files=files,
        saved=saved,
        lost=lost,
    )


def evidence(request: Request) -> Response:
    run = find_run(runtime(request).db, path_value(request, "id"))
    file = request.path_params["file"]
    media = "image/png" if file.endswith(".png") else "text/plain"
    return Response(_evidence(request, run, file), media_type=media)


def _evidence(request: Request, run: Run, file: str) -> bytes:
    return read_evidence(Archive(runtime(request).db, runtime(request).artifacts), run, file)


ROUTES = [Route("/runs/{id}", run_page), Route("/runs/{id}/{file}", evidence)]
