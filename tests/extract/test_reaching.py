"""What a visitor would reach: refreshes, frames, virtual lists, downloads and next pages."""

import json
import ssl
from contextlib import closing
from urllib.parse import quote

import pytest
import trustme

from scrapline.fetch.sites import is_same_site
from tests.support.site import Reply, Site, redirect

BOTH = pytest.mark.parametrize("how", ["browser: false", "browser: true"])


def refresh(address, wait=0):
    return f'<meta http-equiv=refresh content="{wait}; url={address}"><p>Redirecting…'


@BOTH
def test_a_meta_refresh_is_a_redirect(scrape, site, how):
    site["/"], site["/new"], site["/robots.txt"] = (
        refresh("/new"),
        "<p>Here",
        "User-agent: *\nDisallow: /no",
    )
    assert scrape(how).items == [{"text": "Here"}]
    site["/"] = refresh("/no")
    assert scrape(how).error.code == "robots"
    site["/"], site["/new"] = refresh("/new"), refresh("/")
    assert scrape(how).error.code == "redirects"


@pytest.mark.parametrize(
    "page", [refresh("/bye", 900), refresh("/"), f"<noscript>{refresh('/js')}</noscript>"]
)
def test_a_timeout_or_a_reload_is_no_redirect(scrape, site, page):
    site["/"] = f"{page}<h1>Stay</h1>"
    assert scrape("fields: {v: h1}").items == [{"v": "Stay"}]


SHADOW = """<h1>Shop</h1><x-price>5</x-price><script>document.querySelector("x-price")
.attachShadow({mode: "open"}).innerHTML = "<p class=price>Now <slot></slot> euros</p>"</script>"""


@pytest.mark.parametrize(
    "page",
    [
        "<h1>Shop</h1><iframe src=OTHER/inner></iframe><iframe hidden src=OTHER/inner></iframe>",
        "<h1>Shop</h1><iframe srcdoc='<iframe src=OTHER/inner></iframe>'></iframe>",
        "<h1>Shop</h1><div><template shadowrootmode=open><p class=price>Now 5 euros</template>",
        SHADOW,
    ],
    ids=["frame", "nested", "declared", "attached"],
)
def test_frames_and_shadow_roots_are_read(scrape, site, other_site, monkeypatch, page):
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    site["/"], other_site["/inner"] = (
        page.replace("OTHER", other_site.url),
        "<p class=price>Now 5 euros",
    )
    assert scrape().items == [{"text": "Shop\nNow 5 euros"}]
    assert scrape("fields: {v: {from: .price, type: int}}").items == [{"v": 5}]


def test_a_pages_own_match_comes_before_a_frames(scrape, site):
    site["/"] = "<div><iframe src=/ads/one></iframe></div><p class=price>5"
    site["/ads/one"] = "<p class=price>99</p><a href=more>x</a>"
    (item,) = scrape("browser: true\nfields: {v: .price, link: a @href}").items
    assert item == {"v": "5", "link": f"{site.url}/ads/more"}


VIRTUAL = """<div id=box style="STYLE"><div id=all style="height:6000px;position:relative"></div>
</div><script>const scroller = SCROLLER
function draw() {
  const first = Math.min(52, Math.floor(scroller.scrollTop / 100))
  all.innerHTML = [...Array(8).keys()].map(n =>
    `<p class=row style="position:absolute;top:${(first + n) * 100}px">${first + n}</p>`).join("")
}
addEventListener("scroll", draw, true); draw()</script>"""


@pytest.mark.parametrize(
    ("style", "scroller"),
    [("", "document.scrollingElement"), ("height:400px;overflow:auto", "box")],
)
def test_a_virtual_list_is_read_whole(scrape, site, style, scroller):
    site["/"] = VIRTUAL.replace("STYLE", style).replace("SCROLLER", scroller)
    result = scrape("items: .row\nsteps: [{scroll: bottom}]")
    assert [item["text"] for item in result.items] == [str(n) for n in range(60)]


