"""Hundreds of watches as one: a spreadsheet in, and one table and one message out."""

from contextlib import ExitStack, closing

import duckdb
import pytest

import scrapline
from scrapline.demo.files import xlsx
from scrapline.engine.delivery.notify import notify
from scrapline.store import bundles
from tests.support.site import Reply, Site
from tests.support.watching import PRICE, change

BY_ROW = """each: products.csv
url: ${url}
every: 6h
tags: ["${shop}"]
fields: {sku: {value: "${sku}"}, shop: {value: "${shop}"}, price: {from: .price, type: money}}
notify: [{to: "${secret:MAIL_URL}", digest: "0 7 * * *"}]
"""
ONCE = "retry: {attempts: 1}\n"
DAILY = "notify: [{webhook: SITE/hook, digest: 1d}]\n"


def sheet(folder, text):
    (folder / "products.csv").write_bytes(text.encode())
    (folder / "prices.yaml").write_text(BY_ROW)
    return folder / "prices.yaml"


def text_of(message, kind="plain"):
    return message.get_body([kind]).get_content()


def test_from_a_spreadsheet_to_one_table_and_one_mail(world, client, inbox, tmp_path):
    with ExitStack() as stack:
        shops = {name: stack.enter_context(closing(Site())) for name in ("north", "south", "west")}
        rows = [(f"{n:03}", list(shops)[n % 3]) for n in range(300)]
        lines = [f"{sku},{shop},{shops[shop].url}/{sku}" for sku, shop in rows]
        client.apply(sheet(tmp_path, "\n".join(["sku,shop,url", *lines])))
        for price, some in ((20, rows), (18, rows[:30])):
            for sku, shop in some:
                shops[shop][f"/{sku}"] = f"<p class=price>€{price}.50</p>"
                assert world.run(f"prices/{sku}").outcome == "ok"
    assert len(client.scraps(tag="north")) == 100

    (table := tmp_path / "all.csv").write_text("".join(client.export("prices/*", of="history")))
    read = duckdb.read_csv(str(table)).select('"item.sku", "item.shop", "item.price"').fetchall()
    assert len(read) == 330
    assert sorted(row for row in read if row[0] == "007") == [
        ("007", "south", 18.5),
        ("007", "south", 20.5),
    ]

    world.pass_time(days=1)
    world.deliver()
    (digest,) = inbox
    assert digest["Subject"] == "Digest: 30 changes in 30 scraps"
    assert text_of(digest, "html").count("18.50") == 30
    assert "<table" in text_of(digest, "html")


def test_a_spreadsheet_as_excel_saves_it(client, tmp_path):
    client.apply(sheet(tmp_path, "\ufeffSKU;Shop;URL\r\n007;north;https://a.example/7\r\n;;\r\n"))
    assert [scrap.name for scrap in client.scraps(tag="north")] == ["prices/007"]


@pytest.mark.parametrize(
    "row",
    ["2,b,ftp://a", "2,${secret:KEY},x"],
)
def test_an_error_names_its_row_and_nothing_is_stored(client, tmp_path, row):
    with pytest.raises(scrapline.InvalidScrapError, match=r"Row 3 of products\.csv"):
        client.apply(sheet(tmp_path, f"sku,shop,url\n1,a,https://a.example/\n{row}\n"))
    assert client.scraps() == []


def test_a_spreadsheet_given_as_a_value_gets_a_hint(client):
    with pytest.raises(scrapline.InvalidScrapError, match=r"`each: products\.csv`"):
        client.apply({"name": "s", "url": "${url}", "each": {"url": "products.csv"}})


def test_an_outage_of_500_is_a_few_messages_and_so_is_its_end(world, site, inbox):
    world.apply(
        f"each: {{n: {list(range(500))}}}\n{PRICE}{ONCE}" + 'notify: ["${secret:MAIL_URL}"]'
    )
    for page, state in ((Reply("", 404), "failing"), ("<b>€1</b>", "recovered")):
        site["/"] = page
        inbox.clear()
        for n in range(500):
            world.run(f"s/{n}")
            if n % 50 == 0:
                world.pass_time(minutes=2)
                world.deliver()
        world.pass_time(hours=2)
        world.deliver()
        assert 1 <= len(inbox) <= 3
        counts = [message["Subject"].partition(f" scraps {state}")[0] for message in inbox]
        assert sum(int(count) if count.isdigit() else 1 for count in counts) == 500


def test_a_digest_gives_the_net_change_and_is_silent_without_one(world, inbox):
    world.apply(PRICE + 'notify: [{to: "${secret:MAIL_URL}", digest: 1d}]')
    for day in ((10, 9, 8), (7, 8)):
        for price in day:
            change(world, f"<b>€{price}.00</b>")
        world.pass_time(days=3)
        world.deliver()
    (digest,) = inbox
    assert "10.00 → 8.00" in text_of(digest)


