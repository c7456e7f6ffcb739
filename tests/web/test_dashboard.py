"""The dashboard in real Chromium, and its API, served by the real command."""

import re
from contextlib import closing

import jsonschema
import pytest
import urllib3
from openapi_spec_validator import validate
from playwright.sync_api import expect

from scrapline.domain.deadline import Deadline
from scrapline.manage import control
from scrapline.scraping.sources.browser.launch import launched
from tests.support.mongod import Mongod
from tests.support.world import eventually

NASTY = "<img src=x onerror=alert(1)>"
NAME = "mugs/50% off?"
PATH = "scraps/mugs%2F50%25%20off%3F"
LISTING = f"""name: {NAME}
items: $[*]
key: name
fields: {{name: $.name, price: {{from: $.price, type: money}}, link: $.link}}
notify: [{{webhook: SITE/hook}}]
retry: {{attempts: 1}}
every: weekly
"""


@pytest.fixture
def serve(spawn):
    return lambda *options: re.search(
        r"http://\S+$", spawn("ui", "--port", 0, *options).stdout.readline()
    )[0]


@pytest.fixture
def url(db, serve):
    return serve()


@pytest.fixture
def tab(url):
    with launched(Deadline(170)) as browser:
        page, errors = browser.new_page(base_url=url), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on(
            "request", lambda request: request.url.startswith(url) or errors.append(request.url)
        )
        expect.set_options(timeout=30_000)
        yield page
        assert errors == []


@pytest.fixture
def mugs(world, site):
    world.apply(LISTING)
    for price in ("€10", "€8"):
        site["/"] = [
            {"name": NASTY, "price": price, "link": "javascript:alert(1)"},
            {"name": "Plain", "price": "€9", "link": site.url},
        ]
        run = world.run(NAME)
    return run


def call(url, method="GET", **options):
    return urllib3.request(method, url, redirect=False, retries=False, timeout=60, **options)


def test_from_the_overview_to_a_scrap_its_history_and_a_run(tab, world, mugs):
    world.apply("name: zebra\nurl: SITE/missing")
    world.run("zebra")
    tab.goto("/")
    expect(tab.get_by_role("alert")).to_contain_text("No tick has run yet")
    expect(tab.locator(".scraps tbody a")).to_have_text(["zebra", NAME])
    tab.get_by_label("Search scraps").fill("50%")
    tab.keyboard.press("Enter")
    expect(tab.locator(".scraps tbody a")).to_have_text([NAME])
    tab.get_by_role("link", name=NAME).click()
    for order in ([NASTY, "Plain"], ["Plain", NASTY]):
        tab.get_by_role("link", name="price").click()
        expect(tab.locator("#items td:first-child")).to_have_text(order)
    tab.get_by_label(f"History of {NASTY}").click()
    expect(tab.locator("figcaption")).to_contain_text("lowest 8 EUR · highest 10 EUR")
    assert tab.locator("main img, a[href^=javascript]").count() == 0
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").first.click()
    assert b'"Plain","9","EUR"' in download.value.path().read_bytes()
    tab.get_by_role("link", name="Changes").click()
    expect(tab.locator(".change")).to_contain_text("10 EUR → 8 EUR −20%")
    tab.locator("header time").click()
    expect(tab.get_by_label("Deliveries")).to_contain_text("pending")


def test_the_overview_warns_of_a_database_that_is_filling_up(url, world):
    world.db.raw.ballast.insert_one({"bytes": bytes(2**20)})
    assert b"filling up" not in call(url).data
    control.limits(world.db, database_mb=1)
    assert b"filling up" in call(url).data


def test_the_buttons(tab, world, site, mugs):
    site["/"] = []
    world.run(NAME)
    tab.goto(PATH)
    for button, done in (
        ("Pause", lambda scrap: scrap.mode == "paused"),
        ("Resume", lambda scrap: scrap.mode == "active"),
        ("Run now", lambda scrap: scrap.request.trigger == "manual"),
        ("Redrive", lambda scrap: scrap.request.trigger == "redrive"),
        ("Accept", lambda scrap: scrap.accept),
    ):
        with tab.expect_navigation():
            tab.get_by_role("button", name=button).click()
        assert done(world.scrap(NAME))


def test_a_text_diff_and_a_failures_evidence(world, site, url):
    world.apply("browser: true\nexpect: {contains: days}")
    for page in (
        "<p>Free for 30 days</p>",
        "<p>Free for 14 days</p>",
        "<p>Verify you are human</p><script>1</script>",
    ):
        site["/"] = page
        run = world.run()
    assert re.search(r"<del>30</del>\s*<ins>14</ins>", call(f"{url}changes").data.decode())
    assert b"&lt;script&gt;1" in call(f"{url}runs/{run.id}").data
    media = [
        call(f"{url}runs/{key}").headers["Content-Type"].partition(";")[0] for key in run.evidence
    ]
    assert media == ["text/plain", "image/png"]


