"""The commands, as a user types them."""

import gzip
import json
import os
import pty
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from scrapline.demo.trade import PASSWORD
from tests.support.mongod import free_port
from tests.support.pages import card, listing
from tests.support.site import Reply


def test_the_main_job(cli, write, db, site):
    site["/"] = "<h1>[bold]Mug\x1b[31m</h1><b>€10</b>"
    file = write(
        "mug.yaml",
        "url: SITE/\nevery: weekly\nfields: {name: h1, price: {from: "
        "b, type: money}}\nnotify: {webhook: SITE/hook}",
    )
    assert "no problems" in cli("check", file).stdout
    assert f"1 created. Written to {db.label}" in cli("apply", file).stdout
    cli("tick")
    assert "[bold]Mug\ufffd[31m" in cli("items", "mug").stdout
    site["/"] = site.pages["/"].replace("10", "8")
    (run,) = cli("run", "mug", "--json").lines
    assert run.keys() >= {
        "scrap",
        "run_id",
        "trigger",
        "attempt",
        "error",
        "started_at",
        "duration_ms",
        "item_count",
    }
    assert (run["outcome"], run["changes"][0]["field"]) == ("ok", "price")
    cli("tick")
    assert len(site.hits("/hook")) == 1
    assert [line["trigger"] for line in cli("runs", "--json").lines] == ["manual", "schedule"]
    assert "price 10 → 8 EUR (−20%)" in cli("changes", "mug").stdout
    assert '"8","EUR"' in cli("export", "mug", "--format", "csv").stdout
    assert cli("export", "mug", "--json").stdout == cli("export", "mug", "--format", "jsonl").stdout
    assert (
        json.loads(cli("export", "mug", "--format", "jsonl", "--changes", "--since", "1h").stdout)[
            "kind"
        ]
        == "changed"
    )
    assert re.search(r"mug +ok +8 EUR", cli("ls").stdout)
    assert "waiting for its schedule" in cli("why", "mug").stdout
    assert "2 in the last hour" in cli("status").stdout
    assert cli("cost", "--json").lines[0]["runs"] in (4, 5)


def test_control_and_exit_statuses(cli, world, site):
    site["/"] = Reply("", 404)
    world.apply("notify: [{webhook: SITE/hook}, {webhook: SITE/gone}]\nheaders: {X: '${secret:A}'}")
    assert "secret set A" in cli("doctor", status=1).stdout
    assert "hunter2" not in cli("secret", "set", "A", stdin="hunter2\r\n").stdout
    assert all(line["ok"] for line in cli("doctor", "--json").lines)
    assert "answered 404" in cli("run", "s", status=1).stderr
    assert site.hits()[0].headers["X"] == "hunter2"
    assert "failed" in cli("runs", "--dead").stdout
    assert [line["ok"] for line in cli("notify", "test", "s", "--json", status=1).lines] == [
        True,
        False,
    ]
    for command in ("pause", "resume", "redrive", "accept"):
        assert world.db.label in cli(command, "s").stdout
    world.claim()
    assert "busy" in cli("run", "s", status=3).stderr
    assert cli("limits", "--concurrency", 9, "--json").lines == [{"concurrency": 9, "per_host": 2}]
    assert "0 of 5 fires a day" in cli("quota", "acme", "--limit", 5, "--per", "day").stdout
    cli("rm", "s")
    assert "no scrap named 's'" in cli("why", "s", status=2).stderr


def test_one_wrong_file_stores_nothing(cli, write, db):
    files = write("good.yaml", "url: SITE/"), write("bad.yaml", "url: SITE/\nevry: 1h")
    assert (
        cli("apply", *files, status=2).stderr
        == "bad.yaml:2: 'evry' is not a known key. Did you mean 'every'?\n"
    )
    assert db.scraps.count_documents({}) == 0


