"""Which of a product's offers is the one being watched."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from scrapline.domain.hashes import fingerprint
from scrapline.domain.sameness import essence
from scrapline.extract.product.declared import Offer
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.prices.product import ShownPrices

_OTHERS_REMEMBERED = 8
_NOT_A_VARIANT = re.compile("qty|quantity|page|ref|pos(ition)?|lang", re.I)


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    offer: Offer
    variants: tuple[Offer, ...] = ()  # all of them, if there are several
    # For the next run: the mark of this variant, then those of some of the others.
    followed: str | None = None
    is_addressed: bool = False
    is_withdrawn: bool = False

    @property
    def is_on_show(self) -> bool:
        """Whether the page's own buttons and notices speak of this offer."""
        return self.is_addressed or not self.variants


def mark_of(identity: str) -> str:
    return fingerprint(essence(identity))[:8]


def choose_offer(
    page: HtmlDocument, offers: list[Offer], shown: ShownPrices, followed: str | None
) -> Choice:
    """The variant that the address names, else the one that was followed, else the one shown."""
    offers = [offer for offer in offers if not offer.is_conditional] or offers
    if any(offer.price and not offer.is_range for offer in offers):
        offers = [offer for offer in offers if not offer.is_range]
    variants = _by_mark(offers)
    own, *others = (followed or "").split() or [""]
    addressed = [mark for mark, its in variants.items() if _is_addressed(page, its[0])]
    if len(addressed) == 1:
        own = addressed[0]
    elif _names_another(page, offers) or (own not in variants and variants.keys() & others):
        left = tuple(its[0] for its in variants.values())
        return Choice(
            offer=Offer(in_stock=False), variants=left, followed=followed, is_withdrawn=True
        )
    if own in variants:
        offer = _likeliest(variants[own], shown)
    else:
        # Offers that cannot be told apart keep their order, or one selling out would be a change.
        by_stock = sorted(offers, key=lambda one: bool(variants) and one.in_stock is False)
        offer = _likeliest(by_stock, shown)
        own = next((mark for mark, its in variants.items() if offer in its), "")
    others = [mark for mark in variants if mark != own][:_OTHERS_REMEMBERED]
    return Choice(
        offer=offer,
        variants=tuple(its[0] for its in variants.values()) if len(variants) > 1 else (),
        followed=" ".join([own, *others]) if own else None,
        is_addressed=len(addressed) == 1,
    )


def _by_mark(offers: list[Offer]) -> dict[str, list[Offer]]:
    """By whichever of the SKU, the address and the name tells most of them apart."""
    groupings = []
    for attribute in ("sku", "url", "name"):
        groups: dict[str, list[Offer]] = {}
        for offer in offers:
            if identity := getattr(offer, attribute):
                groups.setdefault(mark_of(identity), []).append(offer)
        groupings.append(groups)
    return max(groupings, key=len)


def _likeliest(offers: list[Offer], shown: ShownPrices) -> Offer:
    def prominence(offer: Offer) -> float:
        return shown.prominence(offer.price.amount) if offer.price else -1

    return max(offers, key=prominence, default=Offer())


def _is_addressed(page: HtmlDocument, offer: Offer) -> bool:
    """The address may carry more than the offer's does, as a link in a mail would."""
    here = urlsplit(essence(page.url))
    values = [value for name, value in parse_qsl(here.query) if not _NOT_A_VARIANT.fullmatch(name)]
    if offer.sku and offer.sku in (*values, here.fragment):
        return True
    try:
        there = urlsplit(essence(page.absolute(offer.url))) if offer.url else None
    except ValueError:
        return False
    if there is None:
        return False
    wanted, given = set(parse_qsl(there.query)), set(parse_qsl(here.query))
    if there.fragment and not wanted:
        return there.fragment == here.fragment
    # A shop serves one product under several paths, but a bare path has to match.
    return wanted <= given if wanted else there.path == here.path and not here.query


def _names_another(page: HtmlDocument, offers: list[Offer]) -> bool:
    """Whether the address has the parameter that tells the offers apart, with none's value."""
    queries = [dict(parse_qsl((offer.url or "").partition("?")[2])) for offer in offers]
    return any(
        len(values := {query.get(name) for query in queries}) > 1
        and values.isdisjoint({None, value})
        for name, value in parse_qsl(urlsplit(page.url).query)
    )
