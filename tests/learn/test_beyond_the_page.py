"""`try URL` finds the rest of the data: more pages of JSON, a sitemap, and what scripts fetch."""

from itertools import count

import pytest

from tests.learn.test_discovery import look, saved  # noqa: F401
from tests.support.pages import card, listing, page
from tests.support.site import Reply

# ruff: noqa: F811

RECORDS = [{"id": n, "title": f"Mug {n}", "colour": "blue"} for n in range(40)]


def api(param, onward=lambda _: {}, start_of=int, header=False):
    def answer(request):
        start = start_of(request.query[param]) if param in request.query else 0
        body, more = {"products": RECORDS[start : start + 30]}, start + 30 < len(RECORDS)
        link = {"Link": '</?from=30>; rel="next"'} if header and more else {}
        return Reply(body | onward("30" if more else None), 200, link)

    return answer


APIS = {
    "header": (api("from", header=True), {"header": "link"}),
    "address": (
        api("from", lambda at: {"links": {"self": "/", "next": at and f"/?from={at}"}}),
        {"next": "$.links.next"},
    ),
    "token": (
        api("pageToken", lambda at: {"nextPageToken": at}),
        {"param": "pageToken", "cursor": "$.nextPageToken"},
    ),
    "cursor": (
        api("after", lambda at: {"info": {"startCursor": "0", "endCursor": at}}),
        {"param": "after", "cursor": "$.info.endCursor"},
    ),
    "offset": (api("skip", lambda _: {"skip": 0, "total": 40}), {"param": "skip", "step": 30}),
    "page": (api("page", start_of=lambda n: 30 * (int(n) - 1)), {"param": "page"}),
    "page from 0": (api("page", start_of=lambda n: 30 * int(n)), {"param": "page"}),
}


@pytest.mark.parametrize("kind", APIS)
def test_the_pages_of_json_are_found(look, saved, kind):
    answer, pages = APIS[kind]
    found = look(answer)
    assert found.spec["pages"] == pages
    assert len(saved(found).items) == 40


def test_json_that_ignores_a_page_number_or_always_differs_has_no_pages(look):
    numbers = count()
    assert "pages" not in look({"products": RECORDS}).spec
    assert "pages" not in look(lambda _: [one | {"id": next(numbers)} for one in RECORDS]).spec


def test_json_is_not_followed_to_another_origin(look, other_site):
    found = look({"products": RECORDS, "next": f"{other_site.url}/2"})
    assert ("pages" in found.spec, other_site.log) == (False, [])


@pytest.mark.parametrize(("last", "most"), [(30, None), (900, 20)])
def test_max_is_written_only_for_hundreds_of_pages(look, last, most):
    def numbered(request):
        n = int(request.query.get("page", 1))
        pager = f'<p>Page {n} of {last}</p><a rel=next href="?page={n + 1}">Next</a>'
        return listing(map(card, range(6 * n, 6 * n + 6)), pager)

    found = look(numbered)
    assert (found.spec["pages"].get("max"), bool(found.warnings)) == (most, bool(most))


def test_an_address_of_a_later_page_is_remarked_on(look, site):
    site["/page/3"] = listing(map(card, range(6)))
    found = look(Reply("", 302, {"Location": "/page/3"}))
    assert "earlier pages are skipped" in found.warnings[0]


@pytest.mark.parametrize(
    ("names", "sure"),
    [(("pages", "products_1", "product_cat"), True), (("products_1", "products_2"), False)],
)
def test_a_sitemap_index_gives_the_products(look, saved, site, names, sure):
    def xml(root, tag, paths):
        rows = (f"<{tag}><loc>{site.url}/{path}</loc></{tag}>" for path in paths)
        return f'<?xml version="1.0"?><{root}>{"".join(rows)}</{root}>'

    site["/sitemap_products_1.xml"] = xml("urlset", "url", (f"p/{n}" for n in range(12)))
    found = look(xml("sitemapindex", "sitemap", (f"sitemap_{name}.xml" for name in names)))
    assert (found.spec["url"], found.sure) == (f"{site.url}/sitemap_products_1.xml", sure)
    assert len(saved(found).items) == 12


def test_an_index_whose_sitemap_is_broken_is_not_sure(look, site):
    rows = "".join(f"<sitemap><loc>{site.url}/{n}.xml</loc></sitemap>" for n in range(9))
    assert not look(f"<sitemapindex>{rows}</sitemapindex>").sure


def product(script):
    shown = "<h1>Blue mug</h1><p class=price id=price>€80.00</p><button>Add to cart</button>"
    return page(f"<main>{shown}</main><script>{script}</script>")


def test_a_price_that_a_script_replaces(look, saved, site):
    site["/now"] = "€50.00"
    found = look(product("fetch('/now').then(r => r.text()).then(t => price.textContent = t)"))
    assert [one.items[0]["price"]["amount"] for one in (found, saved(found))] == ["50.00"] * 2


def test_a_banner_is_no_reason_for_the_browser(look):
    banner = "document.body.insertAdjacentHTML('beforeend', '<div id=cookies>We use some.</div>')"
    found = look(product(banner))
    assert (found.fetched_with, "browser" in found.spec) == ("http", False)
