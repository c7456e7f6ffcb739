"""Saving a draft: after a question if it is unlikely to work, and never over another's edit."""

from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from scrapline.domain.errors import BadInputError, BusyError, ScrapeError, ScraplineError
from scrapline.domain.links import scrap_path
from scrapline.domain.ports import Secrets
from scrapline.files.writer import lines_changed
from scrapline.manage import editor
from scrapline.web import notices
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.page import editor_page
from scrapline.web.services import Fields, client, posted_number, runtime


def save(request: Request, fields: Fields) -> Response:
    """Whatever stops it, the page comes back with the draft, so that nothing typed is lost."""
    draft = Draft(fields.get("yaml", ""))
    try:
        doubts = [] if "sure" in fields else list(_doubts(draft, runtime(request).secrets, fields))
        if doubts:
            return editor_page(request, draft, fields, status=409, questions=doubts)
        _store(request, draft, fields)
    except BusyError:
        return editor_page(request, draft, fields, status=409, conflict=_theirs(request, fields))
    except ScraplineError as error:
        status = 400 if isinstance(error, BadInputError) else 503
        return editor_page(request, draft, fields, error=error, status=status)
    if "live" in fields:  # the script would follow a redirect itself, and use the notice up
        return notices.with_notice(JSONResponse({"saved": scrap_path(draft.name)}), "save")
    return notices.then_to(scrap_path(draft.name), "save")


def _store(request: Request, draft: Draft, fields: Fields) -> None:
    parts = runtime(request)
    if not (name := fields.get("editing")):
        editor.create(parts.db, parts.secrets, {one.name: one.spec for one in draft.scraps})
    elif [one.name for one in draft.scraps] == [name]:
        editor.edit(parts.db, parts.secrets, name, draft.spec, posted_number(fields, "revision"))
    else:
        raise BadInputError(
            f"This is an edit of {name!r}, which keeps its name. Change `name` back."
        )


def _doubts(draft: Draft, secrets: Secrets, fields: Fields) -> Iterator[str]:
    for name in sorted({name for one in draft.scraps for name in one.spec.secret_names}):
        try:
            secrets.get(name)
        except ScrapeError:
            yield f"The secret {name} is not set, so whatever needs it will fail."
    if fields.get("preview") == "failed":
        yield "The preview failed, so its runs are likely to fail too."


def _theirs(request: Request, fields: Fields) -> dict[str, object]:
    """What has been saved since this draft was begun."""
    revisions = client(request).revisions(fields["editing"])
    seen = next((one for one in revisions if str(one.number) == fields["revision"]), revisions[0])
    return {"revision": revisions[-1], "lines": lines_changed(seen.spec, revisions[-1].spec)}
