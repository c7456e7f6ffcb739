import pytest

from scrapline.extract.product import find_product
from scrapline.page.documents.html import HtmlDocument
from tests.support.pages import offer, page, product_page
from tests.support.watching import HOOK, change, told

L, S = offer("L", 35, url="?variant=2"), offer("S", 20, url="?variant=1")
SOLD_OUT_L = L | {"availability": "OutOfStock"}


def read(text, query=""):
    found = find_product(HtmlDocument(f"https://shop.example/mug{query}", text), None)
    price = found.item["price"]
    return price and price["amount"], found.item["in_stock"], bool(found.warning)


@pytest.mark.parametrize("query", ["?variant=2&utm_source=mail", "?ref=x&variant=2#top", "?sku=L"])
def test_the_address_names_the_variant(query):
    assert read(product_page([S, SOLD_OUT_L]), query) == ("35", False, False)


PER_KG = {"price": 70, "referenceQuantity": {"value": 1, "unitCode": "KGM"}}
FOR_MEMBERS = {"price": 30, "validForMemberTier": {"name": "Gold"}}


@pytest.mark.parametrize("shown", ["<p class=price>35,00 €</p>", ""])
@pytest.mark.parametrize(
    "offers",
    [
        {"priceSpecification": [PER_KG, {"price": 35}]},
        {"priceSpecification": [FOR_MEMBERS, {"price": 35}]},
        [{"price": 25, "eligibleQuantity": {"minValue": 10}}, {"price": 35}],
        [{"price": 15, "itemCondition": "https://schema.org/UsedCondition"}, {"price": 35}],
        [{"@type": "AggregateOffer", "lowPrice": 20}, {"price": 35}],
    ],
)
def test_of_several_declared_prices_the_one_that_anybody_pays_is_taken(offers, shown):
    assert read(product_page(offers, shown))[::2] == ("35", False)


@pytest.mark.parametrize(
    ("offers", "shown", "price", "warns"),
    [
        ([S, L], "<p class=price>35 €</p>", "35", False),
        ({"lowPrice": 20, "highPrice": 50}, "<p class=price>35 €</p>", "35", False),
        (
            {"price": "129.95"},
            "<span class=sr-only>$129.95</span><div class='price "
            "sale-price'>$129<span>95</span></div>",
            "129.95",
            False,
        ),
        ({"price": 40}, "<p class=price><del>40 €</del> <b>35 €</b></p>", "35", True),
        ({"price": 3500}, "<p class=price>35 €</p>", "35", True),
        ({"price": "29.17"}, "<p class=price>35,00 €</p>", "35.00", True),
        ({"price": 40}, "<p class=price>12 €</p>", "40", True),
        (
            {"price": 40},
            "<p class=sale-price>12 €</p><p>One.<p>Two.<p>In all 40 €</p>",
            "40",
            False,
        ),
    ],
)
def test_declared_and_shown_prices_are_weighed(offers, shown, price, warns):
    assert read(product_page(offers, shown))[::2] == (price, warns)


@pytest.mark.parametrize(
    "title", ["<h2>Consider these instead</h2>", "<p>Consider these instead</p>"]
)
def test_a_sold_out_product_does_not_take_anothers_price(title):
    other = f"{title}<div><a href=/jug>Small jug</a><span class=price>$61.00</span></div>"
    assert read(page(f"<h1>Kitchen mug</h1><p>Sold out</p>{other}"))[:2] == (None, False)


@pytest.mark.parametrize(
    ("shown", "in_stock"),
    [
        ("<p>Out of stock</p><button disabled>Add to cart</button>", False),
        ("<input type=submit disabled value='Niet op voorraad'>", False),
        ("<span class=badge>Sold out</span><button>Add to cart</button>", True),
        ("<p>Choose a size</p><button disabled>Add to cart</button>", True),
        ("<div class=sizes><button disabled>XL sold out</button></div>", True),
        ("<p hidden>Out of stock</p><button disabled>Add to cart</button>", True),
    ],
)
def test_only_firm_evidence_overrules_declared_stock(shown, in_stock):
    assert read(product_page(offer("L", 35), shown))[1] is in_stock


