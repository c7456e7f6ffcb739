import json

import pytest

from scrapline.domain.hints import Hints
from scrapline.files.reader import read_text
from scrapline.files.writer import starter
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.dry_run import dry_run
from tests.support.pages import NAMES, card, listing, offer, page, paragraphs, product_page
from tests.support.site import Reply
from tests.support.world import specs_from

PRICES = [f"{11 + n}.50" for n in range(6)]


@pytest.fixture
def look(site, home):
    """`try URL`. The result's `saved()` then scrapes by the file that --save would write."""

    def once(body=None, kind=None, **wanted):
        if body is not None:
            site["/"] = body
        (spec,) = specs_from("", site.url).values()
        return dry_run("s", spec, LocalSecrets(home), 60, hints=Hints(kind=kind, wanted=wanted))

    return once


@pytest.fixture
def saved(home):
    def scrape(result):
        assert result.outcome == "ok", result.error
        (scrap,) = read_text(starter(result.spec, "s"), "saved")
        return dry_run("s", scrap.spec, LocalSecrets(home), 60)

    return scrape


def prices(result):
    return [item["price"] and item["price"]["amount"] for item in result.items]


def test_a_listing(look, saved, site):
    found = look(listing(map(card, range(6))))
    assert (found.kind, found.sure, found.spec["key"]) == ("listing", True, ["link"])
    assert found.items[0] == {
        "title": "Blue mug",
        "link": f"{site.url}/p/0",
        "price": {"amount": "11.50", "currency": "USD"},
        "rest": "",
    }
    assert saved(found).items == found.items


@pytest.mark.parametrize(
    "shown",
    [
        "<span class=price>$P</span><span class=shipping>+ $4.99 shipping</span>",
        "<span class=a>+ $4.99 delivery</span><span class=b>$P</span>",
        "<span class=unit-price>$2.30 / kg</span><span class=price>$P</span>",
        "<div class=price><s>$99.00</s> <b>$P</b></div>",
        "<span class=price-was>$99.00</span><span class=price-now>$P</span>",
        "<span class=a>$99.00</span><span class=b>$P</span>",
        "<span class=badge>Save $5.00</span><span class=cost>$P</span>",
        "<div class=price><span>$</span><span>UNITS</span><span>50</span></div>",
        "<span>List price:</span> <span class=price>$P</span>",
    ],
)
def test_a_cards_price_is_the_one_to_pay(look, shown):
    cards = (
        card(n, shown.replace("P<", f"{p}<").replace("UNITS", p[:2])) for n, p in enumerate(PRICES)
    )
    assert prices(look(listing(cards))) == PRICES


@pytest.mark.parametrize(
    "sale",
    [
        "<span class=sale>$P</span>",
        "<del class=price>$99.00</del><span class=special>$P</span>",
        "<span class='price old'>$99.00</span><span class=reduced>$P</span>",
    ],
)
def test_cards_on_sale_with_another_class_have_their_price_too(look, sale):
    cards = [
        card(n, sale.replace("$P", f"${p}") if n in (1, 4) else None) for n, p in enumerate(PRICES)
    ]
    assert prices(look(listing(cards))) == PRICES


def serve_pages(site, pager, count=3, special=None):
    def serve(request):
        number = int(request.query.get("page", 1))
        cards = [card(n, (special or {}).get(n)) for n in range((number - 1) * 6, number * 6)]
        return listing(cards, pager(number, count)) if number <= count else Reply("", 404)

    site["/"] = serve


def numbers(number, count):
    return "".join(
        f"<span class=current>{n}</span>" if n == number else f'<a href="?page={n}">{n}</a>'
        for n in range(1, count + 1)
    )


def link(label, number, count):
    return f'<a href="?page={number + 1}">{label}</a>' * (number < count)


