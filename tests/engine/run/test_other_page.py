import pytest

from tests.support.pages import FOOTER, MENU, card, declared, offer, paragraphs
from tests.support.site import Reply, redirect
from tests.support.watching import HOOK, change, told

ONCE = HOOK + "retry: {attempts: 1}\n"
PRODUCT, TEXT = ONCE + "product: true", ONCE + "text: {select: main}"
FIELD = ONCE + "fields: {price: {from: .price, type: money}}"


def titled(title, main, head=""):
    return f"<title>{title} | Crema</title>{head}{MENU}<main>{main}</main>{FOOTER}"


def machine(name="Barista Pro", sku="B-1", price="649", about="It grinds, doses and steams."):
    data = {"@type": "Product", "name": name, "sku": sku, "offers": offer(sku, price)}
    return titled(name, f"<h1>{name}</h1><p class=price>€{price}</p><p>{about}</p>", declared(data))


def notice(heading, text):
    return titled(heading, f"<h1>{heading}</h1><p>{text}</p>")


def under(title, heading, text):
    return titled(title, f"<h1>{heading}</h1><p>{text}</p>")


def plain(text):
    return Reply(text, headers={"Content-Type": "text/plain"})


def jobs(*names, heading="Jobs"):
    rows = "".join(
        f"<li class=job>{name}, in our Berlin office, for forty hours a week</li>" for name in names
    )
    return titled(heading, f"{f'<h1>{heading}</h1>' * (heading != 'Jobs')}<ul>{rows}</ul>")


JOBS, OLD_JOBS = ONCE + "items: li.job", ("Baker", "Porter", "Gardener", "Clerk")
NEW_JOBS = (
    "<ul>" + "".join(f"<li class=job>Fix the {n} error</li>" for n in ("database", "x")) + "</ul>"
)
RATE = {"rate": 1.1, "base": "EUR"}
HOURS = notice("Opening hours", "Monday to Friday, 9 to 5.")
POLICY = titled("Harbour report", f"<h1>Harbour report</h1>{paragraphs()}")
CATEGORY = titled(
    "Accessories", "<h1>Accessories</h1><ul>" + "".join(map(card, range(5))) + "</ul>"
)
SAILING = "".join(
    f"<p>Lesson {n} teaches knots, tides and lights to our youngest crew.</p>" for n in range(9)
)
GONE = titled(
    "Page not found",
    "<h1>Page not found</h1><p>Try a <a href=/t>tamper</a> <b class=price>€4.99</b>",
)

