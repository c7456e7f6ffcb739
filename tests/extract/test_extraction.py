import json

import pytest

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.extract.page import extract
from scrapline.page.documents.formats import document_of
from tests.support.world import specs_from


def read(text, yaml):
    (spec,) = specs_from(yaml, "https://shop.example").values()
    return extract(spec.recipe, document_of("https://shop.example/a/", text), Deadline(60)).items


def one(text, field):
    return read(text, f"fields: {json.dumps({'v': field})}")[0]["v"]


def test_a_url_is_made_absolute():
    link = one('<a href="../c d?x=1">x</a>', {"from": "a@href", "type": "url"})
    assert link == "https://shop.example/c%20d?x=1"


@pytest.mark.parametrize(
    "selector", ["#t > tbody > tr > td", "xpath://*[@id='t']/tbody/tr/td", "xpath:string(//td)"]
)
def test_the_tree_is_the_one_a_browser_builds(selector):
    assert one("<table id=t><tr><td>Żółć 5 €</table>", selector) == "Żółć 5 €"


def test_text_is_what_a_reader_sees():
    page = (
        "<div>a<br>b<p>c</p>d<b>e</b><script>x</script><style>y</style><i hidden>z</i>\n"
        " f&nbsp;g</div>"
    )
    assert one(page, "div") == "a b c de f g"


def test_a_missing_optional_field_shifts_nothing():
    page = "<li><b>a</b><i>1</i></li><li><b>b</b></li><li><b>c</b><i>3</i></li>"
    items = read(page, "items: li\nfields: {name: b, n: {from: i, type: int, optional: true}}")
    assert [item["n"] for item in items] == [1, None, 3]


def test_a_missing_field_names_its_item_and_the_nearest_candidates():
    with pytest.raises(ScrapeError, match=r"'n' in item 2 of 2.*i\.price-now \(1×, '2'\)"):
        read(
            "<li><i class=price>1</i></li><li><i class=price-now>2</i></li>",
            "items: li\nfields: {n: .price}",
        )


def test_fallbacks_regex_and_all():
    page = "<p class=b>Ref: AB-12</p><u>1</u><u>2</u><p class=a></p>"
    assert one(page, {"from": [".a", ".b"], "regex": r"([A-Z]+-\d+)"}) == "AB-12"
    assert one(page, {"from": "u, body > u", "all": True, "type": "int"}) == [1, 2]


def test_selectors_are_relative_to_the_item():
    page = "<div id=1><div>in</div><p><a href=x>deep</a></p><a href=y>child</a></div><dd>after</dd>"
    yaml = """items: body > div\nfields: {id: "@id", d: div,
    c: "> a", x: "xpath:./p/a/@href", s: "+ dd"}"""
    assert read(page, yaml) == [
        {"id": "1", "d": "in", "c": "child", "x": "https://shop.example/a/x", "s": "after"}
    ]


@pytest.mark.parametrize(
    ("selector", "found"),
    [
        ('tr:contains("Net weight") td', ["2 kg"]),
        ("th:contains(weight) + td", ["2 kg"]),
        ("tr:not(:contains('SKU')) td", ["2 kg"]),
        ('tr:contains("sku" i) td', ["A1"]),
        ('td:contains("A1"), td:contains("kg")', ["A1", "2 kg"]),
        ('tr:contains("sku") td, th:contains("SKUA1")', None),
    ],
)
def test_contains_sees_all_of_an_elements_text(selector, found):
    page = "<table><tr><th>SKU<td>A1<tr><th>Net\n <b>weight</b><td>2 kg</table><p>x</p>"
    fields = {"v": {"from": selector, "all": True, "optional": True}, "other": "p"}
    assert read(page, f"fields: {json.dumps(fields)}")[0]["v"] == found


def test_a_match_that_is_shown_wins_over_a_hidden_one():
    hidden = '<p style="display:none"><b>Sold out</b></p>'
    assert one(hidden + "<p><b>In stock</b></p>", "b") == "In stock"
    assert one(hidden, "b") == "Sold out"
    assert one(hidden + "<i>In stock</i>", ["b", "i"]) == "In stock"
    assert one(hidden + "<b>In stock</b>", {"from": "b", "all": True}) == ["Sold out", "In stock"]


def test_contains_goes_by_the_text_that_a_reader_sees():
    page = "<p>A<i hidden>Sold out</i><p>B<script>Sold out</script><p>Sold<br>out"
    assert one(page, {"from": 'p:not(:contains("Sold out"))', "all": True}) == ["A", "B"]
    assert one(page, 'script:contains("Sold")') == "Sold out"


@pytest.mark.parametrize(
    ("selector", "amount"), [("p", "12.00"), (".amount", "12.00"), ("del .amount", "30.00")]
)
def test_a_former_price_is_read_only_when_it_is_asked_for(selector, amount):
    page = """<p><del><b class=amount>£30.00</b></del>
    <i class=screen-reader-text>Original price was: £30.00.</i> <b class=amount>£12.00</b></p>"""
    assert one(page, {"from": selector, "type": "money"})["amount"] == amount