PAGERS = {
    "numbers and »": lambda n, c: f"<div>{numbers(n, c)}{link('»', n, c)}</div>",
    "› beside »": lambda n, c: link("›", n, c) + f'<a href="?page={c}">»</a>' * (n < c),
    "older, pointing back": lambda n, c: link("← Older posts", n, c),
    "more of something": lambda n, c: link("Voir plus de produits", n, c),
    "a chevron": lambda n, c: link('<i class="fa fa-chevron-right"></i>', n, c),
    "a count that falls": lambda n, c: link(f"Next {6 if n < c - 1 else 4} results", n, c),
    "a word beside two chevrons": lambda n, c: (
        link("Next", n, c) + f'<a href="?page={c}">{"<i class=fa-chevron-right></i>" * 2}</a>'
    ),
    "numbers alone": lambda n, c: f"<div class=pages>{numbers(n, c)}</div>",
    "» for the last": lambda n, c: f'<div>{numbers(n, c)}<a href="?page={c}">»</a></div>',
    "a word": lambda n, c: '<a href="/week">Next 7 days</a>' + link("Nächste Seite", n, c),
    "an icon": lambda n, c: f"<div class=pagination>{link('<svg></svg>', n, c)}</div>",
    "rel": lambda n, c: link("On", n, c).replace("<a", "<a rel=next"),
}


@pytest.mark.parametrize("pager", PAGERS)
def test_every_page_is_reached(look, saved, site, pager):
    serve_pages(site, PAGERS[pager])
    found = look()
    assert (len(found.items), len(site.hits())) == (6, 2)
    assert len(saved(found).items) == 18


def test_later_pages_may_have_a_sale_and_an_item_that_is_sold_out(look, saved, site):
    serve_pages(site, PAGERS["rel"], special={7: "<b class=sale>$5.00</b>", 14: "<i>Sold out</i>"})
    found = prices(saved(look()))
    assert (found[7], found[14], len(found)) == ("5.00", None, 18)


@pytest.mark.parametrize("pager", ["numbers and »", "rel"])
def test_max_covers_a_long_listing(look, saved, site, pager):
    serve_pages(site, PAGERS[pager], count=26)
    whole = saved(look())
    assert (len(whole.items), whole.partial) == (156, False)


@pytest.mark.parametrize("label", ["Next 7 days", "Next"])
def test_a_link_to_something_else_is_no_next_page(look, site, label):
    site["/week"] = page(f"<h1>Forecast</h1>{paragraphs()}")
    assert "pages" not in look(listing(map(card, range(6)), f'<a href="/week">{label}</a>')).spec


def test_another_origin_is_never_asked_for_a_next_page(look, other_site):
    other_site["/"] = listing(map(card, range(6, 12)))
    found = look(listing(map(card, range(6)), f'<a rel=next href="{other_site.url}/">Next</a>'))
    assert ("pages" in found.spec, other_site.log) == (False, [])


TEASERS = "".join(
    f'<div class=t><h3><a href="/s/{n}">Another story, number {n}</a></h3>'
    "<p>A few words on what that other story holds, enough to make a reader want it.</p></div>"
    for n in range(3)
)
COMMENTS = "<section id=comments>{}</section>".format(
    "".join(
        f'<div class=c><a href="/u/{n}">Reader {n}</a><p>I have lived by that harbour for {n + 9} '
        "years, and the wall has never once been mended on time.</p></div>"
        for n in range(8)
    )
)


@pytest.mark.parametrize(
    "body",
    [
        f"<article><h1>The wall</h1>{paragraphs()}</article><div>{TEASERS}</div>",
        f"<article><h1>The wall</h1>{paragraphs(3)}<div>{TEASERS}</div>{paragraphs(6)}</article>",
        f"<main><h1>The wall</h1><div>{paragraphs()}</div>{COMMENTS}</main>",
        "<div><h1>The wall</h1><p>A ticket now costs <b>£4.50</b>, which the harbour master says "
        "is "
        "still less than it was in real terms ten years ago, when the ferry was "
        f"new.</p>{paragraphs()}</div>",
    ],
)
def test_an_articles_watch_is_its_own_text(look, saved, body):
    found = look(page(body))
    text = saved(found).items[0]["text"]
    assert (found.kind, "The wall" in text, "In part 5" in text) == ("text", True, True)
    assert not any(word in text for word in ("Department", "Another story", "Reader", "rights"))


