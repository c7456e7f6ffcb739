"""What is remembered of an item outlasts edits, repairs, upgrades and history's expiry."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import scrapline
from scrapline.domain.changes.comparison import key_digest
from scrapline.engine.archive import Archive
from scrapline.extract import scrape
from scrapline.extract.fields import FieldReader
from scrapline.fetch import documents
from scrapline.manage import catalogue, history, repairs
from scrapline.manage.replay import replayed
from scrapline.store import memories
from tests.support.clock import let_documents_expire
from tests.support.site import Reply
from tests.support.watching import change
from tests.support.world import specs_from

PRICE = "fields: {price: {from: b, type: money, optional: true}, name: h1}\n"
ROWS = (
    "items: li\nfields: {id: u, link: {from: a@href, type: url}, price: {from: b, type: money}}\n"
)


def product(price, css=""):
    return f"<h1>Kettle</h1><b class={css}>€{price}</b>" if price else "<h1>Kettle</h1>"


def rows(folder="p", **prices):
    return "".join(
        f"<li><u>{n}</u><a href=/{folder}/{n}>See</a><b>€{price}</b></li>"
        for n, price in prices.items()
    )


def fired(world, *prices):
    return [bool(change(world, product(price)).alerts) for price in prices]


def moves(run):
    return [(c.old["price"]["amount"], c.item["price"]["amount"]) for c in run.changes]


def repair_to(world, text):
    repairs.put_in_effect(world.db, world.scrap(), specs_from(text, world.site.url)["s"])


@pytest.fixture
def upgrade(monkeypatch):
    """To a reader that takes a euro off every price."""
    read = FieldReader.item

    def better(self, *given):
        item = read(self, *given)
        if price := item.get("price"):
            item["price"] = price | {"amount": str(int(price["amount"]) - 1)}
        return item

    def install():
        monkeypatch.setattr(FieldReader, "item", better)
        monkeypatch.setattr(scrape, "reader_fingerprint", lambda: "newer")

    return install


@pytest.mark.parametrize("edit", ["", "headers: {X-A: b}"])
@pytest.mark.parametrize(("then", "expected"), [(100, []), (90, [("99", "89")])])
def test_a_better_reading_neither_makes_nor_hides_a_drop(world, upgrade, edit, then, expected):
    world.apply(PRICE)
    change(world, product(100))
    upgrade()
    world.apply(PRICE + edit)
    assert moves(change(world, product(then))) == expected
    assert world.items()[0]["price"]["amount"] == str(then - 1)


def test_a_followed_page_that_is_read_better_is_no_change(world, site, upgrade):
    site["/"], site["/a"] = "<li><a href=/a>A</a></li>", product(100)
    world.apply(
        "items: li\nkey: link\nfields: {link: {from: a@href, type: url}}\n"
        "follow: {from: link, refresh: 1d, fields: {price: {from: b, type: money}}}"
    )
    world.run()
    upgrade()
    world.apply(
        "items: li\nkey: link\nfields: {link: {from: a@href, type: url}}\n"
        "follow: {from: link, refresh: 1d, fields: {price: {from: [b, i], type: money}}}"
    )
    assert world.run().changes == ()
    assert world.items()[0]["price"]["amount"] == "99"


def test_a_lost_snapshot_costs_only_the_second_reading(world, home):
    world.apply(PRICE)
    change(world, product(100))
    shutil.rmtree(next(home.rglob("snapshots")))
    run = change(world, product(90))
    assert moves(run) == [("100", "90")]
    assert "compared with the stored items alone" in run.warnings[0]


def test_a_key_that_is_a_new_field_finds_the_items_of_a_lost_page(world, site):
    listing = "items: li\npages: {next: a.n}\nkeep: {pages: 0}\nkey: %s\nfields: {id: u%s}"
    site["/"], site["/2"] = rows(a=1, b=2) + "<a class=n href=/2>", rows(d=4)
    world.apply(listing % ("id", ""))
    world.run()
    site["/2"] = Reply(status=404)
    world.apply(listing % ("link", ", link: {from: a@href, type: url}"))
    assert world.run().changes == ()
    assert world.items()[2] == {"id": "d"}
    site["/2"] = rows(d=4)
    assert world.run().changes == ()


def test_rules_remember_across_an_edit_of_the_key(world):
    rules = "alerts: [price is lowest, new, price rises]\ncooldown: 1d\n"
    world.apply(ROWS + rules + "key: id")
    change(world, rows(a=10, b=1))
    change(world, rows(a=50, b=1))
    world.apply(ROWS + rules + "key: link")
    runs = [change(world, rows(b=1, **a)) for a in ({"a": 40}, {"a": 45}, {}, {"a": 45})]
    assert [len(run.changes) for run in runs] == [1] * 4
    assert [run.rules_fired for run in runs] == [[]] * 4
    assert len(catalogue.past_of(world.db, world.scrap(), key_digest("a"), []).entries) == 6


def test_an_item_goes_on_when_a_repair_moves_its_address(world, site):
    text = ROWS + "key: link\nalerts: [price is lowest]"
    world.apply(text)
    change(world, rows(a=10, b=1))
    change(world, rows(a=50, b=1))
    repair_to(world, text.replace("items: li", "items: li:not(.ad)"))
    assert change(world, rows("new", a=40, b=1)).rules_fired == []
    story = history.rows(world.db, [world.scrap()], key=f"{site.url}/new/a")
    assert [row["item"]["price"]["amount"] for row in story] == ["10", "50", "40"]


def test_an_item_that_meets_where_for_one_run_is_held(world, site):
    site["/a"] = site["/b"] = "<p>About</p>"
    follow = "follow: {from: link, fields: {about: p}}\n"
    world.apply(ROWS + follow + "key: id\nconfirm: 2\nwhere: price < 50")
    runs = [change(world, rows("..", a=price, b=1)) for price in (90, 40, 90, 40, 40)]
    assert [[c.kind for c in run.changes] for run in runs] == [[], [], [], [], ["added"]]


def test_amounts_on_one_side_confirm_each_other(world):
    world.apply(PRICE + "confirm: 2\nalerts: [price < 90]")
    assert fired(world, 100, 80, 120, 80, 79) == [False, False, False, False, True]


def test_a_drop_is_from_the_last_known_price(world):
    world.apply(PRICE + "alerts: [price drops 10%]")
    assert fired(world, 100, None, 50, None, 50) == [False, False, True, False, False]


def test_a_threshold_that_is_added_when_met_fires_once(world):
    world.apply(PRICE)
    fired(world, 100)
    world.apply(PRICE + "alerts: [price < 400]")
    assert fired(world, 100, 100, 50) == [True, False, False]
    world.apply(PRICE.replace("price", "cost") + "alerts: [cost < 400]")
    assert fired(world, 50) == [False]


def test_the_lowest_outlives_history(world):
    world.apply(PRICE + "alerts: [price is lowest]")
    fired(world, 10, 50)
    let_documents_expire(world.db, world.now.replace(year=4000))
    assert fired(world, 40, 9) == [False, True]


def test_without_a_key_an_item_is_known_by_its_link(world):
    world.apply(ROWS + "alerts: [added]")
    change(world, rows(a=10, b=1))
    run = change(world, rows(a=9, b=1))
    assert moves(run) == [("10", "9")]
    assert not run.alerts


@pytest.mark.parametrize("after", [[449, 399], [399]])
def test_what_a_wrong_repair_read_is_taken_back(world, after):
    text = "fields: {name: h1, price: {from: b.old, type: money}}\nalerts: [price is lowest]"
    world.apply(text)
    change(world, product(449, "old"))
    repair_to(world, text.replace("b.old", "b.other"))
    change(world, product(189, "other"))
    repairs.undo(world.db, world.scrap())
    runs = [change(world, product(price, "old") + "<b class=other>€189</b>") for price in after]
    assert [move for run in runs for move in moves(run)] == [("449", "399")]
    assert runs[-1].rules_fired == ["price is lowest"]


def test_a_repair_that_was_undone_is_not_proposed_again(world):
    world.apply("fields: {name: h1, price: {from: b.old, type: money}}")
    change(world, product(449, "old"))
    change(world, product(449, "new"))
    repairs.accept_proposal(world.db, world.scrap(), repairs.proposal(world.db, world.scrap()))
    repairs.undo(world.db, world.scrap())
    run = world.run()
    assert run.error_code == "no_match"
    assert run.repair is None


@pytest.mark.parametrize("edit", [("max: 2", "max: 3"), ("id: u,", "id: u, says: a,")])
def test_a_repair_outlasts_an_edit_of_something_else(world, edit):
    text = ROWS + "key: id\npages: {next: a.n, max: 2}"
    world.apply(text)
    change(world, rows(a=10, b=1))
    repair_to(world, text.replace("from: b,", "from: s,"))
    world.apply(text.replace(*edit))
    assert moves(change(world, rows(a=9, b=1).replace("<b>", "<s>").replace("</b>", "</s>"))) == [
        ("10", "9")
    ]


def test_replay_reads_each_page_with_the_selectors_of_its_time(world):
    text = "fields: {name: h1, price: {from: b.old, type: money}}"
    world.apply(text)
    for price in (100, 90):
        change(world, product(price, "old"))
    world.pass_time(minutes=1)
    repair_to(world, text.replace("b.old", "b.new"))
    change(world, product(80, "new"))
    found = replayed(Archive(world.db, world.artifacts), world.scrap(), world.scrap().spec)
    assert [(one.outcome, one.alerts) for one in found] == [("ok", 0), ("ok", 1), ("ok", 1)]


@pytest.mark.parametrize(("new", "changes"), [("30 days", 0), ("5 days", 1)])
def test_a_page_that_has_moved_is_still_compared(world, site, new, changes):
    terms = "<p>You may return any unused item to one of our shops within %s of its delivery.</p>"
    world.apply()
    change(world, terms % "30 days")
    change(world, Reply(status=404))
    site["/moved"] = terms % new
    world.apply("url: SITE/moved")
    run = world.run()
    assert not run.silent
    assert len(run.changes) == changes


@pytest.mark.parametrize(("was_failing", "changes"), [(True, 1), (False, 0)])
def test_an_outage_after_an_edit_does_not_decide_whether_it_was_a_fix(
    world, site, was_failing, changes
):
    terms = "<p>You may return any unused item to one of our shops within %s of its delivery.</p>"
    world.apply()
    change(world, terms % "30 days")
    if was_failing:
        change(world, Reply(status=404))
    site["/moved"] = Reply(status=503)
    world.apply("url: SITE/moved")
    assert world.run().outcome == "failed"
    site["/moved"] = terms % "5 days"
    assert len(world.run().changes) == changes


def test_accept_and_a_new_secret_turn_off_the_shortcuts(world, site):
    world.worker.secrets.put("key", "first-value")
    world.apply(PRICE + "headers: {X-Key: '${secret:key}'}")
    site["/"] = Reply(product(5), headers={"ETag": '"1"'})

    def is_conditional():
        world.run()
        return "if-none-match" in site.hits("/")[-1].headers

    assert [is_conditional(), is_conditional()] == [False, True]
    world.worker.secrets.put("key", "other-value")
    assert [is_conditional(), is_conditional()] == [False, True]
    world.db.scraps.update_one({}, {"$set": {"accept": True}})
    assert not is_conditional()


@pytest.mark.parametrize("css", ["old", "new"], ids=["changed", "repaired"])
def test_a_run_parses_each_page_once_and_reads_its_memory_once(world, monkeypatch, css):
    world.apply("repair: auto\nfields: {name: h1, price: {from: b.old, type: money}}")
    change(world, product(100, "old"))
    calls = []

    def noted(real, *given):
        calls.append(getattr(given[0], "body", b"memory"))
        return real(*given)

    for module, name in ((documents, "read_document"), (memories, "memory")):
        monkeypatch.setattr(module, name, partial(noted, getattr(module, name)))
    page = product(90 if css == "old" else 100, css)
    assert change(world, page).outcome == "ok"
    assert sorted(calls) == sorted([b"memory", product(100, "old").encode(), page.encode()])


def test_one_more_former_price_label_corrects_in_silence_and_hides_no_drop(world, site, tmp_path):
    shown = "<h1>Kettle</h1><b class=price>Erstwhile €80.00</b> <b class=price>€%s</b>"
    for name in ("steady", "falling"):
        site[f"/{name}"] = shown % "50.00"
        world.apply(
            f"name: {name}\nurl: SITE/{name}\nfields: {{price: {{from: .price, type: money}}}}"
        )
        world.run(name)
    assert world.items("steady")[0]["price"]["amount"] == "80.00"
    words = (
        shutil.copytree(Path(scrapline.__file__).parent, tmp_path / "scrapline") / "page/words.py"
    )
    words.write_text(words.read_text().replace("FORMER_PRICE = (", 'FORMER_PRICE = ("erstwhile",'))
    site["/falling"] = shown % "45.00"
    for name in ("steady", "falling"):
        subprocess.run([sys.executable, "-m", "scrapline", "run", name], cwd=tmp_path, check=True)
    assert world.items("steady")[0]["price"]["amount"] == "50.00"
    assert moves(world.runs("steady")[-1]) == []
    assert moves(world.runs("falling")[-1]) == [("50.00", "45.00")]


@pytest.mark.parametrize(
    ("second", "expected"), [(30, [("changed", "50")]), (None, [("removed", "50")])]
)
def test_items_that_share_a_key_keep_their_own_former_values(world, second, expected):
    world.apply(ROWS + "key: id")
    change(world, rows(a=100, b=5) + rows("q", a=50))
    run = change(world, rows(a=100, b=5) + (rows("q", a=second) if second else ""))
    assert [(c.kind, (c.item | c.old)["price"]["amount"]) for c in run.changes] == expected


def test_items_that_are_told_apart_do_not_get_each_others_history(world, site):
    for key in ("id", "link"):
        world.apply(ROWS + f"key: {key}")
        change(world, rows(a=100) + rows("q", a=50))
    story = history.rows(world.db, [world.scrap()], key=f"{site.url}/q/a")
    assert [row["item"]["price"]["amount"] for row in story] == ["50"]


def test_an_item_that_is_away_while_the_key_is_edited_is_remembered(world):
    rules = "alerts: [new, price is lowest]\n"
    world.apply(ROWS + rules + "key: id")
    change(world, rows(a=10, b=1))
    change(world, rows(b=1))
    world.apply(ROWS + rules + "key: link")
    runs = [change(world, rows(b=1, **a)) for a in ({}, {"a": 50}, {"a": 40})]
    assert [run.rules_fired for run in runs] == [[]] * 3


def test_another_product_is_a_new_baseline_though_its_first_run_fails(world, site):
    world.apply(PRICE + "alerts: [price is lowest]")
    fired(world, 10, 100)
    world.apply(PRICE + "alerts: [price is lowest]\nurl: SITE/small")
    runs = []
    for page in (Reply(status=404), product(100), product(60)):
        site["/small"] = page
        runs.append(world.run())
    assert runs[1].silent
    assert runs[2].rules_fired == ["price is lowest"]


@pytest.mark.parametrize("key", ["id", "link"])
def test_a_listing_that_has_moved_takes_its_links_along(world, site, key):
    site["/old/"] = rows("x", a=10, b=1).replace("href=/", "href=")
    world.apply(ROWS + f"key: {key}\nurl: SITE/old/")
    world.run()
    site["/new/"], site["/old/"] = site.pages["/old/"].replace("€10", "€9"), Reply(status=404)
    world.run()
    world.apply(ROWS + f"key: {key}\nurl: SITE/new/")
    assert [list(one.old) for one in world.run().changes] == [["price"]]


def test_a_renamed_field_keeps_its_value_and_its_lowest(world):
    world.apply(PRICE + "alerts: [price is lowest]")
    fired(world, 10, 50)
    change(world, product(50) + "<!-- so the kept page is stale -->")
    world.apply((PRICE + "alerts: [price is lowest]").replace("price", "cost"))
    run = change(world, product(45))
    assert [one.old["cost"]["amount"] for one in run.changes] == ["50"]
    assert run.rules_fired == []


def test_a_link_needs_no_type_to_identify_its_item(world):
    world.apply("items: $[*]")
    for price in (10, 9):
        run = change(world, [{"link": "https://shop.example/a", "price": price}])
    assert [one.old for one in run.changes] == [{"price": 10}]


@pytest.mark.parametrize(("keep", "most"), [("", 1), ("keep: {pages: 0}", 1), ("", 2)])
def test_following_another_element_is_no_change(world, site, home, keep, most):
    site["/a"] = site["/b"] = "<s>€100</s><i>€80</i>"
    follow = "key: id\nfollow: {from: link, max: %d, fields: {cost: {from: %s, type: money}}}\n"
    for selector in ("s", "i"):
        world.apply(ROWS + follow % (most, selector) + keep)
        runs = [change(world, rows("..", a=1, b=2)) for _ in range(3)]
        assert [run.changes for run in runs] == [()] * 3
        if most == 2:  # as if they had expired
            shutil.rmtree(next(home.rglob("snapshots")))
    assert [item["cost"]["amount"] for item in world.items()] == ["80", "80"]
