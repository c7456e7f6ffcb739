import csv
import io
import json
from contextlib import closing

import pytest

from scrapline import BadInputError, Client
from scrapline.manage.compare import compare
from scrapline.store import scraps
from tests.support.site import Reply, Site

OFFER = """name: {name}
url: {url}
every: 6h
retry: {{attempts: 1}}
fields:
  sku: {{value: "{sku}"}}
  ours: {{value: "50 EUR", type: money}}
  name: $.name
  price: {{from: $.price, type: money, optional: true}}
  in_stock: {{from: $.stock, type: bool}}
"""


@pytest.fixture
def rivals(world, site, other_site):
    """Three sites, of which two differ only by port, each with the skus 1 and 2."""
    with closing(Site()) as third:
        sites = dict(zip("abc", (site, other_site, third), strict=True))
        world.apply("---\n".join(
            OFFER.format(name=f"p/{sku}{shop}", url=f"{one.url}/{sku}", sku=sku)
            for shop, one in sites.items()
            for sku in "12"
        ))  # fmt: skip

        def offer(name, price, *, stock=True):
            page = (
                price
                if isinstance(price, Reply)
                else {"name": "=Mug", "price": price, "stock": stock}
            )
            sites[name[1]][f"/{name[0]}"] = page
            world.run(f"p/{name}")

        offer.columns = {shop: one.url.removeprefix("http://") for shop, one in sites.items()}
        yield offer


def marks(row, rivals):
    return [row["values"][column]["mark"] for column in rivals.columns.values()]


def test_the_lowest_is_never_stale_sold_out_or_in_another_currency(rivals, cli):
    for name, price in {"1a": "€45", "1b": "€40", "1c": "€9", "2a": "£5", "2b": "€60"}.items():
        rivals(name, price)
    first, second = cli("compare", "p/*", "--by", "sku", "--json").lines
    assert (first["by"], first["name"], first["lowest"]) == ("1", "=Mug", rivals.columns["c"])
    assert first["ours"] == second["ours"] == {"amount": "50", "currency": "EUR"}
    assert marks(second, rivals) == ["other currency", None, "not read"]
    assert second["lowest"] == rivals.columns["b"]

    rivals("1c", Reply("", 500))
    rivals("1b", "€30", stock=False)
    first, _ = cli("compare", "p/*", "--by", "sku", "--json").lines
    assert (marks(first, rivals), first["lowest"]) == (
        [None, "sold out", "stale"],
        rivals.columns["a"],
    )
    stale = first["values"][rivals.columns["c"]]
    assert (stale["value"]["amount"], stale["state"], stale["read_at"][:2]) == (
        "9",
        "failing",
        "20",
    )

    shown = cli("compare", "p/*", "--by", "sku").stdout
    for cell in (
        "50 EUR",
        "* 45 EUR (",
        "30 EUR (sold out, ",
        "9 EUR (stale, failing, ",
        "(not read, new)",
    ):
        assert cell in shown
    text = cli("compare", "p/*", "--by", "sku", "--format", "csv").stdout
    row, _ = csv.DictReader(io.StringIO(text.lstrip("\ufeff")))
    assert list(row.items())[:3] == [("sku", "1"), ("name", "'=Mug"), ("ours", "50")]
    assert (row[rivals.columns["c"]], row[f"{rivals.columns['c']}.mark"]) == ("9", "stale")
    assert row["lowest"] == rivals.columns["a"]


def test_a_value_is_stale_once_its_scrap_is_paused_or_no_tick_comes(rivals, world):
    rivals("1a", "€45")
    rivals("1b", "€40")
    with Client() as client:
        client.pause("p/1b")
        assert marks(client.compare("p/1*", by="sku")[0], rivals) == [None, "stale", "not read"]
        world.pass_time(days=1)
        assert client.compare("p/1*", by="sku")[0]["lowest"] is None
        with pytest.raises(BadInputError, match="Did you mean 'sku'"):
            client.compare("p/*", by="skus")