def test_add_by_url(tab, world, shop):
    tab.goto("/")
    tab.get_by_role("link", name="Add a scrap").click()
    tab.get_by_label("The address").fill(f"{shop.url}/beans")
    tab.keyboard.press("Enter")
    expect(tab.locator("#preview")).to_contain_text("Ethiopia Guji")
    editor = tab.get_by_label("YAML")
    found = editor.input_value()
    editor.fill(found.replace("every", "evry"))
    expect(tab.locator("#errors")).to_contain_text(re.compile("Line 3.*Did you mean 'every'", re.S))
    editor.fill(found.replace("title:", "coffee:"))
    expect(tab.locator("#preview th").first).to_have_text("coffee")
    expect(tab.locator("#errors")).to_be_empty()
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    world.tick()
    assert len(world.items("beans")) == 10


def test_saving_never_replaces_a_scrap_or_loses_the_text(url, world):
    world.apply()
    answer = call(f"{url}add/save", "POST", body="yaml=name: s%0Aurl: typed.example")
    assert (answer.status, b"typed.example" in answer.data) == (400, True)
    assert world.scrap().spec.host == "127.0.0.1"


def test_every_endpoint_answers_as_its_openapi_document_says(url, world, mugs):
    document = call(f"{url}api/openapi.json").json()
    validate(document)
    for path, operations in document["paths"].items():
        ((method, operation),) = operations.items()
        answer = call(
            f"{url}{path[1:]}?scraps=*".format(name=PATH.partition("/")[2], id=mugs.id),
            method.upper(),
        )
        schema = operation["responses"][str(answer.status)]["content"]["application/json"]["schema"]
        jsonschema.validate(answer.json(), schema | {"components": document["components"]})
        assert answer.json()
    assert call(f"{url}api/{PATH}/run", "POST").status == 202
    assert [run.trigger for run in world.tick()] == ["manual"]


def test_other_origins_and_hosts_are_refused(url, world, site):
    world.apply()
    for path in ("scraps/s/pause", "api/scraps/s/run", "add", "add/preview"):
        for header in (
            {"Origin": "https://evil.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert call(url + path, "POST", headers=header, body=f"url={site.url}").status == 403
    assert (world.scrap().rev, site.log) == (1, [])
    assert call(url, headers={"Host": "evil.example"}).status == 400
    assert "default-src 'none'" in call(url).headers["Content-Security-Policy"]


def test_bad_requests_get_a_4xx_with_the_cause(url, world):
    world.apply()
    control.pause(world.db, "s")
    for method, path, status, cause in (
        ("GET", "?page=x", 400, "whole number"),
        ("GET", "?q=%00(%ff", 200, "No scrap matches"),
        ("GET", "scraps/%00", 404, "no scrap named"),
        ("GET", "scraps/s?sort=x", 400, "no field"),
        ("GET", "runs/x/..%2Fsecrets", 404, "no run"),
        ("POST", "scraps/s/redrive", 400, "no dead fire"),
        ("GET", "api/scraps?limit=0", 400, "from 1 to"),
        ("GET", "api/changes?since=then", 400, "not a time"),
        ("GET", "api/scraps/s/run", 405, "method"),
    ):
        answer = call(url + path, method)
        assert (path, answer.status, cause in answer.data.decode()) == (path, status, True)


def test_a_token_is_needed_beyond_loopback_and_is_then_checked(cli, db, serve, monkeypatch):
    assert "SCRAPLINE_UI_TOKEN" in cli("ui", "--host", "0.0.0.0", status=2).stderr
    monkeypatch.setenv("SCRAPLINE_UI_TOKEN", token := "a-token-of-some-length")
    url = serve()
    assert [
        call(f"{url}api/scraps", headers={"Authorization": f"Bearer {t}"}).status
        for t in ("x", token)
    ] == [401, 200]
    assert call(f"{url}login", "POST", body="token=x").status == 401
    cookie = (
        call(f"{url}login", "POST", body=f"token={token}").headers["Set-Cookie"].partition(";")[0]
    )
    assert [call(url, headers=headers).status for headers in ({}, {"Cookie": cookie})] == [401, 200]


def test_an_unreachable_database_gets_a_page_that_says_so(serve, tmp_path, monkeypatch):
    with closing(Mongod(tmp_path / "db")) as mongod:
        monkeypatch.setenv("SCRAPLINE_MONGODB_URI", mongod.uri)
    answer = call(serve())
    assert (answer.status, b"The database cannot be reached" in answer.data) == (503, True)


def test_what_is_typed_before_the_editors_script_loads_is_previewed(tab, shop):
    tab.goto("/add")
    held = []
    tab.route("**/editor.js", lambda route: held.append(route))
    tab.get_by_label("The address").fill(f"{shop.url}/beans")
    tab.keyboard.press("Enter")
    tab.get_by_label("YAML").fill("name: s\nurll: x")
    eventually(lambda: tab.title() and held)[0].continue_()
    expect(tab.locator("#errors")).to_contain_text("Did you mean 'url'")
