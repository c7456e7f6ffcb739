"""An edit neither makes a change nor hides one."""

import shutil

import pytest

from scrapline.manage import history
from scrapline.store import revisions
from tests.support.site import Reply
from tests.support.watching import HOOK, LISTING, TEN, change, shelve, told


def price(selector):
    return HOOK + f"fields: {{price: {{from: {selector}, type: money}}}}\n"


def moves(world):
    hooks = world.webhooks()
    return [(c["old"]["amount"], c["new"]["amount"]) for h in hooks for c in h["data"]["changes"]]


@pytest.fixture(params=["with snapshots", "without snapshots"])
def keep(request):
    return "keep: {pages: 0}\n" * (request.param == "without snapshots")


def test_what_a_redesign_added_is_reported_once_the_selector_is_mended(world, site, keep):
    world.apply(LISTING + keep)
    shelve(site, {"a": 1, "b": 2})
    world.run()
    shelve(site, {"a": 1, "b": 2, "c": 3}, css="card")
    world.run()
    world.apply(LISTING.replace("li.item", "li.card") + keep)
    world.run()
    assert told(world) == [("failing",), ("recovered",), ("changed", "c added")]


def test_a_drop_is_reported_across_a_new_fallback(world, keep):
    world.apply(price("b") + keep)
    change(world, "<b>99</b>")
    world.apply(price("[b, .sale]") + keep)
    change(world, "<b>50</b>")
    assert moves(world) == [("99", "50")]


def test_reading_another_element_of_an_unchanged_page_is_no_change(world, keep):
    world.apply(price("s") + keep)
    change(world, "<s>99</s><b>50</b>")
    world.apply(price("b") + keep)
    assert (world.run().changes, told(world)) == ((), [])
    assert world.items()[0]["price"]["amount"] == "50"
    change(world, "<s>99</s><b>45</b>")
    assert moves(world) == [("50", "45")]


def test_an_edit_to_what_is_extracted_is_no_change(world, site):
    site["/"] = "<b>1</b><i>2</i>"
    world.apply(HOOK + "fields: {n: b}")
    world.run()
    world.apply(HOOK + "fields: {n: i}")
    assert world.run().changes == ()
    assert (told(world), world.items()) == ([], [{"n": "2"}])


def test_a_change_in_the_newly_read_element_is_from_its_own_old_value(world):
    world.apply(price("s"))
    change(world, "<s>99</s><b>50</b>")
    world.apply(price("b"))
    change(world, "<s>99</s><b>45</b>")
    assert moves(world) == [("50", "45")]


def test_a_price_that_moved_during_a_redesign_is_reported(world, keep):
    world.apply(price("b") + keep)
    change(world, "<b>99</b>")
    change(world, "<em>80</em>")
    world.apply(price("em") + keep)
    world.run()
    assert moves(world) == [("99", "80")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: i,", "name: i, all: ':scope',"),
        ("price: {from: b, type: money}", "cost: {from: b, type: money}"),
        ("{from: b, type: money}", "b"),
        ("key: name", "key: [name, price]"),
        ("key: name\n", ""),
        ("max: 5", "max: 2"),
        ("pages: {next: a.next, max: 5}", ""),
        ("retry:", "headers: {X-Any: '1'}\nretry:"),
    ],
)
def test_no_edit_raises_an_alert_on_an_unchanged_site(world, site, keep, old, new):
    shelve(site, TEN)
    for text in (LISTING, LISTING.replace(old, new), LISTING):
        world.apply(text + keep)
        assert [world.run().outcome, world.run().outcome] == ["ok", "ok"]
    assert told(world) == []


def test_several_edits_between_two_runs_are_one_edit(world):
    world.apply(price("b"))
    change(world, "<b>99</b>")
    for selector in (".typo", "[b, i]"):
        world.apply(price(selector))
    change(world, "<b>50</b>")
    assert moves(world) == [("99", "50")]


def test_another_address_is_a_silent_baseline(world, site):
    site["/"], site["/other"] = "<b>99</b>", "<b>5</b>"
    for url in ("SITE/", "SITE/other"):
        world.apply(price("b") + f"url: {url}")
        assert world.run().silent
    assert told(world) == []


def test_selectors_for_other_items_are_a_silent_baseline(world, site):
    site["/"] = "<ul><li>a<li>b</ul><ol><li>x<li>y<li>z</ol>"
    for items in ("ul li", "ol li"):
        world.apply(HOOK + f"items: {items}")
        world.run()
    assert (told(world), len(world.items())) == ([], 3)


@pytest.mark.parametrize("damage", ["missing", "damaged"])
def test_a_lost_snapshot_costs_only_the_replay_and_says_so(world, home, damage):
    world.apply(price("b"))
    change(world, "<b>99</b>")
    (file,) = home.glob("snapshots/*/*")
    shutil.rmtree(file.parent) if damage == "missing" else file.write_bytes(b"\x1f\x8b?")
    world.apply(price("[b, i]"))
    run = change(world, "<b>50</b>")
    assert f"{file} is {damage}" in run.warnings[0]
    assert moves(world) == [("99", "50")]