def test_listings_are_compared_item_by_item(world, site, other_site):
    keys = "items: $[*]\nfields: {ean: $.ean, cost: $.cost}\n"
    world.apply(f"name: a\n{keys}---\nname: b\nurl: {other_site.url}/\n{keys}")
    site["/"] = [{"ean": 1, "cost": 9}, {"ean": 1, "cost": 4}, {"ean": 2, "cost": 7}]
    other_site["/"] = [{"ean": "1", "cost": 5}]
    world.run("a"), world.run("b")
    with Client() as client:
        rows = client.compare("*", by="ean", field="cost")
    assert [[float(one["value"]) for one in row["values"].values()] for row in rows] == [
        [4, 5],
        [7],
    ]
    assert {row["lowest"] for row in rows} == {site.url.removeprefix("http://")}


def test_the_items_of_several_scraps_say_how_current_they_are(rivals, world, cli):
    for name, price in (("1a", "€45"), ("1a", "€44"), ("1b", "€40"), ("1b", Reply("", 500))):
        rivals(name, price)
    lines = cli("items", "p/1*", "--json").lines
    assert [(one["state"], bool(one["read_at"]), bool(one["item"])) for one in lines] == [
        ("ok", True, True), ("failing", True, True), ("new", False, False),
    ]  # fmt: skip
    assert (
        list(map(json.loads, cli("export", "p/1*", "--format", "jsonl").stdout.splitlines()))
        == lines
    )
    header, *rows = csv.reader(io.StringIO(cli("export", "p/1*").stdout))
    assert header[-2:] == ["state", "read_at"]
    assert [row[-2:] for row in rows] == [[one["state"], one["read_at"] or ""] for one in lines]
    assert "failing" in cli("items", "p/1*").stdout
    changed_at = world.runs("p/1a")[1].started_at.isoformat(timespec="seconds")
    assert [one["last_changed_at"] for one in cli("ls", "p/1*", "--json").lines] == [
        changed_at,
        None,
        None,
    ]


def test_an_item_keeps_its_own_column_called_state(world):
    world.apply("fields: {state: h1}")
    world.run()
    with Client() as client:
        header, row = csv.reader(client.export("*"))
    assert (header[1:], row[1:3]) == (["state", "scrap.state", "read_at"], ["Hello", "ok"])


def test_a_blank_in_our_own_column_leaves_the_column(world, cli, site, other_site):
    fields = (
        "{sku: {value: '%s'}, ours: {value: '%s', type: money}, price: {from: $.p, type: money}}"
    )
    for sku, ours in (("1", "€47"), ("2", "")):
        for shop, one in (("a", site), ("b", other_site)):
            one[f"/{sku}"] = {"p": "€40"}
            world.apply(
                f"name: p/{sku}{shop}\nurl: {one.url}/{sku}\nfields: {fields % (sku, ours)}"
            )
    with Client() as client:
        client.run_all("p/*")  # which runs them, though nothing reads its result
        with pytest.raises(BadInputError, match="one field"):
            client.compare("p/*", by=["sku"])
    table = compare(world.db, list(scraps.every(world.db)), "sku", "price")
    assert (table.shared, [row["lowest"] is None for row in table.rows]) == (
        ["ours"],
        [False, False],
    )


def test_a_scrap_that_was_never_read_does_not_cost_the_others_their_past(rivals, world):
    rivals("1a", "€40")
    between = world.now
    rivals("1a", "€30")
    with Client() as client:
        assert [change.scrap for change in client.diff("p/*", between)] == ["p/1a"]


def test_a_private_address_is_linked_by_its_site_with_its_port(world, site):
    world.apply(
        f"url: {site.url}/offer?key=${{secret:K}}\nfields: {{sku: {{value: '1'}}, price: b}}"
    )
    with Client() as client:
        (row,) = client.compare("s", by="sku")
    assert [offer["link"] for offer in row["values"].values()] == [f"{site.url}/"]
