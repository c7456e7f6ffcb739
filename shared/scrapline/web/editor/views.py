"""The editor's routes. Each is given the draft, and none but Save stores it."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scrapline.domain.errors import BadInputError, ScraplineError
from scrapline.domain.spec.spec import Spec
from scrapline.files.writer import starter
from scrapline.manage import editor
from scrapline.manage.credentials import with_secrets
from scrapline.web.editor import many, previews, readings
from scrapline.web.editor.alerts import in_words
from scrapline.web.editor.changes import CHANGES, Outcome, looked_at
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.failures import explained
from scrapline.web.editor.fields import suggested_name, with_field
from scrapline.web.editor.page import editor_page
from scrapline.web.editor.save import save
from scrapline.web.editor.schedules import zone_keys
from scrapline.web.editor.secrets import safe_address, unset_in
from scrapline.web.services import Fields, named_scrap, posted, runtime


def blank(request: Request) -> Response:
    return editor_page(request, None, {"url": request.query_params.get("url", "")})


def edit(request: Request) -> Response:
    scrap = named_scrap(request)
    fields = {"editing": scrap.name, "revision": str(scrap.revision.number)}
    has_file = scrap.applied is not None or "file" in editor.origins(runtime(request).db, scrap)
    return editor_page(
        request,
        Draft.of(scrap.name, with_secrets(runtime(request).secrets, scrap.name, scrap.spec).keys),
        fields,
        has_file=has_file,
        has_repair=bool(scrap.repairs.written),
    )


def look(request: Request, fields: Fields) -> Response:
    try:
        spec = Spec.from_keys(
            {"url": safe_address(runtime(request).secrets, fields.get("url", ""))}
        )
        keys = {**spec.keys, **zone_keys(fields.get("zone", "UTC"))}
        begun = Draft(starter(keys, readings.free_name(runtime(request), spec)))
        found = looked_at(runtime(request), begun)
    except BadInputError as error:
        return editor_page(request, None, fields, error=error, status=400)
    return editor_page(
        request, found.draft, fields, explored=found.explored, is_unread=found.is_unread
    )


def change(request: Request, fields: Fields) -> Response:
    draft, action = Draft(fields.get("yaml", "")), fields.get("do", "")
    if action not in CHANGES:
        raise BadInputError(f"`do` must be one of: {', '.join(CHANGES)}.")
    try:
        if action not in ("check", "set-secret") and not draft.fits_the_form:
            raise BadInputError("This draft makes several scraps. Change it in its YAML.")
        outcome = CHANGES[action](runtime(request), draft, fields)
        said = outcome.said if action == "remove-alert" else _with_losses(draft, outcome)
    except ScraplineError as error:
        return editor_page(request, draft, fields, error=error)
    return editor_page(
        request,
        outcome.draft,
        fields,
        said=said,
        explored=outcome.explored,
        is_unread=outcome.is_unread,
    )


def preview(request: Request, fields: Fields) -> Response:
    draft = Draft(fields.get("yaml", ""))
    try:
        found = previews.preview(runtime(request), draft.spec)
    except BadInputError as error:
        return editor_page(request, draft, fields, error=error)
    unset = unset_in(runtime(request).secrets, draft) if found.result.error else []
    return editor_page(request, draft, fields, preview=found, unset=unset)


def past(request: Request, fields: Fields) -> Response:
    draft = Draft(fields.get("yaml", ""))
    try:
        runs = previews.past_alerts(runtime(request), fields.get("editing", ""), draft.spec)
    except ScraplineError as error:
        return editor_page(request, draft, fields, past_error=str(error))
    return editor_page(request, draft, fields, past=runs)


def picture(request: Request, fields: Fields) -> Response:
    try:
        wanted = readings.request_of(Draft(fields.get("yaml", "")))
        taken = previews.picture(runtime(request), wanted)
    except ScraplineError as error:
        return JSONResponse({"error": str(error)})
    if taken["error"]:
        return JSONResponse({"error": explained(taken["error_code"], taken["error"])})
    spots = [spot | {"name": suggested_name(spot["text"])} for spot in taken["spots"]]
    return JSONResponse(taken | {"spots": spots})


def pick(request: Request, fields: Fields) -> Response:
    """What a click would watch, before it is added."""
    draft, name = Draft(fields.get("yaml", "")), fields.get("field", "").strip()
    try:
        added = with_field(
            runtime(request), draft, name, fields.get("value", ""), fields.get("clicked")
        )
    except ScraplineError as error:
        return JSONResponse({"error": str(error)})
    return JSONResponse({"values": added.values})


def _with_losses(before: Draft, outcome: Outcome) -> str | None:
    """A change of fields takes with it the rules that named them, which must not pass unsaid."""
    after = outcome.draft.keys
    rules = [rule for rule in before.keys.get("alerts", ()) if rule not in after.get("alerts", ())]
    rules += [before.keys["where"]] if "where" in before.keys and "where" not in after else []
    if not rules:
        return outcome.said
    lost = "; ".join(in_words(before.recipe, rule) for rule in rules)
    return f"{outcome.said or ''} Taken out, since it no longer fits: {lost}. Undo puts it back."


ROUTES = [
    Route("/add", blank),
    Route("/scraps/{name}/edit", edit),
    posted("/add", look),
    posted("/add/change", change),
    posted("/add/preview", preview),
    posted("/add/past", past),
    posted("/add/picture", picture),
    posted("/add/pick", pick),
    posted("/add/save", save),
    *many.ROUTES,
]
