"""A value is what a reader of the page would say it is, or the run fails and says why."""

import io
import json
import zipfile

import pytest

from scrapline.demo.files import pdf, xlsx
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.items import comparable
from scrapline.extract.page import extract
from scrapline.files.importers.backup import read_backup
from scrapline.learn.discover.discovery import discover
from scrapline.manage import restores
from scrapline.page.documents.calendar import events_of
from scrapline.page.documents.formats import document_of
from scrapline.page.documents.selectors import parse_selector
from scrapline.store import dump_file
from tests.support.site import Reply
from tests.support.watching import HOOK, change, told
from tests.support.world import specs_from


def items(page, yaml):
    (spec,) = specs_from(yaml, "https://shop.example").values()
    return extract(spec.recipe, document_of("https://shop.example/", page), Deadline(60)).items


def value(shown, kind, before="", **more):
    field = json.dumps({"from": "p", "type": kind, **more})
    return items(f"<html>{before}<p>{shown}</p>", f"fields: {{v: {field}}}")[0]["v"]


def product(shown, head=""):
    page = f"<html>{head}<main><h1>Kettle</h1>{shown}<button>Add to cart</button></main>"
    return items(page, "product: true")[0]


@pytest.mark.parametrize(
    ("shown", "amount"),
    [
        ("$499<sup>3</sup>", "499"),
        ("$499<sup>1,2</sup>", "499"),
        ("$499<sup>[12]</sup>", "499"),
        ("$499<sup><a href=#n>12</a></sup>", "499"),
        ("$499.99<sup>12</sup>", "499.99"),
        ("$499<sup>99</sup><sup>3</sup>", "499.99"),
        ("<sup>$</sup>499<sup>99</sup>", "499.99"),
        ("$499³", "499"),
        ('$499<a href="#note">1</a>', "499"),
        ("¥1,000 (税込 ¥1,100)", "1100"),
        ("R$ 450 mil", "450000"),
        ("PS5 499.00 GBP", "499.00"),
        ("Galaxy S24 799,00 €", "799.00"),
        ("EUR5 499,00", "5499.00"),
        ("From 1 299.00 GBP", "1299.00"),
        ("4 payments of $25.00 or $100.00", "100.00"),
        ("$100.00 or 4 x $25.00", "100.00"),
        ("$8.33/mo or $100.00", "100.00"),
        ("$80 $50", "50"),
        ("$50 $80", "50"),
        ("$80 $50 Save 38%", "50"),
        ("Sale price$50.00 Regular price$80.00", "50.00"),
        ("£200.00 ex. VAT £240.00 inc. VAT", "240.00"),
        ("£200.00 (£240.00 inc. VAT)", "240.00"),
        ("Inc VAT: £240.00 Ex VAT: £200.00", "240.00"),
        ("$20 – $35", "20"),
        ("€10.00 / 19.56 лв", "10.00"),
        ("$3.459/gal", "3.459"),
        ("1,799 €/l", "1.799"),
    ],
)
def test_a_field_and_a_product_read_the_price_to_pay(shown, amount):
    assert value(shown, "money")["amount"] == amount
    if "/" not in shown[-4:]:
        assert product(f"<p class=price>{shown}</p>")["price"]["amount"] == amount


@pytest.mark.parametrize(
    "shown",
    [
        "€5.00 €7.00 €9.00",
        "Small $10 Large $14",
        "$10/month or $100/year",
        "$25.00 today, then $100.00",
        "$500 $20",
        "iPhone 15 999.00 USD",
    ],
)
def test_amounts_that_nothing_tells_apart_are_refused(shown):
    with pytest.raises(ScrapeError, match="regex"):
        value(shown, "money")
    with pytest.raises(ScrapeError, match="No price"):
        product(f"<p class=price>{shown}</p>")


