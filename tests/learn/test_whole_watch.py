"""The scrap that `try URL` proposes sees the page's own content, and overlooks its noise."""

import json

import pytest

from tests.support.pages import card, listing, page, paragraphs
from tests.support.tables_and_feeds import rss, table
from tests.support.watching import HOOK, change

ROWS = [(f"P-{n}0", f"Pier {name}", "Open") for n, name in enumerate("ABCDEFGH", 1)]
POLICY = "We keep what you tell us for WORD, and we never give it to anybody who has no need of it."
SECTIONS = "".join(
    f'<section id="{name}"><h2>{name.title()}</h2><p>{POLICY.replace("WORD", word)}</p></section>'
    for name, word in (("cookies", "WORD"), ("social", "a day"), ("comments", "a week"))
)
LINKS = " ".join(f'<a href="/{name}">{name}</a>' for name in ("Home", "Fares", "Jobs", "WORD"))
CARDS = "".join(map(card, range(6)))
OTHERS = "<ul><li><a href=/a>A day out on the WORD coast</a><li><a href=/b>Trams by night</a></ul>"
SEEN = {
    "prose beside a table": f"<h1>Piers</h1><p>{POLICY}</p>{table(ROWS)}",
    "prose beside cards": f"<h1>Welcome</h1><p>Closed for WORD.</p><ul>{CARDS}</ul>",
    "a section named for cookies": f"<h1>Privacy</h1>{paragraphs()}{SECTIONS}",
    "a heading named for cookies": f'<h1>Privacy</h1>{paragraphs()}<h2 id="cookies">Cookies and '
    f"WORD</h2>{paragraphs(2)}",
    "a side table": f"<main><article><h1>Ferry</h1>{paragraphs()}</article><aside class=sidebar>"
    f"{table([('Mon', '9', 'WORD'), ('Tue', '9', '5')])}</aside></main>",
    "a second table": f"<h1>Piers</h1>{table(ROWS)}<aside>{table([('Fee', 'WORD')])}</aside>",
    "a closed accordion": f"<h1>Help</h1>{paragraphs()}<div class=faq><button>Why?</button>"
    f'<div style="display:none">{POLICY}</div></div>',
    "a closed tab": f"<h1>Help</h1>{paragraphs()}<div role=tabpanel hidden>{POLICY}</div>",
    "a row's notes": listing(card(n).replace("</li>", "<p>WORD</p></li>") for n in range(6)),
    "a tick in a table": "<h1>Piers</h1>"
    + table([(*row[:2], '<img src="/i/WORD.png">') for row in ROWS]),
    "a symbol in a table": "<h1>Piers</h1>"
    + table([(*row[:2], '<svg><use href="/all.svg#WORD"/></svg>') for row in ROWS]),
    "a file's address": f'<h1>Fares</h1>{paragraphs()}<p><a href="/f/WORD.pdf">Price list</a></p>',
    "a status with a date": "<h1>Piers</h1>"
    + table([(*row[:2], f"WORD Review (7/1{n}/2026)") for n, row in enumerate(ROWS)]),
    "a column in an aside": f"<main><div role=main><aside><h2>Latest</h2><a href=/n>Fares on the "
    f"WORD line rise in May</a></aside><h1>Mugs</h1><ul>{CARDS}</ul></div></main>",
    "the title of a long record": "<main><h1>Cases</h1>"
    + "".join(
        f"<div class=case><div class=case-header><a href=/c/{n}><h3>Case {n} of {name}</h3>"
        f"<span>Open</span></a></div>{paragraphs()}</div>"
        for n, name in enumerate(("Ash", "Elm", "WORD", "Fir", "Oak", "Yew"))
    )
    + "</main>",
    "a policy on cookies in a dialog": f"<h1>Terms</h1>{paragraphs()}<div role=dialog>"
    f"<button>Close</button><p>Cookies</p>{paragraphs(20)}<p>{POLICY}</p></div>",
    "an alert above the main part": "<header><div role=alert>Closed for WORD.</div></header>"
    f"<main><h1>Mugs</h1><ul>{CARDS}</ul></main>",
    "a callout": f"<main><h1>Grants</h1>{paragraphs()}<aside><h2>Key dates</h2>"
    "<p>Round WORD closes in May.</p></aside></main>",
    "a short section named for sharing": f"<main><h1>Privacy</h1>{paragraphs()}"
    "<section id=sharing><h2>Sharing your data</h2><p>We tell WORD.</p></section></main>",
    "what Read more opens": f"<h1>Help</h1>{paragraphs()}<p>In short, no. "
    '<span id=more style="display:none">Ask WORD.</span></p><button>Read more</button>',
    "a file in a query": f'<h1>Fares</h1>{paragraphs()}<a href="/get?file=WORD.pdf">Fares</a>',
    "an installer": f'<h1>Otter</h1>{paragraphs()}<p><a href="/otter-WORD.exe">Windows</a></p>',
    "a framed file": f'<h1>Menu</h1>{paragraphs()}<div><iframe src="/WORD.pdf"></iframe></div>',
    "a badge beside a card's button": listing(
        card(n).replace("</li>", "<span>WORD</span><button>Add to cart</button></li>")
        for n in range(6)
    ),
    "a card that lacks a title": listing([CARDS, "<li class=card>Gift cards: WORD</li>"]),
}
UNSEEN = {
    "a toolbar": f"<div class=toolbar>{LINKS}</div><h1>Ferry</h1>{paragraphs()}",
    "a side menu": f"<h1>Ferry</h1><div class=side>{LINKS}</div>{paragraphs()}",
    "a side menu by a table": f"<h1>Piers</h1><div class=side>{LINKS}</div>{table(ROWS)}",
    "a nameless box of others": f"<main><h1>Ferry</h1>{paragraphs()}<div><h2>You may also like</h2>"
    f"{OTHERS}</div></main>",
    "a nameless list of others": f"<main><h1>Ferry</h1>{paragraphs()}<h2>Related stories</h2>"
    f"{OTHERS}</main>",
    "an alert about cookies": "<div role=alert>We use WORD cookies.</div>"
    f"<main><h1>Mugs</h1><ul>{CARDS}</ul></main>",
    "a hidden alert": "<div hidden><div role=alert>Added WORD.</div></div>"
    f"<main><h1>Mugs</h1><ul>{CARDS}</ul></main>",
    "a file's signature": f"<h1>Fares</h1>{paragraphs()}"
    '<p><a href="/download?id=7&token=WORD">Fares (PDF)</a></p>',
    "a download's token": f"<h1>Fares</h1>{paragraphs()}"
    '<p><a href="/download/eyJ7WORD3xk2">Download</a> <a href="/(S(WORD7))/a.pdf">Fares</a></p>',
    "a viewer's token": f"<h1>Fares</h1>{paragraphs()}"
    '<div><iframe src="/viewer?file=/a.pdf?token=WORD"></iframe></div>',
    "a toast": "<div role=alert class=toast>WORD has just bought a mug.</div>"
    f"<main><h1>Mugs</h1><ul>{CARDS}</ul></main>",
    "a hidden dialog": f"<h1>Ferry</h1>{paragraphs()}<div class=modal hidden>{POLICY}</div>",
    "a card with a label": listing(
        [CARDS, card(6).replace("/p/6", "/p/WORD").replace("</li>", "<i>Sponsored</i></li>")]
    ),
    "a card with a class": listing(
        [
            card(6).replace("/p/6", "/p/WORD").replace("class=card", 'class="card is-sponsored"'),
            CARDS,
        ]
    ),
    "results nearby": f"<h1>Mugs</h1><div>{CARDS}<h2>Similar results nearby</h2>"
    f"{card(6).replace('/p/6', '/p/WORD')}</div>",
}


