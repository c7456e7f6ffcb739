"""The scrap that `try URL` proposes tells what happens to a row or a record, and only that."""

import json
from dataclasses import replace

import pytest

from tests.support.pages import card, listing, page, paragraphs
from tests.support.site import Reply
from tests.support.tables_and_feeds import rss, table

NAMES = "Ash Birch Cedar Elm Fir Hazel Larch Oak".split()
COURSES = page(
    "<h1>Courses</h1>"
    + table(
        [
            (f"C-{n}", name, 5 + n, f"£10{n}.00", f"1{n} March 2027", f"<a href=/{n}.pdf>PDF</a>")
            for n, name in enumerate(NAMES)
        ],
        ("Code", "Course", "Seats", "Fee", "Starts", "Form"),
    ).replace("PDF</a>", "PDF</a> <a href=/form-2026.docx>Word</a>")
)


def told(changes):
    return [(one["kind"], one.get("field"), one.get("new")) for one in changes]


@pytest.mark.parametrize(
    ("old", "new", "field", "value"),
    [
        ("11 March 2027", "11 March 2027 (cancelled)", "rest", "(cancelled)"),
        ("11 March 2027", "11 March 2027, 12 noon", "rest", "12 noon"),
        ("11 March 2027", "<del>11 March 2027</del> 20 April 2027", "starts", "2027-04-20"),
        ("£101.00", "£101.00 + VAT", "rest", "VAT"),
        ("£101.00", "from £101.00", "rest", "from"),
        ("£101.00", "£101.00 – £180.00", "rest", "– £180.00"),
        ("£101.00", "(£101.00)", "rest", "(in parentheses)"),
        ("<td>6</td>", "<td>&lt; 6</td>", "rest", "<"),
        ("Birch", "<s>Birch</s>", "rest", "(struck out)"),
        ("form-2026", "form-2027", "rest", "form-2027.docx"),
    ],
)
def test_what_a_field_drops_of_its_cell_is_told(alerts, old, new, field, value):
    changes = alerts(COURSES, COURSES.replace(old, new, 1))
    assert value in next(one["new"] for one in changes if one["field"] == field)


@pytest.mark.parametrize(
    ("old", "new"),
    [("11 March 2027", "Thu, 11 March 2027"), ("£101.00", "101.00 GBP"), ("£101.00", "£ 101")],
)
def test_the_same_value_in_other_words_is_not(alerts, old, new):
    assert alerts(COURSES, COURSES.replace(old, new, 1)) == []


def under_headings(first, second, split):
    rows = [(f"P-{n}", name, "Quay") for n, name in enumerate(NAMES)]
    return (
        f"<h1>Piers</h1><h2>{first}</h2>{table(rows[:split])}<h2>{second}</h2>{table(rows[split:])}"
    )


def test_a_row_that_moves_under_another_heading_is_told(alerts):
    pages = (under_headings(f"Pending ({n})", f"Approved ({8 - n})", n) for n in (4, 3))
    assert told(alerts(*map(page, pages)))[0] == ("changed", "section", "Approved")


def test_a_row_that_moves_past_a_spanning_row_is_told(alerts):
    def releases(split):
        rows = [f"<tr><td>v{n}.0</td><td>{name}</td></tr>" for n, name in enumerate(NAMES)]
        rows.insert(split, "<tr><th colspan=2>End of life</th></tr>")
        head = "<tr><th>Version</th><th>Name</th></tr><tr><th colspan=2>Supported</th></tr>"
        return page(f"<h1>Releases</h1><table>{head}{''.join(rows)}</table>")

    assert told(alerts(releases(4), releases(3))) == [("changed", "section", "End of life")]


def test_a_row_that_only_grows_older_is_not(alerts):
    assert alerts(*(page(under_headings("Today", "Earlier", n)) for n in (4, 3))) == []


@pytest.mark.parametrize(
    "sign",
    [
        '<img src="/i/WORD.svg" alt="WORD">',
        '<span class="status-dot" title="WORD"></span>',
        '<i data-status="WORD"></i>',
    ],
)
def test_a_state_that_a_card_shows_without_words_is_told(alerts, sign):
    cards = listing(card(n).replace("</li>", f"{sign}</li>") for n in range(6))
    before = cards.replace("WORD", "Open")
    (change,) = alerts(before, before.replace("Open", "Closed", sign.count("WORD")))
    assert change["new"] == "(Closed)"


