"""What is clicked on the picture is what is watched."""

import re

from playwright.sync_api import expect

from tests.support.dashboard import PHONE, assert_fits, button, press
from tests.support.editor import look_at, saved

DIALOG = """<div style="position:fixed;inset:0;background:#000a"></div>
<div id=ask style="position:fixed;inset:20%;background:white">We use cookies.
<button onclick="ask.remove(); club.textContent = '€7.00'">Accept all</button></div>"""


def spot(tab, text):
    return tab.locator("#picture").get_by_role("button", name=text, exact=True)


def open_picture(tab, address):
    look_at(tab, address)
    button(tab, "Pick on a picture of the page").click()


def euros(amount):
    return {"amount": amount, "currency": "EUR"}


def test_the_second_of_two_equal_prices_is_watched_until_it_sells_out(tab, world, site):
    def show(price):
        site["/mug"] = (
            "<h1>Mug</h1><div><h2>Small</h2><p class=price>€149<sup>99</sup></p></div>"
            f"<div><h2>Large</h2><p class=price>{price}</p></div><button>Add to cart</button>"
            "<script>document.body.prepend(document.createElement('div'))</script>"
        )

    show("€149<sup>99</sup>")
    tab.set_viewport_size(PHONE)
    look_at(tab, f"{site.url}/mug")
    button(tab, "One product").click()
    press(tab, button(tab, "Pick on a picture of the page"))
    expect(tab.locator("canvas")).to_be_in_viewport()
    assert tab.locator("#picture").evaluate("one => one.scrollWidth <= one.clientWidth")
    press(tab, spot(tab, "€14999").nth(1))
    expect(tab.locator("#picked")).to_contain_text("It will watch 149.99 EUR")
    expect(button(tab, "Replace the present price")).to_be_visible()
    assert_fits(tab)
    press(tab, button(tab, "Save"))  # with the click not yet added
    saved(tab)
    show("€129<sup>50</sup>")
    world.run("mug")
    assert world.items("mug")[0]["price"] == euros("129.50")


def test_a_lone_price_that_sells_out_is_a_change_and_no_failure(tab, world, site):
    site["/mug"] = "<h1>Mug</h1><p class=cost>€12.00</p><button>Add to cart</button>"
    look_at(tab, f"{site.url}/mug")
    button(tab, "Start afresh").click()
    button(tab, "Pick on a picture of the page").click()
    spot(tab, "€12.00").click()
    button(tab, "Save").click()
    saved(tab)
    world.run("mug")
    site["/mug"] = "<h1>Mug</h1><p>Sold out</p>"
    assert (world.run("mug").outcome, world.items("mug")) == ("ok", [{"price": None}])
    site["/mug"] = "<h1>Mug</h1><p class=moved>ask us</p><button>Add to cart</button>"
    assert world.run("mug").outcome != "ok"


def test_links_badges_stock_and_dates_of_a_list_that_loads_more(tab, world, site):
    def row(n):
        badge = "<span class=flag>Bargain</span>" * (n == 2)
        return (
            f"<li class=mug><h3><a href=/p/{n}>Mug number {n}</a></h3><p>{badge}<span class=cost>"
            f"€{n + 10}.00</span></p><i>In stock</i> <u>2027-03-{n + 10}</u></li>"
        )

    later = ["".join(map(row, range(start, start + 6))) for start in (6, 12)]
    site["/mugs"] = (
        f"<h1>Mugs</h1><ul id=list>{''.join(map(row, range(6)))}</ul><button id=more>Load more"
        f"</button><script>const later = {later}; more.onclick = () => {{"
        "list.innerHTML += later.shift(); more.hidden = !later.length }</script>"
    )
    open_picture(tab, f"{site.url}/mugs")
    expect(tab.locator("#preview")).to_contain_text("Read 18 items")
    for text, name, shown in (
        ("Mug number 1", "link", f"{site.url}/p/0"),
        ("Bargain", "deal", "Bargain (in 1 of 6 items)"),
        ("In stock", None, "In stock"),
        ("2027-03-12", "due", "2027-03-10"),
    ):
        spot(tab, text).first.click()
        if name:
            tab.keyboard.type(name)
        tab.keyboard.press("Enter")
        said = f"(Added|Replaced) {name or 'stock'}: {re.escape(shown)}"
        expect(tab.locator("#messages")).to_contain_text(re.compile(said))
    expect(tab.locator("#preview h2")).to_be_in_viewport()
    button(tab, "Done").click()
    tab.get_by_label("Add a rule").select_option(label="due is within the next … days")
    tab.get_by_label("Fill in the number of days").fill("14")
    button(tab, "Save").click()
    saved(tab)
    world.run("mugs")
    items = world.items("mugs")
    assert [item["deal"] for item in items] == [None, None, "Bargain", *[None] * 15]
    assert (items[17]["link"], items[17]["due"]) == (f"{site.url}/p/17", "2027-03-27")
    assert "Mug number 17" in items[17].values()


def test_a_cookie_dialog_is_closed_and_its_button_can_be_pressed(tab, world, site):
    site["/mug"] = (
        "<main><h1>Mug</h1><p class=price>€12.00</p><button>Add to cart</button>"
        f"<p>For members <b id=club></b></p></main>{DIALOG}"
    )
    open_picture(tab, f"{site.url}/mug")
    expect(spot(tab, "€12.00")).to_be_visible()
    assert spot(tab, "Accept all").count() == 0
    corner = "one => [...one.getContext('2d').getImageData(0, 0, 1, 1).data]"
    assert min(tab.locator("canvas").evaluate(corner)) > 240
    button(tab, "Accept all").click()
    spot(tab, "€7.00").click()
    tab.keyboard.type("members\n")
    expect(tab.locator("#messages")).to_contain_text("Added members: 7.00 EUR")
    button(tab, "Save").click()
    saved(tab)
    world.run("mug")
    assert world.items("mug")[0]["members"] == euros("7.00")


def test_a_price_that_a_script_adds_is_not_taken_for_its_served_twin(tab, world, site):
    def show(price):
        site["/mug"] = (
            "<h1>Mug</h1><p class=price>€12.00</p><button>Add to cart</button><div id=club></div>"
            f"<script>club.innerHTML = '<p class=offer>{price}</p>'</script>"
        )

    show("€12.00")
    open_picture(tab, f"{site.url}/mug")
    spot(tab, "€12.00").nth(1).click()
    tab.keyboard.type("offer")
    button(tab, "Save").click()
    saved(tab)
    show("€9.00")
    world.run("mug")
    assert world.items("mug")[0]["offer"] == euros("9.00")