def versions(markup):
    whole = markup if "<html" in markup else page(markup)
    return whole.replace("WORD", "Amber"), whole.replace("WORD", "Birch")


@pytest.mark.parametrize("markup", SEEN.values(), ids=SEEN)
def test_a_change_of_the_page_s_own_content_is_told(alerts, markup):
    assert "Birch" in json.dumps([one.get("new") for one in alerts(*versions(markup))])


@pytest.mark.parametrize("markup", UNSEEN.values(), ids=UNSEEN)
def test_a_change_of_what_is_not_its_own_is_not(alerts, markup):
    assert alerts(*versions(markup)) == []


@pytest.mark.parametrize(
    "request_for_consent",
    [
        "<div role=dialog><p>We use cookies.</p><button>Accept</button></div>",
        "<div class=cookie-banner>Wir nutzen Cookies. <a href='#'>OK</a></div>",
        f"<dialog open>Cookies{paragraphs(20)}<input type=checkbox><button>Save</button></dialog>",
    ],
)
def test_a_request_for_consent_that_comes_and_goes_is_no_change(alerts, request_for_consent):
    terms = f"<nav>{LINKS}</nav><h1>Terms</h1>{paragraphs()}"
    assert alerts(terms, terms + request_for_consent, terms) == []


@pytest.mark.parametrize(
    "struck",
    ["<s>{}</s>", "<del><s>{}</s></del>", '<b style="text-decoration:line-through">{}</b>'],
)
def test_a_line_through_a_text_is_a_change(alerts, struck):
    concert = page(f"<h1>Concerts</h1>{paragraphs()}<p>WHEN, in the hall</p>")
    (told,) = alerts(*(concert.replace("WHEN", one) for one in ("2 May", struck.format("2 May"))))
    assert told["passages"][0]["new"] == "2 May (struck out), in the hall"


