"""Adding many addresses at once, pasted or from a sheet."""

import pytest
from playwright.sync_api import expect

from scrapline.domain.errors import BadInputError
from scrapline.files.address_lists import pasted, uploaded
from tests.support.dashboard import NASTY, PHONE, assert_fits, button, call, link, press
from tests.support.site import Reply


def product(price):
    return f"<h1>Mug</h1><p class=price>€{price}</p><button>Add to cart</button>"


def test_pasted_addresses_each_get_a_result_on_a_phone_by_keyboard(tab, world, site, shop):
    site["/a"], site["/b"] = product("10.00"), Reply("", 404)
    tab.set_viewport_size(PHONE)
    tab.goto("/add")
    press(tab, link(tab, "Add many at once"))
    text = f"{NASTY}\n{site.url}/a\n{site.url}/b\n{shop.url}/beans\n{site.url}/a"
    tab.get_by_label("Paste addresses").fill(text)
    press(tab, button(tab, "Continue"))
    expect(tab.locator("#addresses-found .notice")).to_contain_text(NASTY)
    tab.get_by_label("Check the page").select_option("weekly")
    tab.get_by_label("Add a new channel").select_option(label="Webhook")
    tab.get_by_label("Its address").fill(f"{site.url}/hook")
    tab.get_by_label("Tags, to see").fill("Rivals")
    press(tab, button(tab, "Add 3 scraps"))
    expect(tab.locator("#tally")).to_have_text("2 added, 1 failed")
    expect(tab.locator("#rows li").first).to_contain_text("no page at this address")
    expect(tab.locator("#rows")).to_contain_text("Mug, 10.00 EUR")
    assert_fits(tab)
    site["/b"] = product("11.00")
    press(tab, button(tab, "Try the failed again"))
    expect(tab.locator("#tally")).to_have_text("3 added")
    for page, reading in (("a", "product"), ("b", "product"), ("beans", "items")):
        keys = world.scrap(f"rivals/127-0-0-1-{page}").spec.keys
        assert (keys["every"], keys["tags"], len(keys["notify"])) == ("weekly", ["rivals"], 1)
        assert reading in keys


def test_a_wide_sheet_with_our_price_and_the_same_sheet_again(tab, world, site):
    site["/a"], site["/b"] = product("10.00"), product("12.00")
    sheet = f"SKU;Price;Acme;Bolt\n0071;11,50;{site.url}/a;{site.url}/b\n".encode()
    sheet += f"0072;n/a;{site.url}/a?jug;\n".encode()
    for tally in ("3 added, 1 to check", "3 known already"):
        tab.goto("/add/many")
        file = {"name": "Préis list.csv", "mimeType": "text/csv", "buffer": sheet}
        tab.get_by_label("Or choose a spreadsheet").set_input_files(file)
        button(tab, "Continue").click()
        tab.get_by_label("Add a rule").select_option(label="price is more than …% under our price")
        tab.get_by_label("Fill in the").fill("5")
        button(tab, "Add 3 scraps").click()
        expect(tab.locator("#tally")).to_have_text(tally)
    fired = [world.run(f"0071/{rival}").rules_fired for rival in ("Acme", "Bolt")]
    assert fired == [["price < our_price * 0.95"], []]
    item = world.items("0071/Acme")[0]
    assert (item["sku"], item["our_price"]["amount"]) == ("0071", "11.50")


def test_a_sheet_that_is_uploaded_again_brings_its_new_prices(tab, world, site):
    site["/a"], site["/b"] = product("10.00"), product("12.00")
    for price, tally in (("11.50", "2 added"), ("9.50", "1 updated, 1 known already")):
        sheet = f"SKU,Price,Acme\nK1,{price},{site.url}/a\nK2,14.00,{site.url}/b\n"
        tab.goto("/add/many")
        file = {"name": "prices.csv", "mimeType": "text/csv", "buffer": sheet.encode()}
        tab.get_by_label("Or choose a spreadsheet").set_input_files(file)
        button(tab, "Continue").click()
        button(tab, "Add 2 scraps").click()
        expect(tab.locator("#tally")).to_have_text(tally)
        world.run("K1/Acme")
        assert world.items("K1/Acme")[0]["our_price"]["amount"] == price


@pytest.mark.parametrize(
    ("query", "body", "status", "cause"),
    [
        ("", b"nothing here", 200, "There is no address"),
        ("", b"\n".join(b"a.example/%d" % n for n in range(1001)), 200, "more than 1,000"),
        ("?file=../../list.pdf", b"%PDF", 200, "not a CSV, TSV or XLSX"),
        ("?file=a.xlsx", b"PK\3\4 cut short", 200, "a.xlsx"),
        ("?file=a.csv", b"name,url\n${secret:A},https://a.example/1", 200, "placeholder"),
        ("?file=a.csv", b"x" * (4 * 2**20 + 1), 413, "over the limit"),
    ],
    ids=range(6),
)
def test_what_is_no_list_is_refused_with_its_cause(url, query, body, status, cause):
    answer = call(f"{url}add/many{query}", "POST", body=body)
    assert (answer.status, cause in answer.data.decode()) == (status, True)


def test_cells_that_were_copied_are_a_sheet_and_a_bare_list_loses_no_row():
    listed, _ = pasted("Name\tLink\nMug\thttps://a.example/1\nJug\thttps://a.example/2")
    assert [(one.name, one.fields) for one in listed] == [
        (f"{name}/a.example", {"our_name": {"value": name}}) for name in ("Mug", "Jug")
    ]
    urls = ["https://a.example/1", "https://a.example/2"]
    assert [one.url for one in uploaded("list.csv", "\n".join(urls).encode())] == urls
    with pytest.raises(BadInputError, match="no address"):
        uploaded("list.csv", b"name,price\nMug,3")
