"""Fields from each item's own page: fetched once, and reported once."""

import gzip
import os
import signal
from datetime import UTC, datetime, timedelta

import pytest

from scrapline.demo.files import pdf
from scrapline.domain.changes.memory import Remembered
from scrapline.domain.errors import BadInputError
from tests.support.site import Reply, redirect
from tests.support.watching import HOOK, told

TENDERS = (
    HOOK
    + """items: li
key: title
retry: {attempts: 1}
fields: {title: a, link: a @href, state: {from: u, optional: true}}
follow:
  - from: link
    fields: {budget: {from: b, type: int}}
"""
)


class Board:
    def __init__(self, site, count):
        self.site, self.counted = site, 0
        self.names, self.states, self.pages = [f"t{n}" for n in range(count)], {}, {}
        site["/"] = lambda _: "".join(
            f"<li><a href='/t?n={n}'>{n}</a><u>{self.states.get(n, '')}</u>" for n in self.names
        )
        site["/t"] = self.page

    def page(self, request):
        page = self.pages.get(request.query["n"], "<b>100</b>")
        return page(request) if callable(page) else page

    def fetched(self):
        """Since it was last asked."""
        hits = self.site.hits("/t")
        fresh, self.counted = hits[self.counted :], len(hits)
        return [request.query["n"] for request in fresh]


def test_new_tenders_come_with_fields_from_their_pages_and_pdfs(world, site):
    board = Board(site, 2)
    world.apply(
        TENDERS.replace("int}}", "int}, file: {from: a @href, optional: true}}")
        + "  - {from: file, fields: {terms: body}}\nalerts: [added and terms matches hosting]"
    )
    world.run()
    board.names += ["cloud", "chairs"]
    for name, words in (("cloud", "Web hosting"), ("chairs", "Oak")):
        board.pages[name], site[f"/{name}.pdf"] = f"<b>7</b><a href={name}.pdf>x</a>", pdf([words])
    world.run()
    ((change,),) = (hook["data"]["changes"] for hook in world.webhooks())
    assert (change["item"]["budget"], change["item"]["terms"]) == (7, "Web hosting")
    assert [item["terms"] for item in world.items()] == [None, None, "Web hosting", "Oak"]


def test_only_new_and_changed_items_are_fetched(world, site):
    board = Board(site, 500)
    world.apply(TENDERS + "    max: 500")
    world.run()
    assert len(board.fetched()) == 500
    assert len({request.port for request in site.hits("/t")}) == 1  # on one connection
    board.names[:0] = ["x", "y", "z"]
    world.run()
    assert (board.fetched(), told(world)) == (
        ["x", "y", "z"],
        [("changed", "x added", "y added", "z added")],
    )
    board.states["t7"], board.pages["t7"] = "amended", "<b>5</b>"
    assert world.run().changes[0].old == {"state": None, "budget": 100}
    assert (world.run().changes, board.fetched()) == ((), ["t7"])


def test_a_catch_up_alerts_only_for_what_came_after_the_baseline(world, site):
    board = Board(site, 7)
    world.apply(TENDERS + "    max: 2")
    run = world.run()
    assert (run.outcome, run.item_count, len(world.items())) == ("ok", 2, 2)
    assert "5 items are left for later runs" in run.warnings[0]
    board.names += ["x", "y", "z"]
    world.run()
    board.names.remove("z")  # before its turn has come
    for _ in range(5):
        run = world.run()
    assert told(world) == [
        ("changed", "x added", "y added"),
        ("changed", "z added"),
        ("changed", "z removed"),
    ]
    assert (sorted(board.fetched()), run.warnings) == (sorted([*board.names, "z"]), ())
    assert [entry.kind for entry in world.history()].count("first") == 7


def test_killed_half_way_it_loses_and_repeats_no_alert(world, site, spawn):
    board = Board(site, 1)
    world.apply(TENDERS + "    max: 4")
    world.run()
    board.names += [f"n{n}" for n in range(10)]
    world.run()
    board.pages["n6"] = lambda _: os.kill(victim.pid, signal.SIGKILL) or ""
    victim = spawn("run", "s")
    assert victim.wait() == -signal.SIGKILL
    del board.pages["n6"]
    world.pass_time(minutes=5)
    for _ in range(3):
        world.run()
    changes = [change for message in told(world) for change in message[1:]]
    assert changes == [f"n{n} added" for n in range(10)]


def test_a_broken_page_warns_and_holds_its_item_back_for_three_runs(world, site):
    board = Board(site, 3)
    world.apply(TENDERS)
    world.run()
    board.names[:0], board.pages["bad"] = ["bad", "good"], Reply("", 500)
    runs = [world.run() for _ in range(4)]
    assert {(run.outcome, "t?n=bad: The site answered 500" in run.warnings[0]) for run in runs} == {
        ("ok", True)
    }
    assert [[c.key for c in run.changes] for run in runs] == [["good"], [], ["bad"], []]
    del board.pages["bad"]
    assert world.run().changes[0].old == {"budget": None}


def test_a_page_that_is_gone_holds_nothing_back_and_is_not_asked_for_again(world, site):
    board = Board(site, 2)
    world.apply(TENDERS)
    world.run()
    board.names, board.pages["gone"] = [*board.names, "gone"], Reply("", 404)
    assert world.run().changes[0].item["budget"] is None
    board.fetched()
    assert (world.run().warnings, board.fetched()) == ((), [])