@pytest.mark.parametrize(
    ("edited", "baseline"),
    [
        (price("[b, i]"), "kept"),
        (price("em"), "kept_if_same"),
        (price("b") + "url: SITE/other", "new"),
        (HOOK + "items: .gone", "new"),
        (price("b") + "every: daily", None),
    ],
)
def test_a_dry_run_says_whether_an_edit_keeps_the_baseline(world, edited, baseline):
    world.apply(price("b"))
    change(world, "<b>99</b>")
    before = world.scrap()
    (applied,) = world.apply(edited, dry_run=True)
    assert (applied.baseline, applied.new_baseline) == (baseline, baseline == "new")
    assert world.scrap() == before


def test_each_edit_is_a_revision_and_a_repeated_apply_is_none(world):
    for selector in ("b", "i", "i", "b"):
        world.apply(price(selector))
    found = list(revisions.of_scrap(world.db, world.scrap()))
    assert [one.number for one, _ in found] == [1, 2, 3]
    assert ['"from":["i"]' in spec for _, spec in found] == [False, True, False]


def test_a_key_from_a_newer_release_fails_the_run_and_is_not_ignored(world, site):
    world.apply(price("b"))
    stored = world.scrap().spec.json
    world.db.scraps.update_one({}, {"$set": {"spec": stored[:-1] + ',"teleport":true}'}})
    run = change(world, Reply("<b>1</b>"))
    assert (run.error_code, run.verdict, site.hits()) == ("unknown_key", "dead", [])
    assert "'teleport'" in run.error


def test_a_mended_selector_that_meant_something_else_on_the_old_page(world):
    world.apply(price("b"))
    change(world, "<b>99</b><aside><p class=price>499</p></aside>")
    world.apply(price(".price"))
    change(world, "<p class=price>99</p>")
    assert moves(world) == []
    world.apply(price("p"))
    change(world, "<p>80</p>")
    assert moves(world) == [("99", "80")]


def test_a_mended_listing_selector_that_matched_only_one_old_item(world):
    world.apply(HOOK + "items: .item")
    change(world, "<li class='item card'>a<li class=item>b<li class=item>c")
    world.apply(HOOK + "items: .card")
    change(world, "".join(f"<li class=card>{name}" for name in "abcd"))
    assert told(world) == [("changed", "None added")]


ROW = (
    "<li class=item><i>a</i><b>€1</b><u>{}</u></li><li class=other><i>{}</i><b>€1</b><u>0</u></li>"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [("name: i,", "name: i, left: u,"), ("from: b", "from: u"), ("li.item", "li")],
)
def test_what_was_never_watched_may_have_moved_since_the_snapshot(world, old, new):
    world.apply(LISTING)
    change(world, ROW.format(5, "x"))
    change(world, ROW.format(2, "a2"))
    world.apply(LISTING.replace(old, new))
    world.run()
    # Only an item that the snapshot lacks is known to be new.
    assert told(world) == [("changed", "a2 added")] * (new == "li")


@pytest.mark.parametrize("edited_first", [True, False])
def test_an_edit_beside_a_lost_page_keeps_what_lay_beyond_it(world, site, edited_first):
    edited = LISTING.replace("name: i,", "name: i, again: i,")
    world.apply(LISTING)
    shelve(site, TEN)
    world.run()
    world.apply(edited if edited_first else LISTING)
    shelve(site, TEN, broken=3)
    world.run()
    world.apply(edited)
    shelve(site, dict.fromkeys("abcdefgh", 1) | {"j": 5})
    world.run()
    assert told(world) == [("changed", "j changed", "i removed")]


def test_an_edit_remembers_what_is_out_of_sight(world, site):
    feed = LISTING.replace("max: 5", "max: 1")
    for order, text in (("abc", feed), ("cab", feed), ("cab", feed.replace("i,", "i, n: i,"))):
        world.apply(text)
        shelve(site, dict.fromkeys(order, 1))
        world.run()
    shelve(site, dict.fromkeys("bca", 1))
    world.run()
    assert told(world) == [("changed", "c added")]


def test_mending_the_next_link_reports_what_changed_on_the_last_page(world, site):
    listing = LISTING.replace("max: 5", "max: 9")
    world.apply(listing)
    shelve(site, TEN)
    world.run()
    world.apply(listing.replace("a.next", "a"))
    shelve(site, TEN | {"z": 1})
    world.run()
    assert told(world) == [("changed", "z added")]


def test_a_new_header_hides_no_change(world):
    world.apply(HOOK)
    change(world, "<p>Open</p>")
    world.apply(HOOK + "headers: {User-Agent: Mine}")
    assert len(change(world, "<p>Closed</p>").changes) == 1


def test_history_finds_an_item_under_its_new_key(world):
    for key in ("name", "id"):
        world.apply(f"items: $[*]\nkey: {key}")
        change(world, [{"name": "Mug", "id": "m1"}])
    assert [row["kind"] for row in history.rows(world.db, [world.scrap()], key="m1")] == ["first"]


def test_renaming_a_field_does_not_fire_its_threshold_again(world):
    for name in ("price", "cost"):
        world.apply(price("b").replace("price", name) + f"alerts: [{name} < 60]")
        change(world, "<b>50</b>")
    assert len(told(world)) == 1
