"""What scripts do to a page: checked in the browser at first and weekly, and waited for."""

import pytest

from scrapline.extract import looks
from scrapline.manage.cost import Sizing, estimate
from tests.engine.run.test_light_runs import next_is_light
from tests.support.pages import paragraphs
from tests.support.site import Reply
from tests.support.watching import HOOK, PRICE, told

FETCH = """<script>fetch('/price').then(r => r.text()).then(text => setTimeout(
    () => document.querySelector('b').textContent = text, DELAY))</script>"""


def shop(site, served=80, fetched=50, delay=0):
    page = f"<h1>Mug</h1><b>€{served}</b>{FETCH.replace('DELAY', str(delay))}"
    tag = {"ETag": f'"{served}"'}
    site["/"] = lambda request: (
        Reply("", 304) if request.headers["If-None-Match"] == tag["ETag"] else Reply(page, 200, tag)
    )
    site["/price"] = f"€{fetched}"


def price(world):
    return world.items()[0]["price"]["amount"]


def moves(run):
    return [(c.old["price"]["amount"], c.item["price"]["amount"]) for c in run.changes]


def as_released(world):
    """The released version noted nothing of a page's scripts."""
    notes = ("look_at", "light", "site.is_checked", "site.validator", "site.settles_in")
    world.db.raw.scraps.update_one({}, {"$unset": {f"baseline.{name}": "" for name in notes}})


def test_a_price_that_a_script_replaces_is_read_in_the_browser_from_then_on(world, site):
    shop(site)
    world.apply(PRICE)
    assert (world.run().fetched_with, price(world)) == ("browser", "50")
    shop(site, fetched=80)
    assert moves(world.run()) == [("50", "80")]
    shop(site, fetched=40)
    assert moves(world.run()) == [("80", "40")]


def test_only_the_run_that_looks_leaves_the_light_function(world, site):
    shop(site, fetched=80)
    world.apply(PRICE)
    assert [next_is_light(world) for _ in range(3)] == [False, True, True]
    world.pass_time(days=8)
    assert [next_is_light(world) for _ in range(2)] == [False, True]
    assert len(site.hits("/price")) == 2
    assert {run.fetched_with for run in world.runs()} == {"http"}


def test_looks_are_costed_at_the_full_memory(world, site):
    shop(site, fetched=80)
    world.apply(PRICE + "every: hourly")
    world.tick()
    found = estimate(world.db, Sizing())
    assert found.runs - found.light_runs in (4, 5)


def test_a_later_look_is_not_skipped_for_a_304_and_finds_a_real_change(world, site):
    shop(site, fetched=80)
    world.apply(PRICE)
    world.run()
    shop(site, fetched=50)
    assert moves(world.run()) == []
    world.pass_time(days=8)
    assert moves(world.run()) == [("80", "50")]


def test_a_light_page_that_gains_a_script_is_looked_at_in_the_next_run(world, site):
    site["/"] = "<b>€80</b>"
    world.apply(PRICE)
    world.run()
    shop(site)
    assert [next_is_light(world) for _ in range(2)] == [True, False]
    assert moves(world.runs()[-1]) == [("80", "50")]


@pytest.mark.parametrize(("served", "expected"), [(80, []), (70, [("80", "50")])])
def test_the_first_look_of_an_older_scrap_is_no_change_by_itself(world, site, served, expected):
    site["/"] = "<h1>Mug</h1><b>€80</b>"
    world.apply(PRICE)
    world.run()
    as_released(world)
    shop(site, served)
    assert (moves(world.run()), price(world)) == (expected, "50")
    shop(site, served, fetched=80)
    assert moves(world.run()) == [("50", "80")]


def test_the_first_look_of_a_listing_tells_only_of_what_the_site_serves_anew(world, site):
    draw = "<script>list.innerHTML += '<li>drawn' + list.children.length + location.search</script>"

    def serve(last, script):
        site["/"] = lambda request: (
            f"<ul id=list>{last if request.query else '<li>a<li>b'}</ul>{script}"
            + "<a href=?p=2>Next</a>" * (not request.query)
        )

    serve("<li>c", "")
    world.apply(HOOK + "items: li\nkey: text\nrest: true\npages: {next: a}")
    world.run()
    as_released(world)
    serve("<li>c<li>d", draw)
    world.run()
    assert (told(world), len(world.items())) == ([("changed", "d added")], 6)


def test_without_a_browser_the_run_is_good_and_looks_again_in_a_day(world, site, monkeypatch):
    shop(site)
    world.apply(PRICE)
    with monkeypatch.context() as patch:
        patch.setenv("SCRAPLINE_CHROMIUM", "/nowhere")
        run = world.run()
    assert (run.outcome, run.fetched_with, price(world)) == ("ok", "http", "80")
    assert "could not be checked" in run.warnings[0]
    assert world.run().warnings == ()
    world.pass_time(days=1)
    assert (moves(world.run()), price(world)) == ([], "50")


def test_a_look_that_hangs_leaves_the_run_good(scrape, site):
    site["/"] = "<b>€80</b><script>while (true) {}</script>"
    result = scrape(PRICE + "timeout: 6s")
    assert (result.outcome, result.items[0]["price"]["amount"]) == ("ok", "80")


def append(html):
    return f'<script>document.body.insertAdjacentHTML("beforeend", `{html}`)</script>'


