"""The Python API, as a program that knows only `scrapline.__all__` would use it."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

import scrapline

PRICE = {"fields": {"price": {"from": "b", "type": "money"}}}


@pytest.fixture
def client(db):
    with scrapline.Client() as opened:
        yield opened


def test_a_scrape_needs_no_database_and_a_bad_page_is_a_result(site, home):
    site["/"] = "<b>€5</b>"
    good, bad = (scrapline.scrape({"url": site.url + path, **PRICE}) for path in ("/", "/gone"))
    assert good.items == [{"price": {"amount": "5", "currency": "EUR"}}]
    assert (bad.outcome, bad.error_code) == ("failed", scrapline.ErrorCode.NOT_FOUND)
    assert not home.exists()


def test_from_a_folder_to_history(client, site, tmp_path):
    (tmp_path / "scraps").mkdir()
    for name in ("beans", "tea"):
        scrap = f"name: prices/{name}\nurl: {site.url}\nfields: {{price: {{from: b, type: int}}}}"
        (tmp_path / "scraps" / f"{name}.yaml").write_text(scrap)
    assert [applied.action for applied in client.apply(tmp_path / "scraps")] == ["created"] * 2
    site["/"] = "<b>5</b>"
    client.run("prices/tea")
    client.run("prices/beans")
    site["/"] = "<b>4</b>"
    run = client.run("prices/beans")
    assert [(change.field, change.old, change.new) for change in run.changes] == [("price", 5, 4)]
    assert client.items("prices/beans") == [{"price": 4}]
    assert client.find_run(run.run_id).changes == run.changes
    assert [(row["scrap"], row["item"]["price"]) for row in client.history("prices/*")] == [
        ("prices/tea", 5),
        ("prices/beans", 5),
        ("prices/beans", 4),
    ]
    assert client.history("prices/*", since=date(2999, 1, 1)) == []
    assert client.pause("prices/tea").state == "paused"
    assert [revision.number for revision in client.revisions("prices/tea")] == [1]


def test_the_browser_works_where_an_event_loop_is_running(client, site):
    site["/"] = "<script>document.write('<b>€5</b>')</script>"
    environment = dict(os.environ)

    async def cell():
        client.apply({"name": "s", "url": site.url, "browser": True, **PRICE})
        return client.run("s")

    with ThreadPoolExecutor() as thread:  # other tests have left Playwright's loop on this one
        run = thread.submit(asyncio.run, cell()).result()
    assert (run.outcome, run.fetched_with) == ("ok", "browser")
    assert dict(os.environ) == environment


def test_the_programs_default_socket_timeout_does_not_cut_a_scrape_short(site):
    site["/"] = "<b>€5</b>"
    program = (
        "import socket, sys, scrapline; socket.setdefaulttimeout(0.001); "
        "print(scrapline.scrape({'url': sys.argv[1], 'fields': {'price': 'b'}}).outcome)"
    )
    done = subprocess.run([sys.executable, "-c", program, site.url], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ok\n", "")


def test_two_clients_keep_to_their_own_databases(mongod, site):
    with (
        scrapline.Client(uri=f"{mongod.uri}/one") as one,
        scrapline.Client(uri=f"{mongod.uri}/other") as other,
    ):
        one.apply({"name": "s", "url": site.url, "every": "daily"})
        assert (one.tick(), other.tick()) == (1, 0)
        assert (one.items("s"), other.scraps()) == ([{"text": "Hello"}], [])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda c: c.run("nothing"), scrapline.NotFoundError, "nothing"),
        (lambda c: c.scrape({"url": "a.example", "evry": 1}), scrapline.InvalidScrapError, "every"),
        (lambda c: c.apply("https://a.example"), scrapline.BadInputError, "not a file"),
        (lambda c: c.scrape(7), scrapline.BadInputError, "dict of keys or a path"),
        (lambda c: c.history("s", since="soon"), scrapline.BadInputError, "soon"),
        (lambda c: c.runs(offset=-1), scrapline.BadInputError, "whole numbers"),
        (lambda c: c.apply(None), scrapline.BadInputError, "dict of keys or a path"),
        (lambda _: scrapline.Client(uri="a", stack="b"), scrapline.BadInputError, "not both"),
    ],
)
def test_errors_share_one_root_and_name_the_cause(client, call, error, words):
    with pytest.raises(scrapline.ScraplineError, match=words) as raised:
        call(client)
    assert isinstance(raised.value, error)


def test_every_public_name_exists():
    assert all(getattr(scrapline, name) for name in scrapline.__all__)