def test_a_query_is_not_taken_for_entities():
    link = "https://shop.example/?a=1&region=eu&currency=EUR&copy=1"
    feed = f"<rss><link>{link.replace('&', '&amp;')}</link><title>R&amp;amp;D</title></rss>"
    assert (one(feed, "link"), one(feed, "title")) == (link, "R&D")
    block = json.dumps({"@type": "Product", "url": link})
    assert one(f"<script type=application/ld+json>{block}</script>", "ld:Product.url") == link


def test_an_empty_json_string_gives_way_to_a_fallback():
    assert one('{"nick": "", "name": "Mug"}', ["$.nick", "$.name"]) == "Mug"
    assert one('{"nick": ""}', ["$.nick", "$.name"]) == ""


def test_a_text_watch_can_leave_out_parts_of_json():
    data = json.dumps({"at": 1, "rows": [{"id": 1, "seen": 2}, "ad", "ad", {"id": 2}]})
    (item,) = read(data, """text: {remove: [$.at, $..seen, "$.rows[?@ == 'ad']"]}""")
    assert json.loads(item["text"]) == {"rows": [{"id": 1}, {"id": 2}]}


def test_links_follow_base_href():
    assert one('<base href="/b/"><a href=" ../c\n">', "a @href") == "https://shop.example/c"


def test_the_pages_locale_is_the_default_and_the_scraps_wins():
    page = '<html lang="en-US"><p>03/04/2027</p>'
    assert one(page, {"from": "p", "type": "date"}) == "2027-03-04"
    assert read(page, "locale: fr\nfields: {v: {from: p, type: date}}") == [{"v": "2027-04-03"}]
    with pytest.raises(ScrapeError, match="locale"):
        one("<p>03/04/2027</p><b>x</b>", {"from": "p", "type": "date", "optional": True})


@pytest.mark.parametrize(
    "price", ["$19<sup>99</sup>", "<del>$25.00</del> $19.99", "$<b>19</b>.<i>99</i>"]
)
def test_money_is_the_price_that_a_reader_would_pay(price):
    assert one(f"<p>{price}</p>", {"from": "p", "type": "money"})["amount"] == "19.99"


PRODUCT = '{"@type": "Product", "offers": {"price": "45.000", "priceCurrency": "EUR"}}'


@pytest.mark.parametrize(
    "blocks",
    [
        [PRODUCT + ";"],
        [f"//<![CDATA[\n{PRODUCT}\n//]]>"],
        [f"/*<![CDATA[*/{PRODUCT}/*]]>*/"],
        ['{"@type": "Product", broken', PRODUCT],
        [f'{{"@graph": [{{"@type": "WebPage"}}, {PRODUCT}]}}'],
        [PRODUCT.replace('"Product"', '["Thing", "https://schema.org/Product"]')],
        [PRODUCT.replace("}}", "},}")],
    ],
)
def test_json_ld_as_sites_write_it(blocks):
    page = "".join(f'<script type="application/ld+json">{block}</script>' for block in blocks)
    assert one(page, {"from": "ld:Product.offers.price", "type": "money"}) == {
        "amount": "45.000",
        "currency": "EUR",
    }


def test_json_values_keep_their_own_types():
    page = json.dumps({"rows": [{"id": 1, "ok": False, "tags": ["a"], "cost": 1.5}]})
    yaml = (
        "items: $.rows[*]\nfields: {id: $.id, ok: $.ok, tags: "
        "$.tags, cost: {from: $.cost, type: money}}"
    )
    assert read(page, yaml) == [
        {"id": 1, "ok": False, "tags": ["a"], "cost": {"amount": "1.5", "currency": None}}
    ]


FEED = """<?xml version="1.0"?><rss xmlns:dc="urn:dc"><channel><title>Feed</title>
<item><dc:title>Not this</dc:title>
<title>Tea &amp; cake&nbsp;& more</title>
<link>https://shop.example/1</link><dc:creator>Ada</dc:creator>
<pubDate>Thu, 04 Mar 2027 09:30:00 GMT</pubDate>
<description><![CDATA[<p>Two & <b>three</b></p>]]></description></item></channel></rss>"""


def test_a_feed():
    yaml = "items: item\nfields: {t: title, l: link, by: 'dc|creator', d: 'xpath:description'}"
    assert read(FEED, yaml) == [
        {"t": "Tea & cake & more", "l": "https://shop.example/1", "by": "Ada", "d": "Two & three"}
    ]


def test_xml_cannot_read_files(tmp_path):
    (tmp_path / "private").write_text("contents")
    page = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY x SYSTEM "file://{tmp_path}/private">]><a><b>-&x;</b></a>'
    assert "contents" not in one(page, "b")