@pytest.mark.parametrize(
    "address", ["/download?id=N", "/media/N/download", "/fares.pdf?v=N", "/download/timetable20N"]
)
def test_a_file_that_gets_another_number_is_a_change(alerts, address):
    fares = page(f'<h1>Fares</h1>{paragraphs()}<p><a href="{address}">Fares (PDF)</a></p>')
    (told,) = alerts(*(fares.replace(address, address.replace("N", n)) for n in ("41", "58")))
    assert told["passages"][0]["new"] == f"Fares (PDF) ({address.replace('N', '58')})"


def test_a_tick_in_a_list_that_becomes_a_cross_is_a_change(alerts):
    plan = page(f'<h1>Basic</h1>{paragraphs()}<ul><li><img src="/check.svg"> Phone support</ul>')
    (told,) = alerts(plan, plan.replace("check.svg", "cross.svg"))
    assert told["passages"][0]["new"] == "Phone support (cross)"


def test_the_label_of_an_advert_does_not_take_cards_whose_label_starts_alike(alerts):
    def labelled(n, label):
        return card(n).replace("</li>", f"<i class=tag>{label}</i></li>")

    first = [CARDS, labelled(6, "Ad")]
    (told,) = alerts(listing(first), listing([*first, labelled(7, "Adjustable")]))
    assert told["kind"] == "added"


def test_sponsored_cards_are_left_out_with_a_note(propose):
    found = propose(versions(UNSEEN["a card with a label"])[0])
    assert len(found.items) == 6
    assert found.warnings == ["Left out as sponsored or as suggestions: 1 card."]


SPONSORED = card(6).replace("</li>", "<i>Sponsored</i></li>")


@pytest.mark.parametrize(
    "cards",
    [
        [SPONSORED, CARDS],
        [CARDS, SPONSORED.replace("Sponsored", "Gesponsert")],
        [CARDS, "<h2>Similar results nearby</h2>", card(6)],
    ],
)
def test_adverts_that_first_appear_on_a_later_visit_are_left_out_too(world, alerts, cards):
    assert alerts(listing([CARDS]), listing(cards), listing([CARDS])) == []
    noted = change(world, listing(cards))
    assert noted.warnings == ("Left out as sponsored or as suggestions: 1 card.",)


@pytest.mark.parametrize(
    "new",
    [
        SPONSORED.replace("Sponsored", "Sponsored by the harbour board"),
        SPONSORED.replace("Sponsored", "Promoted"),
        SPONSORED.replace("<i>", "<i hidden>"),
        SPONSORED.replace("<i>", "Visa: <i>"),
        card(6).replace("Tin whisk", "Similar jobs for less"),
        f"<h2>Similar results nearby</h2><h2>New this week</h2>{card(6)}",
    ],
)
def test_a_new_card_that_may_be_the_listing_s_own_is_told(alerts, new):
    assert "added" in [one["kind"] for one in alerts(listing([CARDS]), listing([CARDS, new]))]


