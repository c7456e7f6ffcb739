import itertools

import pytest

from tests.support.pages import page, paragraphs
from tests.support.watching import HOOK, PRICE, change


def test_an_edit_is_tried_on_the_past_with_no_network_and_no_writes(world, cli, write, site):
    world.apply(HOOK + PRICE)
    for price in ("€100", "€101", "€99", "Gone", "€80", "€81"):
        change(world, f"<b>{price}</b>")
    file = write("s.yaml", f"url: SITE/\n{HOOK}{PRICE}alerts: [price drops 10%]")
    fetches, stored = len(site.log), world.db.raw.command("dbHash")["md5"]
    lines = cli("replay", file, "--json").lines
    assert [(line["outcome"], len(line["changes"]), line["rules"]) for line in lines] == [
        ("ok", 0, []),
        ("ok", 1, []),
        ("ok", 1, []),
        ("failed", 0, []),
        ("ok", 1, ["price drops 10%"]),
        ("ok", 1, []),
    ]
    assert cli("replay", file).stdout.endswith("1 alert, where 4 were sent.\n")
    assert (len(site.log), world.db.raw.command("dbHash")["md5"]) == (fetches, stored)
    assert "no snapshots" in cli("replay", file, "--since", "2999-01-01").stdout


def test_a_stored_scrap_can_be_tried_by_its_name(world, cli, site):
    world.apply(PRICE)
    site["/"] = "<b>€5</b>"
    assert cli("try", "s", "--json").lines[0]["items"][0]["price"]["amount"] == "5"
    assert world.runs() == []


ADVERTS = ("Buy boats", "Eat at Joe's", "Learn to sail")
ROWS = "".join(f"<li><b>Mug {i}</b> in blue</li>" for i in range(3))
NOISY = {
    "text": (
        "",
        lambda n: page(
            f"{paragraphs()}<p>Ticket {n}7 is yours.</p><div class=ad><p>{ADVERTS[n]}</p></div>"
            f"<p>Page built in {n}1 ms</p>"
        ),
        {"text": {"remove": ["div.ad"], "ignore": [r"Ticket \d+ is yours\."]}},
    ),
    "json": (
        "",
        lambda n: {"price": 5, "meta": {"node": n}},
        {"text": {"remove": ["$.meta.node"]}},
    ),
    "rest": (
        "items: main li\nfields: {name: b}\nrest: true",
        lambda n: page(f"<main><ul>{ROWS}</ul><div class=tip><p>{ADVERTS[n]}</p></div></main>"),
        {"rest": {"remove": ["div.tip"]}},
    ),
    "only stamps": ("", lambda n: page(f"{paragraphs()}<p>Page built in {n}1 ms</p>"), {}),
    "only stamps in data": (
        "items: $[*]",
        lambda n: [{"a": 1, "updated_at": f"2027-01-0{n + 1}"}],
        {},
    ),
    "fields": (
        "items: $[*]\nkey: link",
        lambda n: [{"title": f"Mug {i}", "link": f"/{i}?visit={n}", "lot": n} for i in range(3)],
        {"watch": ["title"], "key": ["title"]},
    ),
    "nothing": ("", lambda n: "<p>Still</p>", {}),
}


@pytest.mark.parametrize("kind", NOISY)
def test_repeating_shows_what_moves_and_how_to_quiet_it(cli, write, site, kind):
    scrap, serve, keys = NOISY[kind]
    numbers = itertools.count()
    site["/"] = lambda _request: serve(next(numbers))
    (line,) = cli("try", write("s.yaml", f"url: SITE/\n{scrap}"), "--repeat", 2, "--json").lines
    assert (line["quiet"], line["quieted"], bool(line["moves"])) == (keys, True, bool(keys))