@pytest.mark.parametrize(
    "link",
    [
        "<a href=/file>Export</a>",
        "<a href=/file target=_blank>Export</a>",
        "<a onclick=\"setTimeout(() => location = '/file', 400)\">Export</a>",
        "<a download=a.csv>Export</a><script>document.querySelector('a').href = "
        "URL.createObjectURL(new Blob(['n,v\\na,1\\n']))</script>",
    ],
    ids=["link", "popup", "late", "blob"],
)
def test_a_file_that_a_click_downloads_is_the_page(scrape, site, link):
    headers = {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=a.csv"}
    site["/"], site["/file"] = link, Reply("n,v\na,1\n", 200, headers)
    assert scrape("items: $[*]\nsteps: [{click: a}]").items == [{"n": "a", "v": "1"}]
    assert scrape("url: SITE/file\nitems: $[*]\nbrowser: true").items == [{"n": "a", "v": "1"}]


def test_an_endless_download_is_cut_off(scrape, site):
    head = b"HTTP/1.1 200 OK\r\nContent-Disposition: attachment\r\n\r\n"
    site["/"] = lambda _: iter([head, *[b"a" * 2**20] * 300])
    assert scrape("browser: true").error.code == "too_large"


def graphql(request):
    after = int(json.loads(request.body)["variables"].get("after") or 0)
    return {
        "rows": list(range(5))[after : after + 2],
        "next": str(after + 2) if after < 3 else None,
    }


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ("{query: q, variables: {first: 2}}", "variables.after"),
        ("{query: q, variables: {after: null}}", "after"),
        ("""'{"variables": {"after": null}}'""", "variables.after"),
    ],
)
def test_a_cursor_in_the_body(scrape, site, body, param):
    site["/"] = graphql
    result = scrape(f"body: {body}\nitems: $.rows[*]\npages: {{cursor: $.next, param: {param}}}")
    assert (len(result.items), result.coverage.reach) == (5, "whole")


def test_a_cursor_that_is_not_taken_is_never_a_whole_listing(scrape, site):
    site["/"] = graphql
    result = scrape(
        "body: {variables: {}}\nitems: $.rows[*]\npages: {cursor: $.next, param: after}"
    )
    assert (result.coverage.reach, "variables.after" in result.warnings[0]) == ("broken", True)


def test_offsets_and_the_advice_for_a_wrong_step(scrape, site):
    site["/"] = lambda request: list(range(100))[int(request.query.get("offset", 0)) :][:25]
    whole = scrape("items: $[*]\npages: {param: offset, step: 25}")
    assert ([item["value"] for item in whole.items], whole.coverage.reach) == (
        [*range(100)],
        "whole",
    )
    assert (
        len(scrape("url: SITE/?offset=50\nitems: $[*]\npages: {param: offset, step: 25}").items)
        == 50
    )
    for step in ("", ", step: 40"):
        wrong = scrape(f"items: $[*]\npages: {{param: offset{step}}}")
        assert (wrong.coverage.reach, "`step: 25`" in wrong.warnings[0]) == ("broken", True)


def test_the_link_header(scrape, site):
    site["/"] = Reply(
        [1], 200, {"Link": '</z>; title="a, <b>"; rel=last, </2?a=1,2>; rel="x next"'}
    )
    site["/2"] = Reply([2], 200, {"Link": '</>; rel="prev"'})
    result = scrape("items: $[*]\npages: {header: Link}")
    assert (len(result.items), result.warnings, site.hits("/2")[0].query) == (2, (), {"a": "1,2"})


def test_addresses_that_are_not_utf_8_go_as_a_browser_sends_them(scrape, site):
    page = "<li>1</li><a href='/чай?q=чай'>Next</a>".encode("cp1251")
    site["/"] = Reply(page, 200, {"Content-Type": "text/html; charset=windows-1251"})
    site[quote("/чай")], site["/caf%E9"] = redirect("/café"), "<li>2</li>"
    assert len(scrape("items: li\npages: {next: a}").items) == 2
    assert site.hits(quote("/чай"))[0].target.endswith("?q=%F7%E0%E9")


def test_a_page_with_110_headers(scrape, site):
    site["/"] = Reply("<p>Hi", 200, {f"X-{n}": "1" for n in range(110)})
    assert scrape().items == [{"text": "Hi"}]