def test_a_text_watch():
    page = (
        "<nav>Menu</nav><main><h1>Terms</h1><p>One <i class=ad>"
        "Buy!</i></p><p>Seen 14 times</p></main>"
    )
    assert read(page, "text: {select: main, remove: .ad, ignore: 'Seen \\d+ times'}") == [
        {"text": "Terms\nOne"}
    ]
    assert read(page, "")[0]["text"].startswith("Menu\nTerms")


def test_a_slow_regex_is_stopped_by_name():
    with pytest.raises(ScrapeError, match="ran past the limit"):
        one(f"<p>{'a' * 5000}!</p>", {"from": "p", "regex": "^(a|aa)+(?<!b)\\1$"})


RELATED = "<h2>You may also like</h2>" + "".join(
    f'<div><a href="/p/{n}">Other</a><span class="price">$1{n}.00</span></div>' for n in range(3)
)


def product(body, head=""):
    return read(
        f"<title>Blue Mug | Shop</title>{head}<body><div>Free shipping over $50</div>{body}",
        "product: true",
    )[0]


@pytest.mark.parametrize(
    "price",
    [
        '<span class="price">$24.50</span>',
        "<p><del>$30.00</del> <ins>$24.50</ins></p>",
        '<p class="price-old">$30.00</p><p class="price-new">$24.50</p>',
        '<p class="price">Was $30.00</p><p class="price">Now $24.50</p>',
        '<p class="price">You save $5.50</p><p class="price">$24.50</p>',
        '<p class="price"><span>$</span><span>24</span><sup>50</sup></p>',
        '<p><b class="price">$24.50</b><i>2 reviews</i></p>',
        '<p class="price">Was $30.00 Now $24.50</p>',
        '<p class="price">24<sup>€50</sup></p>',
        '<p class="price">24€<sup>50</sup></p>',
        '<p class="price">$24.50</p><span class="badge">Sold out</span>',
        '<p class="price">Regular price $24.50</p>',
        '<p class="price-excl-tax">$20.42</p><p class="price">$24.50</p>',
        '<div itemscope itemtype="https://schema.org/Product"><div itemprop="offers" '
        'itemscope><meta itemprop="price" content="24.50"></div></div>',
        '<meta property="product:price:amount" content="24.50">',
    ],
)
def test_a_products_current_price(price):
    found = product(
        f"<h1>Blue Mug</h1>{price}<p>SKU: BM-1</p><button>Add to cart</button>{RELATED}"
    )
    assert (found["name"], found["price"]["amount"], found["in_stock"], found["sku"]) == (
        "Blue Mug",
        "24.50",
        True,
        "BM-1",
    )


@pytest.mark.parametrize(
    "rest",
    [
        RELATED,
        "<p><del>$30.00</del></p>",
        "<p>Call us on 555 0100</p>",
        "<p>The shop is temporarily unavailable.</p>",
    ],
)
def test_no_price_is_better_than_a_wrong_one(rest):
    with pytest.raises(ScrapeError, match="No price"):
        product(f"<h1>Blue Mug</h1>{rest}")


def test_sold_out_is_a_result():
    assert product(f"<h1>Blue Mug</h1><p>Sold out</p>{RELATED}") == {
        "name": "Blue Mug",
        "price": None,
        "in_stock": False,
        "sku": None,
    }


def test_of_several_declared_products_the_main_one_is_taken():
    things = [
        {"@type": "Product", "name": name, "offers": {"price": price}}
        for name, price in (("Red Plate", 9), ("Blue Mug", 24))
    ]
    assert (
        product(
            "<h1>Blue Mug</h1>", f'<script type="application/ld+json">{json.dumps(things)}</script>'
        )["price"]["amount"]
        == "24"
    )


def test_fields_override_what_a_product_finds():
    item = read(
        "<h1>Mug</h1><b>7 €</b><i>red</i>",
        "product: true\nfields: {price: {from: b, type: money}, colour: i}",
    )[0]
    assert (item["price"]["amount"], item["colour"]) == ("7", "red")


def test_a_text_watch_of_xml_or_json():
    text = read(FEED, "text: {remove: [pubDate, link]}")[0]["text"]
    assert ("Ada" in text, "2027" in text) == (True, False)
    assert read('{"b": 1, "a": 2}', "") == read('{"a": 2, "b": 1}', "")


@pytest.mark.parametrize("stand_in", ['src="data:image/gif;base64,R0lG"', "src=/blank.gif", ""])
def test_a_lazy_images_address_is_the_real_one(stand_in):
    assert one(f"<img {stand_in} data-src=/mug.jpg>", "img @src") == "https://shop.example/mug.jpg"


def test_a_real_image_is_not_replaced_by_its_larger_copy():
    assert one("<img src=/a.jpg data-src=/b.jpg>", "img @src") == "https://shop.example/a.jpg"


def test_cents_in_an_element_of_their_own_are_cents():
    assert one("<p>$129<span>95</span></p>", {"from": "p", "type": "money"})["amount"] == "129.95"