def test_an_unreachable_database_is_one_line_without_the_password(cli, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_MONGODB_URI", f"mongodb://me:hunter2@127.0.0.1:{free_port()}/x")
    (line,) = cli("ls", status=3).stderr.splitlines()
    assert "cannot be reached" in line
    assert "hunter2" not in line


def test_a_missing_browser_is_one_line(cli, write, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_CHROMIUM", "/nowhere")
    (line,) = cli("try", write("a.yaml", "url: SITE/\nbrowser: true"), status=3).stderr.splitlines()
    assert "scrapline setup" in line


def test_next(cli):
    fires = cli(
        "next",
        "--cron",
        "30 2 * * *",
        "--timezone",
        "Europe/Berlin",
        "--from",
        "2027-10-30T12:00Z",
        "--count",
        2,
        "--json",
    )
    assert fires.lines == [{"at": "2027-10-31T02:30:00+02:00"}, {"at": "2027-11-01T02:30:00+01:00"}]
    assert "never fires" in cli("next", "--cron", "0 0 30 2 *", status=2).stderr


@pytest.mark.parametrize(
    ("path", "count"),
    [("/p/barista", 1), ("/beans", 10), ("/api/beans", 4), ("/deals", 1), ("/terms", 1)],
)
def test_try_saves_a_file_that_works(cli, shop, home, path, count):
    assert "Saved found.yaml" in cli("try", shop.url + path, "--save", "found.yaml").stdout
    (result,) = cli("try", "found.yaml", "--json").lines
    assert (result["outcome"], len(result["items"])) == ("ok", count)
    assert not home.exists()


EXAMPLES = {
    "portal.yaml": (1, {"balance": {"amount": "240.00", "currency": "EUR"}}),
    "price-list.yaml": (10, {"name": "Mountain Decaf", "price": 12.2}),
    "stock.yaml": (10, {"name": "Mountain Decaf", "bags": 14}),
    "tenders.yaml": (2, {"terms": "Two grinders Delivery within 30 days."}),
    "api.yaml": (10, {"name": "Mountain Decaf", "price": 12.2}),
    "beans.yaml": (10, {"price": {"amount": "12.20", "currency": "EUR"}}),
    "espresso.yaml": (1, {"name": "Barista", "in_stock": True, "sku": "ESP-BAR"}),
    "points.yaml": (1, {"points": 1850}),
    "terms.yaml": (
        1,
        {
            "text": "Terms\nOrders ship within two working days.\nReturns are free for 30 days.\n"
            "Page built in 12 ms"
        },
    ),
}


@pytest.mark.parametrize(
    "example", sorted(path.name for path in (Path(__file__).parents[2] / "examples").glob("*.yaml"))
)
def test_each_example_against_the_shop(cli, write, shop, pytestconfig, monkeypatch, example):
    monkeypatch.setenv("SCRAPLINE_SECRET_SHOP_PASSWORD", PASSWORD)
    text = (pytestconfig.rootpath / "examples" / example).read_text()
    items = cli(
        "try", write(example, text.replace("http://127.0.0.1:8321", shop.url)), "--json"
    ).lines[-1]["items"]
    count, last = EXAMPLES[example]
    assert len(items) == count
    assert items[-1] | last == items[-1]


@pytest.mark.parametrize(
    ("page", "limit"),
    [
        (
            lambda: Reply(
                gzip.compress(bytes(200_000_000), 1) * 5, 200, {"Content-Encoding": "gzip"}
            ),
            "20 MB",
        ),
        (lambda: iter([b"HTTP/1.1 200 OK\r\n\r\n", *[bytes(1_000_000)] * 2000]), "20 MB"),
        (lambda: "<li>x" * 60_000, "50,000 items"),
        (lambda: "<div>" * 300_000, "unclosed tags"),
        (lambda: "<ul><li>" * 2000 + "x" * 1_000_000, "8 MB"),
    ],
    ids=["bomb", "endless", "items", "depth", "result"],
)
def test_a_limit_is_named_and_holds_under_a_cap_on_memory(cli, write, site, page, limit):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, 400 * 2**20))

    site["/"] = page()
    assert (
        limit
        in cli(
            "try", write("a.yaml", "url: SITE/\nitems: li"), status=1, preexec_fn=cap_memory
        ).stderr
    )


