"""Comparing versions, and ignoring what was not worth telling."""

import io
import zipfile

from playwright.sync_api import expect

from tests.support.dashboard import NASTY, PHONE, assert_fits, button, call, link, press
from tests.support.watching import LISTING, TEN, change, shelve


def terms(days=30, tip="Brush twice", fee=5):
    returns, tip = f"Returns are free for {days} days.", f"Our tip for today: {tip}"
    return f"<h1>Terms</h1><p>{returns}</p><p>{tip}</p><p>The fee is {fee} euros &lt;b&gt;.</p>"


def test_any_two_versions_are_compared_and_their_pages_downloaded(tab, url, world):
    world.apply()
    pages = [terms(), terms(14), terms(14, fee=9), terms(7, fee=9) + NASTY]
    runs = [change(world, page) for page in pages]
    tab.set_viewport_size(PHONE)
    tab.goto("scraps/s")
    expect(tab.locator("#versions tr")).to_have_count(4)
    press(tab, link(tab, "See all, and compare any two"))
    for side, run in (("from", runs[2]), ("to", runs[0])):  # the wrong way round
        tab.check(f"[name={side}][value='{run.id}']")
    assert_fits(tab)
    press(tab, button(tab, "Compare"))
    expect(tab.locator("del")).to_have_text(["30", "5"])
    expect(tab.locator("ins")).to_have_text(["14", "9"])
    assert link(tab, "Previous").count() == 0
    press(tab, link(tab, "Side by side"))
    expect(tab.locator(".change .sides").first.locator("p")).to_have_text(
        ["Returns are free for 30 days.", "Returns are free for 14 days."]
    )
    assert_fits(tab)
    press(tab, link(tab, "Next"))
    expect(tab.locator(".change .sides ins")).to_have_text(["7"])
    assert link(tab, "Next").count() == tab.locator("main img, .change b").count() == 0
    with tab.expect_download() as download:
        link(tab, "Download the page").last.click()
    assert download.value.path().read_text() == pages[3]
    assert download.value.suggested_filename.endswith(".html")
    link(tab, "Previous").click()
    expect(tab.locator("ins")).to_have_text(["9"])

    world.apply("name: other\nkeep: {pages: 0}")
    other = world.run("other")
    assert b"Its page is not kept" in call(f"{url}scraps/other/versions").data
    for path in (f"other/versions/{other.id}/page", f"s/diff?to={other.id}", "s/diff"):
        assert call(f"{url}scraps/{path}").status == 404


def test_a_listings_pages_are_downloaded_together_and_never_shown(url, world, site):
    world.apply(LISTING)
    shelve(site, TEN)
    answer = call(f"{url}scraps/s/versions/{world.run().id}/page")
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert answer.headers["Content-Disposition"].startswith("attachment")
    assert len(zipfile.ZipFile(io.BytesIO(answer.data)).namelist()) == 5


def test_a_passage_is_ignored_after_a_look_at_the_alerts_that_go(tab, world):
    world.apply()
    for page in (
        terms(),
        terms(tip="Floss daily"),
        terms(14, "Floss daily"),
        terms(14, "Sleep well"),
    ):
        change(world, page)
    tab.set_viewport_size(PHONE)
    tab.goto("changes")
    press(tab, button(tab, "Ignore this").first)
    expect(tab.locator("#gone li")).to_have_count(2)
    expect(tab.locator("#gone li").last).to_contain_text("Floss daily")
    expect(tab.locator("#gone header")).to_contain_text("1 time instead of 3")
    assert "days" not in tab.inner_text("#gone")
    assert world.scrap().revision.number == 1
    assert_fits(tab)
    press(tab, button(tab, "Ignore it"))
    expect(tab.locator("#settings")).to_contain_text("text like “Our tip for today: …”")
    assert change(world, terms(14, "Eat your greens")).changes == ()
    assert change(world, terms(7, "Walk")).alerts


def test_a_field_is_ignored_from_an_items_history(tab, world):
    world.apply("items: $[*]\nkey: name\nfields: {name: $.name, price: $.price, left: $.left}")
    for price, left in ((5, 9), (5, 8), (4, 8)):
        change(world, [{"name": "Mug", "price": price, "left": left}])
    tab.goto("scraps/s?item=Mug")
    button(tab, "Ignore this").last.click()
    expect(tab.locator("#gone li")).to_contain_text(["9 → 8"])
    button(tab, "Ignore it").click()
    expect(tab.locator("#settings")).to_contain_text("changes to left")
    assert change(world, [{"name": "Mug", "price": 4, "left": 1}]).changes == ()
    assert change(world, [{"name": "Mug", "price": 3, "left": 1}]).alerts