@pytest.mark.parametrize(
    "shown",
    [
        "<p class=price>£200.00 ex. VAT</p><p class=price>£240.00 inc. VAT</p>",
        "<p>£200.00 ex. VAT</p><p>£240.00 inc. VAT</p>",
        "<ul><li><b>£200.00</b> <i>ex. VAT</i><li><b>£240.00</b> <i>inc. VAT</i></ul>",
        "<table><tr><td>Ex VAT<td class=price>£200.00<tr><td>Inc VAT<td class=price>£240.00",
    ],
)
def test_a_product_with_and_without_tax_is_proposed_at_what_anybody_pays(shown):
    page = f"<html><title>Kettle</title><main><h1>Kettle</h1>{shown}<button>Add to basket</button>"
    best = discover(document_of("https://shop.example/", page), Deadline(60)).best
    assert (best.kind, best.page.items[0]["price"]["amount"]) == ("product", "240.00")


@pytest.mark.parametrize(
    ("css", "amount"),
    [
        (".a { display: none }", "50"),
        ("/* } */ @media print { p { color: red } } h6, main .a{visibility:hidden}", "50"),
        (".a { display: block } .a { display: none }", "50"),
        ("@media print { .b { display: none } .a { display: none } }", "99"),
        (".a { display: none } .a.price { display: block }", "99"),
        (".a { display: none } @media (min-width: 40em) { .a { display: block } }", "99"),
        (".a::after, .a:bad( { display: none }", "99"),
    ],
)
def test_what_the_pages_own_style_hides_is_not_read(css, amount):
    page = f"<html><style>{css}</style><main><b class='price a'>€99</b><b class='price b'>€50</b>"
    (item,) = items(page, "fields: {v: {from: .price, type: money}}")
    assert item["v"]["amount"] == amount


@pytest.mark.parametrize(
    "shown",
    [
        "<div><b class=price>$100.00</b> Members earn points</div><p>Wrap <b class=price>$5.00</b>",
        "<p class=price>Members: $80.00</p><p class=price>Non-members: $100.00</p>",
        "<p class=price>Buy new: $100.00</p><p class=price>Buy used: $60.00</p>",
        "<p class=price>$80.00 <small>Member price</small></p>"
        "<p class=price>$100.00 <small>Non-member price</small></p>",
    ],
)
def test_a_products_price_is_what_anybody_pays_for_a_new_one(shown):
    assert product(shown)["price"]["amount"] == "100.00"


def test_a_refurbished_products_price_is_its_own():
    page = "<main><h1>Refurbished phone</h1><p class=price>Refurbished $299.00</p>"
    page += "<p>New from <span class=price>$499.00</span></p></main>"
    assert items(page, "product: true")[0]["price"]["amount"] == "299.00"


def test_a_price_that_falls_under_an_award_is_still_the_products(world):
    page = "<main><h1>Kettle</h1>{}<span class=price>€{}.00</span><a href=/cart>Buy</a></main>"
    world.apply("fields: {price: {from: span.price, type: money}}")
    change(world, page.format("", 149))
    assert len(change(world, page.format("<h3>Recommended by cooks</h3>", 129)).changes) == 1


def test_fuel_in_pence():
    assert value("142.9p", "money") == {"amount": "1.429", "currency": "GBP"}


def test_mil_is_refused_where_the_language_is_unknown():
    with pytest.raises(ScrapeError, match="thousands or millions"):
        value("$5 mil", "money")


def test_a_date_that_is_added_to_a_repeating_event_is_read():
    lines = ["BEGIN:VCALENDAR", "BEGIN:VEVENT", "UID:1", "DTSTART:20270104T090000Z"]
    lines += ["RRULE:FREQ=WEEKLY", "RDATE:20270106T090000Z", "END:VEVENT", "END:VCALENDAR"]
    (event,) = events_of("\r\n".join(lines))
    assert event["also_on"] == "2027-01-06T09:00:00+00:00"


def test_a_teasers_price_does_not_stand_in_for_a_withdrawn_products(world):
    teaser = "<h2>Customers also bought</h2><a href=/k>Jug</a> <span class=price>€39.00</span>"
    world.apply("fields: {price: {from: span.price, type: money}}")
    change(world, "<main><h1>Kettle</h1><span class=price>€149.00</span></main>")
    run = change(world, f"<main><h1>Kettle</h1><p>Discontinued.</p><div>{teaser}</div></main>")
    assert run.outcome == "failed"