# The scrap, its page, the other page, and whether a redirect leads there.
OTHERS = {
    "another product": (PRODUCT, machine(), machine("Bambino", "B-2", "299", "Small."), True),
    "a successor": (PRODUCT, machine(), machine("Barista Pro 2", "B-2", "299"), True),
    "an accessory": (PRODUCT, machine(sku=""), machine("Jug for Barista Pro", "", "9"), True),
    "another product in its place": (PRODUCT, machine(), machine("Milk jug", "J-9", "19"), False),
    "not found, with a teaser": (FIELD, machine(), GONE, False),
    "a category": (FIELD, machine(), CATEGORY, True),
    "consent": (TEXT, HOURS, notice("We value your privacy", "Accept all to go on."), False),
    "maintenance": (TEXT, HOURS, notice("Maintenance", "Please come again later."), False),
    "a queue": (TEXT, HOURS, notice("Hold on", "You are now in line."), False),
    "a login": (TEXT, HOURS, notice("Members", "<input type=password>"), False),
    "a German wall": (TEXT, HOURS, notice("Hinweis", "Wegen Wartungsarbeiten geschlossen."), False),
    "a wall in an unlisted language": (
        TEXT,
        HOURS,
        "<title>Huolto</title><main><div class=a><b>Palaamme pian</b></div></main>",
        False,
    ),
    "a database error": (ONCE, HOURS, "<h1>Error establishing a database connection</h1>", False),
    "an error in the place of data": (ONCE, {"open": "9 to 5"}, "<p>Oh dear.</p>", False),
    "an error in data": (ONCE, {"open": "9 to 5"}, {"message": "Too many requests"}, False),
    "a failure in data": (ONCE, RATE, {"success": False, "message": "Ungültig"}, False),
    "a failure beside an empty list": (
        ONCE + "items: $.results[*]",
        {"status": "OK", "results": [{"id": 1}]},
        {"status": "OVER_LIMIT", "error_message": "No more today", "results": []},
        False,
    ),
    "an error in plain text": (ONCE, plain("Version 1.2"), plain("no healthy upstream"), False),
    "an error under the same heading": (
        TEXT,
        POLICY,
        under("Harbour report", "Harbour report", "Something went wrong."),
        False,
    ),
    "an error under the same title": (
        TEXT,
        POLICY,
        under("Harbour report", "Oops!", "Sorry."),
        False,
    ),
    "a wall in unlisted words": (TEXT, HOURS, notice("Age check", "When were you born?"), False),
    "a wall after a wall": (
        TEXT,
        notice("Page not found", "Sorry."),
        notice("Hold on", "You are now in line."),
        False,
    ),
    "a status page that is gone": (
        TEXT,
        notice("Status", "All is well."),
        notice("Page not found", "Sorry."),
        False,
    ),
    "a login with the same title": (
        TEXT,
        HOURS,
        titled("Opening hours", "<input type=password>Go"),
        True,
    ),
    "a page with nothing but the site's title": (
        TEXT,
        titled("Hi", paragraphs()),
        titled("Hi", SAILING),
        True,
    ),
    "the next model, by a field": (
        FIELD,
        machine("Pixel 8", ""),
        machine("Pixel 9", "", "299"),
        True,
    ),
    "another product in its place, by a field": (
        FIELD,
        machine(),
        machine("Milk jug", "J-9", "19"),
        False,
    ),
    "another product with no SKU": (
        PRODUCT,
        machine(sku=""),
        machine("Milk jug", "", "19", "Steel."),
        False,
    ),
    "a search": (
        FIELD,
        machine(),
        CATEGORY.replace("Accessories", "Results for Barista Pro"),
        True,
    ),
    "another article": (
        TEXT,
        POLICY,
        titled("Sailing school", f"<h1>Sailing school</h1>{SAILING}"),
        False,
    ),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_another_page_fails_the_run_and_the_real_one_is_then_no_change(world, site, kind):
    scrap, first, other, is_redirected = OTHERS[kind]
    world.apply(scrap)
    change(world, first)
    site["/other"] = other
    run = change(world, redirect("/other") if is_redirected else other)
    assert (run.error_code, run.changes) == ("other_page", ())
    assert change(world, first).outcome == "ok"
    assert told(world) == [("failing",), ("recovered",)]


def test_the_failure_quotes_the_page_and_accept_takes_it(world, site, cli):
    world.apply(PRODUCT)
    change(world, machine())
    site["/bambino"] = machine("Bambino", "B-2", "299", "Small and quick.")
    error = change(world, redirect("/bambino")).error
    for part in (f"{site.url}/bambino", "Bambino | Crema", "Small and quick.", "scrapline accept"):
        assert part in error
    cli("accept", "s")
    world.tick()
    assert world.items()[0]["sku"] == "B-2"


def test_a_page_that_the_selectors_cannot_read_is_quoted_too(world):
    world.apply(ONCE + "text: {select: article}")
    change(world, titled("Guidance", f"<article><h1>Harbour guidance</h1>{paragraphs()}</article>"))
    run = change(world, notice("Withdrawn", "This was withdrawn on 2 May."))
    assert run.error_code == "other_page"
    assert "This was withdrawn on 2 May." in run.error


SAME = {
    "a renamed product": (PRODUCT, machine(), machine("Crema Master", price="599"), False),
    "a renamed product that moves": (
        PRODUCT,
        machine(),
        machine("Crema Master", price="599"),
        True,
    ),
    "a new SKU": (PRODUCT, machine(), machine(sku="B-7"), False),
    "a page that moves": (TEXT, POLICY, POLICY.replace("part 3", "part three"), True),
    "a new title": (TEXT, POLICY, POLICY.replace("Harbour report", "Sea defences"), False),
    "a text that is rewritten": (
        TEXT,
        POLICY,
        titled("Harbour report", f"<h1>Harbour report</h1>{SAILING}"),
        False,
    ),
    "a short text": (TEXT, HOURS, notice("Opening hours", "Closed for maintenance."), False),
    "a status": (
        TEXT,
        notice("Status", "All is well."),
        notice("Status", "Service unavailable."),
        False,
    ),
    "an outage": (
        TEXT,
        under("Acme", "All systems operational", "Fine."),
        under("Acme", "Partial outage", "Some get 503 Service Unavailable."),
        False,
    ),
    "an outage, in data": (
        ONCE,
        {"state": "up", "note": "Fine"},
        {"state": "down", "note": "Service unavailable"},
        False,
    ),
    "a free appointment": (
        TEXT,
        notice("No appointments available", "Look again tomorrow."),
        titled("Choose a time", "<h1>Choose a time</h1><table><tr><td>Monday<td>09:30</table>"),
        True,
    ),
    "the last appointment goes": (
        TEXT,
        under("Book", "Choose a time", "Monday 09:30"),
        under("Book", "Sorry", "We could not find that. No slots are left."),
        False,
    ),
    "a page that moves and is renamed": (
        TEXT,
        POLICY,
        POLICY.replace("Harbour report", "Sea defences"),
        True,
    ),
    "a new variant": (PRODUCT, machine("Kettle black", "K-1"), machine("Kettle red", "K-2"), False),
    "a renamed product with no SKU": (PRODUCT, machine(sku=""), machine("Crema Master", ""), False),
    "one word": (TEXT, notice("Open", "Come in."), notice("Shut", "Go home."), False),
    "the page that was waited for": (TEXT, notice("Page not found", "Sorry."), POLICY, False),
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_page_with_other_words_is_a_change(world, site, kind):
    scrap, first, later, is_redirected = SAME[kind]
    world.apply(scrap)
    change(world, first)
    site["/new"] = later
    run = change(world, redirect("/new") if is_redirected else later)
    assert (run.error, len(run.changes)) == (None, 1)


@pytest.mark.parametrize(
    ("scrap", "first", "later"),
    [
        (JOBS, jobs(*OLD_JOBS), titled("Jobs", NEW_JOBS)),
        (
            JOBS,
            jobs(*OLD_JOBS, heading="May jobs"),
            titled("June jobs", f"<h1>June jobs</h1>{NEW_JOBS}"),
        ),
        (ONCE + "items: $[*]", [{"title": "Dark mode"}], [{"title": "Fatal error on start"}]),
    ],
)
def test_a_listing_may_turn_over_whatever_its_rows_say(world, scrap, first, later):
    world.apply(scrap)
    change(world, first)
    run = change(world, later)
    assert (run.error, {one.kind for one in run.changes}) == (None, {"added", "removed"})


def test_a_redirect_up_the_site_is_another_page_though_it_has_no_names(world, site):
    site["/hours"], site["/"] = titled("Hi", "Monday, 9 to 5."), titled("Hi", "Good coffee.")
    world.apply(TEXT + "\nurl: SITE/hours")
    world.run()
    site["/hours"] = redirect("/")
    assert "the home page" in world.run().error


def test_a_wall_is_no_first_baseline(world):
    world.apply(TEXT)
    assert change(world, notice("We value your privacy", "Accept all.")).error_code == "other_page"
    run = change(world, POLICY)
    assert (run.outcome, run.changes) == ("ok", ())


def test_one_accept_teaches_that_an_address_gives_the_latest_of_a_series(world, site, cli):
    def post(name):
        site[f"/{name}"] = titled(
            name, f"<h1>{name}</h1>" + f"<p>All about {name}. {name}!</p>" * 9
        )
        return redirect(f"/{name}")

    world.apply(TEXT)
    change(world, post("Knots"))
    assert change(world, post("Tides")).error_code == "other_page"
    cli("accept", "s")
    world.tick()
    assert world.run().changes == ()
    assert len(change(world, post("Lights")).changes) == 1
    assert change(world, notice("Page not found", "Sorry.")).error_code == "other_page"


def test_another_product_is_known_with_no_snapshots(world):
    world.apply(PRODUCT + "\nkeep: {pages: 0}")
    change(world, machine())
    assert change(world, machine("Milk jug", "J-9", "19")).error_code == "other_page"


def test_try_is_not_sure_of_a_wall(cli, site):
    site["/"] = notice("Just a minute", "You are now in line. Thank you for your patience.")
    (line,) = cli("try", site.url, "--json").lines
    assert not line["sure"]
    assert "a queue" in line["warnings"][0]


def test_anubis_is_a_challenge_in_any_language(world):
    world.apply(ONCE)
    script = '<script id="anubis_challenge" type="application/json">{}</script>'
    assert change(world, notice("Hetkinen", paragraphs(9)) + script).error_code == "blocked"


def test_an_answer_with_errors_removes_no_rows(world, cli):
    def answer(*names, **more):
        return {"data": {"rows": [{"id": name} for name in names]}, **more}

    world.apply(ONCE + "items: $.data.rows[*]\nkey: id")
    change(world, answer("a", "b"))
    errors = [{"message": "Shard 2 timed out"}]
    for body in (answer("a", errors=errors), {"data": None, "errors": errors}):
        run = change(world, Reply(body))
        assert (run.outcome, run.changes) == ("failed", ())
        assert "Shard 2 timed out" in run.error
    # An error that the user has accepted is the usual one.
    world.site["/"] = answer("a", "b", "c", errors=errors)
    cli("accept", "s")
    world.tick()
    assert len(change(world, answer("a", "b", "c", "d", errors=errors)).changes) == 1


def lapsed_at_80(world, monkeypatch, greeting, stranger):
    """A members' shop, read once, whose session has since ended. Gives its price, to change."""
    monkeypatch.setenv("SCRAPLINE_SECRET_PASSWORD", "hunter2")
    site, sessions, prices = world.site, set(), [80]

    def log_in(_request):
        sessions.add(token := f"s={len(site.log)}abcdefgh")
        return Reply("Welcome", headers={"Set-Cookie": token})

    def shop(request):
        is_known = request.headers.get("Cookie") in sessions
        return f"{greeting}<b class=price>€{prices[0]}</b>" if is_known else stranger

    site["/in"], site["/"] = log_in, shop
    world.apply(FIELD + '\nlogin: {url: SITE/in, body: {password: "${secret:PASSWORD}"}}')
    world.run()
    sessions.clear()
    return prices


@pytest.mark.parametrize("greeting", ["", "<a href=/out>Log out</a>"])
def test_a_change_is_believed_only_of_a_login_that_holds(world, site, monkeypatch, greeting):
    prices = lapsed_at_80(world, monkeypatch, greeting, "<b class=price>€100</b>")
    assert (world.run().changes, world.run().changes, len(site.hits("/in"))) == ((), (), 2)
    prices[0] = 70
    assert world.run().changes[0].item["price"]["amount"] == "70"
    assert len(site.hits("/in")) == (2 if greeting else 3)


@pytest.mark.parametrize(
    "stranger", ["<a href=/in>Log in</a><b class=price>€80</b>", Reply("Page expired", 419)]
)
def test_a_lapse_is_noticed_though_strangers_see_the_old_price(world, site, monkeypatch, stranger):
    prices = lapsed_at_80(world, monkeypatch, "<a href=/out>Log out</a>", stranger)
    prices[0] = 70
    assert world.run().changes[0].item["price"]["amount"] == "70"
    assert (world.run().changes, len(site.hits("/in"))) == ((), 2)


def test_a_batch_of_answers_with_errors_removes_no_rows(world):
    world.apply(ONCE + "items: $[0].data.rows[*]\nkey: id")
    change(world, [{"data": {"rows": [{"id": 1}, {"id": 2}]}}])
    run = change(world, [{"data": {"rows": [{"id": 1}]}, "errors": [{"message": "Timed out"}]}])
    assert "Timed out" in run.error


@pytest.mark.parametrize("other", ["/p/bambino", "/p", "/wall"])
def test_a_followed_page_that_gives_way_to_another_changes_nothing(world, site, other):
    world.apply(
        ONCE
        + "items: a\nfields: {link: '@href'}\nfollow: {from: link, product: true}\nwatch: [price]"
    )
    site["/p/barista"] = machine()
    site["/p/bambino"], site["/p"] = machine("Bambino", "B-2", "299"), machine(price="5")
    change(world, "<a href=/p/barista>Barista</a>")
    site["/p/barista"] = GONE if other == "/wall" else redirect(other)
    run = world.run()
    assert (run.changes, world.items()[0]["price"]["amount"]) == ((), "649")
    assert "It gave a" in run.warnings[0]
