import json
from dataclasses import asdict, replace
from datetime import UTC, date, datetime

import pytest

from scrapline.domain import limits
from scrapline.domain.alerts import mail
from scrapline.domain.alerts.digests import gathered
from scrapline.domain.alerts.messages import Message
from scrapline.domain.alerts.notes import Note
from scrapline.domain.alerts.pieces import piece_of
from scrapline.domain.alerts.sentences import movement
from scrapline.domain.changes.comparison import Change
from scrapline.domain.diff.passages import Setting
from scrapline.domain.items import encode


def euros(amount):
    return {"amount": str(amount), "currency": "EUR"}


def message(*changes):
    return Message(
        type="scrap.changed",
        at=datetime.now(UTC),
        scrap="espresso",
        link="https://shop.example/p",
        changes=changes,
    )


@pytest.mark.parametrize("room", [160, 2000])
def test_many_changes_give_a_shorter_message_with_the_count(room):
    body = (
        message(*(Change("added", n, {"name": f"Item {n}"}) for n in range(400))).note().body(room)
    )
    assert len(body) <= room
    assert "Item 0: added" in body
    assert "of 400 changes" in body


def test_scraped_text_cannot_inject_anything():
    name = (
        "<!channel> @everyone [a](https://evil.example) <b>*x*</b> `y` _z_ &lt;\r\n"
        "Bcc: a@evil.example"
    )
    note = message(
        Change("added", 1, {"name": name, "note": name, "link": "https://a.example/<@U1>|*x*"})
    ).note()
    facts, link = f"x{note.body(2000)}".rpartition("\n")[::2]
    assert not set(note.title + facts + link) & set("<>@[]*`_&\r|\n")


def test_a_webhook_carries_every_change_up_to_its_limit_and_counts_the_rest(monkeypatch):
    rates = {f"currency{n}": n for n in range(2000)}
    wide = message(Change("changed", None, rates, dict.fromkeys(rates)))
    data = wide.to_json()["data"]
    assert (len(data["changes"]), data["omitted"]) == (2000, 0)
    monkeypatch.setattr(limits, "WEBHOOK_BYTES", 100_000)
    data = wide.to_json()["data"]
    assert 0 < len(data["changes"]) == 2000 - data["omitted"] < 200
    assert len(encode(wide.to_json())) <= 100_000


def priced(old, new, *rules, **others):
    item = {"name": "Barista", "price": euros(new), **others}
    return Change("changed", None, item, {"price": euros(old)}, rules)


def test_one_change_is_said_once_with_its_rule_and_the_gap():
    note = message(priced("49.00", "44.77", "price < ours", ours=euros("46.99"))).note()
    assert note.title == "espresso: Barista: price 49.00 → 44.77 EUR (−9%)"
    assert note.body(2000).splitlines() == [
        "Rule: price < ours (price 44.77 EUR, ours 46.99 EUR: 2.22 EUR under)",
        "ours: 46.99 EUR",
        "https://shop.example/p",
    ]


def test_a_threshold_that_is_already_met_is_the_subject():
    met = Change("added", None, {"name": "Barista", "price": euros(5)}, rules=("price < 8",))
    note = replace(message(), met=(met,)).note()
    assert note.title == "espresso: Barista: already price < 8 (price 5 EUR: 3 EUR under)"


def test_a_new_item_is_told_with_its_facts_and_in_mail_its_picture():
    flat = {"photo": "https://a.example/1.jpg", "address": "Kai 4, Bremen", "rent": euros(1420)}
    flat |= {"floor": "second", "page": "https://a.example/1"}
    note = message(Change("added", flat["page"], flat)).note()
    assert note.title == "espresso: Kai 4, Bremen: added (rent 1420 EUR)"
    assert note.body(2000) == "floor: second\nhttps://a.example/1"
    assert '<img src="https://a.example/1.jpg"' in mail.as_html(note)


def test_a_record_is_named_by_its_nested_title_and_its_nested_change_is_a_diff():
    old = {"title": "Quake off Alaska", "mag": 3, "status": "automatic"}
    item = {"id": "a1", "properties": old | {"status": "reviewed"}}
    note = message(Change("changed", "a1", item, {"properties": old})).note()
    assert note.title.startswith("espresso: Quake off Alaska: properties: ")
    assert "− status = automatic\n+ status = reviewed" in note.body(2000)


def text_change(old, new):
    return Change("changed", None, {"text": new}, {"text": old}, setting=Setting("Terms of sale"))


