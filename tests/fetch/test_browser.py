"""Reading pages in real Chromium."""

import itertools
import tempfile
import threading
from pathlib import Path

import psutil
import pytest

from scrapline.fetch.browser import source
from scrapline.fetch.chromium import LAMBDA_FLAGS
from tests.support.site import Reply

LATE = """<div id="app">Loading…</div><script>
setTimeout(() => fetch("/data").then(r => r.text()).then(t => app.innerHTML = t), 300)</script>"""


def browsers():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.is_running() and "chrom" in child.name()]


@pytest.mark.parametrize("yaml", ["fields: {v: b}", "fields: {v: '#app'}", ""])
def test_auto_starts_the_browser_for_a_page_that_needs_it(scrape, site, yaml):
    site["/"], site["/data"] = LATE, "<b>Rendered</b>"
    result = scrape(yaml)
    assert (result.fetched_with, [*result.items[0].values()]) == ("browser", ["Rendered"])


def test_auto_does_without_it_otherwise_and_remembers(world, site):
    site["/"], site["/app"], site["/data"] = (
        "<b>Plain</b><script>1</script>",
        LATE,
        "<b>Rendered</b>",
    )
    world.apply("name: plain\nfields: {v: b}\n---\nurl: SITE/app\nfields: {v: b}")
    assert [world.run(name).fetched_with for name in ("plain", "s", "s")] == [
        "http",
        "browser",
        "browser",
    ]
    assert len(site.hits("/app")) == 3


@pytest.mark.parametrize("flags", ["", LAMBDA_FLAGS])
def test_it_works_and_leaves_nothing_with_either_set_of_flags(scrape, site, monkeypatch, flags):
    monkeypatch.setenv("SCRAPLINE_CHROMIUM_FLAGS", flags)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := Path(tempfile.mkdtemp())))
    site["/"] = Reply("<table id=t><tr><td>cell</table>", 200, {"Set-Cookie": "a=1"})
    for _ in range(2):
        assert scrape("browser: true\nfields: {v: '#t > tbody > tr > td'}").items == [{"v": "cell"}]
    assert [request.headers["Cookie"] for request in site.hits()] == [None, None]
    assert browsers() == []
    scratch.rmdir()


@pytest.mark.parametrize(
    "page",
    [
        "<script>while (true) {}</script>",
        "<p>x</p><script>setTimeout(() => { while (true) {} }, 50)</script>",
    ],
)
def test_a_page_that_never_finishes_times_out_and_the_next_run_works(scrape, site, page):
    site["/stuck"] = page
    assert (
        scrape("url: SITE/stuck\nbrowser: true\ntimeout: 3s\nfields: {v: b}").error.code
        == "timeout"
    )
    assert browsers() == []
    assert scrape("browser: true").items == [{"text": "Hello"}]


def test_a_failure_keeps_the_page_and_a_screenshot(scrape, site):
    site["/"] = "<p class=price-now>1</p><script>1</script>"
    result = scrape("fields: {v: .price}")
    assert "p.price-now" in str(result.error)
    page, screenshot = result.snapshots
    assert screenshot.body.startswith(b"\x89PNG")
    assert b"price-now" in page.body


def test_steps(scrape, site):
    site["/form"] = """<select id=s><option value=a>A<option value=b>Bee</select>
    <input id=q><div style="height:4000px"></div><script>
    q.onkeydown = e => { if (e.key == "Enter") onscroll = () =>
      document.body.innerHTML += `<b class=done>${s.value}${q.value}</b>` }</script>"""
    result = scrape("""
        steps:
          - goto: /form
          - {click: .banner, optional: true}
          - select: {"#s": Bee}
          - fill: {"#q": 007}
          - press: Enter
          - wait: 10ms
          - scroll: bottom
          - wait: .done
        fields: {v: b}
    """)
    assert result.items == [{"v": "b007"}]


def test_a_step_that_cannot_be_done_is_named(scrape):
    assert "Step 1 (click)" in str(scrape("timeout: 10s\nsteps: [{click: .gone}]").error)


def test_a_secret_is_not_typed_into_another_origins_form(scrape, site, other_site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    monkeypatch.setenv("SCRAPLINE_SECRET_P", "hunter2")
    site["/"], other_site["/"] = Reply("", 302, {"Location": other_site.url}), "<input>"
    assert scrape("steps: [{fill: {input: '${secret:P}'}}]").error.code == "secret_leak"


@pytest.mark.parametrize("assign", ["+=", "="])
def test_clicking_for_more_whether_it_adds_or_replaces(scrape, site, assign):
    site["/more"] = lambda request: f"<li>{request.query['n']}</li>"
    site["/"] = f"""<ul id=list><li>1</ul><button>More</button><script>let n = 1
    document.querySelector("button").onclick = async e => {{
      list.innerHTML {assign} await (await fetch("/more?n=" + ++n)).text()
      e.target.disabled = n == 3 }}</script>"""
    result = scrape("items: li\npages: {click: button}")
    assert ([item["text"] for item in result.items], result.pages, result.coverage.reach) == (
        ["1", "2", "3"],
        3,
        "whole",
    )


def test_nothing_in_a_page_gets_past_the_guard(scrape, site, other_site):
    there = other_site.url
    site["/hop"] = Reply("", 302, {"Location": there})
    site["/worker.js"] = Reply(f'fetch("{there}")', 200, {"Content-Type": "text/javascript"})
    site["/"] = f"""<img src="{there}"><img src="/hop"><iframe src="{there}"></iframe><script>
    new SharedWorker("/worker.js"); new WebSocket("{there.replace("http", "ws")}").onclose = () =>
      fetch("{there}").catch(() => document.body.innerHTML += "<b>done</b>")</script>"""
    assert scrape("browser: true\nfields: {v: b}").items == [{"v": "done"}]
    assert other_site.log == []


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply("", 404), "not_found"),
        (Reply("<p>No</p>", 403), "blocked"),
        ("<p>Verify you are human</p>", "blocked"),
    ],
)
def test_a_refusal_reads_the_same_as_by_http(scrape, site, reply, code):
    site["/"] = reply
    assert scrape("browser: true").error.code == scrape("browser: false").error.code == code


