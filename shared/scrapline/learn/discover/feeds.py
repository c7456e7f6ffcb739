"""An RSS or Atom feed read as a listing. Its fields are standard, so it needs no entry yet."""

from dataclasses import replace

from scrapline.domain.changes.comparison import GUID
from scrapline.domain.deadline import Deadline
from scrapline.extract.page import Page
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.roles import key_of
from scrapline.page.documents.document import Document
from scrapline.page.documents.xml import XmlDocument

_RSS = "item", {"title": ["> title"], "link": ["> link"], "date": ["> pubDate", "> date"]}, "> guid"
_ATOM_LINK = "xpath:link[not(@rel) or @rel='alternate']/@href"
_ATOM = "entry", {"title": ["> title"], "link": [_ATOM_LINK], "date": ["> published"]}, "> id"
_FEEDS = {"rss": _RSS, "RDF": _RSS, "feed": _ATOM}
# As Google's Merchant Center has them.
_OF_A_SHOP = {"price": ["> sale_price", "> price"], "in_stock": ["> availability"]}
_KINDS = {"link": "url", "date": "date", "price": "money", "in_stock": "bool"}
_TYPES = {name: {"type": kind} for name, kind in _KINDS.items()}
# An entry that slides off its end is no news, and nor is one that comes back.
FEED_ALERTS = ["new", "changed"]
_SCORE = 10


def feed_reading(document: Document, deadline: Deadline) -> Reading | None:
    if not isinstance(document, XmlDocument) or document.tree.tag not in _FEEDS:
        return None
    items, sources, guid = _FEEDS[str(document.tree.tag)]
    if is_a_catalogue := document.tree.find(f".//{items}/availability") is not None:
        sources = sources | _OF_A_SHOP
    fields: Keys = {
        name: {"from": paths, **_TYPES.get(name, {}), "optional": True}
        for name, paths in (sources | {GUID: [guid]}).items()
    }
    page = tried({"items": items, "fields": fields}, document, deadline)
    if page is None and next(document.tree.iter(items), None) is not None:
        return None
    page, key = page or Page(document, []), ["link"]
    if page.items:
        is_dated = any(item["date"] for item in page.items)
        if not is_dated and items == "entry":  # it is shown, but a stamp is not watched
            fields["date"]["from"] = ["> updated"]
            page = tried({"items": items, "fields": fields}, document, deadline) or page
        fields = {n: f for n, f in fields.items() if any(item[n] for item in page.items)}
        page = replace(page, items=[{n: item[n] for n in fields} for item in page.items])
        key = _key(page)
    unwatched = {GUID, "date"} if _is_a_stamp(fields.get("date"), page) else {GUID}
    keys = {"items": items, **({"key": key} if key else {}), "fields": fields}
    if (watch := [name for name in fields if name not in unwatched]) != list(fields):
        keys["watch"] = watch
    keys |= {} if is_a_catalogue else {"alerts": FEED_ALERTS}
    return Reading(kind="listing", keys=keys, score=_SCORE, page=page)


def _is_a_stamp(date: Keys | None, page: Page) -> bool:
    """A date that all entries share is that of the fetch, in a feed that has none of their own."""
    is_shared = len(page.items) > 1 and len({item.get("date") for item in page.items}) == 1
    return date is not None and (is_shared or date["from"] == ["> updated"])


def _key(page: Page) -> list[str]:
    """Its link, since some feeds make new guids for each request. A moved link is known by guid."""
    for name in ("link", GUID):
        if len({item.get(name) for item in page.items} - {None}) == len(page.items):
            return [name]
    return key_of(page.items)
