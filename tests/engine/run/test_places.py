"""Stored selectors that go by position, and repairs that must not take a stranger for the value."""

import json

import pytest

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.extract.scrape import Scrape
from tests.support.pages import card, declared, listing, page, paragraphs
from tests.support.watching import HOOK, change

AUTO = HOOK + "retry: {attempts: 1}\nrepair: auto\n"
SCRIPT = "<script>document.title += ''</script>"


def start(world, scrap, first_page):
    world.apply(AUTO + scrap)
    assert change(world, first_page).outcome == "ok"


def shop(body):
    return page(f"<main><h1>Espresso machine</h1>{body}</main>")


def price(css):
    return f"fields: {{price: {{from: {json.dumps(css)}, type: money}}}}"


def lines(**amounts):
    return shop("".join(f"<p>{who} pay <b>€{amount}</b></p>" for who, amount in amounts.items()))


def facts(**amounts):
    rows = "".join(f"<tr><td>{who}<td class=v>€{amount}" for who, amount in amounts.items())
    return shop(f"<table>{rows}</table>")


def rates(**amounts):
    return {"all": [{"name": who, "cost": f"€{amount}"} for who, amount in amounts.items()]}


COUNTED = [
    ("main > p:nth-of-type(2)", lines),
    ("xpath://main/p[2]/b", lines),
    ("tr:nth-child(2) > td.v", facts),
    ("$.all[1].cost", rates),
]


@pytest.mark.parametrize(("css", "design"), COUNTED)
def test_a_value_that_has_only_moved_is_found_by_its_label(world, css, design):
    start(world, price(css), design(Guests=199, Members=149))
    run = change(world, design(Trade=99, Guests=199, Members=149))
    assert (run.outcome, run.changes) == ("ok", ())
    change(world, design(Members=139, Trade=99, Guests=199))
    assert world.items()[0]["price"]["amount"] == "139"


@pytest.mark.parametrize(("css", "design"), COUNTED)
@pytest.mark.parametrize(
    ("later", "proposed"),
    [
        ({"Trade": 99, "Guests": 189, "Members": 139}, "139"),
        ({"Members": 199, "Guests": 159}, "199"),
        ({"Guests": 199, "Staff": 89}, None),
        ({"Guests": 199, "Students": 79, "Staff": 89}, None),
    ],
)
def test_another_labels_value_is_never_given(world, client, css, design, later, proposed):
    start(world, price(css), design(Guests=199, Members=149, Staff=89))
    assert change(world, design(**later)).error_code == "collapsed"
    (found,) = client.repair("s")
    assert (found.items and found.items[0]["price"]["amount"]) == proposed


@pytest.mark.parametrize(("css", "design"), [*COUNTED, ("td.v", facts)])
def test_new_values_under_the_same_labels_are_changes(world, css, design):
    start(world, price(css), design(Guests=199, Members=149))
    assert len(change(world, design(Guests=149, Members=199)).changes) == 1


def test_the_first_of_several_matches_is_a_position_too(world):
    start(world, price("td.v"), facts(Guests=199, Members=149))
    assert change(world, facts(Trade=99, Guests=189, Members=149)).error_code == "collapsed"


def test_whoever_asks_for_the_first_row_gets_the_new_first(world):
    start(world, price("tr:first-child td.v"), facts(Acme=149, Bolt=199))
    assert len(change(world, facts(Crux=99, Acme=149, Bolt=199)).changes) == 1


def test_a_column_whose_heading_has_moved_is_noticed_though_every_value_is_new(world):
    def table(week, *columns):
        rows = ("<tr><td>Team " + "ABCD"[n] + f"<td>{week}{n}1<td>{week}{n}2" for n in range(4))
        return page(f"<table><tr><th>Team<th>{'<th>'.join(columns)}{''.join(rows)}</table>")

    scrap = "items: tr:has(td)\nkey: team\nfields: {team: ':nth-col(1)', won: ':nth-col(2)'}"
    start(world, scrap, table(1, "Won", "Lost"))
    assert change(world, table(2, "Won", "Lost")).outcome == "ok"
    assert "labelled 'Won'" in change(world, table(3, "Lost", "Won")).error


def test_a_text_that_is_selected_by_position_stays_the_same_text(world):
    terms, other = f"<div>{paragraphs()}</div>", "<div><p>We are closed on {}.</p></div>".format
    start(world, "text: {select: 'main > div:nth-of-type(2)'}", shop(other("Sunday") + terms))
    before = world.items()
    run = change(world, shop(other("Monday") + other("Sunday") + terms))
    assert (run.changes, world.items()) == ((), before)


GRINDERS = [
    "<p>Matching grinder, Price: <span>€189.00</span></p>",
    "<div><h2>Matching grinder</h2><p>Price: <span class=cost>€189.00</span></p></div>",
    "<p><a href=/g>Burr grinder</a> <b class=amount>€189.00</b></p>",
]


@pytest.mark.parametrize("grinder", GRINDERS)
@pytest.mark.parametrize("was_there", [True, False])
@pytest.mark.parametrize("notice", ["<p>Sold out</p>", "<p>We have withdrawn it.</p>"])
def test_another_things_price_is_not_proposed(world, client, grinder, was_there, notice):
    own = "<p>Price: <span class=price>€449.00</span></p>"
    start(world, price(".price"), shop(own + grinder * was_there))
    run = change(world, shop(notice + grinder))
    assert (run.outcome, run.repair, client.repair("s")[0].verdict) == ("failed", None, "none")


