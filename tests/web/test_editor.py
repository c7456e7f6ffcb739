"""Adding and editing scraps, as somebody who knows neither YAML nor CSS would."""

import json
import re
from urllib.parse import urlencode

import bson
import pytest
from playwright.sync_api import expect

from scrapline.manage.control import remove_stored
from scrapline.web.editor.draft import Draft
from tests.support.dashboard import NASTY, PHONE, assert_fits, button, call, link, press, tab_to
from tests.support.editor import look_at, saved, yaml_of
from tests.support.site import Reply
from tests.support.watching import HOOK, PRICE, change
from tests.support.world import eventually


def test_from_an_address_to_an_alert_with_no_yaml(tab, world, shop, site):
    look_at(tab, f"{shop.url}/beans")
    expect(tab.locator("#preview")).to_contain_text("Read 10 items from 3 pages")
    expect(tab.locator(".bar")).to_contain_text("Nobody will be told")
    tab.get_by_label("Check the page").select_option(label="Every day")
    tab.get_by_label("Add a rule").select_option(label="price is below …")
    tab.get_by_label("Fill in the").fill("€9.50")
    button(tab, "Add rule").click()
    expect(tab.locator("#alerts li")).to_contain_text("price is below 9.5")
    tab.get_by_label("Add a new channel").select_option(label="Webhook")
    tab.get_by_label("Its address").fill(f"{site.url}/hook?key=hunter2hunter2")
    button(tab, "Add channel").dblclick()
    tab.get_by_role("button", name="Send a test").click()
    expect(tab.locator("#messages")).to_contain_text("A test message was sent to Webhook")
    assert len(site.hits("/hook")) == 1
    on_screen = tab.content() + str(
        tab.locator("input").evaluate_all("all => all.map(i => i.value)")
    )
    on_screen += tab.evaluate("JSON.stringify(sessionStorage)")
    button(tab, "Save").dblclick()
    saved(tab)

    world.tick()
    shop.beans["Kenya Nyeri"] = "9.00"
    world.run("beans")
    (hook,) = world.webhooks()
    assert hook["data"]["changes"][0]["rules"] == ["price < 9.5"]
    assert site.hits("/hook")[-1].query == {"key": "hunter2hunter2"}
    assert world.scrap("beans").spec.keys["every"] == "daily"
    stored = (
        one for name in world.db.raw.list_collection_names() for one in world.db.raw[name].find()
    )
    assert "hunter2" not in on_screen + str(b"".join(map(bson.encode, stored)))


def test_on_a_phone_and_by_keyboard_alone(inbox, tab, world, shop):
    world.apply('notify: ["${secret:MAIL_URL}"]')
    tab.set_viewport_size(PHONE)
    tab.goto("/")
    press(tab, link(tab, "Add"))
    expect(tab.get_by_label("The address")).to_be_focused()
    tab.keyboard.type(f"{shop.url}/p/barista\n")
    for label, typed in (("Add a rule", "it is back"), ("other scraps' channels", "The address")):
        tab_to(tab, tab.get_by_label(label))
        tab.keyboard.type(typed)
    tab_to(tab, tab.get_by_label("Tags, to see"))
    tab.keyboard.type("Rivals")
    assert_fits(tab)
    press(tab, button(tab, "Save"))  # with a rule that was chosen, but not yet added
    saved(tab)
    keys = world.scrap("barista").spec.keys
    assert (keys["product"], keys["alerts"]) == (True, ["in_stock becomes true"])
    assert (keys["notify"], keys["tags"]) == (["${secret:MAIL_URL}"], ["rivals"])


def test_fields_are_chosen_on_a_picture_or_by_typing(tab, world, site):
    site["/caf%C3%A9"] = "<h1>Mugs</h1><p>&lt;img src=x onerror=alert(1)&gt;</p>" + "".join(
        f"<div class=mug><h3>{name} mug</h3><p class=cost><i>€</i><b>1{n}.50</b></p>"
        f"<small>Ref: AB-{n}7</small></div>"
        for n, name in enumerate(("Red", "Blue", "Green", "White", "Black"))
    )
    look_at(tab, f"{site.url}/caf%C3%A9")
    button(tab, "Start afresh").click()
    expect(button(tab, "A text")).to_have_attribute("aria-pressed", "true")
    button(tab, "Pick on a picture of the page").click()
    expect(button(tab, NASTY)).to_be_visible()
    for text, columns in (("Blue mug", ["name"]), ("€11.50", ["name", "price"])):
        button(tab, text).click()
        tab.keyboard.press("Enter")
        expect(tab.locator("#preview th")).to_have_text(columns)
    assert tab.locator("#picture :is(img, h3, iframe)").count() == 0
    button(tab, "Done").click()
    for value, said in (("ZZ-99", "does not show"), ("AB-27", "Added ref")):
        tab.get_by_label("Or type a value").fill(value)
        tab.locator("#field-name").fill("ref")
        tab.keyboard.press("Enter")
        expect(tab.locator("#messages")).to_contain_text(said)
    button(tab, "Save").click()
    saved(tab)
    world.tick()
    assert world.items("café")[0] == {
        "name": "Red mug",
        "price": {"amount": "10.50", "currency": "EUR"},
        "ref": "AB-07",
    }