def test_a_numbered_page_whose_data_fails_is_lost_not_empty(scrape, site):
    site["/"] = LATE.replace('"/data"', '"/data" + location.search')
    site["/data"] = lambda request: Reply("", 500) if request.query else "<li>1</li>"
    assert scrape("browser: true\nitems: li\npages: {param: page}").coverage.reach == "broken"


def test_a_price_of_zero_is_waited_out(scrape, site):
    site["/"], site["/data"] = LATE.replace("Loading…", "$0.00"), "$5"
    assert scrape("fields: {p: {from: '#app', type: money}}").items[0]["p"]["amount"] == "5"


def test_a_secret_does_not_leave_in_a_referer(scrape, site, other_site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    monkeypatch.setenv("SCRAPLINE_SECRET_K", "hunter2")
    site["/"] = f'<meta name=referrer content=unsafe-url><script src="{other_site.url}"></script>x'
    assert scrape("url: SITE/?k=${secret:K}\nbrowser: true").error is None
    assert "hunter2" not in str([request.headers.items() for request in other_site.log])


def test_numbered_pages_go_on_from_where_the_steps_ended(scrape, site):
    site["/list"] = lambda request: f"<li>{min(int(request.query.get('p', 1)), 2)}</li>"
    result = scrape("steps: [{goto: /list}]\nitems: li\npages: {param: p}")
    assert result.items == [{"text": "1"}, {"text": "2"}]


def test_a_button_may_come_back_late_and_be_disabled_by_its_class(scrape, site):
    site["/"] = """<ul id=list><li>1</ul><a id=more>More</a><script>let n = 1
    more.onclick = () => {
      list.innerHTML += `<li>${++n}`; more.hidden = true
      if (n == 3) more.className = "disabled"
      setTimeout(() => more.hidden = false, 300) }</script>"""
    assert len(scrape("items: li\npages: {click: a}").items) == 3


def test_a_search_that_waits_for_typing_to_stop_is_waited_for(scrape, site):
    site["/"] = """<input id=q><b id=found>all</b><script>
    q.oninput = () => setTimeout(() => found.textContent = q.value, 300)</script>"""
    assert scrape("steps: [{fill: {input: mug}}]\nfields: {v: b}").items == [{"v": "mug"}]


def test_images_fonts_and_video_are_fetched_only_for_steps(scrape, site):
    site[
        "/"
    ] = """<style>@font-face { font-family: a; src: url(/font) } p { font-family: a }</style>
        <video src=/video autoplay muted></video>
        <img src=/mug.png onerror="this.src = '/none.png'" onload="out.textContent = 'Mug'">
        <p id=out>"""
    site["/mug.png"] = Reply(
        '<svg xmlns="http://www.w3.org/2000/svg"/>', 200, {"Content-Type": "image/svg+xml"}
    )
    keys = "browser: true\nfields: {name: p, image: img @src}\n"
    wanted = [{"name": "Mug", "image": f"{site.url}/mug.png"}]
    assert scrape(keys).items == wanted
    assert {request.path for request in site.log} <= {"/", "/robots.txt", "/favicon.ico"}
    assert scrape(f"{keys}steps: [{{scroll: 1}}]").items == wanted
    assert site.hits("/mug.png")


def test_a_value_that_arrives_while_the_page_is_being_read_is_not_missed(scrape, site, monkeypatch):
    site["/"] = """<b>10</b><script>fetch("/price").then(r => r.text())
        .then(price => document.querySelector("b").textContent = price)</script>"""
    answer, looks, flattened = threading.Event(), itertools.count(1), source.flattened
    site["/price"] = lambda _: answer.wait(20) and "12"

    def slowly(frame):
        if next(looks) == 3:  # by which the old price has been seen to be steady
            answer.set()
            frame.wait_for_selector("text=12")
            frame.wait_for_load_state("networkidle")
        return flattened(frame)

    monkeypatch.setattr(source, "flattened", slowly)
    assert scrape("browser: true\nfields: {price: b}").items == [{"price": "12"}]


def test_a_page_has_a_moment_to_show_what_it_fetched(scrape, site):
    site["/"] = """<b>10</b><script>fetch("/price").then(r => r.text()).then(price =>
        setTimeout(() => document.querySelector("b").textContent = price, 70))</script>"""
    site["/price"] = "12"
    assert scrape("browser: true\nfields: {price: b}").items == [{"price": "12"}]
