"""Reading scraps, items and changes, and the buttons beside them."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from scrapline.manage import control
from tests.support.dashboard import (
    NAME,
    NASTY,
    PATH,
    PHONE,
    assert_fits,
    button,
    call,
    link,
    press,
    submit,
)
from tests.support.mongod import Mongod
from tests.support.watching import PRICE, change

ROWS = "items: $[*]\nkey: name\n"


def rows(**prices):
    return [{"name": name, "price": price} for name, price in prices.items()]


def test_from_the_overview_to_a_scrap_an_item_and_a_run(tab, world, mugs):
    world.apply("name: zebra\nurl: SITE/missing")
    world.run("zebra")
    tab.goto("/")
    expect(tab.get_by_role("alert")).to_contain_text("Nothing is running scraps yet")
    expect(tab.locator(".scraps tbody .strong")).to_have_text(["zebra", NAME])
    submit(tab.get_by_label("Search scraps"), "50%")
    expect(tab.locator(".scraps tbody a")).to_have_text([NAME])
    link(tab, NAME).click()
    for address, order in (("sort", [NASTY, "Plain"]), ("desc", ["Plain", NASTY])):
        tab.get_by_role("link", name="price").click()
        tab.wait_for_url(re.compile(address))
        expect(tab.locator("#items td:first-child")).to_have_text(order)
    with tab.expect_download() as download:
        link(tab, "items as CSV").click()
    assert b'"Plain","9","EUR"' in download.value.path().read_bytes()
    tab.get_by_label(f"History of {NASTY}").click()
    expect(tab.locator("h1")).to_have_text(NASTY)
    expect(tab.locator("figcaption")).to_contain_text(re.compile("lowest 8 EUR.*highest 10 EUR"))
    expect(tab.locator(".ticks span")).to_have_text(["10", "9", "8"])
    expect(tab.locator("#history li").first).to_contain_text("10 EUR → 8 EUR −20%")
    assert tab.locator("main img, a[href^=javascript]").count() == 0
    link(tab, "Changes").click()
    expect(tab.locator(".change")).to_contain_text("10 EUR → 8 EUR −20%")
    tab.locator("header time").click()
    expect(tab.get_by_label("Deliveries")).to_contain_text("pending")


def test_on_a_phone_and_by_keyboard_one_item_of_many_is_found_even_once_removed(tab, world):
    world.apply(ROWS)
    prices = {f"Mug {n}": f"{n}.50" for n in range(200)}
    change(world, rows(**prices))
    change(world, rows(**prices | {"Mug 150": "99.00"}))
    change(world, rows(**{name: price for name, price in prices.items() if name != "Mug 150"}))
    tab.set_viewport_size(PHONE)
    tab.goto("scraps/s?sort=price")
    expect(tab.locator("#items td:first-child").nth(2)).to_have_text("Mug 2")  # and not "Mug 10"
    assert_fits(tab)
    submit(tab.get_by_label("Search items"), "mug 150")
    expect(tab.locator("#items tbody tr")).to_have_count(1)
    press(tab, tab.get_by_label("History of Mug 150"))
    expect(tab.locator("h1")).to_have_text("Mug 150 removed")
    expect(tab.locator("#history .badge")).to_have_text(["removed", "changed", "first seen"])
    expect(tab.locator("#history")).to_contain_text("150.50 → 99.00 −34%")
    expect(tab.locator("figcaption")).to_contain_text("lowest 99.00")
    assert_fits(tab)
    tab.goto("scraps/s?item=Mug%20150")  # as a message links to it
    expect(tab.locator("h1")).to_contain_text("Mug 150")


def test_no_chart_shows_a_wrong_price(url, world):
    def captions(path):
        page = call(url + path).data.decode()
        return re.findall(r"lowest <b>(.*?)</b>.*?highest <b>(.*?)</b>", page)

    world.apply(PRICE)
    for price in ("599 SEK", "549 SEK", "€54", "€49"):
        change(world, f"<b>{price}</b>")
    assert captions("scraps/s") == [("49 EUR", "54 EUR"), ("549 SEK", "599 SEK")]
    assert world.scrap().trend == (54, 49)
    world.apply(f"name: shared\n{ROWS}---\nname: unwatched\n{ROWS}watch: [stock]")
    for price in (1, 2, 3):
        item = {"name": "a", "price": price, "stock": "x" * price}
        for name, items in (("shared", [item, item | {"price": 50}]), ("unwatched", [item])):
            world.site["/"] = items
            world.run(name)
    assert captions("scraps/shared?item=a") == captions("scraps/unwatched?item=a") == []
    assert b"2 items share this key" in call(f"{url}scraps/shared?item=a").data


def test_another_addresss_price_is_not_this_items_lowest(url, world):
    for path, prices in (("a", [5]), ("b", [900, 800])):
        world.apply(f"url: SITE/{path}\n{PRICE}alerts: [price is lowest]")
        for price in prices:
            world.site[f"/{path}"] = f"<b>€{price}</b>"
            run = world.run()
    assert b"lowest <b>800 EUR" in call(f"{url}scraps/s").data
    assert run.rules_fired == ["price is lowest"]


def test_what_is_damaged_or_from_a_newer_release_costs_only_itself(url, world):
    world.apply(f"{PRICE}---\nname: other")
    for price in range(1, 25):
        run = change(world, f"<b>€{price}</b>")
    world.db.runs.update_one({"_id": run.id}, {"$unset": {"fire": ""}})
    assert b"from=20" in call(f"{url}changes?scraps=S").data
    for spec in ('{"url":"http://a.example","future":1,"notify":[{"sns":"x"}]}', "{"):
        world.db.scraps.update_one({"name": "other"}, {"$set": {"spec": spec}})
        assert b"Remove it" in call(f"{url}scraps/other").data
        assert call(f"{url}scraps/s/edit").status == 200


def test_sold_out_with_a_price_is_shown(url, world):
    world.apply("fields: {price: {from: b, type: money}, in_stock: {from: i, type: bool}}")
    change(world, "<b>€10</b><i>Sold out</i>")
    assert b"10 EUR, sold out" in call(url).data
    assert b">sold out</span>" in call(f"{url}scraps/s").data


def test_every_difference_can_be_seen(tab, world):
    world.apply(f"name: text\n---\nname: list\nurl: SITE/list\n{ROWS}")
    for word, sizes in (("無料", range(200)), ("有料", range(201))):
        world.site["/"] = "".join(f"<p>Part {n}</p><p>{n}: 送料は{word}です</p>" for n in range(30))
        world.site["/list"] = [{"name": "Shirt", "sizes": [f"size {n}" for n in sizes]}]
        world.run("text"), world.run("list")
    tab.goto("changes?scraps=list")
    expect(tab.locator("ins")).to_have_text("+ size 200")
    tab.goto("changes?scraps=text")
    tab.get_by_text("25 more passages").click()
    expect(tab.locator("ins").filter(visible=True)).to_have_text(["有"] * 30)


def test_the_feed_by_scrap_tag_and_kind_and_a_tags_table(tab, world, mugs):
    world.apply(f"name: p\neach: {{n: [1, 2]}}\nurl: SITE/${{n}}\ntags: rivals\n{PRICE}")
    for price in (30, 20):
        for n in (1, 2):
            world.site[f"/{n}"] = f"<b>€{price - n}</b>"
            world.run(f"p/{n}")
    world.site["/"] = [{"name": "Plain", "price": "€9", "link": world.site.url}]
    world.run(NAME)
    tab.goto("changes")
    for label, value, found in (
        ("Kind", "removed", [NAME]),
        ("Kind", "changed", ["p/2", "p/1", NAME]),
        ("Tag", "rivals", ["p/2", "p/1"]),
    ):
        tab.get_by_label(label).select_option(value)
        button(tab, "Filter").click()
        expect(tab.locator("main h2")).to_have_text(found)
    submit(tab.get_by_placeholder("A name"), "*/1")
    expect(tab.locator("main h2")).to_have_text(["p/1"])

    link(tab, "Tags").click()
    link(tab, "rivals").click()
    link(tab, "price").click()
    expect(tab.locator("td.num")).to_have_text(["18 EUR", "19 EUR"])
    with tab.expect_download() as download:
        link(tab, "items as CSV").click()
    assert b'"p/2","18","EUR"' in download.value.path().read_bytes()


def test_a_result_appears_by_itself_and_a_notice_shows_once(tab, world):
    world.apply(PRICE)
    change(world, "<b>€10</b>")
    tab.goto("scraps/s")
    for name in ("Pause", "Resume"):
        button(tab, name).click()
    expect(tab.get_by_role("status")).to_have_text("Resumed.")
    for again in (tab.reload, tab.go_back):
        again()
        expect(tab.get_by_role("status")).to_have_count(0)
    expect(button(tab, "Pause")).to_be_visible()
    button(tab, "Run now").click()
    expect(tab.get_by_role("status")).to_contain_text("queued")
    world.site["/"] = "<b>€7</b>"
    world.tick()
    expect(tab.locator("#items")).to_contain_text("7 EUR")
    expect(tab.get_by_role("status")).to_have_count(0)


def test_times_are_the_readers_own_and_a_wide_table_is_whole(tab, world):
    world.apply(f"{ROWS}every: hourly")
    row = {"name": "Stainless gooseneck kettle", "link": f"https://shop.example/{'long-' * 30}"}
    row |= {f"size{n}": "Extraordinarily large" for n in range(3)}
    for price in ("640.00", "699.49"):
        change(world, [row | {"price": price}])
    tab.set_viewport_size({"width": 1300, "height": 700})
    tab.goto("scraps/s")
    assert tab.get_by_role("region", name="Items").evaluate(
        "box => box.scrollWidth <= box.clientWidth"
    )
    tab.get_by_label("History of").click()
    expect(tab.locator(".ticks span")).to_have_text(["699.49", "669.74", "640.00"])
    for _ in ("an item", "the overview"):
        tab.wait_for_load_state()
        assert "UTC" not in tab.content()
        tab.goto("/")


def test_remove_asks_first_and_a_removed_scrap_can_be_brought_back(tab, world, mugs):
    control.pause(world.db, NAME)
    tab.goto(PATH)
    link(tab, "Remove").click()
    expect(tab.locator("main")).to_contain_text("It came from a file")
    assert world.scrap(NAME)
    button(tab, "Remove it").click()
    expect(tab.locator("main")).to_contain_text("Nothing is being watched yet")
    link(tab, "Changes").click()
    link(tab, NAME).click()
    expect(button(tab, "Bring it back")).to_be_visible()
    link(tab, "Overview").click()
    link(tab, "Removed scraps").click()
    button(tab, f"Bring back {NAME}").click()
    expect(tab.locator("h1")).to_contain_text("paused")
    expect(tab.locator("#items tbody tr")).to_have_count(2)


@pytest.mark.parametrize("name", [".", ".."])
def test_a_name_that_a_browser_would_take_for_a_folder(tab, world, name):
    world.apply(f"name: '{name}'\ntags: '{name}'")
    tab.goto("tags")
    for _ in ("the tag", "the scrap"):
        link(tab, name).click()
    button(tab, "Pause").click()
    expect(tab.locator("h1")).to_have_text(f"{name} paused")


def test_a_failures_evidence_is_the_part_that_matters(world, url):
    world.apply("browser: true\nexpect: {contains: days}")
    style = f"<style>{'p { margin: 0 }' * 3000}</style>"
    run = change(world, f"{style}<p>We have moved &lt;b&gt;</p><script>1</script>")
    page = call(f"{url}runs/{run.id}").data.decode()
    assert ">We have moved &lt;b&gt;</pre>" in page
    assert "margin: 0" not in page
    assert "`" not in page + call(url).data.decode()
    files = [call(f"{url}runs/{key}") for key in run.evidence]
    assert [one.headers["Content-Type"].partition(";")[0] for one in files] == [
        "text/plain",
        "image/png",
    ]
    assert style.encode() in files[0].data


def test_the_overview_warns_of_a_database_that_is_filling_up(url, world):
    world.db.raw.ballast.insert_one({"bytes": bytes(2**20)})
    assert b"filling up" not in call(url).data
    control.limits(world.db, database_mb=1)
    assert b"filling up" in call(url).data


def test_bad_requests_get_a_4xx_with_the_cause(url, world):
    world.apply("items: h1")
    change(world, "<h1>Mug</h1>")
    control.pause(world.db, "s")
    for method, path, status, cause in (
        ("GET", "?page=x", 400, "whole number"),
        ("GET", "?q=%00(%ff", 200, "No scrap matches"),
        ("GET", "scraps/%00", 404, "no scrap named"),
        ("GET", "scraps/s?sort=x", 400, "no field"),
        ("GET", "runs/x/..%2Fsecrets", 404, "no run"),
        ("POST", "scraps/s/redrive", 400, "no dead fire"),
        ("GET", "scraps/s?item=x", 404, "no such item"),
        ("GET", "changes?kind=x", 400, "added, changed or removed"),
        ("GET", "tags/%00", 404, "No scrap has the tag"),
        ("POST", "scraps/s/restore", 400, "whole number"),
        ("POST", "add/change", 400, "must be one of"),
        ("POST", "api/scraps", 400, "Send a JSON object"),
        ("GET", "api/scraps?limit=0", 400, "from 1 to"),
        ("GET", "api/changes?since=then", 400, "not a time"),
        ("GET", "api/scraps/s/run", 405, "method"),
    ):
        answer = call(url + path, method)
        assert (path, answer.status, cause in answer.data.decode()) == (path, status, True)


def test_an_unreachable_database_gets_a_page_that_says_so(serve, tmp_path, monkeypatch):
    with closing(Mongod(tmp_path / "db")) as mongod:
        monkeypatch.setenv("SCRAPLINE_MONGODB_URI", mongod.uri)
    answer = call(serve())
    assert (answer.status, b"The database cannot be reached" in answer.data) == (503, True)
