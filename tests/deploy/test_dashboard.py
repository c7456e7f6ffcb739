"""The built dashboard function, given a Function URL's events."""

import html
import json
import re
from contextlib import ExitStack

import feedparser
import pytest
import urllib3

from scrapline.demo.files import xlsx
from scrapline.manage import shares
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.web.app import dashboard
from tests.deploy.function_url import Browser
from tests.deploy.stack import Stack
from tests.deploy.template import Template
from tests.support.site import Reply

TOKEN = "a-token-of-some-length"


@pytest.fixture
def stack(db, mongod, template, built, image, tmp_path):
    artifacts = {"ScrapeFunction": image, "LightFunction": image}
    for name in ("TickFunction", "NotifyFunction", "DashboardFunction"):
        artifacts[name] = image.with_zip(built / name, built / "CoreLayer/python")
    with ExitStack() as running:
        yield Stack(running, Template(template.raw, Dashboard="true"), artifacts, mongod, tmp_path)


def store_token(stack, token=TOKEN):
    stack.client("ssm").put_parameter(
        Name="/scrapline/dashboard-token", Value=token, Type="SecureString", Overwrite=True
    )


def draft_in(answer):
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*?)</textarea>", answer.text, re.S)[1])


def test_it_serves_nothing_without_a_token_and_no_route_without_a_session(stack, world):
    world.apply()
    browser, untouched = Browser(stack), world.scrap()
    assert (browser.get("/login").status, browser.get("/static/style.css").status) == (503, 503)
    store_token(stack, "short")
    assert "will not start without a token" in browser.get("/").text

    store_token(stack)
    stack.start("DashboardFunction")
    routes = dashboard(Runtime(Settings.chosen()), None, []).routes
    public = ("/login", "/static", "/shared/{rest:path}")
    guarded = [route for route in routes if route.path not in public]
    assert len(guarded) > 50
    browser.cookies["scrapline_session"] = "scrapline_session=forged.cookie"
    for route in guarded:
        for method in route.methods - {"HEAD"}:
            assert browser.send(method, re.sub(r"{.*?}", "s", route.path)).status == 401, route
    assert browser.get("/static/../../app.py").status == 401
    assert world.scrap().rev == untouched.rev
    assert [browser.post("/login", token="x").status for _ in range(5)] == [401] * 5
    assert world.db.guesses.find_one()["_id"] == "203.0.113.7"


def test_its_main_job(stack, world, site, inbox):
    store_token(stack)
    browser = Browser(stack)
    signed_in = browser.post("/login", token=TOKEN, then="/add")
    assert (signed_in.status, signed_in.headers["location"]) == (303, "/add")
    assert "Secure" in signed_in.cookies[0]
    assert "default-src 'none'" in browser.get("/").headers["content-security-policy"]
    assert browser.send("POST", "/add", origin="https://evil.example").status == 403

    product = {
        "@type": "Product",
        "name": "Mug",
        "offers": {"price": "PRICE", "priceCurrency": "EUR"},
    }
    page = f'<script type="application/ld+json">{json.dumps(product)}</script><h1>Mug</h1><p>€PRICE'
    site["/mug"] = page.replace("PRICE", "10.00")
    draft = draft_in(browser.post("/add", url=f"{site.url}/mug"))
    for change in (
        {"do": "set-name", "name": "shop/mug"},
        {"do": "add-alert", "rule": "price < {number}", "value": "9"},
        {"do": "add-channel", "service": "APPRISE", "APPRISE.address": inbox.url},
    ):
        draft = draft_in(browser.post("/add/change", yaml=draft, **change))
    channel = json.dumps(re.search(r"\${secret:\w+}", draft)[0])
    assert (
        "was sent"
        in browser.post("/add/change", yaml=draft, do="test-channel", channel=channel).text
    )
    assert "10.00 EUR" in browser.post("/add/preview", yaml=draft).text
    spots = json.loads(browser.post("/add/picture", yaml=draft).body)["spots"]
    assert [spot["text"] for spot in spots] == ["Mug", "€10.00"]
    click = {"field": "cost", "value": spots[1]["text"], "clicked": spots[1]["element"]}
    assert "10.00" in json.loads(browser.post("/add/pick", yaml=draft, **click).body)["values"]
    assert browser.post("/add/save", yaml=draft).headers["location"] == "/scraps/shop%2Fmug"

    for price in ("10.00", "8.00"):
        site["/mug"] = page.replace("PRICE", price)
        browser.post("/scraps/shop%2Fmug/run")
        stack.tick()
    stack.tick()
    assert "lowest <b>8.00 EUR" in browser.get("/scraps/shop%2Fmug").text
    assert "https://board.example/scraps/shop%2Fmug" in inbox[-1].get_body(["html"]).get_content()
    past = browser.post("/add/past", yaml=draft.replace("< 9", "< 5"), editing="shop/mug")
    assert "would have alerted <b>0 times" in past.text

    scrap = "/scraps/shop%2Fmug"
    moved = re.search(r"diff\?to=(\w+)", browser.get(f"{scrap}/versions").text)[1]
    assert "<del>10.00 EUR</del>" in browser.get(f"{scrap}/diff?to={moved}&view=sides").text
    assert browser.get(f"{scrap}/versions/{moved}/page").text == page.replace("PRICE", "8.00")
    assert "8.00 EUR" in browser.get("/changes?q=mug").text
    assert "would have gone" in browser.post(f"{scrap}/ignore", run_id=moved, field="sku").text
    assert "/changes.atom" in browser.post("/links/new", scraps="shop/*").text
    assert "There are none" in browser.get("/removed").text
    tried = browser.send("POST", "/api/try", json.dumps({"url": f"{site.url}/mug"}).encode())
    assert json.loads(tried.body)["kind"] == "product"
    assert "Spec" in json.loads(browser.get("/api/openapi.json").body)["components"]["schemas"]

    site["/mug"] = Reply("<p>We have closed down.</p>", 404)
    run = stack.invoke("ScrapeFunction", {"scrap": "shop/mug"})
    assert "We have closed down." in browser.get(f"/runs/{run['run_id']}").text
    browser.post("/logout")
    assert browser.get("/").status == 401

    assert stack.forbidden_calls() == []
    used = {action for function, action, _ in stack.calls() if function == "DashboardFunction"}
    assert used == {"ssm:GetParameter", "ssm:PutParameter", "s3:GetObject", "lambda:InvokeFunction"}
    log = stack.sandboxes["DashboardFunction"].log
    assert TOKEN not in log
    assert inbox.url not in log