def test_an_empty_cell_whose_class_is_a_state_is_told(alerts):
    cabins = page("<h1>Cabins</h1>" + table([(name, "Lake", "") for name in NAMES]))
    booked = cabins.replace("<td></td>", "<td class=booked></td>")
    (change,) = alerts(booked, booked.replace("booked", "available", 1))
    assert "available" in change["new"]


@pytest.mark.parametrize("heading", ["No.", "S.No.", "Lp."])
def test_a_row_s_number_is_not_its_key(alerts, heading):
    def numbered(names):
        rows = [(n, f"{name} pier", f"Near {name}") for n, name in enumerate(names, 1)]
        return page("<h1>Piers</h1>" + table(rows, (heading, "Name", "Place")))

    assert told(alerts(numbered(NAMES[1:]), numbered(NAMES))) == [("added", None, None)]


def test_an_edge_s_cursor_is_not_its_key(alerts):
    def edges(names):
        found = [{"cursor": f"c{n}", "node": {"id": name}} for n, name in enumerate(names)]
        return {"data": {"trees": {"edges": found}}}

    assert told(alerts(edges(NAMES[1:]), edges(NAMES))) == [("added", None, None)]


def test_records_that_need_two_members_to_tell_them_apart_get_both_as_a_key(alerts):
    def prices(first):
        pairs = [(station, fuel) for station in NAMES[:3] for fuel in ("E5", "Diesel")]
        return [
            {"station": s, "fuel": f, "cents": first if n == 0 else 170}
            for n, (s, f) in enumerate(pairs)
        ]

    assert told(alerts(prices(170), prices(165))) == [("changed", "cents", 165)]


def test_xml_records_may_have_the_name_of_their_wrapper(alerts):
    def rates(usd):
        cubes = "".join(
            f'<Cube currency="{c}" rate="{r}"/>'
            for c, r in (("USD", usd), ("JPY", 161), ("CHF", 0.9))
        )
        body = f'<?xml version="1.0"?><Rates><Cube><Cube on="Monday">{cubes}</Cube></Cube></Rates>'
        return Reply(body, headers={"Content-Type": "application/xml"})

    assert told(alerts(rates(1.08), rates(1.09))) == [("changed", "rate", "1.09")]


@pytest.mark.parametrize(
    ("record", "name"),
    [({"candidate": "Ash", "party": "Green"}, "votes"), ({"keyword": "moka pot"}, "position")],
)
def test_a_count_that_the_data_is_about_is_no_stamp(alerts, record, name):
    def records(count):
        others = [dict.fromkeys(record, other) | {name: 17} for other in NAMES[1:4]]
        return [record | {name: count}, *others]

    assert told(alerts(records(4), records(48))) == [("changed", name, 48)]


@pytest.mark.parametrize(
    "members",
    [
        '"serverTimeMS": N, "processingTimingsMS": {"total": N}',
        '"quota_remaining": N',
        '"extensions": {"cost": {"throttleStatus": {"currentlyAvailable": N}}}',
        '"max_score": N.5, "reactions": {"heart": N}, "starRating": {"count": N}',
        '"picture": "https://files.example/a.jpg?X-Amz-Date=N&X-Amz-Signature=N"',
    ],
)
def test_what_an_api_says_of_its_own_work_is_a_stamp(alerts, members):
    def answer(n):
        hits = [{"id": name, "price": 5} for name in NAMES]
        return {"hits": hits, **json.loads("{" + members.replace("N", n) + "}")}

    assert alerts(answer("12"), answer("31")) == []


def test_an_age_that_loses_its_full_stop_is_a_stamp(alerts):
    forum = listing(card(n).replace("</li>", "<p>vor 2 Std.</p></li>") for n in range(6))
    assert alerts(forum, forum.replace("vor 2 Std.", "vor 1 Tag")) == []


def test_each_entry_of_a_feed_with_one_link_is_new_once(alerts):
    one, two, three = (("Mail", "status", "g1"), ("Web", "status", "g2"), ("Chat", "status", "g3"))
    feeds = rss(one), rss(two, one), rss(two), rss(two, one), rss(), rss(three)
    assert [change["item"]["title"] for change in alerts(*feeds)] == ["Entry Web", "Entry Chat"]


def test_a_json_feed_s_entry_slides_off_in_silence(alerts):
    def feed(names):
        entries = [{"id": name, "title": name} for name in names]
        return {"version": "https://jsonfeed.org/version/1.1", "items": entries}

    assert told(alerts(feed(NAMES[1:]), feed(NAMES[:-1]))) == [("added", None, None)]