TEXT = f"<h1>Café</h1><p id=one>Open to all.</p>{paragraphs(3)}<div id=slot></div>"
DECORATED = (
    "<style>#one {display: none}</style><div class=weather-widget></div><p><time>3 May 2020</time>"
    "<div id=note hidden>We have a newsletter.</div><script>note.hidden = false;"
    "document.querySelector('time').textContent = '2 days ago';"
    "document.querySelector('.weather-widget').textContent = 'Sunny in Leeds'</script>"
    + append("<div class=cookie-banner>We use cookies.</div><div id=x7>Need help? Ask us.</div>")
)
FILLED_IN = (
    "<p>Time now: <span id=clock></span><p>© <span id=year></span> Acme</p><script>"
    "clock.textContent = new Date().toISOString().slice(11, 19).replace(/00$/, '01');"
    "year.textContent = 2027; document.querySelector('h1').append(' #');"
    "slot.innerHTML = 'This site uses cookies. <button>OK</button>'</script>"
)
ROWS = "<ul><li><a href=/a>A</a> <i>x</i><li><a href=/b>B</a></ul>"
LINKS = "items: li\nkey: link\nrest: true\nfields: {name: a, link: a @href}"


@pytest.mark.parametrize(
    ("keys", "page", "fetched_with"),
    [
        ("", TEXT + DECORATED, "http"),
        ("", TEXT + FILLED_IN, "http"),
        ("", TEXT + "<script>one.append(' Seats left: 4')</script>", "browser"),
        ("", TEXT + "<script>slot.textContent = 'Closed for repairs.'</script>", "browser"),
        ("", TEXT + "<script>one.textContent = 'Open to members.'</script>", "browser"),
        (
            "fields: {name: h1}",
            Reply(
                f"{TEXT}<script></script>".encode("cp1252"),
                headers={"Content-Type": "text/html; charset=windows-1252"},
            ),
            "http",
        ),
        (
            LINKS,
            ROWS + "<script>document.querySelector('i').textContent = 'In your basket';"
            "for (const a of document.links) a.href += '?_gl=' + Math.random()</script>"
            + append("<div id=consent><li><a href=/terms>Terms</a></div>"),
            "http",
        ),
    ],
    ids=[
        "decorated",
        "stamps",
        "a count",
        "added to",
        "replaced",
        "not UTF-8",
        "a listing's rest and links",
    ],
)
def test_only_watched_data_is_a_reason_for_the_browser(scrape, site, keys, page, fetched_with):
    site["/"] = page
    result = scrape(keys)
    assert (result.fetched_with, result.warnings) == (fetched_with, ())


def test_looks_are_spread_over_two_days(world):
    world.apply("---\n".join(f"name: s{n}\nurl: SITE/{n}\n" for n in range(20)))
    now = world.now
    waits = {(looks.next_look(world.scrap(f"s{n}").spec, now) - now).days for n in range(20)}
    assert waits == {6, 7}


@pytest.mark.parametrize("keys", ["", "browser: true"])
def test_a_page_is_given_the_time_that_it_took_to_settle(world, site, keys):
    shop(site, delay=400)
    world.apply(PRICE + keys)
    assert (world.run().outcome, price(world)) == ("ok", "50")
    assert 0.35 < world.scrap().baseline.site["settles_in"] < 2
    shop(site, fetched=40, delay=400)
    assert moves(world.run()) == [("50", "40")]


def test_a_page_that_settles_at_once_is_watched_only_weekly(world, site):
    shop(site)
    world.apply(PRICE + "browser: true")
    world.run()
    shop(site, fetched=40, delay=1500)
    world.run()
    assert price(world) == "80"
    world.pass_time(days=8)
    world.run()
    assert price(world) == "40"


def test_a_late_value_is_no_change_to_an_older_scrap(world, site):
    shop(site, fetched=80)
    world.apply(PRICE + "browser: true")
    world.run()
    as_released(world)
    shop(site, delay=900)
    assert (moves(world.run()), price(world)) == ([], "50")


def test_the_served_price_is_not_believed_while_the_request_for_the_real_one_fails(world, site):
    site["/"] = "<h1>Mug</h1><b>€80</b>" + FETCH.replace("DELAY", "0").replace(
        "r.text()", "r.ok ? r.text() : Promise.reject()"
    )
    site["/price"] = "€50"
    world.apply(PRICE)
    world.run()
    site["/price"] = Reply("", 503)
    assert "answered 503" in world.run().error
    site["/price"] = "€50"
    assert moves(world.run()) == []


def test_a_price_that_a_script_replaces_outweighs_the_declared_one(world, site):
    offer = '{"@type": "Product", "name": "Mug", "offers": {"price": 80, "priceCurrency": "EUR"}}'
    site["/"] = (
        f'<script type="application/ld+json">{offer}</script>'
        f"<h1>Mug</h1><b class=price>€80</b>{FETCH.replace('DELAY', '0')}"
    )
    site["/price"] = "€50"
    world.apply("product: true")
    assert (world.run().fetched_with, price(world)) == ("browser", "50")


def test_a_request_that_always_fails_does_not_hold_back_a_price(world, site):
    script = FETCH.replace("DELAY", "0").replace("<script>", "<script>fetch('/tips');")
    site["/"], site["/tips"] = f"<h1>Mug</h1><b>€80</b>{script}", Reply("", 500)
    site["/price"] = "€50"
    world.apply(PRICE)
    world.run()
    site["/price"] = "€80"
    assert moves(world.run()) == [("50", "80")]
