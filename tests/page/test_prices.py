"""One markup must give one price, whether it is read as a product, a row or a money field."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import scrapline
from scrapline.domain.deadline import Deadline
from scrapline.extract.product import find_product
from scrapline.learn.candidate import tried
from scrapline.learn.discover.discovery import discover
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.outline import Outline
from scrapline.page.words import FORMER_PRICE, LIST_PRICE
from tests.support.pages import card, listing, page

URL = "https://shop.example/mug"


def product_page(shown):
    body = f"<main><h1>Kitchen mug</h1><div>{shown}</div><button>Add to cart</button></main>"
    return HtmlDocument(URL, page(body))


def as_product(shown):
    price = find_product(product_page(shown), None).item["price"]
    return price and price["amount"]


def as_row(shown):
    cards = (card(n, f"<div>{shown.replace('50.00', f'{50 + n}.00')}</div>") for n in range(6))
    found = discover(HtmlDocument(URL, listing(cards)), Deadline(60), "listing")
    return found.best.page.items[0]["price"]["amount"]


def as_field(shown, selector=".price"):
    keys = {"fields": {"price": {"from": selector, "type": "money"}}}
    return tried(keys, product_page(shown), Deadline(60)).items[0]["price"]["amount"]


in_every_scope = pytest.mark.parametrize("read", [as_product, as_row, as_field])
LINES = "<p>Inclusive of all taxes</p><p>Made in Kent</p>"


@in_every_scope
@pytest.mark.parametrize("label", ["MRP", "Previously", "Vorher", "Ancien prix", "List price"])
@pytest.mark.parametrize(
    "shown",
    [
        "<p class=price>{}: €80.00</p>" + LINES + "<p class=price>€50.00</p>",
        "<p>{}: <b class=price>€80.00</b></p>" + LINES + "<p><b class=price>€50.00</b></p>",
        "<i>{}</i> <b class=price>€80.00</b>" + LINES + "<b class=price>€50.00</b>",
    ],
)
def test_a_labelled_former_price_some_lines_above(read, label, shown):
    assert read(shown.format(label)) == "50.00"


@in_every_scope
@pytest.mark.parametrize("label", [*FORMER_PRICE, *LIST_PRICE])
def test_every_label_is_known_in_every_scope(read, label):
    assert read(f"<span class=price>{label.capitalize()} €80.00 €50.00</span>") == "50.00"


@in_every_scope
@pytest.mark.parametrize(
    "text",
    [
        "Was 80.00 € 50.00 €",
        "Was €80 €50.00",
        "€80.00, now €50.00",
        "€50.00 (was €80.00)",
        "€50.00 Save €30.00",
        "€30.00 off €50.00",
        "M.R.P.: €80.00 €50.00",
        "Was €80.00 €50.00 Save €30.00",
        "€80.00 €50.00",
        "4 payments of €12.50 or €50.00",
        "€50.00<sup>3</sup>",
        "<i class=x>€99.00</i><style>.x{display:none}</style> €50.00",
    ],
)
def test_several_amounts_in_one_element(read, text):
    assert read(f"<span class=price>{text}</span>") == "50.00"


@in_every_scope
@pytest.mark.parametrize(
    "name",
    [
        *("no-compare", "price--no-compare", "has-old-price", "noStrike", "not-was"),
        *("without-compare", "currency-before", "regular-price", "list-price", "mrp"),
    ],
)
def test_a_class_that_does_not_make_the_only_price_a_former_one(read, name):
    assert read(f"<span class='price {name}'>€50.00</span> <i>€6.00 gift wrap</i>") == "50.00"


@in_every_scope
@pytest.mark.parametrize(
    "name",
    [
        *("price-before", "uvp", "previous", "priceOrig", "ancien-prix", "is-old", "statt"),
        *("text-line-through", "list-price", "price--regular", "mrp"),
    ],
)
@pytest.mark.parametrize(
    "shown",
    [
        "<p class=price><span class='{}'>€80.00</span> <span>€50.00</span></p>",
        "<span class='price {}'>€80.00</span> <span class=price>€50.00</span>",
        "<p><b class='price {}'>€80.00</b></p>" + LINES + "<p><b class=price>€50.00</b></p>",
    ],
)
def test_a_class_that_names_the_former_price(read, name, shown):
    assert read(shown.format(name)) == "50.00"


@in_every_scope
@pytest.mark.parametrize(
    "before", ["MRP: ", "Regular price ", "<u>Compare</u>", "<u>Previous</u>", "<u>€80 RRP</u>"]
)
def test_words_before_the_only_price(read, before):
    assert read(f"<p>{before}<b class=price>€50.00</b></p>") == "50.00"


@pytest.mark.parametrize("selector", [".uvp", ".price.uvp", "[class*=uvp]"])
def test_a_field_reads_the_former_price_that_its_selector_names(selector):
    assert as_field("<b class='price uvp'>€80.00</b><b class=price>€50.00</b>", selector) == "80.00"


def test_a_field_does_not_go_on_to_another_products_price():
    other = "<div><a href=/jug>Small jug</a><b class=price>€20.00</b></div>"
    assert as_field(f"<p class=price>MRP: €80.00</p>{other}") == "80.00"


def test_a_field_keeps_its_first_match_after_a_badge():
    assert as_field("<p>Free delivery</p><b class=price>€50.00</b><b class=price>€9</b>") == "50.00"


def test_a_former_price_alone_is_not_a_products_price():
    assert as_product("<p class=price>Was €80.00</p>") is None


def test_a_verdict_names_its_signals():
    former, _ = find_product(product_page("<b class=price>Was €80 €50</b>"), None).prices.amounts
    assert "called_former -9.0" in str(former.verdict)


def test_a_document_has_one_outline():
    document = product_page("<b class=price>€50.00</b>")
    assert find_product(document, None).subject.outline is Outline.of(document)


def test_one_new_word_changes_every_scope(tmp_path):
    shown = "<span class=price>Erstwhile €80.00 €50.00</span>"
    copy = shutil.copytree(Path(scrapline.__file__).parent, tmp_path / "scrapline")
    words = copy / "page/words.py"
    added = words.read_text().replace("FORMER_PRICE = (", 'FORMER_PRICE = ("erstwhile",')
    words.write_text(added)
    script = (
        f"import json, sys; sys.path.insert(0, {str(tmp_path)!r})\n"
        "from tests.page.test_prices import as_field, as_product, as_row\n"
        f"print(json.dumps([read({shown!r}) for read in (as_product, as_row, as_field)]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2])
    assert as_product(shown) is None
    assert json.loads(printed) == ["50.00"] * 3