@pytest.mark.parametrize("row", ["<li>{}{}</li>", "<tr><td>{}</td><td>{}</td></tr>"])
def test_a_vote_arrow_is_not_the_link(look, site, row):
    rows = "".join(
        row.format(
            f'<a href="/up?id={n}">▲</a>', f'<a href="/story/{n}">What we learned about {name}</a>'
        )
        for n, name in enumerate(NAMES)
    )
    found = look(page(f"<table>{rows}</table>" if "<tr>" in row else f"<ol>{rows}</ol>"))
    assert found.items[1] == {
        "rest": "▲",
        "title": "What we learned about Red plate",
        "link": f"{site.url}/story/1",
    }


def test_titles_that_are_cut_short_are_taken_whole(look):
    cards = [
        card(n).replace(f">{name}<", f' title="{name} with a lid">{name[:7]}…<')
        for n, name in enumerate(NAMES)
    ]
    assert [item["title"] for item in look(listing(cards)).items] == [
        f"{n} with a lid" for n in NAMES
    ]


def test_columns_stay_aligned_under_cells_that_span_rows(look, saved):
    table = """<table><tr><th>Port<th>Ship<th>Berth<th>Fee
    <tr><td rowspan=2>Hull<td>Ada<td>North<td>£10<tr><td>Bea<td rowspan=2>South<td>£20
    <tr><td>Leith<td>Cleo<td>£30<tr><td>Oban<td>Dot<td>East<td>£40</table>"""
    rows = [[*item.values()] for item in saved(look(page(table))).items]
    assert [[*row[:3], row[3]["amount"]] for row in rows] == [
        ["Hull", "Ada", "North", "10"],
        ["Hull", "Bea", "South", "20"],
        ["Leith", "Cleo", "South", "30"],
        ["Oban", "Dot", "East", "40"],
    ]


def test_selectors_do_not_rest_on_a_builds_hashes(look, saved, site):
    def built(mark):
        text = listing(map(card, range(6))).replace("class=price", f"class=Card_price__{mark}")
        return text.replace("class=card", f'class="css-{mark} Card_root__{mark}"')

    found = look(built("x7Fq2"))
    site["/"] = built("9bKd4")
    assert prices(saved(found)) == PRICES


def test_an_advertisement_among_the_cards_is_no_item(look):
    cards = [
        *map(card, range(3)),
        "<li class=card><div class=ad>Join our club</div></li>",
        *map(card, range(3, 6)),
    ]
    assert prices(look(listing(cards))) == PRICES


FILLS = "<script>setTimeout(() => app.innerHTML = {}, 700)</script>"


@pytest.mark.parametrize("waiting", ["", "Loading…", "<div class=skeleton></div>"])
def test_a_listing_that_a_script_fills_in_is_read_in_the_browser(look, saved, waiting):
    script = FILLS.format(json.dumps(f"<ul>{''.join(map(card, range(6)))}</ul>"))
    found = look(page(f"<div id=app>{waiting}</div>{script}"))
    assert (found.fetched_with, prices(found), prices(saved(found))) == ("browser", PRICES, PRICES)


def test_a_text_that_a_script_replaces_stays_in_the_browser(look, saved):
    found = look(
        page(
            "<main id=app>One "
            f"moment</main>{FILLS.format(json.dumps(paragraphs())).replace('700', '0')}"
        )
    )
    assert (found.spec["browser"], "In part 5" in saved(found).items[0]["text"]) == (True, True)


def test_a_full_page_with_a_script_is_read_by_http(look):
    assert look(listing(map(card, range(6)), "<script>1</script>")).fetched_with == "http"


RECORDS = [
    {"id": n, "name": name, "url": f"/p/{n}", "price": 11.5 + n} for n, name in enumerate(NAMES)
]
CALENDAR = "BEGIN:VCALENDAR\r\n{}END:VCALENDAR\r\n".format(
    "".join(
        f"BEGIN:VEVENT\r\nUID:e{n}\r\nDTSTAMP:20270101T000000Z\r\nSUMMARY:Board\\, part\r\n  "
        f"{n}\r\n"
        f"DTSTART;TZID=Europe/Paris:2027030{n}T100000\r\nBEGIN:VALARM\r\nSUMMARY:No\r\nEND:VALARM\r\nEND:VEVENT\r\n"
        for n in (1, 2, 3)
    )
)


