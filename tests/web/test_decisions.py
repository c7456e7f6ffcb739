"""Held-back results, repairs and revisions: each decided beside its evidence."""

from playwright.sync_api import expect

from tests.support.dashboard import PHONE, assert_fits, button, call, link, press
from tests.support.site import Reply
from tests.support.watching import HOOK, change

LISTING = f"items: li\nkey: text\nretry: {{attempts: 1}}\n{HOOK}"
TEAMS = """items: tbody tr
key: team
fields: {team: ":nth-col(1)", points: {from: ":nth-col(2)", type: int}}
retry: {attempts: 1}
"""
BEANS = """url: SHOP/beans
items: article.bean
key: name
fields: {name: h2, price: {from: .price, type: money}}
retry: {attempts: 1}
"""


def shelf(count):
    return "".join(f"<li>Mug number {n}</li>" for n in range(count))


def test_only_a_result_that_was_seen_is_accepted(tab, url, world):
    world.apply(LISTING)
    change(world, shelf(40))
    failed = change(world, Reply("", 500))
    tab.goto("scraps/s")
    assert tab.get_by_text("Accept").count() + tab.get_by_text("Review").count() == 0
    assert call(f"{url}scraps/s/accept", "POST", body=f"run={failed.id}").status == 409

    change(world, shelf(15))
    tab.set_viewport_size(PHONE)
    tab.reload()
    press(tab, link(tab, "Review the result"))
    expect(tab.locator("#held-back")).to_contain_text("25 removed")
    expect(tab.locator("#held-back li").first).to_contain_text("Mug number 15")
    expect(tab.locator("#saved-page")).to_contain_text("Mug number 14")
    assert_fits(tab)
    press(tab, button(tab, "Accept"))
    expect(tab.get_by_role("status")).to_contain_text("Accepted")

    world.site["/"] = shelf(2)
    assert [run.error_code for run in world.tick()] == ["collapsed"]
    assert len(world.items()) == 40
    link(tab, "Review the result").click()
    expect(tab.locator("#held-back")).to_contain_text("38 removed")
    button(tab, "Accept").dblclick()
    expect(tab.get_by_role("status")).to_contain_text("Accepted")
    assert [len(run.changes) for run in world.tick()] == [38]


def test_a_repair_is_shown_accepted_kept_through_an_edit_and_undone(tab, world, shop):
    world.apply(BEANS.replace("SHOP", shop.url))
    world.run()
    shop.is_redesigned = True
    world.run()
    tab.goto("/")
    link(tab, "Have a look").click()
    link(tab, "Review the repair").click()
    for side in ("The stored items", "The repair's items"):
        expect(tab.get_by_label(side).locator("tbody tr").first).to_contain_text("14.50 EUR")
    expect(tab.get_by_label("Selectors")).to_contain_text("article.bean")
    button(tab, "Accept").click()
    expect(tab.get_by_role("status")).to_contain_text("The repair is in use")
    assert [(run.outcome, run.changes) for run in world.tick()] == [("ok", ())]

    link(tab, "Edit").click()
    tab.wait_for_selector("#preview .read")
    tab.get_by_label("Check the page").select_option("daily")
    button(tab, "Save").click()
    link(tab, "See the repair").click()
    button(tab, "Undo").click()
    expect(tab.get_by_role("status")).to_contain_text("undone")
    expect(tab.locator("h1")).to_have_text("s not yet checked")
    assert [run.outcome for run in world.tick()] == ["failed"]
    assert (world.scrap().spec.keys["items"], world.scrap().spec.keys["every"]) == (
        "article.bean",
        "daily",
    )


def test_an_edit_back_to_the_written_selectors_is_not_taken_for_no_edit(url, world, shop):
    world.apply(BEANS.replace("SHOP", shop.url) + "repair: auto")
    written = dict(world.scrap().spec.keys)
    world.run()
    shop.is_redesigned = True
    world.run()
    assert call(f"{url}api/scraps/s", "PUT", json={"spec": written, "revision": 2}).status == 200
    assert world.scrap().spec.keys == written


def test_a_proposal_that_has_been_overtaken_is_not_accepted(url, world, shop):
    world.apply(BEANS.replace("SHOP", shop.url))
    world.run()
    shop.is_redesigned = True
    world.run()
    for body in ("revision=1&selectors=others", "revision=7"):
        assert call(f"{url}scraps/s/repair/accept", "POST", body=body).status == 409
    assert world.scrap().revision.number == 1


def test_a_revision_is_restored_unless_somebody_has_edited_since(tab, url, world):
    for every in ("daily", "weekly"):
        world.apply(f"every: {every}")
    tab.goto("scraps/s")
    link(tab, "Revisions").click()
    expect(tab.locator("ins").filter(visible=True)).to_have_text("Every week")
    link(tab, "Restore revision 1").click()
    expect(tab.locator(".settings ins")).to_have_text("Every day")
    button(tab, "Restore it").click()
    expect(tab.get_by_role("status")).to_be_visible()
    expect(tab.locator("#settings")).to_contain_text("Every day")
    assert (world.scrap().revision.number, world.scrap().revision.origin) == (3, "dashboard")
    assert call(f"{url}scraps/s/restore", "POST", body="number=2&revision=2").status == 409


def test_a_repair_comes_before_a_held_back_result_and_can_be_undone_beside_the_next(
    tab, url, world
):
    def table(*columns):
        def cells(n):
            values = {"team": f"Rovers {n}", "points": 40 + 3 * n, "played": 10 + n, "won": n}
            return "".join(f"<td>{values[name]}</td>" for name in columns)

        head = "".join(f"<th>{name}</th>" for name in columns)
        rows = "".join(f"<tr>{cells(n)}</tr>" for n in range(6))
        return f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"

    world.apply(TEAMS)
    change(world, table("team", "points"))
    world.apply(TEAMS + HOOK)
    run = change(world, table("team", "played", "points"))
    assert run.held_back and run.repair
    tab.goto(f"runs/{run.id}")
    assert tab.get_by_role("button", name="Accept").filter(visible=True).count() == 0
    tab.goto("scraps/s")
    expect(tab.locator(".notice .primary")).to_have_text(["Review the repair"])
    link(tab, "Review the repair").click()
    form = f"revision=2&selectors={tab.input_value('[name=selectors]')}"
    assert [call(f"{url}scraps/s/repair/accept", "POST", body=form).status for _ in "12"] == [
        303
    ] * 2
    world.tick()

    tab.goto("scraps/s/restore?number=1")
    expect(tab.locator(".notice")).to_contain_text("takes away the repair")
    expect(tab.locator(".settings del")).to_contain_text(["127.0.0.1"])
    change(world, table("team", "played", "won", "points"))
    tab.goto("scraps/s/repair")
    expect(tab.locator("main button")).to_have_text(["Accept", "Undo"])