def test_a_price_that_was_corrected_by_hand_sells_out(world):
    other = "<p class=price>€39.00</p>"
    start(world, f"product: true\n{price('.ours')}", shop(f"{other}<p class=ours>€449.00</p>"))
    run = change(world, shop(f"{other}<button disabled>Sold out</button>"))
    assert (run.outcome, world.items()[0]["price"], world.items()[0]["in_stock"]) == (
        "ok",
        None,
        False,
    )


@pytest.mark.parametrize(
    ("later", "proposed"),
    [
        ("<dl><dt>Reviews<dd>12<dt>Seats left<dd>7<dt>Rooms<dd>3</dl>", 7),
        ("<dl><dt>Reviews<dd class=count>13<dt>Rooms<dd>3</dl>", None),
        ("<p><span>14</span></p>", None),
    ],
)
def test_a_new_value_needs_the_old_ones_role(world, client, later, proposed):
    old = "<p>Seats left: <b class=count-a>12</b></p><p>Reviews: <b>40</b></p>"
    start(world, "fields: {n: {from: .count-a, type: int}}", shop(old))
    change(world, shop(later.replace(">12<", ">41<")))
    (found,) = client.repair("s")
    assert (found.items and found.items[0]["n"]) == proposed


def test_the_pages_own_data_tells_which_new_value_is_the_fields(world, client):
    def recipe(author, body):
        return page(f"<h1>Soup</h1>{body}", declared({"@type": "Recipe", "author": author}))

    start(world, "fields: {who: .a}", recipe("Annabel Smithson", "<p class=a>Annabel Smithson</p>"))
    change(world, recipe("Bo Li", "<p>Roberta Johnson</p><div><i>Bo Li</i></div>"))
    assert client.repair("s")[0].items == [{"who": "Bo Li"}]


@pytest.mark.parametrize(("count", "proposed"), [(1, None), (45, 45), (200, None)])
def test_a_list_with_other_content_is_of_about_its_old_length(world, client, count, proposed):
    row = "<li class={0}>Notice {1} of the harbour board</li>".format
    start(world, "items: .a", listing(row("a", n) for n in range(50)))
    change(world, listing(row("b", 900 + n) for n in range(count)))
    (found,) = client.repair("s")
    assert (found.items and len(found.items)) == proposed


def test_a_list_that_stood_beside_it_is_not_its_new_design(world, client):
    row = "<li class={0}>Notice {1} of the harbour board</li>".format
    beside = f"<ol>{''.join(row('b', 900 + n) for n in range(6))}</ol>"
    start(world, "items: .a", listing((row("a", n) for n in range(6)), beside))
    change(world, listing([], beside))
    assert client.repair("s")[0].verdict == "none"


@pytest.mark.parametrize(
    ("first", "last"),
    [("Terms", "As of 9 June"), ("Conditions", "As of 2 May"), ("Terms", "Prices may rise.")],
)
def test_a_renamed_container_is_repaired_before_any_browser(world, monkeypatch, first, last):
    def terms(name, first, last):
        text = f"<h2>{first}</h2>{paragraphs(16)}<p>{last}</p>"
        return page(f"<div id={name}>{text}</div>{SCRIPT * (name == 'legal')}")

    start(world, "text: {select: '#terms'}", terms("terms", "Terms", "As of 2 May"))
    monkeypatch.setattr(Scrape, "browser", None)
    assert change(world, terms("legal", first, last)).outcome == "ok"
    shown = world.items()[0]["text"].splitlines()
    assert (shown[0], shown[-1]) == (first, last)


def test_with_no_browser_a_repair_is_still_proposed(world, monkeypatch):
    def missing(*_, **__):
        raise ScrapeError(ErrorCode.NO_BROWSER, "Chromium is not installed.")

    start(world, price(".price"), shop("<p class=price>€449.00</p>"))
    monkeypatch.setattr(Scrape, "browser", missing)
    run = change(world, shop(f"<p class=amount>€399.00</p>{SCRIPT}"))
    assert (run.error_code, "p.amount" in run.repair) == ("no_browser", True)


def test_a_listing_with_rest_is_repaired_and_goes_on_watching_it(world):
    def cards(css, note):
        rows = (card(n, f"<i>{note * (n == 1)}</i>").replace("=card", f"={css}") for n in range(5))
        return listing(rows)

    start(world, "items: .card\nkey: name\nfields: {name: h3}\nrest: true", cards("card", ""))
    run = change(world, cards("tile", ""))
    assert (run.outcome, run.changes, world.scrap().spec.recipe.items) == ("ok", (), "li.tile")
    assert [list(one.old) for one in change(world, cards("tile", "Recalled")).changes] == [["rest"]]


def test_one_item_with_rest_is_repaired(world):
    scrap = f"{price('.price')}\nrest: true"
    start(world, scrap, shop("<p class=price>€449.00</p><p>Ships today</p>"))
    assert change(world, shop("<p class=cost>€449.00</p><p>Ships today</p>")).changes == ()
    run = change(world, shop("<p class=cost>€449.00</p><p>Recalled by its maker</p>"))
    assert [list(one.old) for one in run.changes] == [["rest"]]


def test_a_block_between_a_label_and_its_value_is_not_the_value(world):
    row = "<div><div>Price:</div>{}<div>€449.00</div></div>".format
    start(world, price("div:contains('Price') + div"), shop(row("")))
    assert change(world, shop(row("<div>Gift wrap €5.00</div>"))).changes == ()
    assert world.items()[0]["price"]["amount"] == "449.00"


def test_the_last_cell_of_a_counted_row_is_checked_too(world):
    start(world, price("tr:nth-child(2) td:last-child"), facts(Guests=199, Members=149))
    assert change(world, facts(Trade=99, Guests=189, Members=139)).error_code == "collapsed"