@pytest.mark.parametrize(
    ("body", "key", "first"),
    [
        ({"facets": [{"n": 1}, {"n": 2}], "data": {"rows": RECORDS}}, "id", {"name": "Blue mug"}),
        (
            Reply("sku;Unit price\nA1;3,50\nB2;4,00\n", headers={"Content-Type": "text/csv"}),
            "sku",
            {"sku": "A1"},
        ),
        (
            Reply(CALENDAR, headers={"Content-Type": "text/calendar"}),
            "uid",
            {"title": "Board, part 1", "start": "2027-03-01T10:00:00+01:00"},
        ),
        (
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Only news</title>'
            '<link rel="edit" href="/e"/>'
            '<link href="http://a.example/1"/>'
            "<updated>2027-03-04T10:00:00Z</updated></entry></feed>",
            "link",
            {
                "title": "Only news",
                "link": "http://a.example/1",
                "date": "2027-03-04T10:00:00+00:00",
            },
        ),
        (
            page(f"<script id=data type=application/json>{json.dumps({'p': RECORDS})}</script>"),
            "link",
            {"title": "Blue mug", "price": {"amount": "11.5", "currency": None}},
        ),
    ],
)
def test_data_is_a_listing(look, saved, body, key, first):
    found = look(body)
    assert (found.spec["key"], saved(found).items[0].items() >= first.items()) == ([key], True)


def test_one_record_with_a_few_tags_is_not_a_list_of_tags(look):
    assert (
        look({"name": "Mug", "about": "Blue. " * 50, "tags": [{"id": 1}, {"id": 2}]}).kind == "text"
    )


RELATED = f"<h2>You may also like</h2><ul>{''.join(map(card, range(1, 7)))}</ul>"
MUG = page(
    f"<main><h1>Blue mug</h1><p class=price>$24.50</p><button>Add to cart</button>{RELATED}</main>"
)


def test_a_product_is_not_the_listing_below_it_unless_asked(look):
    found = look(MUG)
    assert (found.kind, found.sure, prices(found)) == ("product", True, ["24.50"])
    assert len(look(kind="listing").items) == 6
    assert "24.50" in look(kind="text").items[0]["text"]
    assert "No product was found" in look(page(paragraphs()), kind="product").error


def test_two_lists_that_are_equally_likely_give_doubt_and_the_other(look, saved):
    jobs = "".join(
        f'<div class=job><img src=x><h3><a href="/j/{n}">Potter, grade {n}</a></h3>'
        f"<b class=pay>£{n}9.00</b></div>"
        for n in range(1, 7)
    )
    found = look(
        page(f"<h1>Our town</h1><ul>{''.join(map(card, range(6)))}</ul><section>{jobs}</section>")
    )
    assert (found.sure, "could as well be a listing of 6" in found.warnings[0]) == (False, True)
    assert {found.spec["items"], found.alternatives[0].spec["items"]} == {"li.card", "div.job"}


def test_a_products_variants_are_named_and_can_all_be_watched(look, saved):
    found = look(product_page([offer("L", 35), offer("S", 20, "OutOfStock")]))
    assert (found.sure, "several variants" in found.warnings[0]) == (True, True)
    both = saved(look(kind="listing")).items
    assert [(i["sku"], i["price"]["amount"], i["in_stock"]) for i in both] == [
        ("L", "35", True),
        ("S", "20", False),
    ]


def test_one_rows_values_give_the_whole_list(look, saved):
    cards = [
        card(n, f"<i>Ref: AB-{n}</i><b class=cost>1.{n}99,00 €</b><u>{n} left</u>")
        for n in range(6)
    ]
    found = look(listing(cards), name="green BOWL", price="1299", ref="AB-2", left="2")
    assert (found.sure, len(found.items)) == (True, 6)
    assert saved(found).items[5] == {
        "name": "Oak tray",
        "price": {"amount": "1599.00", "currency": "EUR"},
        "ref": "AB-5",
        "left": 5,
    }


def test_a_wanted_row_may_be_far_down_a_long_list(look):
    assert (
        len(look(listing(map(card, range(300))), title="Small jug 35", price="295.50").items) == 300
    )


