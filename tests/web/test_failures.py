"""Each failure in plain words, beside a button that helps."""

import re

from playwright.sync_api import expect

from tests.support.dashboard import (
    PHONE,
    assert_fits,
    assert_plain,
    button,
    call,
    link,
    press,
    submit,
)
from tests.support.site import Reply
from tests.support.watching import change

ONCE = "retry: {attempts: 1}\n"
FIELDS = f"{ONCE}repair: off\nfields: {{name: h1, price: {{from: .price, type: money}}}}\n"


def article(title, word):
    lines = "".join(
        f"<p>The {word} number {n} of {title} is told here at length.</p>" for n in "abcdefgh"
    )
    return f"<title>{title}</title><h1>{title}</h1><main>{lines}</main>"


def test_a_value_that_is_missing_an_outage_and_a_healthy_scrap(tab, world):
    world.apply(FIELDS)
    change(world, "<h1>Mug</h1><b class=price>€10</b>")
    run = change(world, "<h1>Mug</h1>")
    tab.set_viewport_size(PHONE)
    for path in ("/", f"runs/{run.id}", "scraps/s"):
        tab.goto(path)
        expect(tab.locator("main")).to_contain_text("The value “price” was not found on the page.")
        assert "matched nothing" not in tab.inner_text("main")
        assert_fits(tab)
    expect(tab.locator("#items")).to_contain_text("may be out of date")
    expect(link(tab, "Choose again what to watch")).to_be_visible()
    assert_plain(tab)
    tab.locator("#trouble summary").click()
    assert "matched nothing" in tab.inner_text("#trouble")
    press(tab, button(tab, "Allow it to be missing"))
    expect(tab.get_by_role("status")).to_contain_text("tried again")
    assert [run.outcome for run in world.tick()] == ["ok"]

    run = change(world, Reply("", 503))
    tab.goto(f"runs/{run.id}")
    expect(tab.locator("#trouble b")).to_have_text(
        "The site answered with an error: 503 Service Unavailable."
    )
    button(tab, "Try again").click()
    expect(tab.get_by_role("status")).to_contain_text("queued")
    world.site["/"] = "<h1>Mug</h1>"
    world.tick()
    tab.reload()
    assert tab.locator("main button").all_inner_texts()[:2] == ["Run now", "Pause"]
    assert tab.locator("#trouble, #runs button").count() == 0


def test_another_page_is_quoted_and_can_be_accepted_only_if_it_was_read(tab, world):
    world.apply(f"{ONCE}---\nname: picked\n{ONCE}repair: off\nfields: {{first: 'main p'}}")
    world.site["/"] = article("Terms of sale", "clause")
    world.run(), world.run("picked")
    world.site["/"] = (
        "<title>Sign in</title><h1>Sign in to continue. Now</h1><form><input type=password></form>"
    )
    assert {world.run(name).error_code for name in ("s", "picked")} == {"other_page"}
    tab.goto("scraps/picked")
    expect(tab.locator("#trouble > p")).to_contain_text(
        "is titled 'Sign in', and starts 'Sign in to continue. Now"
    )
    expect(link(tab, "Choose again what to watch")).to_be_visible()
    assert tab.get_by_role("button", name="Accept").count() == 0
    assert_plain(tab)
    tab.goto("scraps/s")
    link(tab, "Review the result").click()
    expect(tab.locator("#trouble > p")).to_contain_text("is titled 'Sign in'")
    assert_plain(tab)
    button(tab, "Accept").click()
    expect(tab.get_by_role("status")).to_contain_text("Accepted")
    assert [(run.scrap, run.outcome) for run in world.tick() if run.accepted] == [("s", "ok")]


def test_a_secret_is_given_and_robots_are_overruled_from_the_page(tab, url, world):
    world.apply(ONCE + "headers: {X-Key: '${secret:KEY}'}")
    world.site["/robots.txt"] = Reply("User-agent: *\nDisallow: /")
    change(world, "<p>Hello</p>")
    tab.goto("scraps/s")
    assert_plain(tab)
    submit(tab.get_by_label("The value of KEY"), "hunter2-hunter2")
    expect(tab.get_by_role("status")).to_contain_text("Saved")
    assert [run.error_code for run in world.tick()] == ["robots"]
    for body in ("subject=KEY&value=another", "subject=OTHER&value=x"):
        assert call(f"{url}scraps/s/secret", "POST", body=body).status == 400
    button(tab, "Its owner has allowed me").click()
    expect(tab.get_by_role("status")).to_contain_text("Saved")
    assert [run.outcome for run in world.tick()] == ["ok"]
    assert "hunter2" not in tab.content()


def test_a_page_that_was_missed_for_its_day_can_still_be_fetched(tab, world):
    world.apply(ONCE + "url: SITE/?day=${fire:%Y-%m-%d}")
    change(world, Reply("", 500))
    tab.goto("scraps/s")
    button(tab, "Try again").click()
    expect(tab.get_by_role("status")).to_be_visible()
    assert world.scrap().request.trigger == "redrive"


def test_a_failing_scrap_is_run_once_its_address_is_corrected(tab, world, site):
    world.apply("every: daily\nfields: {price: b}")
    change(world, Reply("", 404))
    site["/moved"] = "<b>5</b>"
    tab.goto("scraps/s/edit")
    submit(tab.get_by_label("Address", exact=True), f"{site.url}/moved")
    expect(tab.locator("#yaml")).to_have_value(re.compile("/moved"))
    button(tab, "Save").click()
    expect(tab.get_by_role("status").first).to_contain_text("Saved")
    assert world.scrap().request is not None
