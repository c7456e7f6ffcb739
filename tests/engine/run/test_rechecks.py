"""Followed pages that a rule needs, and documents, are read again in every run."""

from dataclasses import replace

import pytest

from scrapline.demo.files import pdf
from scrapline.domain.changes.memory import Remembered
from tests.engine.run.test_follow import TENDERS, Board
from tests.support.site import Reply
from tests.support.watching import told

DROPS = "alerts: [added, budget drops 10%]\n"


@pytest.mark.parametrize(
    "keys", [DROPS, "watch: [budget]", "where: budget < 500", "alerts: [change mentions 50]"]
)
def test_a_followed_field_that_is_named_is_watched(world, site, keys):
    board = Board(site, 3)
    world.apply(TENDERS + keys)
    world.run()
    board.pages["t1"] = "<b>50</b>"
    assert [[change.old for change in world.run().changes] for _ in range(2)] == [
        [{"budget": 100}],
        [],
    ]
    assert told(world) == [("changed", "t1 changed")]


def test_a_linked_pdf_changes_at_the_same_address(world, site):
    board = Board(site, 2)
    board.pages = {"t0": pdf(["Closes in May"]), "t1": "<p>A page</p>"}
    world.apply(TENDERS.replace("budget: {from: b, type: int}", "terms: body"))
    world.run()
    board.fetched()
    board.pages["t0"] = pdf(["Closes in June"])
    assert world.run().changes[0].item["terms"] == "Closes in June"
    assert board.fetched() == ["t0"]


def test_the_page_that_leads_to_a_named_one_is_read_again_too(world, site):
    board = Board(site, 1)
    board.pages["t0"], site["/1"], site["/2"] = "<a href=/1>x</a>", "<b>100</b>", "<b>5</b>"
    second = "file: a @href}\n  - from: file\n    fields: {budget: {from: b, type: int}}"
    world.apply(TENDERS.replace("budget: {from: b, type: int}}", second) + DROPS)
    world.run()
    board.pages["t0"] = "<a href=/2>x</a>"
    assert world.run().changes[0].item["budget"] == 5


def test_a_page_is_asked_for_conditionally_and_not_kept_again(world, site):
    board, page = Board(site, 2), Reply("<b>100</b>", 200, {"ETag": '"1"'})
    board.pages["t0"] = lambda request: Reply("", 304) if request.headers["If-None-Match"] else page
    board.pages["t1"] = lambda request: f"<b>100</b><!-- {request.began} -->"
    world.apply(TENDERS + DROPS)
    world.run()
    kept = world.db.raw.snapshots.count_documents({})
    assert [(run.changes, run.warnings) for run in (world.run(), world.run())] == [((), ())] * 2
    asked = [r.headers["If-None-Match"] for r in site.hits("/t") if r.query["n"] == "t0"]
    assert asked == [None, '"1"', '"1"']
    assert [item["budget"] for item in world.items()] == [100, 100]
    assert world.db.raw.snapshots.count_documents({}) == kept


def test_pages_take_turns_within_max_and_new_items_come_first(world, site):
    board = Board(site, 4)
    world.apply(TENDERS + "    max: 2\n" + DROPS)
    world.run(), world.run(), board.fetched()
    assert "2 items wait their turn" in world.run().warnings[0]
    assert board.fetched() == ["t0", "t1"]
    board.names.append("new")
    world.run()
    assert board.fetched() == ["new", "t2"]
    world.run()
    assert board.fetched() == ["t3", "t0"]
    assert told(world) == [("changed", "new added")]


@pytest.mark.parametrize("fault", ["error", "redesign", "hang"])
def test_pages_that_fail_hold_back_no_change_of_the_listing(world, site, fault):
    board = Board(site, 4)
    world.apply(TENDERS + "timeout: 3s\nalerts: [removed, budget drops 10%]")
    world.run()
    page = {"error": Reply("", 500), "redesign": "<i>New</i>", "hang": site.held("")}[fault]
    board.pages = dict.fromkeys(board.names, page)
    board.names.remove("t3")
    run = world.run()
    assert (run.outcome, bool(run.warnings)) == ("ok", True)
    assert told(world) == [("changed", "t3 removed")]
    assert [item["budget"] for item in world.items()] == [100] * 3


def test_a_change_on_a_followed_page_can_be_confirmed(world, site):
    board = Board(site, 1)
    world.apply(TENDERS + DROPS + "confirm: 2")
    world.run()
    board.pages["t0"] = "<b>50</b>"
    assert [len(world.run().changes) for _ in range(3)] == [0, 1, 0]


def test_a_written_refresh_sets_the_pace(world, site):
    board = Board(site, 2)
    world.apply(TENDERS + "    refresh: 1d\n" + DROPS)
    world.run(), board.fetched(), world.run()
    assert board.fetched() == []


def test_a_stamp_in_a_row_does_not_make_its_page_due(world, site):
    site["/t"] = "<b>100</b>"
    world.apply(TENDERS + "rest: true")
    for hours in (2, 3):
        site["/"] = f"<li><a href=/t>Chairs</a> <span>{hours} hours ago</span>"
        world.run()
    assert (len(site.hits("/t")), told(world)) == (1, [])


def test_a_pdf_that_an_earlier_release_followed_is_known_by_its_address(scrape, site):
    site["/"], site["/a.pdf"] = "<li><a href=/a.pdf>Chairs</a>", pdf(["May"])
    keys = TENDERS.replace("budget: {from: b, type: int}", "terms: body")
    (one,) = scrape(keys).sightings
    known = Remembered(one.item, trail=replace(one.trail, documents=(), validators=()))
    site["/a.pdf"] = pdf(["June"])
    assert scrape(keys, remembered=[known]).items[0]["terms"] == "June"