def test_a_notice_does_not_overtake_the_change_before_it(world, inbox):
    world.apply(PRICE + ONCE + 'notify: ["${secret:MAIL_URL}"]')
    for page in ("<b>€10</b>", "<b>€9</b>", Reply("", 404)):
        change(world, page)
    world.pass_time(minutes=5)
    world.deliver()
    assert ["404 Not Found" in text_of(message) for message in inbox] == [False, True]


def test_a_failure_does_not_wait_for_the_digest(world):
    world.apply(PRICE + ONCE + DAILY)
    for page in ("<b>€10</b>", "<b>€9</b>", Reply("", 404)):
        change(world, page)
    assert [hook["type"] for hook in world.webhooks()] == ["scrap.failing"]
    world.pass_time(days=1)
    (digest,) = world.webhooks()
    assert [one["type"] for one in digest["data"]["messages"]] == ["scrap.changed"]


def test_a_sender_that_dies_after_bundling_repeats_nothing(world, monkeypatch):
    world.apply(PRICE + DAILY)
    for price in (10, 9, 8):
        change(world, f"<b>€{price}</b>")
    world.pass_time(days=1)
    with monkeypatch.context() as patch:
        patch.setattr(bundles, "_absorb", lambda *_: None)
        patch.setattr(bundles, "next_number", lambda *_: 1)
        hooks = world.webhooks()
    change(world, "<b>€7</b>")
    world.pass_time(days=1)
    hooks += world.webhooks()
    told = [one["data"]["run_id"] for hook in hooks for one in hook["data"]["messages"]]
    assert told == [run.id for run in world.runs()[1:]]


def test_a_damaged_part_fails_and_the_rest_of_its_digest_goes(world):
    world.apply(PRICE + DAILY)
    for price in (10, 9, 8):
        change(world, f"<b>€{price}</b>")
    _, damaged, whole = world.runs()
    world.db.outbox.update_one({"run_id": damaged.id}, {"$set": {"content": b"not zlib"}})
    world.pass_time(days=1)
    (digest,) = world.webhooks()
    assert [one["data"]["run_id"] for one in digest["data"]["messages"]] == [whole.id]
    assert [run.deliveries[0].state for run in world.runs()[1:]] == ["failed", "sent"]


def test_a_scrap_that_flaps_is_damped_and_its_last_state_is_told(world, inbox):
    world.apply(PRICE + ONCE + 'notify: ["${secret:MAIL_URL}"]')
    for page in ["<b>€1</b>", Reply("", 404)] * 12:
        change(world, page)
        world.pass_time(minutes=10)
        world.deliver()
    world.pass_time(hours=4)
    world.deliver()
    assert len(inbox) <= 6
    assert "failing" in inbox[-1]["Subject"]
    assert any("Failed and recovered since the last message" in text_of(one) for one in inbox)


def test_a_message_links_to_the_item_and_to_its_history(world, inbox):
    world.apply(
        "items: li\nkey: name\nfields: {name: a, link: a @href, price: {from: b, type: money}}\n"
        'notify: ["${secret:MAIL_URL}"]'
    )
    for price in (10, 9):
        change(world, f"<li><a href=/mug>Mug & co</a><b>€{price}</b>")
    notify(world.db, world.worker.secrets, 70, dashboard="https://board.example/")
    (message,) = inbox
    assert f'href="{world.site.url}/mug"' in text_of(message, "html")
    assert "https://board.example/scraps/s?item=Mug%20%26%20co" in text_of(message, "html")


def test_an_xlsx_file_gives_the_same_scraps_as_its_csv(client, tmp_path):
    rows = [["sku", "shop", "url"], ["007", "north", "https://a.example/7"]]
    path = sheet(tmp_path, "\n".join(map(",".join, rows)))
    client.apply(path)
    (tmp_path / "products.xlsx").write_bytes(xlsx(rows))
    path.write_text(path.read_text().replace("products.csv", "products.xlsx"))
    assert [(one.name, one.action) for one in client.apply(path)] == [("prices/007", "unchanged")]


def test_a_new_row_adds_a_scrap_and_one_that_has_gone_is_named_and_kept(client, tmp_path):
    def applied(*skus):
        rows = "".join(f"{sku},a,https://a.example/{sku}\n" for sku in skus)
        return {a.name: a.action for a in client.apply(sheet(tmp_path, f"sku,shop,url\n{rows}"))}

    applied(1, 2)
    assert applied(2, 3) == {"prices/1": "rowless", "prices/2": "unchanged", "prices/3": "created"}
    assert len(client.scraps()) == 3