def test_a_footnotes_mark_is_never_the_price():
    assert value("$499/mo<sup>2</sup>", "money")["amount"] == "499"
    with pytest.raises(ScrapeError, match="No price"):
        product("<p class=price>$499/mo<sup>2</sup></p>")


def test_a_notice_that_the_pages_own_style_hides():
    style = "<style>#gone { display: none }</style>"
    shown = "<b class=price>€50</b><p id=gone class=stock>Sold out</p>"
    assert product(shown, style)["in_stock"] is True
    fields = "fields: {price: b, notice: {from: p, optional: true}}"
    assert items(f"<html>{style}{shown}", fields)[0]["notice"] is None


@pytest.mark.parametrize(
    "declared",
    [
        '<script type="application/ld+json">{"offers": {"priceCurrency": "CAD"}}</script>',
        "<meta property=product:price:currency content=CAD>",
        "<meta content=CAD itemprop=priceCurrency>",
    ],
)
def test_a_shared_sign_is_the_currency_that_the_page_declares(declared):
    read = [value(shown, "money", declared)["currency"] for shown in ("$50", "US$50", "€50")]
    assert read == ["CAD", "USD", "EUR"]


@pytest.mark.parametrize(
    ("shown", "number"),
    [
        *(("- 4 °C", -4), ("− 4", -4), ("Low: - 4 °C", -4), ("Low: –4", -4), ("minus 4", -4)),
        *(("Rooms - 4", 4), ("61<sup>3</sup>", 61), ("PS5 499", 499)),
        *(("▼ 1.2%", -1.2), ("▲ 1.2%", 1.2), ("2700K", 2700), ("27K", 27000)),
        *(("1200K views", 1200000), ("Humidity ▼ 45%", 45), ("Change: ▼ 2%", -2), ("1800K", 1800)),
    ],
)
def test_a_numbers_sign_and_digits(shown, number):
    assert value(shown, "number") == number


@pytest.mark.parametrize("shown", ["- 4 rooms", "Oslo - 4 °C"])
def test_a_dash_that_may_be_a_minus_is_refused(shown):
    with pytest.raises(ScrapeError, match="may be a minus"):
        value(shown, "number")


@pytest.mark.parametrize(
    ("shown", "moment"),
    [
        ("March 4, 2027 5:00 PM PT", "2027-03-04T17:00:00-08:00"),
        ("July 4, 2027 5:00 PM PT", "2027-07-04T17:00:00-07:00"),
        ("March 4, 2027 at 5 p.m. ET", "2027-03-04T17:00:00-05:00"),
        ("5pm (Central Time), March 4, 2027", "2027-03-04T17:00:00-06:00"),
        ("4 July 2027 17:00 BST", "2027-07-04T17:00:00+01:00"),
        ("2027-03-04 17:00 Europe/Berlin", "2027-03-04T17:00:00+01:00"),
        ("2027-03-04 17:00 IST", "2027-03-04T17:00:00+05:30"),
        ("4 March 2027, 12 noon GMT", "2027-03-04T12:00:00+00:00"),
        ("4 March 2027 at midnight", "2027-03-04T00:00:00"),
        ("12 noon Friday 5 March 2027", "2027-03-05T12:00:00"),
        ("High Noon, 4 March 2027", "2027-03-04"),
        ("4 March 2027, Midnight Run", "2027-03-04"),
        ("Midnight Mass, 24 December 2027, 23:30", "2027-12-24T23:30:00"),
        ("2027-03-04 17:00 Central Library", "2027-03-04T17:00:00"),
    ],
)
def test_a_time_keeps_its_zone(shown, moment):
    assert value(shown, "date") == moment


def test_one_instant_at_another_offset_is_no_change(world):
    world.site["/"] = "<p>2027-03-04T17:00:00+01:00</p>"
    world.apply(HOOK + "fields: {at: {from: p, type: date}}")
    world.run()
    assert change(world, "<p>2027-03-04T16:00:00Z</p>").outcome == "ok"
    assert told(world) == []
    change(world, "<p>2027-03-04T17:00:00Z</p>")
    assert len(told(world)) == 1
    assert comparable("2027-03-04T17:00:00") != comparable("2027-03-04T17:00:00Z")