def test_all_pages_broken_is_a_failure(world, site):
    board = Board(site, 4)
    world.apply(TENDERS)
    world.run()
    board.names.append("new")
    board.pages = dict.fromkeys(board.names, "<i>Redesigned</i>")
    run = world.run()
    assert (run.error_code, "None of its items' pages" in run.error) == ("no_match", True)
    world.apply(TENDERS.replace("{from: b, type: int}", "{from: [b, i], type: int}"))
    board.pages = dict.fromkeys(board.names, "<i>100</i>")
    assert [(change.kind, change.key) for change in world.run().changes] == [("added", "new")]


def test_a_page_that_hangs_blocks_no_other_and_the_deadline_fails_no_run(world, site):
    board = Board(site, 8)
    board.pages = dict.fromkeys(("t0", "t2", "t3", "t4"), site.held(""))
    world.apply(TENDERS + "timeout: 3s")
    run = world.run()
    assert (run.outcome, [item["title"] for item in world.items()]) == ("ok", ["t1"])
    board.pages.clear()
    assert (world.run().item_count, told(world)) == (8, [])


def test_adding_follow_or_a_field_to_it_raises_no_alert(world, site):
    board = Board(site, 5)
    board.pages = dict.fromkeys(board.names, "<b>100</b><i>note</i>")
    limited = TENDERS + "    max: 2"
    for text in (TENDERS.partition("follow")[0], limited, limited.replace("int}}", "int}, n: i}")):
        world.apply(text)
        for _ in range(3):
            world.run()
    assert told(world) == []
    assert {(item["budget"], item["n"]) for item in world.items()} == {(100, "note")}


def test_a_page_is_read_again_after_refresh(scrape, site):
    board, start = Board(site, 2), datetime.now(UTC)
    first = scrape(TENDERS + "    refresh: 1d", fire_at=start)
    known = [Remembered(one.item, trail=one.trail) for one in first.sightings]
    board.fetched()
    for hours, fetched in ((23, []), (24, ["t0", "t1"])):
        scrape(
            TENDERS + "    refresh: 1d", fire_at=start + timedelta(hours=hours), remembered=known
        )
        assert board.fetched() == fetched


def test_a_sitemap_of_products(world, site):
    product = (
        '<script type="application/ld+json">{"@type": "Product", "offers": {"price": 5}}</script>'
    )
    site["/"] = gzip.compress(f"<urlset><url><loc>{site.url}/p</loc></url></urlset>".encode())
    site["/p"] = product
    world.apply("items: url\nfields: {link: loc}\nfollow: {from: link, product: true}")
    world.run()
    assert (world.items()[0]["price"]["amount"], world.scrap().spec.keys["key"]) == ("5", ["link"])


def test_a_page_that_needs_its_scripts_gets_the_browser(scrape, site):
    board = Board(site, 2)
    board.pages = dict.fromkeys(board.names, "<script>document.write('<b>' + 6 * 7)</script>")
    assert [item["budget"] for item in scrape(TENDERS).items] == [42, 42]


def test_robots_the_guard_and_the_rules_for_secrets_apply(scrape, site, other_site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", "hunter2")
    board = Board(site, 4)
    site["/robots.txt"], other_site["/"] = "User-agent: *\nDisallow: /t?n=t1", "<b>1</b>"
    board.pages = {"t2": redirect(other_site.url), "t3": redirect(f"{other_site.url}/?hunter2")}
    keyed = TENDERS + "headers: {X-Key: '${secret:KEY}'}"
    warnings = " ".join(scrape(keyed).warnings)
    assert all(words in warnings for words in ("disallows", "not a public address", "a secret"))
    assert (other_site.log, "hunter2" in warnings) == ([], False)
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.2/32")
    assert [item["budget"] for item in scrape(keyed).items] == [100, None, 1, None]
    assert [request.headers["X-Key"] for request in other_site.hits()] == [None]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("from: link", "from: lnk", "Did you mean 'link'"),
        ("key: title", "key: budget", "not known until"),
        ("{budget:", "{title:", "already a field"),
        ("    fields: {budget: {from: b, type: int}}", "", "Say what to read"),
        ("link: a @href", "link: {from: a @href, all: true}", "one address"),
    ],
)
def test_a_follow_that_cannot_work_is_refused(world, old, new, words):
    with pytest.raises(BadInputError, match=words):
        world.apply(TENDERS.replace(old, new))


def test_a_field_that_always_changes_starves_neither_new_items_nor_a_catch_up(world, site):
    board = Board(site, 6)
    world.apply(TENDERS + "    max: 3\nwatch: [budget]")
    for views in range(4):
        board.names += ["new"] * (views == 1)
        board.states = dict.fromkeys(board.names, views)
        world.run()
    assert (told(world), len(world.items())) == ([("changed", "new added")], 7)


def test_new_pages_that_all_hang_go_to_the_back(world, site):
    board = Board(site, 2)
    world.apply(TENDERS + "timeout: 3s")
    world.run()
    board.names += ["x", "y", "z", "good"]
    board.pages = dict.fromkeys("xyz", site.held(""))
    assert [world.run().outcome, world.run().outcome] == ["ok", "ok"]
    assert told(world) == [("changed", "good added")]


def test_a_listing_that_starts_with_dead_links_still_gets_its_baseline(world, site):
    board = Board(site, 10)
    board.pages = dict.fromkeys(board.names[:5], Reply("", 404))
    world.apply(TENDERS + "    max: 3")
    assert [world.run().item_count for _ in range(4)] == [3, 6, 9, 10]


def test_a_site_that_has_had_enough_is_left_alone(world, site):
    board = Board(site, 5)
    board.pages["t0"] = Reply("", 429)
    world.apply(TENDERS)
    assert ("429" in world.run().warnings[0], board.fetched()) == (True, ["t0"])
