"""A repair, proposed or in use, beside what it replaces."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.errors import ConflictError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, encode
from scrapline.domain.links import scrap_path
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.repairs import in_words, old_and_new
from scrapline.manage import history, repairs
from scrapline.web.notices import then_to
from scrapline.web.renderer import render
from scrapline.web.services import Fields, client, named_scrap, posted, posted_number, runtime

_ITEMS_SHOWN = 5


def repair_page(request: Request) -> Response:
    db, scrap = runtime(request).db, named_scrap(request)
    proposal, items = repairs.proposal(db, scrap), history.items(db, scrap)
    in_use = old_and_new(scrap.written, scrap.spec)
    return render(
        request,
        "repair.html",
        scrap=scrap,
        proposal=proposal,
        proposed=in_words(proposal["old"], proposal["new"]) if proposal else [],
        in_use=in_words(in_use["old"], in_use["new"]),
        others=len(repairs.family(db, scrap.name, None)) - 1,
        items=_beside(scrap, items, proposal["items"]) if proposal else items[:_ITEMS_SHOWN],
        item_count=len(items),
        mark=proposal and _mark_of(proposal["new"]),
    )


def accept(request: Request, fields: Fields) -> Response:
    parts, scrap = runtime(request), named_scrap(request)
    if not (_was_just_revised(scrap, fields) and scrap.revision.origin == "repair"):
        proposal = repairs.proposal(parts.db, _as_seen(scrap, fields))
        # A later run may have proposed other selectors than those that were on the page.
        if proposal is None or fields.get("selectors") != _mark_of(proposal["new"]):
            raise ConflictError("That repair is no longer the one proposed. Look at it again.")
        repairs.accept_together(parts.db, scrap, proposal, parts.examine)
    return then_to(scrap_path(scrap.name), "repair")


def undo(request: Request, fields: Fields) -> Response:
    scrap = named_scrap(request)
    if not (_was_just_revised(scrap, fields) and scrap.repairs.undone):
        client(request).undo_repair(_as_seen(scrap, fields).name)
    return then_to(scrap_path(scrap.name), "undo")


def _was_just_revised(scrap: Scrap, fields: Fields) -> bool:
    """As by the first click of two."""
    return scrap.revision.number == posted_number(fields, "revision") + 1


def _mark_of(selectors: dict[str, Any]) -> str:
    return fingerprint(encode(selectors))


def _as_seen(scrap: Scrap, fields: Fields) -> Scrap:
    if scrap.revision.number != posted_number(fields, "revision"):
        raise ConflictError(f"{scrap.name!r} has been changed meanwhile. Look at it again.")
    return scrap


def _beside(scrap: Scrap, old: list[Item], new: list[Item]) -> list[Item]:
    """The old items that the new ones stand for, or else the first."""
    key_of = Comparison(scrap.spec.recipe).history_key
    by_key = {key_of(item): item for item in old}
    return [by_key[key] for key in map(key_of, new) if key in by_key] or old[:_ITEMS_SHOWN]


ROUTES = [
    Route("/scraps/{name}/repair", repair_page),
    posted("/scraps/{name}/repair/accept", accept),
    posted("/scraps/{name}/repair/undo", undo),
]