def test_it_serves_a_shared_feed_and_csv_with_no_sign_in(stack, world, site):
    store_token(stack)
    world.apply("fields: {price: {from: p, type: money}}")
    for price in ("€10", "€8"):
        site["/"] = f"<p>{price}</p>"
        world.run()
    link, browser = shares.create(world.db, "s", None), Browser(stack)
    feed = feedparser.parse(browser.get(link.feed).body)
    assert not feed.bozo
    assert [entry.title for entry in feed.entries] == ["s: price 10 → 8 EUR (−20%)"]
    assert browser.get(link.csv).text.splitlines()[1] == '"8","EUR"'
    shares.revoke(world.db, link.id)
    assert [browser.get(path).status for path in (link.feed, link.csv)] == [404, 404]
    assert link.feed.split("/")[2] not in stack.sandboxes["DashboardFunction"].log


def test_an_export_that_is_too_large_for_a_reply_comes_from_the_bucket(stack, world, site):
    store_token(stack)
    world.apply("items: $[*]\nkey: n\npages: {param: p, max: 2}")
    site["/"] = lambda request: [
        {"n": f"{request.query.get('p')}-{n}", "text": "x" * 1400} for n in range(2500)
    ]
    assert world.run().item_count == 5000
    answer = Browser(stack).send(
        "GET", "/scraps/s/export/items.csv", authorization=f"Bearer {TOKEN}"
    )
    assert (answer.status, "X-Amz-Signature" in answer.headers["location"]) == (303, True)
    assert stack.forbidden_calls() == []
    file = urllib3.request("GET", answer.headers["location"])
    assert len(file.data.splitlines()) == 5001
    assert "s-items.csv" in file.headers["Content-Disposition"]


def test_a_workbook_of_addresses_is_added_and_compared(stack, world, site):
    store_token(stack)
    browser = Browser(stack)
    browser.post("/login", token=TOKEN)
    site["/mug"] = (
        "<title>Mug</title><h1>Mug</h1><p class=price>€10.00</p><button>Add to cart</button>"
    )
    sheet = xlsx([["Name", "Acme"], ["Mug", f"{site.url}/mug"]])
    listed = browser.send("POST", "/add/many?file=rivals.xlsx", sheet)
    row = html.unescape(re.search(r"data-row='(.*?)'", listed.text)[1])
    added = browser.post("/add/many/one", yaml=f"{draft_in(listed)}\ntags: [rivals]", row=row)
    name = json.loads(added.body)["name"]
    assert stack.invoke("ScrapeFunction", {"scrap": name})["outcome"] == "ok"
    assert "10.00" in browser.get("/api/compare?tag=rivals&by=our_name").text
    assert stack.forbidden_calls() == []