def test_another_reading_takes_out_the_rules_that_no_longer_fit(tab, shop):
    look_at(tab, f"{shop.url}/beans")
    tab.get_by_label("Add a rule").select_option(label="price drops")
    button(tab, "Add rule").click()
    button(tab, "A text").click()
    expect(tab.locator("#messages")).to_contain_text("no longer fits: price drops.")
    expect(tab.locator("#preview pre")).to_contain_text("Ethiopia Guji")
    button(tab, "Undo").click()
    expect(tab.locator("#alerts li")).to_contain_text("price drops")
    button(tab, "A text").click()
    expect(tab.locator("#preview pre")).to_be_visible()
    tab.locator("#readings details").evaluate("details => details.open = true")
    tab.get_by_role("button", name="Use a listing").first.click()
    expect(tab.locator("#preview")).to_contain_text("Read 4 items")


def test_yaml_is_a_second_view_and_is_never_lost(tab, world, shop):
    look_at(tab, f"{shop.url}/beans")
    editor = yaml_of(tab)
    typed = editor.input_value() + "# Ask Sam\nretry:\n  attempts: 5  # it is flaky\n"
    editor.fill(typed.replace("every", "evry"))
    expect(tab.locator("#messages")).to_contain_text(re.compile("Line 3.*mean 'every'", re.S))
    tab.reload()
    expect(editor).to_have_value(typed.replace("every", "evry"))
    editor.fill(typed.replace("title:", "coffee:"))
    expect(tab.locator("#preview th").first).to_have_text("coffee")
    tab.get_by_text("Form", exact=True).click()
    tab.get_by_label("Check the page").select_option("weekly")
    wanted = typed.replace("title:", "coffee:").replace("hourly", "weekly")
    expect(editor).to_have_value(wanted)
    link(tab, "Overview").click()
    tab.go_back()
    expect(editor).to_have_value(wanted)
    button(tab, "Discard").click()
    expect(tab.get_by_label("The address of")).to_be_visible()


def test_an_edit_shows_what_it_would_have_done_to_past_alerts(tab, world):
    world.apply(PRICE + HOOK)
    for price in (100, 99, 80, 81):
        change(world, f"<b>€{price}</b>")
    tab.goto("scraps/s/edit")
    expect(tab.locator("main")).to_contain_text("This scrap came from a file")
    tab.get_by_label("Add a rule").select_option(label="price drops by …% since the last alert")
    tab.get_by_label("Fill in the").fill("10%")
    tab.keyboard.press("Enter")
    expect(tab.locator("#past")).to_contain_text("would have alerted 1 time. It really alerted 3")
    expect(tab.locator("#past .badge")).to_have_text(["lost", "same", "lost"])
    expect(tab.locator("#past li").first).to_contain_text("price 80 → 81 EUR")
    button(tab, "Undo").click()
    expect(tab.locator("#past")).to_contain_text("Change its fields or its rules")


def test_undo_and_redo_never_lose_what_was_typed(tab, world):
    world.apply(HOOK)
    tab.goto("scraps/s/edit")
    tab.get_by_label("Check the page").select_option("daily")
    expect(button(tab, "Undo")).to_be_visible()
    editor = yaml_of(tab)
    daily = editor.input_value()
    editor.fill(typed := daily + "# Ask Sam\ncooldown 1d\nconfirm: 2\n")
    for name, text in (("Undo", daily), ("Redo", typed)):
        button(tab, name).click()
        expect(editor).to_have_value(text)
    line = typed.splitlines().index("cooldown 1d") + 1
    expect(tab.locator("#messages")).to_contain_text(re.compile(f"Line {line}.*cooldown: 1d", re.S))
    button(tab, "Undo").click()
    expect(editor).to_have_value(daily)
    editor.fill(daily + "# Something else\n")
    tab.reload()
    expect(tab.locator("#messages")).to_contain_text("you had not saved")
    for text in (daily, typed):
        button(tab, "Undo").click()
        expect(tab.locator("#yaml")).to_have_value(text)


