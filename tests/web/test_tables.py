"""What moved, searching, exports of what is shown, comparing sites, and shared links."""

import urllib3
from playwright.sync_api import expect

from tests.support.dashboard import PHONE, assert_fits, button, call, link, press, submit
from tests.support.site import Reply
from tests.support.watching import change

ROWS = """items: $[*]
key: name
fields: {name: $.name, price: {from: $.price, type: money}, in_stock: {from: $.stock, type: bool}}
retry: {attempts: 1}
tags: shops
"""


def rows(sold_out=(), **prices):
    return [
        {"name": n, "price": f"€{price}", "stock": n not in sold_out} for n, price in prices.items()
    ]


def names(tab):
    return tab.locator("#items td:first-child")


def exported(tab, label="items as CSV"):
    with tab.expect_download() as download:
        link(tab, label).click()
    return [
        line.split(",")[:2]
        for line in download.value.path().read_text().replace('"', "").splitlines()[1:]
    ]


def test_what_moved_is_shown_sorted_searched_and_exported(tab, world):
    world.apply(ROWS)
    change(world, rows(Café=10, Mug=20, Pot=30, Urn=40))
    change(world, rows(Café=9, Mug=10, Pot=30, Urn=40))
    change(world, rows(["Café", "Urn"], Café=9, Mug=10, Pot=30, Urn=40))
    change(world, rows(["Café", "Urn"], Café=9, Mug=10, Pot=33, Urn=40))
    tab.goto("scraps/s")
    expect(tab.locator("td.was")).to_have_text(["10 EUR", "20 EUR", "30 EUR", ""])
    for column, order in (("Changed", "Pot Café Urn Mug"), ("By", "Mug Café Pot Urn")):
        press(tab, link(tab, column))
        expect(names(tab)).to_have_text(order.split())
    for order in ("Café Mug Pot Urn", "Urn Pot Mug Café"):
        tab.get_by_role("link", name="price").click()
        expect(names(tab)).to_have_text(order.split())
    tab.set_viewport_size(PHONE)
    for search, found in (("cafe", ["Café"]), ("sold out", ["Urn", "Café"])):
        submit(tab.get_by_label("Search items"), search)
        expect(names(tab)).to_have_text(found)
    assert_fits(tab)
    assert exported(tab) == [["Urn", "40"], ["Café", "9"]]

    tab.goto("changes")
    submit(tab.get_by_label("Words"), "cafe")
    expect(tab.locator(".change .strong")).to_have_text(["Café", "Café"])
    assert_fits(tab)

    change(world, rows(Café=9, Mug=10, Pot=33))
    tab.goto("scraps/s?removed=1")
    submit(tab.get_by_label("Search items"), "u")
    expect(tab.locator("#items")).to_contain_text("1 item found")
    change(world, Reply("", 500))
    tab.goto("scraps/s?item=Mug")
    expect(tab.locator("main header").first).to_contain_text("may be out of date")


def test_a_text_is_found_in_the_feed_only_by_what_changed(url, world):
    world.apply()
    for word in ("green", "blue"):
        change(world, f"<p>We sell kettles of every kind.</p><p>This month they are {word}.</p>")
    assert [b"<ins>" in call(f"{url}changes?q={q}").data for q in ("GREEN", "kettles")] == [
        True,
        False,
    ]


def test_the_overview_finds_a_scrap_by_what_it_shows_and_takes_no_count_for_a_price(url, world):
    fields = "price: {from: b, type: money, optional: true}, reviews: {from: u, type: int}"
    world.apply(f"name: Café\nfields: {{{fields}, in_stock: {{from: i, type: bool}}}}")
    for page in ("<b>€80</b><u>212</u><i>In stock</i>", "<u>212</u><i>Sold out</i>"):
        world.site["/"] = page
        world.run("Café")
    assert (world.scrap("Café").baseline.headline, world.scrap("Café").trend) == ("sold out", (80,))
    for search, is_found in (("cafe", True), ("sold+out", True), ("paused", False)):
        assert (b"Caf%C3%A9" in call(f"{url}?q={search}").data) == is_found


def test_a_tag_of_listings_shows_their_items_and_compares_its_sites(tab, world, site, other_site):
    world.apply(f"name: a\n{ROWS}---\nname: b\nurl: {other_site.url}/\n{ROWS}")
    site["/"], other_site["/"] = rows(Mug=10, Pot=30), rows(["Mug"], Mug=8, Pot=25)
    world.run("a"), world.run("b")
    tab.goto("tags/shops?sort=price")
    expect(tab.locator("td[data-label=price]")).to_have_text(
        ["8 EUR", "10 EUR", "25 EUR", "30 EUR"]
    )
    assert exported(tab) == [["b", "Mug"], ["a", "Mug"], ["b", "Pot"], ["a", "Pot"]]
    tab.set_viewport_size(PHONE)
    press(tab, link(tab, "Compare sites"))
    expect(names(tab)).to_have_text(["Mug", "Pot"])
    expect(tab.locator("td.lowest .strong")).to_have_text(["10 EUR", "25 EUR"])
    expect(tab.locator("tbody tr").first).to_contain_text("sold out")
    assert_fits(tab)
    assert [row[0] for row in exported(tab, "CSV")] == ["Mug", "Pot"]


def test_a_link_is_made_shown_once_and_revoked(tab, world):
    world.apply(ROWS)
    change(world, rows(Mug=10))
    tab.set_viewport_size(PHONE)
    tab.goto("tags/shops")
    press(tab, link(tab, "Share"))
    press(tab, button(tab, "Make a link"))
    address = tab.get_by_label("Items, for a spreadsheet").input_value()
    assert b"Mug" in urllib3.request("GET", address).data
    button(tab, "Copy").last.click()
    assert_fits(tab)
    tab.goto("links")
    expect(tab.locator("#links")).to_contain_text("with the tag shops")
    assert address not in tab.content()
    press(tab, button(tab, "Revoke"))
    expect(tab.locator("#links")).to_contain_text("Nothing is shared")
    assert urllib3.request("GET", address).status == 404


def test_rows_that_share_a_key_show_no_move_and_an_empty_rest_no_column(tab, world):
    world.apply("items: li\nkey: name\nfields: {name: i, price: {from: b, type: int}}\nrest: true")
    for yearly, other in ((100, 7), (90, 6)):
        rows = (("Basic", 10), ("Basic", yearly), ("Pro", other))
        change(world, "".join(f"<li><i>{name}</i><b>{price}</b>" for name, price in rows))
    tab.goto("scraps/s")
    expect(tab.locator("td.was")).to_have_text(["", "", "7"])
    expect(tab.locator("#items thead")).not_to_contain_text("rest")


def test_history_has_a_passage_under_its_own_heading(tab, world):
    terms = (
        "<h2>Returns</h2><p>Send it back within thirty days, unused.</p><h2>Help</h2><p>Ask {}</p>"
    )
    world.apply()
    for name in ("Ann", "Bob"):
        change(world, terms.format(name))
    tab.goto("scraps/s")
    expect(tab.locator("#history .change").first).to_contain_text("Help")
    expect(tab.locator("#history .change").first).not_to_contain_text("Returns")