def test_the_values_of_one_thing_give_one_item(look, saved, site):
    facts = "<table><tr><th>Colour<td>Blue<tr><th>Weight<td>2 kg<tr><th>Code<td>007</table>"
    found = look(
        MUG.replace("<button>", f"{facts}<button>"), title="Blue mug", price="24.5", code="007"
    )
    site["/"] = (
        site.pages["/"].replace("<table>", "<table><tr><th>Maker<td>Us").replace("24.50", "19.00")
    )
    assert saved(found).items == [
        {"title": "Blue mug", "price": {"amount": "19.00", "currency": "USD"}, "code": "007"}
    ]
    assert look(weight="2 kg").items == [{"weight": "2 kg"}]


def test_wanted_values_are_found_in_data_too(look):
    found = look({"data": {"rows": RECORDS}}, title="Red plate", price="12.50")
    assert (len(found.items), found.items[0]["title"], prices(found)[0]) == (8, "Blue mug", "11.5")


def test_a_value_that_is_not_there_is_named(look):
    assert "does not show the price '1.50'" in look(MUG, title="Blue mug", price="1.50").error


@pytest.mark.parametrize(
    "second", ["(1 kg = $5.75)", "($2.30/count)", "zzgl. $3.10 Pfand", "Clubcard Price $9.00"]
)
def test_a_lower_amount_with_other_words_is_no_reduction(look, second):
    both = f"<p class=price>$11.50</p><p class=price>{second}</p>"
    assert prices(look(listing(card(n, both) for n in range(6)))) == ["11.50"] * 6
    assert prices(look(page(f"<h1>Kitchen mug</h1>{both}<button>Buy</button>"))) == ["11.50"]


@pytest.mark.parametrize(
    ("later", "price"),
    [
        (
            '<span class="price price--old">$11.50</span><span class="price sale">$8.00</span>',
            "8.00",
        ),
        ('<span class="price line-through">$11.50</span><b class=special>$8.00</b>', "8.00"),
        ("<span class=price><i class=old-price>$11.50</i> <i>$8.00</i></span>", "8.00"),
        ("<span class=price><s>$11.50</s> Free</span>", "0"),
        ("<span class=price>Back in 3 weeks</span>", None),
    ],
)
def test_a_saved_listing_reads_a_sale_that_starts_later(look, saved, site, later, price):
    found = look(listing(map(card, range(6))))
    site["/"] = listing([card(0, later), *map(card, range(1, 6))])
    assert prices(saved(found))[0] == price


def test_a_price_with_no_name_is_not_read_from_the_whole_card(look, saved, site):
    found = look(listing(card(n, f'<p class="mt-1 text-sm">${n + 1}.50</p>') for n in range(6)))
    site["/"] = listing([card(0, "").replace("mug", "mug 350"), card(1, '<p class="mt-1">$2</p>')])
    assert prices(saved(found))[0] is None


def test_prices_that_a_script_fills_in_are_waited_for(look):
    script = "<script>for (p of document.querySelectorAll('.price')) p.textContent = '$5'</script>"
    found = look(listing((card(n, "<b class=price></b>") for n in range(6)), script))
    assert (found.spec["browser"], prices(found)) == (True, ["5"] * 6)


def test_an_amount_in_a_headline_is_no_price(look):
    stories = TEASERS.replace("Another story, number ", "Startup raises $2")
    assert look(page(f"<h1>News</h1>{stories}{stories.replace('/s/', '/t/')}")).items[0].keys() == {
        "rest",
        "title",
        "link",
    }


@pytest.mark.parametrize(
    "body",
    [
        f"<article><h1>Wall</h1><p>Edited</p><div class=body>{paragraphs(8)}</div></article>",
        "".join(f"<h2>1.{n}</h2><ul><li>Mends fault {n}<li>Edited {n}</ul>" for n in range(6)),
        "".join(
            f"<details><summary>Why {n}?</summary><p>Edited {n}</p><p>So.</p></details>"
            for n in range(6)
        ),
    ],
)
def test_no_part_of_a_text_goes_unwatched(look, saved, site, body):
    found = look(page(f"<main>{body}</main>"))
    site["/"] = site.pages["/"].replace("Edited", "Changed")
    assert saved(found).items != found.items


def test_a_searchs_results_are_not_its_facets(look):
    facets = [{"name": f"Colour {n}", "count": n} for n in range(12)]
    assert look({"facets": facets, "results": RECORDS[:3]}).spec["items"] == "$.results[*]"
