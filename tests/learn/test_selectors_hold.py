"""A value that was chosen by example stays that value, or the run fails."""

import json
import random

import pytest

from benchmarks.accuracy.sets import ADDRESS
from benchmarks.accuracy.shuffles import MARK, by_position, outcome, shuffled
from scrapline.domain.deadline import Deadline
from scrapline.learn.candidate import tried
from scrapline.learn.teach import teach
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.json import JsonDocument
from scrapline.page.outline import Outline
from tests.support.pages import page


def shop(body):
    return HtmlDocument(ADDRESS, page(f"<main><h1>Espresso machine</h1>{body}</main>"))


def taught(document, kind="product", **wanted):
    return teach(document, wanted, Deadline(60), kind).best


def read(reading, document):
    return tried(reading.keys, document, Deadline(60)).items


# Each has a block for a label and an amount, and what stands around such blocks.
DESIGNS = {
    "a class": ("<p>{label} pay <b class={label} {mark}>{amount}</b></p>", "{}"),
    "words before it": ("<p>{label} pay <b {mark}>{amount}</b></p>", "<div>{}</div>"),
    "its own words": ("<p {mark}>{label} pay {amount}</p>", "<div>{}</div>"),
    "a colon": ("<li {mark}>{label}: {amount}</li>", "<ul>{}</ul>"),
    "a term": ("<div><span>{label}</span><span {mark}>{amount}</span></div>", "<div>{}</div>"),
    "a row": ("<tr><td>{label}<td {mark}>{amount}", "<table>{}</table>"),
    "a wide row": ("<tr><td>{label}<td>1 year<td {mark}>{amount}", "<table>{}</table>"),
    "a heading": ("<div class=plan><h3>{label}</h3><p class=cost {mark}>{amount}</p></div>", "{}"),
    "an attribute": ("<div data-plan={label}><span {mark}>{amount}</span></div>", "{}"),
}
AMOUNTS = {"Guests": "€199.00", "Members": "€149.00", "Staff": "€99.00"}


def designed(design, amounts, chosen=None):
    block, around = DESIGNS[design]
    blocks = (
        block.format(label=label, amount=amount, mark=MARK * (label == chosen))
        for label, amount in amounts.items()
    )
    return shop(
        around.format("".join(blocks)) + "<p>Ships in 3 days.</p><div>Two years' cover</div>"
    )


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("label", "amount"), [("Guests", "199"), ("Members", "149")])
def test_a_price_is_known_by_its_meaning(design, label, amount):
    reading = taught(designed(design, AMOUNTS), price=amount)
    later = designed(design, {"Trade": "€10.00", **AMOUNTS, label: "€139.00"})
    assert read(reading, later) == [{"price": {"amount": "139.00", "currency": "EUR"}}]


@pytest.mark.parametrize("design", DESIGNS)
def test_blocks_that_come_go_and_move_never_give_another_value(design):
    chance, ends = random.Random(design), {"chosen": [], "counted": []}
    for label, amount in AMOUNTS.items():
        old, marked = designed(design, AMOUNTS), designed(design, AMOUNTS, label)
        element = Outline.of(marked).element_of(marked.tree.css_first(f"[{MARK}]"))
        fields = {
            "chosen": taught(old, price=amount).keys["fields"],
            "counted": {"price": {"from": by_position(element), "type": "money"}},
        }
        for _ in range(12):
            new = HtmlDocument(ADDRESS, shuffled(marked.text, chance))
            for way, its in fields.items():
                ends[way].append(outcome(its, old, new))
    assert "another" not in ends["chosen"] + ends["counted"]
    assert ends["chosen"].count("kept") >= len(ends["chosen"]) / 3


def test_the_newest_story_is_not_held_by_its_words():
    def releases(*numbers):
        story = "<article><h2>Version 4.{0}</h2><p>Out on <time>{0} May 2026</time></p></article>"
        return shop("".join(map(story.format, numbers)))

    reading = taught(releases(2, 1), title="Version 4.2", day="2 May 2026")
    assert read(reading, releases(3, 2, 1)) == [{"title": "Version 4.3", "day": "3 May 2026"}]


def test_a_record_of_json_is_known_by_its_name():
    def rates(**values):
        data = {"rates": [{"code": code, "value": value} for code, value in values.items()]}
        return JsonDocument(ADDRESS, json.dumps(data))

    reading = taught(rates(USD=1.25, EUR=1.17), rate="1.17")
    assert read(reading, rates(CHF=1.1, USD=1.25, EUR=1.19)) == [{"rate": 1.19}]


@pytest.mark.parametrize(
    ("name", "shown", "later"),
    [
        ("version", "<b class=a>{}</b>", "3.10"),
        ("python", "<p class=a>Version {}</p>", "3.10"),
        ("current", "<p class=a>v{} of 2 May</p>", "3.10"),
        ("rating", "<b class=a>{}</b>", 3.1),
    ],
)
def test_a_version_is_text(name, shown, later):
    reading = taught(shop(shown.format("3.9")), **{name: "3.9"})
    assert read(reading, shop(shown.format("3.10"))) == [{name: later}]


@pytest.mark.parametrize(
    ("line", "wanted", "values"),
    [
        ("{0} Zi. · {1} m² · {2}. OG", "61", [61, 72, 83, 94]),
        ("{0} Zi. · {1} m² · {2}. OG", "22", [22, 23, 24, 25]),
        ("Beds: {0}, Size: {1}, Floor: {2}", "61", [61, 72, 83, 94]),
        ("{0} bd | {1},500 sqft", "61,500", [61500, 72500, 83500, 94500]),
    ],
)
def test_one_figure_of_a_line_is_a_number(line, wanted, values):
    row = "<li class=flat><h3><a href=/{}>Flat {}</a></h3><p class=facts>{}</p></li>"
    rows = (row.format(n, "ABCD"[n], line.format(1, 61 + 11 * n, 22 + n)) for n in range(4))
    items = taught(shop(f"<ul>{''.join(rows)}</ul>"), None, size=wanted).page.items
    assert [item["size"] for item in items] == values


def test_a_figure_of_an_address_gives_the_address():
    rows = "".join(f"<li><a href=/2026/item{n}70>Flat {'ABCD'[n]}</a></li>" for n in range(4))
    items = taught(shop(f"<ul>{rows}</ul>"), None, title="Flat B", link="170").page.items
    assert items[0]["link"] == "http://127.0.0.1/2026/item070"


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("<dl><dt>Rate<dd>4.25%<dt>Minimum<dd>£500<dt>Access<dd>Instant</dl>", "4.25%"),
        ("<p>Latest: <a href=/9>2.9.1</a></p><p>Previous: <a href=/8>2.8.4</a></p>", "2.9.1"),
        ("<p class=seats>12 places left</p><p>Starts in March.</p>", "12"),
    ],
)
def test_one_fact_among_others_is_not_taken_for_a_row(body, value):
    assert "items" not in taught(shop(body), None, wanted=value).keys


def test_rows_whose_only_wanted_value_is_a_figure_are_keyed_by_their_labels():
    rates = {"1 year": "3.90%", "2 years": "4.10%", "5 years": "4.40%"}
    rows = "".join(f"<tr><td>{term}<td>{rate}" for term, rate in rates.items())
    reading = taught(shop(f"<table>{rows}</table>"), "listing", rate="4.10")
    assert (reading.keys["key"], reading.page.items[1]["title"]) == (["title"], "2 years")