def test_a_corrected_address_and_a_refusal_that_passes_are_looked_at_anew(tab, shop, site):
    site["/about"] = "<h1>About us</h1><p>We have sold mugs for many years.</p>"
    site["/mug"] = Reply("", 403)
    look_at(tab, f"{site.url}/about")
    for address, shown in ((f"{shop.url}/beans", "Read 10 items"), (f"{site.url}/mug", "away")):
        tab.get_by_label("Address", exact=True).fill(address)
        tab.keyboard.press("Enter")
        expect(tab.locator("#preview")).to_contain_text(shown)
    assert "`" not in tab.locator("#preview .error").inner_text()
    expect(button(tab, "Try it in a browser")).to_be_visible()
    site["/mug"] = "<h1>Mug</h1><p class=price>€12.00</p><button>Add to cart</button>"
    button(tab, "Read again").click()
    expect(button(tab, "One product")).to_have_attribute("aria-pressed", "true")
    expect(tab.locator("#preview")).to_contain_text("12.00 EUR")
    expect(tab.locator("#watched")).to_contain_text("Left out: the rest of the page")
    tab.get_by_label("Also watch the rest").check()
    expect(tab.locator("#watched")).to_contain_text("and the rest of the page's own content")

    tab.get_by_label("Or type a value").fill("11")
    tab.locator("#field-name").fill("ours")
    tab.get_by_label("It is my own value").check()
    button(tab, "Add field").click()
    tab.get_by_label("Add a rule").select_option(label="price is more than …% under ours")
    tab.get_by_label("Fill in the percentage").fill("5")
    tab.get_by_label("And only if").select_option(label="it is in stock")
    button(tab, "Add rule").click()
    words = "price is more than 5% under ours and it is in stock"
    expect(tab.locator("#alerts li")).to_contain_text(words)


@pytest.mark.parametrize("answer", ["Start with no history", "Go on from its history"])
def test_the_name_of_a_removed_scrap_is_asked_about(tab, world, site, answer):
    site["/s"] = "<p>Another page</p>"
    world.apply()
    old = world.scrap()
    remove_stored(world.db, old, world.now)
    look_at(tab, f"{site.url}/s")
    button(tab, "Save").click()
    expect(tab.locator("#messages")).to_contain_text("It watched another address")
    button(tab, answer).click()
    saved(tab)
    assert (world.scrap().id == old.id) == (answer == "Go on from its history")


def test_channels_are_told_apart_and_a_fault_has_its_cause(tab, world, site):
    world.apply()
    site["/broken"] = Reply("", 500)
    tab.goto("scraps/s/edit")
    tab.get_by_label("Add a new channel").select_option(label="Webhook")
    tab.get_by_label("Its address").fill(site.url.removeprefix("http://"))
    tab.keyboard.press("Enter")
    expect(tab.locator("#messages")).to_contain_text("starts with https:// or http://")
    for number, called in enumerate(("", "Stock team"), 1):
        tab.get_by_label("Add a new channel").select_option(label="Webhook")
        tab.get_by_label("Its address").fill(f"{site.url}/broken")
        tab.get_by_label("A name to know it by").fill(called)
        button(tab, "Add channel").click()
        expect(tab.get_by_role("button", name="Send a test")).to_have_count(number)
    names = ["Webhook 127.0.0.1", "Webhook stock team"]
    expect(tab.locator("#channel-list li > span")).to_have_text(names)
    button(tab, "Send a test to Webhook stock team").click()
    expect(tab.locator("#messages")).to_contain_text("answered 500. That is a fault on its side")


def test_a_proposed_reading_keeps_its_address_its_rules_and_its_rest(url):
    keys = {"url": "https://a.example/sitemap-2.xml", "items": "url", "fields": {"link": "loc"}}
    keys |= {"key": "link", "rest": True, "alerts": ["added"]}
    draft = "name: s\nurl: a.example\nalerts: [changed]"
    body = urlencode({"do": "use-reading", "yaml": draft, "keys": json.dumps(keys)})
    page = call(f"{url}add/change", "POST", body=body).data.decode()
    for line in (f"url: {keys['url']}", "rest: true", "alerts: [changed, added]"):
        assert f"\n{line}\n" in page


def test_two_peoples_edits_never_overwrite_each_other_in_silence(tab, world):
    world.apply(HOOK)
    tab.goto("scraps/s/edit")
    tab.get_by_label("Check the page").select_option("daily")
    expect(tab.locator("#yaml")).to_have_value(re.compile("every: daily"))
    world.apply(f"{HOOK}priority: high")
    tab.reload()  # the draft comes back, and still knows what it was made from
    button(tab, "Save").click()
    expect(tab.locator("#messages ins")).to_have_text("+ priority: high")
    assert "every" not in world.scrap().spec.keys
    button(tab, "Save mine over it").click()
    saved(tab)
    assert world.scrap().spec.keys["every"] == "daily"