def test_a_missing_intermediate_is_named_and_can_be_given(scrape):
    issuer = trustme.CA().create_child_ca()
    leaf, context = issuer.issue_cert("127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    leaf.cert_chain_pems[1:] = []
    with leaf.private_key_pem.tempfile() as key, leaf.cert_chain_pems[0].tempfile() as alone:
        context.load_cert_chain(alone, key)
    with closing(Site(tls=context)) as site:
        site["/"] = "<p>Hi"
        assert "intermediate certificate" in str(scrape(f"url: {site.url}").error)
        for trusted, outcome in ((issuer, "ok"), (trustme.CA(), "failed")):
            pem = json.dumps(trusted.cert_pem.bytes().decode())
            assert scrape(f"url: {site.url}\ncertificate: {pem}").outcome == outcome


def test_a_server_with_only_rsa_key_exchange(scrape):
    issuer, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-GCM-SHA256")
    with closing(Site(tls=context)) as site:
        site["/"], pem = "<p>Hi", json.dumps(issuer.cert_pem.bytes().decode())
        assert scrape(f"url: {site.url}\ncertificate: {pem}").items == [{"text": "Hi"}]


KEY = "k3y/Ab+Cd9!x=="


@BOTH
@pytest.mark.parametrize("layers", [2, 3])
def test_a_secret_that_is_escaped_again_does_not_leave(
    scrape, site, other_site, monkeypatch, how, layers
):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", carried := KEY)
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    for _ in range(layers):
        carried = quote(carried, safe="!").replace("%2F", "%2f")
    site["/"] = redirect(f"{other_site.url}/login?next={carried}")
    error = scrape(f"url: SITE/?k=${{secret:KEY}}\n{how}").error
    assert (error.code, other_site.log, "Cd9" in str(error)) == ("secret_leak", [], False)


@pytest.mark.parametrize(
    "echo",
    [r"k3y\/Ab\u002bCd9!x\u003D=", "k3y&#x2F;Ab&#43;Cd9!x==", "k3y%252fAb%252BCd9%21x%3d%3d"],
)
def test_a_secret_is_masked_however_it_is_escaped(scrape, site, monkeypatch, echo):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", KEY)
    site["/"] = Reply(f"Key {echo}.", 200, {"Content-Type": "text/plain"})
    result = scrape("headers: {X: '${secret:KEY}'}")
    assert (result.items, result.snapshots[0].body) == ([{"text": "Key ***."}], b"Key ***.")


def test_a_masked_number_leaves_json_readable(scrape, site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", "48213")
    site["/"] = {"account": 48213, "note": "for 48213, you", "v": 1}
    (kept,) = scrape("headers: {X: '${secret:KEY}'}\nfields: {v: $.v}").snapshots
    assert json.loads(kept.body) == {"account": "***", "note": "for ***, you", "v": 1}


@pytest.mark.parametrize(
    "leak",
    [
        "window.open(`OTHER/${what}`)",
        "window.open(`/bounce?to=${what}`)",
        "new WebSocket(`OTHER/${what}`.replace('http', 'ws'))",
    ],
    ids=["popup", "popup redirect", "socket"],
)
def test_a_popup_or_a_socket_carries_no_secret_away(scrape, site, other_site, monkeypatch, leak):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", "hunter2")
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    script = f"for (const what of [document.querySelector('input').value, 'harmless']) {leak}"
    site["/"] = f'<input><button onclick="{script}">Go</button>'.replace("OTHER", other_site.url)
    site["/bounce"] = lambda request: redirect(f"{other_site.url}/{request.query['to']}")
    scrape("steps: [{fill: {input: '${secret:KEY}'}}, {click: button}, {wait: 1s}]")
    assert {request.path for request in other_site.log} - {"/favicon.ico"} == {"/harmless"}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("shop.co.uk", "tracker.co.uk", False),
        ("www.shop.co.uk", "api.shop.co.uk", True),
        ("shop.com", "myshop.com", False),
        ("a.github.io", "b.github.io", False),
        ("10.0.0.1", "10.1.0.1", False),
    ],
)
def test_which_hosts_are_one_site(one, other, same):
    assert is_same_site(one, other) is same


def test_a_field_may_be_the_items_sibling(scrape, site):
    site["/"] = "<dl>" + "".join(
        f"<dt>{n}</dt> <dd><b>b{n}</b></dd><dd>c{n}</dd>" for n in range(3)
    )
    result = scrape("items: dt\nfields: {b: + dd b, c: + dd + dd}")
    assert result.items == [{"b": f"b{n}", "c": f"c{n}"} for n in range(3)]


def test_paging_that_the_site_ignores_is_not_passed_over(scrape, site):
    site["/"] = lambda request: {"rows": [len(request.query.get("c", ""))], "next": "same"}
    assert "same as page 1" in scrape("items: $.rows[*]\npages: {param: p}").warnings[0]
    assert scrape("items: $.rows[*]\npages: {cursor: $.next, param: c}").coverage.reach == "broken"


def test_a_rendered_pages_links_keep_its_encoding(scrape, site):
    page = "<li>1</li><a href='/2?q=чай'>Next</a>".encode("cp1251")
    site["/"] = Reply(page, 200, {"Content-Type": "text/html; charset=windows-1251"})
    scrape("browser: true\nitems: li\npages: {next: a}")
    assert [request.target for request in site.hits("/2")] == ["/2?q=%F7%E0%E9"]
