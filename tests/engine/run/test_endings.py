"""Telling a numbered listing's end from a page that was lost."""

import pytest

from scrapline.manage import control
from tests.support.site import Reply
from tests.support.watching import HOOK, told


def numbered(site, pages, end):
    site["/"] = lambda request: [*pages, end][min(int(request.query.get("p", 1)) - 1, len(pages))]


NUMBERED = HOOK + "pages: {param: p}\nretry: {attempts: 1}\n"
DOCUMENTS = [f"<html><li>{n}</li></html>" for n in "abc"]
ROWS = [{"rows": [n]} for n in "abc"]
FAULTS = [
    ("li", DOCUMENTS, "<p>No results</p>", "<h1>Sorry, something went wrong</h1>"),
    ("li", DOCUMENTS, Reply("", 404), ""),
    ("$.rows[*]", ROWS, {"rows": []}, {"message": "The index is being rebuilt"}),
    ("li", DOCUMENTS, "<p>No results</p>", "<title>Server Error</title>Sorry."),
    ("$.rows[*].n", [{"rows": [{"n": n}]} for n in "abc"], {"rows": []}, {"rows": [], "error": 1}),
    ("$.rows[*]", ROWS, {"rows": []}, {"success": False, "rows": []}),
    ("li", DOCUMENTS, "<p>No results</p>", "<h1>Anmelden</h1><input type=password>"),
    ("$.rows", ROWS, {"rows": []}, Reply("", 400)),
]


@pytest.mark.parametrize(("items", "pages", "end", "fault"), FAULTS)
def test_a_broken_numbered_page_is_lost_and_not_the_end(world, site, items, pages, end, fault):
    world.apply(f"{NUMBERED}items: {items}")
    for served in (pages, [pages[0], fault, pages[2]], pages):
        numbered(site, served, end)
        world.run()
    assert ([run.partial for run in world.runs()], told(world)) == ([False, True, False], [])
    numbered(site, pages[:2], end)
    world.run()
    assert told(world) == [("changed", "None removed")]


@pytest.mark.parametrize(("items", "pages", "end", "fault"), FAULTS)
def test_a_site_may_end_its_listing_with_what_looks_like_a_fault(
    world, site, items, pages, end, fault
):
    world.apply(f"{NUMBERED}items: {items}")
    for served, last in ((pages, fault), (pages[:2], fault), (pages[:2], end)):
        numbered(site, served, last)
        assert not world.run().partial
    assert told(world) == [("changed", "None removed")]


def test_a_new_way_of_ending_can_be_accepted(world, site):
    world.apply(f"{NUMBERED}items: li")
    numbered(site, DOCUMENTS, Reply("", 404))
    world.run()
    numbered(site, DOCUMENTS, Reply("", 400))
    assert "scrapline accept" in world.run().warnings[0]
    control.accept(world.db, "s")
    assert [run.partial for run in (*world.tick(), world.run())] == [False, False]


def test_a_fault_that_cut_the_first_baseline_short_gives_no_additions(world, site):
    world.apply(f"{NUMBERED}items: li")
    numbered(site, DOCUMENTS[:1], "Something went wrong")
    assert "Page 2 is an error" in world.run().warnings[0]
    numbered(site, DOCUMENTS, "No results")
    assert (world.run().item_count, told(world)) == (3, [])