def test_going_back_to_a_saved_draft_does_not_bring_it_over_a_newer_edit(tab, world):
    world.apply(HOOK)
    tab.goto("scraps/s/edit")
    tab.get_by_label("Check the page").select_option("daily")
    button(tab, "Save").click()
    saved(tab)
    world.apply(f"{HOOK}tags: theirs", force=True)
    tab.go_back()
    expect(tab.locator("#preview")).to_contain_text("Read 1 item")
    button(tab, "Save").click()
    saved(tab)
    assert (world.scrap().spec.tags, world.scrap().revision.number) == (["theirs"], 3)


def test_json_has_its_members_as_fields_which_outlast_other_changes(tab, site):
    site["/"] = {"products": [{"id": n, "name": f"Mug {n}", "price": n + 0.5} for n in range(12)]}
    look_at(tab, f"{site.url}/")
    tab.get_by_label("Add a rule").select_option(label="price drops")
    tab.get_by_label("Remove the field name").dblclick(delay=200)
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/?all")
    tab.keyboard.press("Enter")
    expect(tab.locator("#yaml")).to_have_value(re.compile(r"\?all"))
    expect(tab.locator("#preview th")).to_have_text(["id", "price", "rest"])


def test_what_stops_a_save_is_in_view_and_a_doubt_is_a_question(tab, world, site):
    world.apply("name: taken")
    tab.set_viewport_size({"width": 1366, "height": 650})
    look_at(tab, f"{site.url}/missing")
    editor = yaml_of(tab)
    editor.fill(f'name: taken\nurl: {site.url}/missing\nnotify: ["${{secret:UNSET}}"]')
    button(tab, "Save").click()
    expect(tab.locator("#messages")).to_contain_text(
        re.compile("UNSET is not set.*preview failed", re.S)
    )
    button(tab, "Save anyway").click()
    expect(tab.get_by_text("There is already a scrap")).to_be_in_viewport(ratio=1)
    assert world.scrap("taken").spec.url == f"{site.url}/"


def test_the_same_save_twice_is_one_and_a_refusal_keeps_the_text(url, world):
    world.apply()
    answer = call(f"{url}add/save", "POST", body="yaml=name: s%0Aurl: typed.example")
    assert (answer.status, b"typed.example" in answer.data) == (400, True)
    assert world.scrap().spec.host == "127.0.0.1"
    for _ in range(2):
        assert call(f"{url}add/save", "POST", body="yaml=name: t%0Aurl: a.example").status == 303
    assert world.scrap("t").revision.number == 1


def test_what_is_typed_before_the_editors_script_loads_is_checked(tab, world):
    world.apply()
    held = []
    tab.route("**/editor.js", lambda route: held.append(route))
    tab.goto("scraps/s/edit", wait_until="commit")
    yaml_of(tab).fill("name: s\nurll: x")
    eventually(lambda: tab.title() and held)[0].continue_()
    expect(tab.locator("#messages")).to_contain_text("Did you mean 'url'")


@pytest.mark.parametrize(
    "text",
    [
        "name: s\r\nurl: a.example\r\ntags:\r\n- old\r\n\r\n- older\r\nconfirm: 2",
        '{"name": "s", "url": "a.example", "tags": ["old"], "confirm": 2}',
        "name: s\nurl: a.example\ntags: &mine [text]\nwatch: *mine\nconfirm: 2",
        "name: s\nurl: a.example\nbody: |\n  tags: no\n\n  more\nTags: old\nconfirm: 2\n",
    ],
)
def test_the_form_changes_one_key_of_any_yaml_and_nothing_else(text):
    draft = Draft(text)
    assert draft.with_keys({"tags": ["new"]}).keys == draft.keys | {"tags": ["new"]}


def test_a_key_in_the_address_and_a_missing_secret_need_no_command(tab, world, site):
    site["/s"] = "<p>Open on Monday</p>"
    look_at(tab, f"{site.url}/s?api_key=hunter2hunter2")
    expect(tab.locator("#preview")).to_contain_text("Open on Monday")
    editor = yaml_of(tab)
    editor.fill(editor.input_value() + 'headers: {X-Token: "${secret:SHOP}"}\n')
    tab.get_by_label("The value of SHOP").fill("swordfish1")
    tab.keyboard.press("Enter")
    expect(tab.locator("#preview")).to_contain_text("Open on Monday")
    button(tab, "Save").click()
    saved(tab)
    sent = site.hits("/s")[-1]
    assert (sent.query["api_key"], sent.headers["X-Token"]) == ("hunter2hunter2", "swordfish1")
    assert "hunter2" not in world.scrap().spec.json
