"""Reading pages by HTTP, from real servers on loopback."""

import gzip
import json
import ssl
import time
from contextlib import closing

import brotli
import pytest
import trustme

from scrapline.domain import limits
from scrapline.fetch.net import http
from tests.support.site import Reply, Site, redirect

TITLE = "fields: {title: h1}\n"
HTML = "<h1>Żółć 5 €</h1>".encode()
SECRET = "hunter2/+ &é"


def rows(*numbers):
    return "".join(f"<li>{number}</li>" for number in numbers)


def texts(result):
    assert result.error is None, result.error
    return "".join(str(next(iter(item.values()))) for item in result.items)


@pytest.mark.parametrize(
    ("body", "coding", "code"),
    [
        (brotli.compress(HTML), "br", None),
        (gzip.compress(HTML, mtime=0), "GZIP", None),
        (HTML, "gzip", "bad_response"),
        (HTML, "snappy", "bad_response"),
        (gzip.compress(HTML, mtime=0)[:-9], "gzip", "bad_response"),
    ],
)
def test_a_body_is_the_text_or_a_named_error(scrape, site, body, coding, code):
    site["/"] = Reply(body, 200, {"Content-Encoding": coding})
    result = scrape(TITLE)
    assert (result.error and result.error.code, result.items) == (
        code,
        [] if code else [{"title": "Żółć 5 €"}],
    )


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 900\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n90\r\n"]
)
def test_a_body_cut_short_is_an_error(scrape, site, framing):
    site["/"] = lambda _: iter([b"HTTP/1.1 200 OK\r\n" + framing + HTML])
    assert "cut short" in str(scrape(TITLE).error)


def test_a_charset_in_the_header_serves_css_and_xpath_alike(scrape, site):
    site["/"] = Reply(
        HTML.decode().encode("cp1250"), 200, {"Content-Type": "text/html; charset=windows-1250"}
    )
    assert scrape("fields: {a: h1, b: 'xpath://h1'}").items == [{"a": "Żółć 5 €", "b": "Żółć 5 €"}]


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_trickle_cannot_outlast_the_timeout(scrape, site, start):
    def trickle():
        yield start
        for _ in range(300):
            time.sleep(0.1)
            yield b"x"

    site["/"] = lambda _: trickle()
    assert scrape("timeout: 1s").error.code == "timeout"


def test_links_resolve_against_the_address_after_a_redirect(scrape, site):
    site["/"], site["/caf%C3%A9/"] = (
        redirect("/café/".encode().decode("latin-1")),
        '<a href="mug">Mug</a>',
    )
    assert scrape("fields: {link: a @href}").items == [{"link": f"{site.url}/caf%C3%A9/mug"}]


def test_a_redirect_loop_ends_at_the_limit(scrape, site):
    site["/"] = redirect("/")
    assert scrape().error.code == "redirects"
    assert len(site.hits()) == limits.REDIRECTS + 1


def test_cookies_last_for_one_run(scrape, site):
    site["/"] = Reply("", 302, {"Location": "/in", "Set-Cookie": "seen=1"})
    site["/in"] = lambda request: f"<h1>{request.headers['Cookie']}</h1>"
    assert texts(scrape(TITLE)) == "seen=1"
    assert texts(scrape(TITLE + "url: SITE/in")) == "None"


