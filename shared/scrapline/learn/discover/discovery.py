"""What a page is for: each way to read it is tried whole, and the best evidence wins."""

from dataclasses import dataclass, replace

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.hints import Kind
from scrapline.domain.items import name_of, show
from scrapline.domain.plurals import count
from scrapline.learn.candidate import tried
from scrapline.learn.discover.articles import article
from scrapline.learn.discover.blocks import Blocks
from scrapline.learn.discover.completion import completed
from scrapline.learn.discover.data_readings import data_listings, embedded_listings
from scrapline.learn.discover.groups import Group, groups_of
from scrapline.learn.discover.kinds import Signals, chances, signals_of
from scrapline.learn.discover.listings import listings
from scrapline.learn.discover.products import product, variants
from scrapline.learn.discover.reading import Reading
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.structured import things
from scrapline.page.identity.marks import Marks
from scrapline.page.identity.walls import is_only_a_wall
from scrapline.page.outline import outline_of

_CLOSE = 1.2  # in points, between the best reading and the next
_SURE = 0.85  # the chance of the best kind
_CONVINCING = 4.5
_PLAUSIBLE = 2.5
_WHOLE_TEXT = 4.0  # the score of watching all of a document that is not a page


@dataclass(frozen=True, slots=True)
class Discovery:
    best: Reading
    alternatives: tuple[Reading, ...]
    doubts: tuple[str, ...]  # none if it is sure


def discover(document: Document, deadline: Deadline, kind: Kind | None = None) -> Discovery:
    """`kind` is what the user says that the page is. Raises ScrapeError if it cannot be that."""
    found, signals = readings_of(document, deadline)
    chance = chances(signals)
    found.sort(key=lambda reading: (-chance.get(reading.kind, 0), -reading.score))
    allowed = [reading for reading in found if kind in (None, reading.kind)]
    if not allowed:
        raise _nothing_found(kind, found)
    best, *rivals = allowed
    doubts = [best.doubt] if best.doubt else []
    if wall := is_only_a_wall(marks := Marks.of(document)):
        doubts.append(f"It looks like {wall}, and not the page itself. {marks.quotation()}")
    close = [one for one in rivals if one.kind == best.kind and best.score - one.score < _CLOSE]
    if kind is None and chance[best.kind] < _SURE:
        close = [one for one in rivals if one.kind != best.kind]
    if close:
        doubts.append(f"The page could as well be {described(close[0])}.")
    elif kind is None and "product" not in signals and _is_for_sale(document):
        doubts.append("It looks like a product's page, but no price was found on it.")
    elif best.score < _CONVINCING and best.kind != "text" and found[1:] and not kind:
        doubts.append("Nothing on the page stands out as its main content.")
    others = (
        one for one in found if one is not best and (one.score > _PLAUSIBLE or one.kind == "text")
    )
    best, *alternatives = (completed(one, deadline) for one in (best, *others))
    return Discovery(best, tuple(alternatives), tuple(doubts))


def described(reading: Reading) -> str:
    if not (items := reading.page.items):
        return "a listing that has no items yet"
    if "text" in items[0] and reading.kind == "text":
        lines = items[0]["text"].splitlines()
        return f"a text of {count(len(lines), 'line')}, from {quoted(lines[0], 50)}"
    name = quoted(name_of(items[0]) or show(next(iter(items[0].values()), None)), 50)
    if reading.kind == "listing":
        return f"a listing of {count(len(items), 'item')}, from {name}"
    if items[0].get("price") is None:
        return f"the one item {name}"
    return f"the product {name}, at {show(items[0]['price'])}"


def readings_of(
    document: Document, deadline: Deadline
) -> tuple[list[Reading], dict[Kind, Signals]]:
    """Each way to read it, and the signals for each kind of reading."""
    if (outline := outline_of(document)) is None:
        whole = tried({}, document, deadline)
        texts = [Reading(kind="text", keys={}, score=_WHOLE_TEXT, page=whole)] if whole else []
        found = sorted([*data_listings(document, deadline), *texts], key=lambda one: one.score)
        return found, {one.kind: {"score_on_a_bare_page": one.score} for one in found}
    groups = groups_of(outline)
    blocks = Blocks(outline, groups)
    found = _of_a_page(blocks, groups, deadline)
    # A product's variants are another way to watch it, and no sign that the page is a listing.
    return found, signals_of(blocks, [one for one in found if one.rows or one.kind != "listing"])


def _of_a_page(blocks: Blocks, groups: list[Group], deadline: Deadline) -> list[Reading]:
    outline, lists = blocks.outline, list(listings(groups, deadline))
    single, text = product(outline, lists), article(blocks, groups, deadline)
    others = [*lists, *embedded_listings(outline, deadline), *filter(None, [text])]
    if single is None:
        return others
    # A product's page has prose and lists too: its description, its reviews and other products.
    explained = min(max(single.score - _CONVINCING - 1, 0), 2.5)
    others = [replace(other, score=other.score - explained) for other in others]
    if single.notes and (each := variants(outline, deadline)):
        rival = max([_PLAUSIBLE, *(other.score for other in others)])
        others.append(replace(each, score=min(rival + 2 * _CLOSE, single.score - _CLOSE - 0.1)))
    return [single, *others]


def _is_for_sale(document: Document) -> bool:
    if not isinstance(document, HtmlDocument):
        return False
    stated = document.tree.css_first('meta[property="og:type"][content$="product"]')
    return stated is not None or len(list(things(document.json_ld, "product"))) == 1


def _nothing_found(kind: Kind | None, found: list[Reading]) -> ScrapeError:
    if not found:
        return ScrapeError(ErrorCode.EMPTY, "The page has no text to watch. Check the address.")
    return ScrapeError(
        ErrorCode.NO_MATCH,
        f"No {kind} was found. The page looks like {described(found[0])}. "
        "Leave out --as, or give a value that it shows, as in --want price=14.50.",
    )