def test_an_amount_in_four_elements():
    parts = "\n".join(f"<span>{part}</span>" for part in ("27", ",", "45", "€"))
    assert read(page(f"<h1>Kitchen mug</h1><div class=price>{parts}</div>"))[0] == "27.45"


def test_one_variant_is_followed_from_run_to_run(world):
    world.apply(f"{HOOK}product: true\nalerts: [price drops]")

    def after(offers, shown):
        change(world, product_page(offers, f"<p class=price>{shown} €</p>"))
        (item,) = world.items()
        return item["sku"], item["price"] and item["price"]["amount"], item["in_stock"]

    assert after([L, S], 35) == ("L", "35", True)
    assert after([S, SOLD_OUT_L], 20) == ("L", "35", False)
    world.apply(f"{HOOK}product: true\nalerts: [price drops]\nfields: {{title: h1}}")
    assert after([S], 20) == (None, None, False)
    assert after([S, L], 20) == ("L", "35", True)
    assert told(world) == []
    assert after([S, L | {"price": 30}], 20) == ("L", "30", True)
    assert len(told(world)) == 1


def test_a_sku_that_the_shop_corrects_is_not_a_variant_that_has_gone(world):
    world.apply("product: true")
    change(world, product_page(offer("A", 35)))
    change(world, product_page(offer("B", 35)))
    assert world.items()[0]["in_stock"] is True


HIDES = "<style>.off {display: none}</style><h1>Mug</h1><b class=price>$5</b>"


def test_what_a_style_sheet_hides_is_not_read_in_the_browser(scrape, site):
    site["/"] = f"""{HIDES}<p class=stock><i class="no off">Sold out</i><i>In stock</i></p>
    <div class=off><h2>Details</h2><u>2 kg</u></div>"""
    fields = "{all: .stock, gone: {from: .no, optional: true}, tab: {from: u, optional: true}}"
    (item,) = scrape(f"browser: true\nproduct: true\nfields: {fields}").items
    assert (item["in_stock"], item["all"], item["gone"], item["tab"]) == (
        True,
        "In stock",
        None,
        "2 kg",
    )
    assert "Sold out" not in scrape("browser: true").items[0]["text"]


def test_the_only_declared_product_may_be_another_one():
    other = """<h2>You may also like</h2><div itemscope itemtype=https://schema.org/Product>
    <a href=/p><i itemprop=name>Red plate</i></a><b itemprop=price>61</b></div>"""
    assert read(page(f"<h1>Kitchen mug</h1><p class=stock>Unavailable</p>{other}"))[:2] == (
        None,
        False,
    )


def test_an_address_may_name_a_variant_by_its_fragment_or_one_that_has_gone():
    assert read(product_page([S | {"url": "#s"}, L | {"url": "#l"}]), "#l")[0] == "35"
    assert read(product_page([S, L]), "?variant=7") == (None, False, True)


FAR = "<p>More words.</p>" * 300


@pytest.mark.parametrize(
    ("shown", "in_stock"),
    [
        ("<div role=button class=buy>Get one</div>", True),
        ("<input type=image alt='Add to basket'>", True),
        ("<button disabled>Select a size</button>", True),
        (FAR + "<button>Add to cart</button>", True),
        ("<form action=/cart/add><input name=quantity></form>", True),
        ("<p>Ships in 2 days</p>", True),
        ('<script>state = {"isInStock": true, "soldOut": "Sold out"}</script>', True),
        ("<link itemprop=availability href=https://schema.org/OutOfStock>", False),
        ("<form><input type=email><button>Notify me</button></form>", False),
        ("<button>Prévenez-moi</button>", False),
        ("<p>This listing has ended</p>", False),
        ('<button disabled>Add to cart</button><script>a = {"available": false}</script>', False),
        ("<button disabled>Add to cart</button><input name=quantity>", None),
        ('<input name=quantity><script>a = {"soldOut": true}</script>', None),
        ("", None),
    ],
)
def test_stock_that_is_not_declared(shown, in_stock):
    assert read(page(f"<h1>Blue mug</h1><p class=price>€35</p>{shown}"))[1] is in_stock
