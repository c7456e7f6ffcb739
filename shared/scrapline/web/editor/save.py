"""Saving a draft: after a question if it is unlikely to work, and never over another's edit."""

from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from scrapline.domain.errors import BadInputError, BusyError, ScraplineError
from scrapline.domain.links import scrap_path
from scrapline.files.writer import lines_changed
from scrapline.manage import editor
from scrapline.web import notices
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.page import editor_page
from scrapline.web.editor.readings import has_a_reading
from scrapline.web.editor.secrets import unset_in
from scrapline.web.services import Fields, client, posted_number, runtime


def save(request: Request, fields: Fields) -> Response:
    """Whatever stops it, the page comes back with the draft, so that nothing typed is lost."""
    draft = Draft(fields.get("yaml", ""))
    try:
        unset = unset_in(runtime(request).secrets, draft)
        doubts = [] if "sure" in fields else list(_doubts(draft, unset, fields))
        if doubts:
            return editor_page(request, draft, fields, status=409, questions=doubts, unset=unset)
        if not (fields.get("editing") or "history" in fields):
            names = [one.name for one in draft.scraps]
            if namesakes := editor.removed_among(runtime(request).db, names):
                return editor_page(request, draft, fields, status=409, namesakes=namesakes)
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
        specs = {one.name: one.spec for one in draft.scraps}
        editor.create(parts.db, parts.secrets, specs, with_history=fields.get("history") != "new")
    elif [one.name for one in draft.scraps] == [name]:
        editor.edit(parts.db, parts.secrets, name, draft.spec, posted_number(fields, "revision"))
    else:
        raise BadInputError(
            f"This is an edit of {name!r}, which keeps its name. Change the name back."
        )


def _doubts(draft: Draft, unset: list[str], fields: Fields) -> Iterator[str]:
    for name in unset:
        yield f"The secret {name} is not set, so whatever needs it will fail."
    if fields.get("preview") == "failed":
        yield "The preview failed, so its runs are likely to fail too."
        if not has_a_reading(draft):
            yield "No values have been chosen, so it would watch all of the page's text."


def _theirs(request: Request, fields: Fields) -> dict[str, object]:
    """What has been saved since this draft was begun."""
    revisions = client(request).revisions(fields["editing"])
    seen = next((one for one in revisions if str(one.number) == fields["revision"]), revisions[0])
    return {"revision": revisions[-1], "lines": lines_changed(seen.spec, revisions[-1].spec)}