@pytest.mark.parametrize("rule", ["price drops 10%", "price is lowest"])
def test_a_zero_while_unavailable_is_no_price(world, rule):
    def shown(price, notice="In stock"):
        return f"<h1>Kettle</h1><b>${price}</b><p class=stock>{notice}</p>"

    world.site["/"] = shown("100.00")
    world.apply(HOOK + f"fields: {{price: {{from: b, type: money}}}}\nalerts: ['{rule}']")
    world.run()
    assert change(world, shown("0.00", "Currently unavailable")).outcome == "ok"
    change(world, shown("100.00"))
    assert told(world) == []
    change(world, shown("80.00"))
    assert len(told(world)) == 1


def test_a_zero_is_no_price_only_in_what_cannot_be_bought():
    rows = "<html><li><b>$0.00</b><i>Sold out</i><li><b>$0.00</b><i>In stock</i>"
    data = '[{"p": 0, "available": false}, {"p": 0, "available": true}]'
    for page, yaml in (
        (rows, "items: li\nfields: {price: {from: b, type: money}}"),
        (data, "items: $[*]\nfields: {price: {from: $.p, type: money}}"),
    ):
        assert [item["price"] is None for item in items(page, yaml)] == [True, False]
    fees = items(rows, "items: li\nfields: {shipping: {from: b, type: money}}")
    assert fees[0]["shipping"]["amount"] == "0.00"


@pytest.mark.parametrize("where", ["row", "page"])
def test_an_optional_date_that_stops_parsing_with_follow(world, where):
    def show(day, price):
        for n in range(12):
            world.site[f"/{n}"] = f"<h1>Item {n}</h1><u>{day}</u>"
        world.site["/"] = "".join(
            f"<li><a href=/{n}>n{n}</a><b>€{n or price}</b><u>{day}</u><s>{price}</s></li>"
            for n in range(12)
        )

    day = ", day: {from: u, type: date, optional: true}"
    own, followed = (day, "") if where == "row" else ("", day)
    show("2027-03-04", 50)
    world.apply(
        HOOK + "items: li\nkey: name\nwatch: [price, day]\n"
        f"fields: {{name: a, link: a @href, edition: s, price: {{from: b, type: money}}{own}}}\n"
        f"follow: {{from: link, fields: {{title: h1{followed}}}}}"
    )
    world.run()
    show("week 53/Q9", 40)
    run = world.run()
    assert (run.outcome, told(world)) == ("ok", [("changed", "n0 changed")])
    show("2027-03-04", 40)
    assert (world.run().outcome, told(world)) == ("ok", [])
    show("2027-03-05", 30)
    assert len(world.run().warnings) == 0 < len(told(world))


@pytest.fixture
def served(scrape, site):
    def read(body, yaml="", media="application/octet-stream"):
        site["/"] = Reply(body, 200, {"Content-Type": media})
        return scrape(f"{yaml}\nbrowser: false")

    return read


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (["consectetur adip-", "iscing elit"], "adipiscing"),
        (["a well-", "known firm"], "well-known"),
        (["to opt-out, say opt-", "out now"], "say opt-out"),
        (["the Anglo-", "Saxon law"], "Anglo-Saxon"),
    ],
)
def test_a_pdfs_word_that_a_line_broke(served, lines, word):
    assert word in served(pdf(lines)).items[0]["text"]


def test_the_text_of_a_body_that_is_not_the_json_it_claims(served):
    assert served("Version 3", media="application/json").items == [{"text": "Version 3"}]
    assert "not JSON" in str(served("Version 3", "fields: {v: $.v}", "application/json").error)


@pytest.mark.parametrize(
    "body", ["Name,UNIT PRICE\na,1\n", xlsx([["Name", "UNIT PRICE"], ["a", 1]])]
)
def test_a_header_in_another_case(served, body):
    yaml = """items: $[*]\nfields: {name: $.name, n: {from: "$['Unit price']", type: int}}"""
    assert served(body, yaml, "text/csv").items == [{"name": "a", "n": 1}]