def test_a_text_has_its_title_and_its_words_are_marked_in_mail():
    old = "Returns\nYou may return <any> item within 30 days of its arrival."
    stored = encode(asdict(message(text_change(old, old.replace("30", "14"))).note()))
    note = Note.from_content(stored)
    assert note.title == "espresso: Terms of sale: return ‹any› item within “30” → “14”"
    assert note.body(2000).splitlines()[0] == "Under “Returns”:"
    html = mail.as_html(note)
    assert ">30</del> <ins" in html
    assert "&lt;any&gt;" in html
    assert "+ You may return <any> item within 14 days" in mail.as_plain(note)


def test_a_long_rewrite_shows_both_of_its_sides_and_counts_the_rest():
    old, new = (" ".join(f"{letter}{n}" for n in range(3000)) for letter in "ab")
    body = message(text_change(old, new)).note().body(2000)
    assert "− a0 a1" in body
    assert "+ b0 b1" in body
    assert "more words" in body


def test_a_body_that_is_cut_keeps_its_passages():
    old = "\n".join(f"Clause {n} says what it has always said." for n in range(40_000))
    body = message(
        text_change(old, old.replace("Clause 39000 says", "Clause 39000 denies"))
    ).to_json()
    for content in (encode(body), piece_of(encode(body), 0, 2000).content):
        (change,) = json.loads(content)["data"]["changes"]
        assert change["cut"]
        assert change["passages"][0]["new"] == "Clause 39000 denies what it has always said."
    assert len(content) <= 2000
    assert "Clause 39000 denies" in digest_of(body).body(2000)


def digest_of(*bodies):
    content = gathered("digest", {"to": "mailto://a.example"}, bodies, datetime.now(UTC))
    return Note.from_content(content)


def headlines(*changes):
    return [row.lines[0] for row in digest_of(*(message(c).to_json() for c in changes)).rows]


def test_a_digest_carries_a_change_through_an_absence():
    item = {"name": "Barista", "price": euros(80)}
    drop = replace(priced(100, 80), key="b")
    assert headlines(drop, Change("removed", "b", item), Change("added", "b", item)) == [
        "price 100 → 80 EUR (−20%)"
    ]


def test_a_digest_keeps_apart_two_drops_with_a_rise_between_them():
    assert headlines(priced(100, 80), priced(200, 150), priced(150, 120)) == [
        "price 100 → 80 EUR (−20%)",
        "price 200 → 120 EUR (−40%)",
    ]


@pytest.mark.parametrize(("scraps", "addresses"), [(4, 4), (9, 0)])
def test_an_outage_gives_each_address_or_none(scraps, addresses):
    def failure(n):
        error = f"The site answered 404 Not Found for https://a.example/{n}. Check the address."
        return replace(message(), type="scrap.failing", scrap=f"s{n}", error=error).to_json()

    content = gathered("outage", "mailto://a.example", list(map(failure, range(scraps))), None)
    assert Note.from_content(content).body(4000).count("https://a.example/") == addresses


def test_our_own_words_stay_as_they_are_and_a_quoted_page_is_still_no_markup():
    error = "'a[rel=next] @href' matched nothing. It starts '<!here> @all [x](y)'. Run `accept`."
    body = replace(message(), type="scrap.failing", error=error).note().body(2000)
    assert body.startswith(
        "'a[rel=next] @href' matched nothing. It starts '‹!here> ＠all [x⟧(y)'. Run `accept`."
    )


def test_a_fall_to_nearly_nothing_is_not_a_fall_to_nothing():
    assert movement(euros("100.00"), euros("0.10")).endswith("(−99.9%)")


def test_a_rule_whose_day_has_come_says_so_with_its_dates():
    due = Change("added", 1, {"name": "Permit", "due": "2027-01-15"}, rules=("due < today + 14d",))
    note = replace(message(), met=(due,), today=date(2027, 1, 2)).note()
    assert (
        note.title
        == "espresso: Permit: now due < today + 14d (due 2027-01-15, today + 14d = 2027-01-16)"
    )


def test_the_passage_that_fired_a_rule_comes_first():
    def terms(party, place):
        clauses = (f"Clause {n} binds the {party} party to do all the work." for n in range(60))
        return {"text": "\n".join([*clauses, "That is all.", f"Disputes go to {place}."])}

    old, new = terms("first", "court"), terms("second", "arbitration")
    note = message(Change("changed", None, new, old, ("change mentions arbitration",))).note()
    assert "“arbitration.”" in note.title
    assert "+ Disputes go to arbitration." in note.body(500)