def test_a_shop_s_feed_is_a_list_of_products(alerts):
    def catalogue(names, stock):
        items = "".join(
            f"<item><title>{name}</title><link>http://a.example/{name}</link><g:price>20.00 EUR"
            f"</g:price><g:availability>{stock if name == 'Oak' else 'in_stock'}</g:availability>"
            "</item>"
            for name in names
        )
        body = f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'
        return Reply(body, headers={"Content-Type": "application/rss+xml"})

    changes = alerts(catalogue(NAMES, "in_stock"), catalogue(NAMES[1:], "out_of_stock"))
    assert sorted(told(changes), key=str) == [
        ("changed", "in_stock", False),
        ("removed", None, None),
    ]


@pytest.mark.parametrize(
    ("notice", "in_stock"),
    [("Dieser Artikel steht derzeit nicht zur Verfügung!", False), ("Ask us about it", None)],
)
def test_a_form_with_a_notice_in_the_place_of_its_button_offers_nothing(alerts, notice, in_stock):
    def lamp(inner):
        form = f'<form action="/cart/add"><input type=hidden name=id>{inner}</form>'
        return page(f"<main><h1>Desk lamp</h1><span class=price>€49.00</span>{form}</main>")

    pages = lamp("<button>Add to cart</button>"), lamp(f"<div class=alert>{notice}</div>")
    assert told(alerts(*pages)) == [("changed", "in_stock", in_stock)]


@pytest.mark.parametrize("rest", ["true", "false"])
def test_a_table_s_header_is_no_item(world, rest):
    fields = '{code: ":nth-col(1)", date: {from: ":nth-col(5)", type: date}}'
    world.apply(f"items: table tr\nkey: code\nfields: {fields}\nrest: {rest}")
    world.site["/"] = COURSES
    world.run()
    assert [item["code"] for item in world.items()] == [f"C-{n}" for n in range(8)]


def cards_with(part):
    return listing(card(n).replace("</li>", f"{part.replace('#', str(n))}</li>") for n in range(8))


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("<p class=stock>In stock</p>", "In stock", "Pre-order"),
        ("<p class=stock>In stock, ships in 2 days</p>", "2 days", "6 weeks"),
        ("<p class=stock>40 in stock</p>", "40 in", "1 in"),
        ('<span class="dot dot-green"></span>', "green", "red"),
        ("<span class=day>1# December 2026 · Leeds</span>", "13 December", "27 December"),
    ],
)
def test_a_change_of_one_card_is_told_of_that_card_alone(alerts, part, old, new):
    changes = alerts(cards_with(part), cards_with(part).replace(old, new, 1))
    assert len({one["key"] for one in changes}) == 1


def test_a_converted_price_is_not_the_price(alerts):
    shop = listing(
        card(n, f"<span class=price>€2{n}.00 <small>(approx. $2{n}.14)</small></span>")
        for n in range(6)
    )
    assert alerts(shop, shop.replace(".14)", ".31)")) == []


def test_a_heading_that_counts_its_rows_moves_none_of_them(alerts):
    before = page(under_headings("Sales, 4 open roles", "Legal, 4 open roles", 4))
    after = page(under_headings("Sales, 3 open roles", "Legal, 5 open roles", 3))
    assert [one["new"] for one in alerts(before, after) if one["field"] == "section"] == ["Legal"]


def test_rows_that_each_section_repeats_are_told_apart_by_it(alerts):
    def plans(yearly):
        monthly = table([(name, "€10.00") for name in NAMES[:4]], ("Plan", "Price"))
        by_year = monthly.replace("€10.00", yearly, 1)
        return page(f"<h1>Plans</h1><h2>Monthly</h2>{monthly}<h2>Yearly</h2>{by_year}")

    (change,) = alerts(plans("€100.00"), plans("€90.00"))
    assert (change["key"], change["field"]) == (["Ash", "Yearly"], "price")


