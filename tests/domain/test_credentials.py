"""What counts as a credential, and what becomes of one that is already stored."""

import gzip
import json

import pytest

import scrapline
from scrapline.domain.spec.credentials import credentials_in, masked
from scrapline.domain.spec.spec import Spec
from scrapline.manage import dumps, restores
from scrapline.manage.apply import apply
from tests.support.site import Reply

RANDOM = "9f8a7c6b5d4e3f2a1b0c"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"


def keys_of(given):
    return {"url": f"https://a.example/{given}"} if isinstance(given, str) else given


@pytest.mark.parametrize(
    ("given", "value"),
    [
        ("?private_token=hunter2", "hunter2"),
        ("?a=1&X-Amz-Signature=" + RANDOM, RANDOM),
        ("?key=" + RANDOM, RANDOM),
        ("?access_code=p%41q", "pAq"),
        ("?anything=" + JWT, JWT),
        ("?feed_token=xyz-AbCdEfGhIjKlMnOp", "xyz-AbCdEfGhIjKlMnOp"),
        ("?key=dGhp%2BcyBp/cyBhIHNlY3JldA", "dGhp+cyBp/cyBhIHNlY3JldA"),
        (f"ical/me/private-{'0a' * 16}/basic.ics", f"private-{'0a' * 16}"),
        ({"headers": {"X-Token": "hunter2hunter2"}}, "hunter2hunter2"),
        ({"body": {"query": 'mutation { login(user: "a", password: "hunter2") }'}}, "hunter2"),
        ("a;jsessionid=ABC", "ABC"),
        (f"feed/{JWT}/rss", JWT),
        ({"url": f"https://{RANDOM}@a.example/"}, RANDOM),
        ({"body": "user=a&password=hunter2"}, "hunter2"),
        ({"body": '{"login": {"clientSecret": "hunter2"}}'}, "hunter2"),
        ({"body": {"variables": [{"apiKey": "hunter2"}]}}, "hunter2"),
        ({"body": "<a><Password>hunter2</Password></a>"}, "hunter2"),
        ({"headers": {"Cookie": "currency=EUR; sessionid=hunter2"}}, "hunter2"),
        ({"headers": {"cookie": f"a=${{secret:A}}; _shop={RANDOM}"}}, RANDOM),
        ({"headers": {"X-Who": "Bearer hunter2"}}, "Bearer hunter2"),
        ({"headers": {"PRIVATE-TOKEN": "hunter2"}}, "hunter2"),
        ({"steps": [{"goto": "/a?api_key=hunter2"}]}, "hunter2"),
        ({"login": {"url": "https://a.example/", "body": {"pwd": "hunter2"}}}, "hunter2"),
        ({"notify": [{"webhook": "https://a.example/?code=" + RANDOM}]}, RANDOM),
    ],
)
def test_it_is_a_credential(given, value):
    keys = keys_of(given)
    assert [found.value for found in credentials_in(keys)] == [value]
    assert value not in json.dumps(masked(keys))


@pytest.mark.parametrize(
    "given",
    [
        "?currency=EUR&key=price&session=2027&code=SUMMER25&author=ann&passengers=2&pin=10115",
        f"?id={RANDOM}&pageToken={RANDOM}&sort_key=name&keyword=password",
        "?token=${secret:A}&q=basic+income",
        f"commit/{RANDOM}",
        "?session_id=2027&license_code=MIT&show_password=0&authentication=none&token=ETH",
        "?product_code=SM-G991BZADEUB-128GB-GREY2",
        {"headers": {"Cookie": "author=tolkien; session-language=english"}},
        {"url": "https://me:${secret:A}@a.example/"},
        {"url": "https://${secret:A}@a.example/"},
        {"headers": {"Cookie": "currency=EUR; logged_in=no; store=1042; tz=Europe/Paris"}},
        {"headers": {"Authorization": "Bearer ${login:token}", "X-Plan": "Basic plan"}},
        {"body": {"query": "grinder", "key": "summer-sale-2027-coffee-grinders"}},
        {"steps": [{"fill": {"#search": "password manager"}}]},
    ],
)
def test_it_is_a_setting(given):
    assert credentials_in(keys_of(given)) == []
    assert masked(keys_of(given)) == keys_of(given)


def test_one_that_is_stored_still_runs_and_is_shown_nowhere(world, site, tmp_path, home):
    def page(price):
        def answer(request):
            is_known = request.query["private_token"] == "hunter2"
            return f"<b>{price}</b><p>{request.target}" if is_known else Reply("", 401)

        site["/"] = answer

    keys = {"url": f"{site.url}/?private_token=hunter2", "fields": {"n": "b", "echo": "p"}}
    keys |= {"notify": [{"webhook": f"{site.url}/hook"}], "retry": {"attempts": 1}}
    apply(world.db, {"s": Spec.from_keys(keys)})
    for price in (1, 2):
        page(price)
        assert world.run().outcome == "ok"
    site["/"] = Reply("", 500)
    world.run()
    with scrapline.Client() as client:
        shown = [client.scraps(), client.scrap("s"), client.revisions("s"), client.items("s")]
        assert "hunter2" not in str([shown, list(client.runs()), world.webhooks()])

    parts = world.db, world.artifacts, world.worker.secrets
    report = dumps.dump(*parts, path := tmp_path / "all.dump", print)
    assert b"hunter2" not in gzip.decompress(path.read_bytes())
    assert report.secrets == ["S_PRIVATE_TOKEN"]
    list(restores.restore(*parts, path, replace=True))
    page(3)
    assert [change.old for change in world.run().changes] == [{"n": "2"}]


@pytest.mark.parametrize("number", [123456789012, 123456789012.0, -1234567890123])
def test_a_secret_that_comes_back_as_a_number_is_masked(scrape, site, monkeypatch, number):
    monkeypatch.setenv("SCRAPLINE_SECRET_ACCOUNT", "0123456789012")
    site["/"] = [{"account": number, "balance": 1234}]
    found = scrape("url: SITE/?a=${secret:ACCOUNT}\nitems: $[*]")
    assert found.items == [{"account": "***", "balance": 1234}]
    assert b"123456789012" not in found.snapshots[0].body


def test_a_stored_one_that_is_an_ordinary_word_is_hidden_only_by_its_name(world, site):
    keys = {"url": f"{site.url}/?password=summer", "retry": {"attempts": 1}}
    apply(world.db, {"s": Spec.from_keys(keys)})
    site["/"] = "The summer sale"
    world.run()
    site["/"] = Reply("", 500)
    assert (world.items(), "summer" in world.run().error) == ([{"text": "The summer sale"}], False)
