"""A sitemap index only lists other sitemaps. What there is to watch is in one of those."""

import re
from urllib.parse import urlsplit

from scrapline.domain.plurals import count
from scrapline.page.documents.document import Document
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.xml import XmlDocument

_OF_PRODUCTS = re.compile(r"produ[ck]t|produit|prodott|artikel", re.I)
_OF_THEIR_GROUPS = re.compile(r"(?<![a-z])(cat|categor\w+|tags?|brands?|images?)(?![a-z])", re.I)
_NAMED = 5


def is_an_index(document: Document) -> bool:
    return isinstance(document, XmlDocument) and document.tree.tag == "sitemapindex"


def likeliest_sitemaps(index: Document) -> list[str]:
    """Those of products, or else all. Only on the index's own origin."""
    listed = (node.text() for node in index.root.select(parse_selector("sitemap > loc")))
    origin = "{}://{}/".format(*urlsplit(index.url))
    own = [address for address in dict.fromkeys(listed) if address.startswith(origin)]
    paths = {address: address.removeprefix(origin) for address in own}
    of_products = [
        address
        for address, path in paths.items()
        if _OF_PRODUCTS.search(path) and not _OF_THEIR_GROUPS.search(path)
    ]
    return of_products or own


def doubt_about(others: list[str]) -> str:
    named = ", ".join(others[:_NAMED]) + (" and more" if others[_NAMED:] else "")
    return f"The index has {count(len(others), 'other sitemap')} that could be meant: {named}."
