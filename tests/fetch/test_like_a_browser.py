"""Cookies and redirects by HTTP give what Chromium gives."""

import json
import shutil
import ssl
import subprocess
from contextlib import closing
from urllib.parse import quote

import pytest

from scrapline.fetch.cookies import Cookies
from scrapline.fetch.net import http
from scrapline.fetch.net.address import Target
from scrapline.fetch.robots import parse_robots
from tests.support.site import Reply, Site

COOKIES = [
    "name=Zoë 東京",
    "empty_age=1; Max-Age=",
    "decimal_age=1; Max-Age=3600.0",
    "empty_domain=1; Domain=",
    'quoted_path=1; Path="/"',
    'quoted="a b"; path=/',
    "deeper=1; Path=/in",
    "elsewhere=1; Path=/inside",
    "foreign=1; Domain=example.com",
    "over=1; Max-Age=0",
    "past=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT",
    "age_wins=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT",
    "bad_date=1; Expires=soon",
    "secure=1; Secure",
    "twice=old",
    "twice=new",
]


def redirecting(*headers):
    lines = ["HTTP/1.1 302 Found", *headers, "Content-Length: 0", "Connection: close", "", ""]
    return lambda _: iter(["\r\n".join(lines).encode()])


def echo(request):
    pairs = request.headers["Cookie"].encode("latin-1").split(b"; ")
    return f"<p>{' '.join(sorted(map(quote, pairs)))}</p>"


def test_the_same_cookies_go_back_and_a_repeated_location_is_followed(scrape, site):
    site["/"] = redirecting(*["Location: /in"] * 2, *(f"Set-Cookie: {one}" for one in COOKIES))
    site["/in"] = echo
    by_http, in_browser = (scrape(f"browser: {how}").items for how in ("false", "true"))
    assert by_http == in_browser
    assert len(by_http[0]["text"].split()) == 11


def test_two_different_locations_are_refused(scrape, site):
    site["/"] = redirecting("Location: /a", "Location: /b")
    assert "several addresses" in str(scrape("browser: false").error)


def test_a_cookie_that_the_site_sets_replaces_the_typed_one(scrape, site):
    site["/"], site["/in"] = redirecting("Location: /in", "Set-Cookie: store=2"), echo
    scrape("headers: {Cookie: store=1; currency=EUR}")
    assert site.hits("/in")[0].headers["Cookie"] == "currency=EUR; store=2"


def test_a_saved_cookie_keeps_every_attribute():
    saved = {"name": "sid", "value": "1", "domain": "api.example", "path": "/", "expires": -1}
    saved |= {"secure": True, "httpOnly": True, "sameSite": "None", "partitionKey": "https://a"}
    (jar := Cookies()).replace_with([saved])
    assert jar.all() == [saved]
    assert jar.header_for(Target.parse("http://api.example/")) is None


def test_a_cookie_for_other_sites_reaches_one_from_the_browser(scrape, site, other_site):
    allow = {"Access-Control-Allow-Origin": site.url, "Access-Control-Allow-Credentials": "true"}
    other_site["/login"] = Reply("", 200, {"Set-Cookie": "sid=member; SameSite=None; Secure"})
    other_site["/price"] = lambda request: Reply(
        request.headers["Cookie"] or "stranger", 200, allow
    )
    site["/"] = (
        f"<script>fetch('{other_site.url}/price', {{credentials: 'include'}})"
        ".then(r => r.text()).then(t => document.body.innerHTML = `<b>${t[0]}${t[1]}</b>`)</script>"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.0/8")
        found = scrape(f"login: {{url: {other_site.url}/login}}\nbrowser: true\nfields: {{who: b}}")
    assert found.items == [{"who": "si"}], found.error


@pytest.mark.parametrize(
    ("agent", "allowed"),
    [
        ("Scrap", True),
        ("line", True),
        ("Scrapline-News", True),
        ("Scrapline/1.0", False),
        ("SCRAPLINE", False),
        ("*", False),
    ],
)
def test_robots_are_matched_by_their_product_token(agent, allowed):
    rules = parse_robots(f"User-agent: {agent}\nDisallow: /\n".encode())
    assert rules.can_fetch("https://shop.example/a", "scrapline") is allowed


def test_a_plain_self_signed_certificate_works_under_python_3_13s_defaults(
    scrape, tmp_path, monkeypatch
):
    def strict(make=ssl.create_default_context):
        context = make()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def openssl(arguments):
        command = [shutil.which("openssl"), *arguments.split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"{new_key} -subj /CN=issuer -keyout ca.key -out ca.pem")
    openssl(
        f"{new_key} -subj /CN=site -keyout key.pem -out site.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem", tmp_path / "key.pem")
    monkeypatch.setattr(http.ssl, "create_default_context", strict)
    with closing(Site(tls=context)) as secure:
        secure["/"] = "Hello"
        found = scrape(
            f"url: {secure.url}/\ncertificate: {json.dumps((tmp_path / 'ca.pem').read_text())}"
        )
    assert found.items == [{"text": "Hello"}], found.error
