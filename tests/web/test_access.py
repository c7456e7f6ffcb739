"""Who gets in: origins, hosts, the token and sessions."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import PATH, button, call, submit

TOKEN = "a-token-of-some-length"


@pytest.fixture
def url(db, serve, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_UI_TOKEN", TOKEN)
    return serve()


def session(url, body=f"token={TOKEN}", **headers):
    answer = call(f"{url}login", "POST", body=body, headers=headers)
    return answer, {"Cookie": answer.headers.get("Set-Cookie", "").partition(";")[0]}


def sign_in(tab):
    submit(tab.get_by_label("token"), TOKEN)


def test_other_origins_and_hosts_are_refused(serve, world, site):
    url = serve()
    world.apply()
    for path in ("scraps/s/pause", "api/scraps/s/run", "add", "add/preview"):
        for header in (
            {"Origin": "https://evil.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert call(url + path, "POST", headers=header, body=f"url={site.url}").status == 403
    assert (world.scrap().rev, site.log) == (2, [])
    assert call(url, headers={"Host": "evil.example"}).status == 400
    assert "default-src 'none'" in call(url).headers["Content-Security-Policy"]


def test_a_token_is_needed_beyond_loopback(cli, db):
    assert "SCRAPLINE_UI_TOKEN" in cli("ui", "--host", "0.0.0.0", status=2).stderr


def test_programs_send_it_as_rfc_6750_says(url):
    def answer(authorization):
        found = call(f"{url}api/scraps", headers={"Authorization": authorization})
        return found.status, found.headers.get("WWW-Authenticate")

    assert answer(f"bearer {TOKEN}") == answer(f"Bearer {TOKEN}") == (200, None)
    assert answer("") == (401, 'Bearer realm="Scrapline"')
    assert answer("Bearer x") == (401, 'Bearer realm="Scrapline", error="invalid_token"')


def test_a_deep_link_survives_signing_in_and_a_draft_survives_its_lapse(tab, world, mugs):
    tab.goto(f"{PATH}/edit?from=mail")
    sign_in(tab)
    tab.get_by_label("Check the page").select_option("daily")
    expect(tab.locator("#yaml")).to_have_value(re.compile("daily"))
    expect(tab.locator("#preview")).to_contain_text("Read 2 items")
    world.db.sessions.update_many({}, {"$set": {"expire_at": world.now}})
    button(tab, "Save").click()
    sign_in(tab)
    expect(tab.get_by_label("Check the page")).to_have_value("daily")
    assert tab.url.endswith(f"{PATH}/edit?from=mail")
    button(tab, "Sign out").click()
    expect(tab.locator("h1")).to_have_text("Sign in")


def test_a_session_is_signed_and_can_be_ended(url, db, serve, monkeypatch):
    (answer, one), (_, two), (_, three) = (session(url) for _ in range(3))
    flags = answer.headers["Set-Cookie"].lower()
    assert "httponly" in flags
    assert "samesite=lax" in flags  # or a link in a mail would ask again
    assert (
        "secure"
        in session(url, Origin=url.replace("http", "https")[:-1])[0].headers["Set-Cookie"].lower()
    )
    value = one["Cookie"].partition("=")[2].partition(".")[0]
    assert value not in str(list(db.sessions.find()))
    assert call(url, headers={"Cookie": f"scrapline_session={value}.forged"}).status == 401

    monkeypatch.setenv("SCRAPLINE_UI_TOKEN", TOKEN[::-1])
    assert call(serve(), headers=one).status == 401
    call(f"{url}logout", "POST", headers=one)
    assert [call(url, headers=cookie).status for cookie in (one, two)] == [401, 200]
    call(f"{url}logout", "POST", headers=two, body="everywhere=1")
    assert call(url, headers=three).status == 401


@pytest.mark.parametrize("then", ["//evil.example", "/\\evil.example", "https://evil.example"])
def test_signing_in_leads_to_no_other_site(url, then):
    assert session(url, f"token={TOKEN}&then={then}")[0].headers["Location"] == "/"


def test_wrong_tokens_are_slowed_and_sessions_go_on(url, world):
    _, cookie = session(url)
    assert [session(url, "token=x")[0].status for _ in range(5)] == [401] * 5
    world.db.guesses.update_one({}, {"$set": {"at": world.now + timedelta(minutes=1)}})
    waiting = call(f"{url}api/scraps", headers={"Authorization": f"Bearer {TOKEN}"})
    assert (waiting.status, session(url)[0].status) == (429, 429)
    assert int(waiting.headers["Retry-After"]) > 5
    assert call(url, headers=cookie).status == 200
    world.db.guesses.update_one({}, {"$set": {"at": world.now - timedelta(seconds=6)}})
    assert session(url)[0].status == 303
