"""Logging in only when the session has lapsed, and never so often as to lock the account."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrapline.domain.errors import BadInputError
from tests.support.portal import BY_TOKEN, FORM, IN_BROWSER, Portal
from tests.support.site import Reply, redirect
from tests.support.watching import HOOK, told
from tests.support.world import eventually

BALANCE = IN_BROWSER + HOOK + "fields: {balance: b}\n"
BY_FORM = """url: SITE/account
login:
  url: SITE/enter
  headers: {Content-Type: application/x-www-form-urlencoded}
  body: {user: me, password: "${secret:PASSWORD}"}
"""


@pytest.fixture
def portal(site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_PASSWORD", "hunter2")
    return Portal(site)


def everything_stored(world, home):
    names = [name for name in world.db.raw.list_collection_names() if "system." not in name]
    files = [gzip.decompress(file.read_bytes()) for file in home.glob("snapshots/*/*")]
    return str([files, world.items(), *(list(world.db.raw[name].find()) for name in names)])


def test_a_day_with_one_login_then_a_lapse_then_a_changed_password(
    world, portal, home, monkeypatch
):
    world.apply(BALANCE)
    runs = [world.run() for _ in range(24)]
    assert [(run.outcome, run.fetched_with) for run in runs] == [("ok", "browser")] + [
        ("ok", "http")
    ] * 23
    assert portal.attempts == 1

    portal.sessions.clear()
    assert (world.run().outcome, world.run().fetched_with, portal.attempts) == ("ok", "http", 2)

    portal.password = "new-password"
    portal.sessions.clear()
    for run in (world.run(), world.run(), world.run()):
        assert (run.error_code, run.verdict) == ("login", "dead")
        assert run.error.startswith("The login failed. The site shows its form again.")
    assert (portal.attempts, told(world)) == (3, [("failing",)])

    monkeypatch.setenv("SCRAPLINE_SECRET_PASSWORD", "new-password")
    assert (world.run().outcome, portal.attempts, told(world)) == ("ok", 4, [("recovered",)])
    stored = everything_stored(world, home)
    assert not any(
        secret in stored
        for secret in ("hunter2", "new-password", "Wrong.", "Welcome", *portal.issued)
    )


def test_a_token_api_with_offsets(world, portal, home):
    world.apply(BY_TOKEN)
    assert [world.run().item_count for _ in range(3)] == [5, 5, 5]
    portal.sessions.clear()
    assert (world.run().item_count, portal.attempts) == (5, 2)
    assert not any(token in everything_stored(world, home) for token in portal.issued)


def test_each_refusal_makes_the_wait_longer(world, portal):
    portal.password = "another"
    world.apply(BY_TOKEN)
    attempts = []
    for minutes in (0, 29, 2, 110, 11, 470, 11):
        world.pass_time(minutes=minutes)
        assert world.run().error.startswith("The login failed. The site answered 401")
        attempts.append(portal.attempts)
    assert attempts == [1, 1, 2, 2, 3, 3, 4]


def test_a_site_that_is_down_has_refused_nothing(world, portal, site):
    working, site["/token"] = site.pages["/token"], Reply("", 503)
    world.apply(BY_TOKEN)
    assert (world.run().error_code, world.runs()[0].verdict) == ("http_status", "retry")
    site["/token"] = working
    assert world.run().outcome == "ok"


@pytest.mark.parametrize("stranger", [Reply("", 401), Reply("", 403), redirect("/login"), FORM])
def test_a_text_watch_never_takes_the_login_page_for_a_change(world, portal, stranger):
    portal.stranger = stranger
    world.apply(BY_FORM + HOOK)
    world.run()
    portal.sessions.clear()
    assert (world.run().outcome, portal.attempts, told(world)) == ("ok", 2, [])


def test_a_page_that_stops_matching_gets_one_login_and_then_a_wait(world, portal, site):
    portal.stranger = "<p>Prices are for members"
    world.apply(BY_FORM + "fields: {balance: b}")
    world.run()
    portal.sessions.clear()
    assert (world.run().outcome, portal.attempts) == ("ok", 2)
    working, site["/account"] = site.pages["/account"], "<i>Redesigned</i>"
    errors = [world.run().error for _ in range(3)]
    assert portal.attempts == 3
    assert all("'b' matched nothing" in error for error in errors)
    site["/account"] = working
    assert (world.run().outcome, portal.attempts) == ("ok", 3)


def test_scraps_that_share_a_login_make_it_once(world, portal, site):
    token = site.pages["/token"]
    site["/token"] = lambda request: site.held(token(request))(request)
    world.apply(f"name: a\n{BY_TOKEN}---\nname: b\n{BY_TOKEN}")
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(world.run, name) for name in "ab"]
        eventually(lambda: world.db.scraps.count_documents({"lease.owner": {"$exists": True}}) == 2)
        site.arrived.wait()
        site.released.set()
        assert ([run.result().item_count for run in runs], portal.attempts) == ([5, 5], 1)


def test_local_storage_is_saved_for_the_browser(world, site):
    site["/login"] = "<button onclick=\"localStorage.token = 'abc12345xyz'\">Go</button>"
    site["/"] = "<script>if (localStorage.token) document.write('<b>In</b>')</script>"
    world.apply("browser: true\nfields: {v: b}\nlogin: {url: SITE/login, steps: [{click: button}]}")
    assert [world.run().outcome, world.run().outcome, len(site.hits("/login"))] == ["ok", "ok", 1]


def test_pages_that_are_followed_may_be_the_ones_that_need_it(world, portal, site):
    site["/"] = "<li><a href=/account>1</a>"
    listing = "items: li\nfields: {n: a, link: a @href}\nfollow: {from: link, fields: {v: b}}"
    world.apply(BY_FORM.replace("SITE/account", "SITE/") + listing)
    world.run()
    portal.sessions.clear()
    site["/"] = "<li><a href=/account>1</a><li><a href=/account?2>2</a>"
    assert ([change.item["v"] for change in world.run().changes], portal.attempts) == (["240"], 2)


def test_apply_makes_the_key_once_and_a_lost_key_costs_one_login(world, portal, home):
    key = home / "secrets/_LOGIN_KEY"
    world.apply(BY_TOKEN, dry_run=True)
    assert not key.exists()
    world.apply(BY_TOKEN)
    world.run()
    world.apply(BY_TOKEN + "every: daily")
    assert (world.run().outcome, portal.attempts) == ("ok", 1)
    key.unlink()
    assert "Apply this scrap again" in world.run().error
    world.apply(BY_TOKEN)
    assert (world.run().outcome, portal.attempts) == ("ok", 2)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("${secret:PASSWORD}", "hunter2", "is a credential"),
        ("${login:token}", "${login:tokn}", "Did you mean 'token'"),
        ("${secret:PASSWORD}", "${secret:_LOGIN_KEY}", "Scrapline's own"),
        ("  fields:", "  steps: [{click: a}]\n  fields:", "Keep one"),
    ],
)
def test_a_login_that_cannot_work_is_refused(world, old, new, words):
    with pytest.raises(BadInputError, match=words):
        world.apply(BY_TOKEN.replace(old, new))


def test_one_page_that_needs_it_among_public_ones_renews_the_login(world, portal, site):
    site["/"], site["/public"] = "<li><a href=/public>1</a>", "<b>1</b>"
    listing = "items: li\nfields: {link: a @href}\nfollow: {from: link, fields: {v: b}}"
    world.apply(BY_FORM.replace("SITE/account", "SITE/") + listing)
    world.run()
    portal.sessions.clear()
    site["/"] = "<li><a href=/public>1</a><li><a href=/account>2</a>"
    assert [change.item["v"] for change in world.run().changes] == ["240"]


def test_a_login_page_with_no_password_box_is_known_by_its_address(world, portal, site):
    portal.stranger, site["/users/sign_in"] = redirect("/users/sign_in"), "Your email <input>"
    world.apply(BY_FORM + HOOK)
    world.run()
    portal.sessions.clear()
    assert (world.run().outcome, portal.attempts, told(world)) == ("ok", 2, [])


def test_a_broken_scrap_does_not_keep_replacing_a_login_that_it_shares(world, portal):
    world.apply(f"name: a\n{BY_FORM}fields: {{v: b}}\n---\nname: b\n{BY_FORM}fields: {{v: .gone}}")
    outcomes = [world.run(name).outcome for name in "ab" * 5]
    assert (outcomes, portal.attempts) == (["ok", "failed"] * 5, 2)


def test_a_cookie_that_the_login_did_not_set_masks_nothing(world, portal, site):
    site["/account"] = Reply("<p>TND-2026-002", 200, {"Set-Cookie": "last_viewed=TND-2026-002"})
    world.apply(BY_FORM)
    assert [world.run().changes, world.run().changes] == [(), ()]
    assert world.items() == [{"text": "TND-2026-002"}]