def test_a_table_of_too_many_cells(served):
    table = ",".join(f"c{n}" for n in range(20_000)) + "\n" + "1,2\n" * 20_000
    assert "limit of 3,000,000 cells" in str(served(table, "items: $[*]", "text/csv").error)


def test_a_word_document_is_named(served):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    assert "is a Word document" in str(served(file.getvalue()).error)


@pytest.mark.parametrize("number", ["1e999", "-1e999"])
def test_a_huge_number_in_a_jsonpath(number):
    with pytest.raises(BadInputError, match="too large"):
        parse_selector(f"$[?@.a > {number}]")


def answer(*headers):
    return b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n" + b"".join(headers) + b"\r\nHi"


def test_answers_before_the_final_one_are_read_past(served):
    early = b"HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    assert served(iter([early, answer()])).items == [{"text": "Hi"}]


def test_too_many_headers(served):
    assert "limit of 1,000 headers" in str(served((answer(b"A: b\r\n" * 1001),)).error)


def test_a_calendars_fold_inside_a_character(served):
    event = b"BEGIN:VEVENT\r\nUID:1\r\nSUMMARY:Caf\xc3\r\n \xa9\r\nEND:VEVENT\r\n"
    body = b"BEGIN:VCALENDAR\r\n" + event + b"END:VCALENDAR\r\n"
    assert served(body, "items: $[*]", "text/calendar").items[0]["title"] == "Café"


@pytest.mark.parametrize(
    "record",
    [
        ("runs", 5),
        (["runs"], {}),
        ("runs", {"_id": "a", "fence": "x"}),
        ("runs", {"_id": "a", "deliveries": [1]}),
        ("snapshots", {"_id": "snapshots/a/b.gz", "content": "c", "file": 1}),
        ("limits", {"concurrency": "many", "per_host": 1, "quotas": []}),
        ("limits", {"concurrency": 1, "per_host": 1, "quotas": [{"a": 1}]}),
    ],
)
def test_a_dump_with_a_value_of_the_wrong_type(tmp_path, record):
    dump_file.write(tmp_path / "a.dump", [record])
    with pytest.raises(BadInputError, match="Dump it again"):
        restores.checked(tmp_path / "a.dump")


@pytest.mark.parametrize("settings", [5, {"application": [1]}, {"application": {"tags": "x"}}])
def test_a_backup_with_a_value_of_the_wrong_type(tmp_path, settings):
    (tmp_path / "w.json").write_text(json.dumps({"settings": settings, "watching": {"a": {}}}))
    with pytest.raises(BadInputError, match="not a set of keys"):
        read_backup(tmp_path / "w.json")


TABLE = [("a", "04.03.2027", "n/a"), ("b", "25.11.2027", "5"), ("Total", "", "5")]


@pytest.mark.parametrize("lang", [None, "en", "en-US", "de"])
def test_a_table_with_dates_a_gap_and_a_total(served, lang):
    if lang:
        rows = "".join(f"<tr><td>{'<td>'.join(row)}" for row in TABLE)
        page = f"<html lang={lang}><table>{rows}</table>", "text/html", "tr"
        name, due, n = (f"td:nth-child({i})" for i in (1, 2, 3))
    else:
        page = "\n".join(map(",".join, [("name", "due", "n"), *TABLE])), "text/csv", "$[*]"
        name, due, n = "$.name", "$.due", "$.n"
    fields = f"name: '{name}', due: {{from: '{due}', type: date}}, "
    fields += f"n: {{from: '{n}', type: int, optional: true}}"
    assert served(page[0], f"items: {page[2]}\nfields: {{{fields}}}", page[1]).items == [
        {"name": "a", "due": "2027-03-04", "n": None},
        {"name": "b", "due": "2027-11-25", "n": 5},
    ]


def test_a_total_that_has_every_field_is_an_item(served):
    found = served("region,n\nEast,2\nTotal,2", "items: $[*]", "text/csv").items
    assert [item["region"] for item in found] == ["East", "Total"]