def test_an_export_to_a_terminal_holds_no_escape_but_a_file_is_whole(cli, world, site):
    site["/"] = [{"name": "\x1b]0;title\x07 \x9b31m"}]
    world.apply("items: $[*]")
    world.run()
    assert "\x1b]0;title" in cli("export", "s").stdout
    for form in ("csv", "jsonl"):
        screen, terminal = pty.openpty()
        command = [sys.executable, "-m", "scrapline", "export", "s", "--format", form]
        subprocess.run(command, stdout=terminal, check=True)
        shown = os.read(screen, 1000).decode()
        assert ("title" in shown, re.search("[\x07\x1b\x9b]", shown)) == (True, None)


@pytest.mark.parametrize(
    ("file", "content"),
    [("b.yaml", ""), ("b.yaml", "\ufeff\r\n"), ("b.yaml", "# The price of"), ("defaults.yaml", "")],
)
def test_a_file_that_was_cut_short_prunes_nothing(cli, write, db, file, content):
    for name in "ab":
        write(f"{name}.yaml", "url: SITE/")
    cli("apply", ".")
    write(file, content)
    assert cli("apply", ".", "--prune", status=2).stderr.startswith(f"{file}: It ")
    assert len(cli("ls", "--json").lines) == 2


def test_apply_follows_links_and_refuses_a_broken_one(cli, write, db, tmp_path):
    for folder in ("scraps", "elsewhere"):
        (tmp_path / folder).mkdir()
        write(f"{folder}/{folder}.yaml", "url: SITE/")
    (tmp_path / "scraps/more").symlink_to("../elsewhere")
    (tmp_path / "elsewhere/back").symlink_to("../scraps")
    assert "2 created" in cli("apply", "scraps", "--prune").stdout
    (tmp_path / "elsewhere").rename(tmp_path / "unmounted")
    assert "leads nowhere" in cli("apply", "scraps", "--prune", status=2).stderr


def test_try_says_when_it_is_unsure_and_learns_from_an_example(cli, site):
    jobs = "".join(
        f"<div class=job><img src=x><h3><a href=/j/{n}>Potter, grade {n}</a></h3><b>£{n}9</b></div>"
        for n in range(6)
    )
    site["/"] = listing(map(card, range(6)), f"<section>{jobs}</section>")
    (line,) = cli("try", site.url, "--json").lines
    assert (line["sure"], line["alternatives"][0]["kind"]) == (False, "listing")
    said = cli("try", site.url)
    assert ("unsure" in said.stdout, "--as listing" in said.stdout) == (True, True)
    cli("try", site.url, "--want", "job=Potter, grade 2", "--want", "pay=29", "--save", "jobs.yaml")
    assert cli("try", "jobs.yaml", "--json").lines[0]["items"][5]["pay"]["amount"] == "59"


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["--want", "price"], "has no ="),
        (["--want", "a=1", "--want", "a=2"], "twice"),
        (["--want", "price="], "from 1 to"),
        (["--as", "shop"], "a listing or text"),
        (["--as", "text", "--want", "a=1"], "not both"),
    ],
)
def test_try_refuses_hints_that_make_no_sense(cli, site, arguments, cure):
    assert (cure in cli("try", site.url, *arguments, status=2).stderr, site.log) == (True, [])


def test_try_saves_a_file_for_each_address_and_goes_on_past_one_that_fails(cli, site, tmp_path):
    site["/a/news"], site["/b/news"] = "<p>Ferries run.</p>", "<p>Buses run.</p>"
    folder = tmp_path / "watches"
    addresses = [site.url + path for path in ("/a/news", "/gone", "/b/news")]
    result = cli("try", *addresses, "--save", str(folder), status=1)
    assert sorted(file.name for file in folder.iterdir()) == [
        "127-0-0-1-news-2.yaml",
        "127-0-0-1-news.yaml",
    ]
    assert "[3/3]" in result.stderr
    assert "Watched: all of the text. Left out: stamps" in result.stdout
    assert "already" in cli("try", addresses[0], "--save", str(folder)).stderr
    assert len(list(folder.iterdir())) == 2


def test_try_leaves_the_schedule_of_the_folder_s_defaults(cli, site, tmp_path):
    site["/"] = "<p>Ferries run.</p>"
    (tmp_path / "defaults.yaml").write_text("every: daily\n")
    cli("try", site.url, "--save", str(tmp_path / "ferries.yaml"))
    assert "every" not in (tmp_path / "ferries.yaml").read_text()