def test_the_request_is_as_written_and_honest(scrape, site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_A", 'a"b')
    scrape("body: {q: '${secret:A}', n: 2}\nheaders: {X-Zip: 0123}")
    (request,) = site.hits()
    assert (request.method, json.loads(request.body), request.headers["X-Zip"]) == (
        "POST",
        {"q": 'a"b', "n": 2},
        "0123",
    )
    assert request.headers["User-Agent"].startswith("Scrapline/")


def test_https_checks_the_certificate_against_the_name(scrape, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    with closing(Site(tls=context)) as secure:
        secure["/"] = "<h1>Safe</h1>"
        by_name = f"url: https://localhost:{secure.server_port}/\n{TITLE}"
        assert scrape(by_name).error.code == "tls"
        authority.configure_trust(trusting := ssl.create_default_context())
        monkeypatch.setattr(http, "_trusted", lambda _: trusting)
        assert texts(scrape(by_name)) == "Safe"
        assert scrape(f"url: {secure.url}").error.code == "tls"


def test_a_next_link_that_leads_back_reads_each_page_once(scrape, site):
    site["/"], site["/2"] = rows(1) + '<a href="/2#top">Next</a>', rows(2) + '<a href="/">Next</a>'
    result = scrape("items: li\npages: {next: a}")
    assert (texts(result), result.pages, result.coverage.reach) == ("12", 2, "whole")
    assert len(site.hits()) == len(site.hits("/2")) == 1


@pytest.mark.parametrize("end", ["<p>No results</p>", Reply("", 404), rows(3)])
def test_numbered_pages_end_when_empty_missing_or_repeated(scrape, site, end):
    site["/"] = lambda request: {"1": rows(1, 2), "2": rows(3)}.get(
        request.query.get("page", "1"), end
    )
    result = scrape("url: SITE/?q=a%20b\nitems: li\npages: {param: page}")
    assert (texts(result), result.coverage.reach) == ("123", "whole")
    assert site.log[-1].target == "/?q=a%20b&page=3"


def test_a_cursor_stays_one_value(scrape, site):
    pages = {None: {"rows": [1], "next": "a&b=c"}, "a&b=c": {"rows": [2], "next": None}}
    site["/"] = lambda request: pages[request.query.get("after")]
    assert texts(scrape("items: $.rows\npages: {cursor: $.next, param: after}")) == "12"


def test_robots_txt_is_obeyed_at_every_hop(scrape, site):
    site["/robots.txt"] = "User-agent: *\nDisallow: /\n\nUser-agent: Scrapline\nDisallow: /private"
    site["/"], site["/private"] = redirect("/private"), "<h1>In</h1>"
    error = scrape().error
    assert (error.code, error.permanent, site.hits("/private")) == ("robots", True, [])
    assert texts(scrape("robots: false")) == "In"


def test_an_unreachable_robots_txt_forbids_for_now(scrape, site):
    site["/robots.txt"] = Reply("", 503)
    assert not scrape().error.permanent
    assert site.hits() == []


def test_a_crawl_delay_that_cannot_be_kept_ends_the_listing(scrape, site):
    site["/robots.txt"], site["/"] = (
        "User-agent: *\nCrawl-delay: 600",
        rows(1) + '<a href="/2">Next</a>',
    )
    result = scrape("items: li\npages: {next: a}")
    assert (result.coverage.reach, site.hits("/2")) == ("window", [])
    assert "600 s between pages" in result.warnings[0]


def test_a_validator_is_kept_only_with_a_good_result_for_the_same_spec(world, site):
    def serve(body, tag):
        site["/"] = lambda request: (
            Reply("", 304)
            if request.headers["If-None-Match"] == tag
            else Reply(body, 200, {"ETag": tag})
        )

    world.apply(TITLE)
    serve("<h1>One</h1>", '"1"')
    assert [world.run().item_count for _ in range(2)] == [1, 1]
    serve("<p>Broken</p>", '"2"')
    assert [world.run().outcome for _ in range(2)] == ["failed", "failed"]
    world.apply(TITLE + "expect: {contains: One}")
    world.run()
    assert [request.headers["If-None-Match"] for request in site.hits()] == [
        None,
        '"1"',
        '"1"',
        '"1"',
        None,
    ]


@pytest.mark.parametrize("browser", ["false", "true"])
def test_a_proxy_carries_the_request(scrape, site, other_site, monkeypatch, browser):
    monkeypatch.setenv("SCRAPLINE_SECRET_P", "hunter2")
    other_site["/"] = "<h1>By proxy</h1>"
    proxy = other_site.url.replace("//", "//me:${secret:P}@")
    assert texts(scrape(f"{TITLE}proxy: {proxy}\nbrowser: {browser}")) == "By proxy"
    assert (site.log, other_site.hits()[0].target) == ([], f"{site.url}/")
    assert other_site.hits()[0].headers["Proxy-Authorization"] == "Basic bWU6aHVudGVyMg=="


@pytest.mark.parametrize("browser", ["false", "true"])
def test_the_guard_refuses_a_redirect_to_an_address_that_was_not_typed(
    scrape, site, other_site, browser
):
    site["/"] = redirect(other_site.url)
    for robots in ("true", "false"):
        assert scrape(f"browser: {browser}\nrobots: {robots}").error.code == "refused_address"
    assert other_site.log == []


@pytest.mark.parametrize("browser", ["false", "true"])
@pytest.mark.parametrize("way", ["redirect", "next"])
def test_secrets_stay_with_their_origin(scrape, site, other_site, monkeypatch, browser, way):
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", SECRET)
    other_site["/"] = rows(2)
    yaml = (
        "url: SITE/?k=${secret:KEY}\nheaders: {X-Key: "
        "'${secret:KEY}'}\nitems: li\npages: {next: a}\n"
    )

    def lead_to(url):
        site["/"] = redirect(url) if way == "redirect" else rows(1) + f'<a href="{url}">Next</a>'
        return scrape(f"{yaml}browser: {browser}")

    assert texts(lead_to(other_site.url)).endswith("2")
    assert (site.hits()[0].query["k"], site.hits()[0].headers["X-Key"][:7]) == (SECRET, "hunter2")
    result = lead_to(other_site.url + site.hits()[0].target)
    assert "would send it a secret" in str(result.error or result.warnings)
    assert "hunter2" not in str(
        [(request.target, request.headers.items()) for request in other_site.log]
    )


@pytest.mark.parametrize("status", [200, 500])
def test_a_secret_that_comes_back_is_masked(scrape, site, monkeypatch, status):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", SECRET)
    site["/"] = lambda request: Reply(f"<h1>{request.target} {request.query['k']}</h1>", status)
    result = scrape("url: SITE/?k=${secret:KEY}")
    assert "***" in str(result)
    assert "hunter2" not in str(result)


def test_a_missing_secret_says_how_to_set_it(scrape):
    assert "scrapline secret set KEY" in str(scrape("headers: {X: '${secret:KEY}'}").error)


def test_a_secret_that_an_error_cuts_short_is_masked_too(scrape, site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", "hunter2" * 10)
    site["/"] = f"Invalid key: {'hunter2' * 10}"
    error = str(scrape("headers: {X: '${secret:KEY}'}\nfields: {a: $.a}").error)
    assert "Invalid key: ***" in error


def test_an_https_proxy_in_a_secret_is_not_used_in_the_clear(scrape, other_site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_P", other_site.url.replace("http://", "https://me:pw@"))
    assert (scrape("proxy: ${secret:P}").error.code, other_site.log) == ("bad_request", [])


def test_a_next_page_that_redirects_back_is_partial(scrape, site):
    site["/"], site["/2"] = rows(1) + '<a href="/2">Next</a>', redirect("/")
    result = scrape("items: li\npages: {next: a}")
    assert (texts(result), result.coverage.reach) == ("1", "broken")


def test_an_error_where_a_cursor_leads_is_a_lost_page(scrape, site):
    first = {"rows": [1], "next": "b"}
    for second, partial in (({"error": "Busy"}, "broken"), ({"rows": []}, "whole")):
        site["/"] = lambda request, second=second: second if request.query else first
        assert (
            scrape("items: $.rows[*]\npages: {cursor: $.next, param: c}").coverage.reach == partial
        )


def test_a_next_selector_may_pick_an_icon_in_the_link_and_a_slip_is_warned_of(scrape, site):
    site["/"], site["/2"] = rows(1) + '<a href="/2"><i class="next-icon"></i></a>', rows(2)
    assert texts(scrape("items: li\npages: {next: .next-icon}")) == "12"
    assert "next-icon" in scrape("items: li\npages: {next: .nexticon}").warnings[0]


def test_a_page_number_in_the_body_is_counted_on(scrape, site):
    site["/"] = lambda request: [[7], [8], []][json.loads(request.body)["page"]]
    assert texts(scrape("body: {page: 0}\nitems: $[*]\npages: {param: page}")) == "78"


@pytest.mark.parametrize(
    ("yaml", "sent", "media"),
    [
        (
            "body: {a: true, b: 1.50, c: , d: '${secret:A}'}\n"
            "headers: {Content-Type: application/x-www-form-urlencoded}",
            "a=true&b=1.50&c=&d=%3Ca%26%22",
            "application/x-www-form-urlencoded",
        ),
        ("body: q=${secret:A}", "q=%3Ca%26%22", "application/x-www-form-urlencoded"),
        ("""body: '{"q": "${secret:A}"}'""", '{"q": "<a&\\""}', "application/json"),
        ("body: <q n='1'>${secret:A}</q>", "<q n='1'>&lt;a&amp;&quot;</q>", "application/xml"),
    ],
)
def test_a_value_stays_one_value_in_any_body(scrape, site, monkeypatch, yaml, sent, media):
    monkeypatch.setenv("SCRAPLINE_SECRET_A", '<a&"')
    for written in (yaml, yaml.replace("secret:A", "a") + """\neach: {a: ['<a&"']}"""):
        scrape(written)
        assert (site.log[-1].body.decode(), site.log[-1].headers["Content-Type"]) == (sent, media)