@pytest.mark.parametrize(
    ("old", "new", "is_told"),
    [
        (
            "Applications being reviewed: 1 March 2026",
            "Applications being reviewed: 9 April 2026",
            True,
        ),
        ("We keep logs from up to 30 days ago.", "We keep logs from up to 90 days ago.", True),
        ("Only 5 days left of leave carry over.", "Only 2 days left of leave carry over.", True),
        ("Senast granskad 2026-11-01", "Senast granskad 2026-12-01", False),
        ("浏览次数：1203", "浏览次数：1209", False),
        ("121 people found this helpful", "124 people found this helpful", False),
    ],
)
def test_a_term_in_a_stamp_s_words_is_told_and_a_stamp_is_not(alerts, old, new, is_told):
    pages = (page(f"<main><h1>Terms</h1>{paragraphs()}<p>{one}</p></main>") for one in (old, new))
    assert len(alerts(*pages)) == is_told


def test_tickets_that_go_on_sale_are_no_wall_for_asking_to_sign_in(alerts):
    def tickets(heading, text):
        return f"<title>{heading}</title><main><h1>{heading}</h1><p>{text}</p></main>"

    soon = tickets("Tickets coming soon", "Tickets for the festival are not yet available.")
    assert len(alerts(soon, tickets("On sale now", "Weekend pass €120. Sign in to book."))) == 1


@pytest.mark.parametrize(("records", "changes"), [("plans", 1), ("apps", 0)])
def test_the_name_of_a_list_says_whether_its_counts_are_allowances(alerts, records, changes):
    def answer(downloads):
        others = [{"name": name, "price": 9, "downloads": 10} for name in NAMES[1:]]
        return {records: [{"name": "Ash", "price": 5, "downloads": downloads}, *others]}

    assert len(alerts(answer(50), answer(75))) == changes


DOTS = [
    '<span class=status style="background: WORD"></span>',
    '<span style="border-radius:50%;background-color:WORD"></span>',
    '<svg><circle r="4" fill="WORD"/></svg>',
]


@pytest.mark.parametrize("dot", DOTS)
@pytest.mark.parametrize(
    ("colour", "said"), [("#e00", ["(red)"]), ("rgb(245, 158, 11)", ["(amber)"]), ("#16a34a", [])]
)
def test_a_dot_that_turns_another_colour_is_told(alerts, dot, colour, said):
    cards = listing(card(n).replace("</li>", f"{dot}</li>") for n in range(6))
    before = cards.replace("WORD", "#22c55e")
    changes = alerts(before, before.replace("#22c55e", colour, 1))
    assert [change["new"] for change in changes] == said


@pytest.mark.parametrize("dot", DOTS)
def test_a_dot_that_is_alone_in_its_cell_is_told(alerts, dot):
    services = page("<h1>Status</h1>" + table([(name, "Europe", dot) for name in NAMES]))
    before = services.replace("WORD", "green")
    (change,) = alerts(before, before.replace("green", "red", 1))
    assert change["new"].endswith("(red)")


def test_a_link_that_becomes_a_disabled_button_is_told(alerts):
    link = '<a class=btn href="/tickets">Tickets</a>'
    gigs = page(
        "<h1>Gigs</h1><ul>"
        + "".join(f'<li class=gig><h3><a href="/{n}">{n} live</a></h3>{link}</li>' for n in NAMES)
    )
    (change,) = alerts(gigs, gigs.replace(link, "<button disabled>Tickets</button>", 1))
    assert "(Tickets: disabled)" in change["new"]


@pytest.mark.parametrize(
    ("heading", "step", "changes"),
    [("Days left", -1, 0), ("Days left", 14, 8), ("Days on market", 1, 0), ("Places left", -1, 8)],
)
def test_a_column_of_days_moves_by_itself_in_one_direction(alerts, heading, step, changes):
    def tenders(days):
        rows = [(f"T-{n}0", name, days + 3 * n) for n, name in enumerate(NAMES, 1)]
        return page("<h1>Tenders</h1>" + table(rows, ("Ref", "Name", heading)))

    assert len(alerts(tenders(5), tenders(5 + step))) == changes


def test_a_date_that_all_of_a_feed_s_entries_share_is_not_watched(alerts):
    def feed(minute):
        reply = rss("A", "B", "C")
        date = f"<pubDate>Fri, 01 Jan 2027 10:{minute}:00 GMT</pubDate></item>"
        return replace(reply, body=reply.body.replace("</item>", date))

    assert alerts(feed(10), feed(40)) == []


def test_the_signature_of_a_link_without_a_host_is_no_change(alerts):
    def answer(n):
        return [{"id": name, "image": f"/i/{name}.jpg?X-Amz-Signature={n}"} for name in NAMES]

    assert alerts(answer(12), answer(31)) == []