def test_what_cloudflare_takes_for_a_mail_address_is_read(alerts):
    def release(name, key):
        hidden = bytes([key, *(byte ^ key for byte in name.encode())]).hex()
        return page(
            f'<h1>Otter</h1>{paragraphs()}<p>Get <a data-cfemail="{hidden}">[email]</a></p>'
        )

    pages = release("otter@2.1.0", 7), release("otter@2.1.0", 9), release("otter@2.2.0", 3)
    (told,) = alerts(*pages)
    assert told["new"].endswith("Get otter@2.2.0")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class=card", 'class="card outofstock"'),
        ("<button>", "<button disabled>"),
        ("Add to cart", "Sold out"),
        ("<button>", '<img src="/gone.png" alt="Sold out"><button>'),
        ("<button>", '<img src="/gone.png" alt="Nicht lieferbar"><button>'),
    ],
)
def test_a_card_that_sells_out_says_so_in_in_stock(alerts, old, new):
    cards = [card(n).replace("</li>", "<button>Add to cart</button></li>") for n in range(6)]
    (told,) = alerts(listing(cards), listing([cards[0].replace(old, new), *cards[1:]]))
    assert (told["field"], told["old"], told["new"]) == ("in_stock", True, False)


@pytest.mark.parametrize("alt", ["No image available", "Photo coming soon"])
def test_a_missing_picture_does_not_sell_a_card_out(propose, alt):
    cards = (
        card(n).replace("</li>", f'<img alt="{alt}"><button>Add to cart</button></li>')
        for n in range(6)
    )
    assert {item["in_stock"] for item in propose(listing(cards)).items} == {True}


def test_a_table_s_whole_numbers_are_ints_and_its_ids_are_the_key(propose):
    rows = [
        (ref, f'<a href="/{name}">{name}</a>', n * 3, n + 40)
        for n, (ref, name, _) in enumerate(ROWS)
    ]
    found = propose(page("<h1>Piers</h1>" + table(rows, ("Permit", "Name", "Berths", "Views"))))
    assert (found.spec["key"], found.items[1]["berths"]) == (["permit"], 3)
    assert found.items[1]["rest"] == "Views: 41"


def test_an_incident_in_a_list_that_was_empty_is_told(alerts):
    quiet = {"components": [{"id": n, "name": f"Part {n}", "up": True} for n in range(9)]}
    (told,) = alerts(quiet | {"incidents": []}, quiet | {"incidents": [{"name": "Slow"}]})
    assert (told["key"], told["field"], told["new"]) == (None, "rest", "incidents.name = Slow")


def test_a_price_inside_a_record_s_variant_is_a_field(propose):
    products = [
        {"id": n, "title": f"Mug {name}", "variants": [{"price": f"{n}.50", "available": True}]}
        for n, name in enumerate("ABCD", 1)
    ]
    item = propose({"products": products}).items[0]
    assert (item["price"]["amount"], item["in_stock"]) == ("1.50", True)


def kinds(changes):
    return [(one["kind"], one.get("field")) for one in changes]


def test_a_feed_tells_of_a_new_entry_once_and_not_of_those_that_slide_off(alerts):
    old, new = rss("a", "b"), rss("c", "a", built="Sat, 02 Jan 2027 03:00:00 GMT")
    assert kinds(alerts(old, new, old, new)) == [("added", None)]


def test_a_feed_s_entry_with_its_guid_and_a_new_link_is_the_same_item(alerts):
    assert kinds(alerts(rss("a", "b"), rss("a", "bxb"))) == [("changed", "link")]


def test_a_feed_s_entry_with_its_link_and_a_new_guid_is_no_change(alerts):
    assert alerts(rss("a", "b"), rss("aax", "bby")) == []


def test_a_feed_may_be_empty_at_first_and_have_a_notice_after_its_end(alerts):
    assert kinds(alerts(rss(), rss("a", after="<b>Warning</b>: cache miss"))) == [("added", None)]


def test_a_paged_listing_has_its_rest_too(propose, world):
    world.site["/2"] = listing(card(n).replace("/p/", "/q/") for n in range(6))
    found = propose(listing([CARDS], '<a rel=next href="/2">Next</a>'))
    assert (found.spec["rest"], "pages" in found.spec) == (True, True)


@pytest.mark.parametrize("name", ["<div class=plan-name>{}</div>", "<p><strong>{}</strong></p>"])
def test_a_passage_is_under_the_name_of_its_box(world, name):
    def plans(refunds):
        boxes = (("Starter", "Yes"), ("Business", refunds))
        return "<h1>Plans</h1>" + "".join(
            f"<div>{name.format(plan)}<p>Refunds: {answer}</p></div>" for plan, answer in boxes
        )

    world.apply(HOOK)
    change(world, plans("Yes"))
    change(world, plans("No"))
    (hook,) = world.webhooks()
    assert hook["data"]["changes"][0]["passages"][0]["heading"] == "Business"
