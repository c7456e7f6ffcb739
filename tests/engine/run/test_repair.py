import json

import pytest

from benchmarks.accuracy.shops import KINDS, LISTING, ONE_ITEM, Shop
from scrapline.domain.deadline import Deadline
from scrapline.engine.run import repair
from scrapline.store import revisions
from tests.support.pages import card, listing, page, paragraphs
from tests.support.site import Reply
from tests.support.watching import HOOK, change


def yaml_of(keys):
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())


ONCE = HOOK + "retry: {attempts: 1}\n"
AUTO = ONCE + "repair: auto\n"
BEANS = yaml_of(LISTING)


@pytest.fixture
def shop():
    return Shop(1, "renamed")


def start(world, scrap, first_page):
    world.apply(scrap)
    assert change(world, first_page).outcome == "ok"


def types(world):
    return [hook["type"].removeprefix("scrap.") for hook in world.webhooks()]


def amounts(items):
    return {item["name"]: item["price"]["amount"] for item in items}


@pytest.mark.parametrize("kind", KINDS)
def test_a_listing_mends_itself_and_reports_what_changed_meanwhile(world, kind):
    shop = Shop(2, kind)
    start(world, AUTO + BEANS, shop.old_listing())
    shop.reduce(reduced := list(shop.prices)[1])
    run = change(world, shop.new_listing())
    assert (run.outcome, amounts(world.items())) == ("ok", shop.prices)
    repaired, changed = world.webhooks()
    assert (repaired["type"], repaired["data"]["old"]["items"]) == ("scrap.repaired", ".product")
    assert repaired["data"]["new"]["items"] == world.scrap().spec.recipe.items
    assert [(c["key"], c["field"]) for c in changed["data"]["changes"]] == [(reduced, "price")]
    assert [one.origin for one, _ in revisions.of_scrap(world.db, world.scrap())] == [
        "file",
        "repair",
    ]
    assert (world.run().changes, types(world), len(world.site.hits())) == ((), [], 3)


def test_a_sale_on_everything_is_proposed_with_the_new_prices(world, client):
    shop = Shop(3, "sale")
    start(world, AUTO + BEANS, shop.old_listing())
    shop.reduce(*shop.prices)
    assert change(world, shop.new_listing()).outcome == "failed"
    (found,) = client.repair("s")
    assert (found.verdict, amounts(found.items)) == ("proposed", shop.prices)


@pytest.mark.parametrize("kind", KINDS)
def test_one_item_is_sure_only_if_every_value_is_there_again(world, client, kind):
    shop = Shop(4, kind)
    start(world, ONCE + yaml_of(ONE_ITEM), shop.old_item())
    change(world, shop.new_item())
    assert [(one.verdict, one.items) for one in client.repair("s")] == [("sure", world.items())]
    shop.reduce(name := next(iter(shop.prices)))
    change(world, shop.new_item())
    (found,) = client.repair("s")
    assert (found.verdict, amounts(found.items)) == ("proposed", {name: shop.prices[name]})


def test_by_default_a_repair_is_only_proposed(world, client, shop):
    start(world, ONCE + BEANS, shop.old_listing())
    shop.reduce(next(iter(shop.prices)))
    assert change(world, shop.new_listing()).error_code == "empty"
    (failing,) = world.webhooks()
    proposal = failing["data"]["repair"]
    assert (proposal["verdict"], proposal["item_count"]) == ("sure", len(shop.prices))
    assert any(proposal["new"]["items"] in line for line in client.why("s"))
    before = world.scrap()
    assert (client.repair("s")[0].in_effect, world.scrap()) == (False, before)
    assert client.repair("s", accept=True)[0].accepted
    assert [len(run.changes) for run in world.tick()] == [1]
    assert types(world) == ["recovered", "changed"]


def test_off_looks_for_none(world, shop):
    start(world, f"{ONCE}repair: off\n{BEANS}", shop.old_listing())
    assert change(world, shop.new_listing()).repair is None


OTHER_PAGES = {
    "error": page("<h1>Sorry, something went wrong</h1>"),
    "status": Reply(Shop(1, "renamed").new_listing(), 500),
    "login": page("<h1>Welcome</h1><form><input name=u><input type=password></form>"),
    "consent": page(f"<h1>Your privacy</h1><button>Accept all</button><ul>{card(1)}{card(2)}</ul>"),
    "article": page(f"<h1>Our story</h1>{paragraphs()}"),
}


@pytest.mark.parametrize("other", OTHER_PAGES)
def test_nothing_is_learned_from_another_page(world, client, shop, other):
    start(world, AUTO + BEANS, shop.old_listing())
    run = change(world, OTHER_PAGES[other])
    (found,) = client.repair("s")
    assert (run.outcome, run.repair, found.verdict, found.spec, found.items) == (
        "failed",
        None,
        "none",
        None,
        None,
    )


def test_a_few_of_its_items_on_a_front_page_are_no_repair(world, client, shop):
    start(world, AUTO + BEANS, shop.old_listing())
    shop.prices = dict(list(shop.prices.items())[:2])
    change(world, shop.new_listing().replace("<h2>", "<footer><h2>"))
    assert client.repair("s")[0].verdict == "none"


def test_new_addresses_for_the_same_items_are_no_news(world, shop):
    start(world, AUTO + yaml_of(LISTING | {"key": "link"}), shop.old_listing())
    shop.reduce(next(iter(shop.prices)))
    run = change(world, shop.new_listing().replace('"/p/', '"/products/'))
    assert [(c.kind, list(c.old)) for c in run.changes] == [("changed", ["price"])]
    assert all("/products/" in item["link"] for item in world.items())


def test_the_next_link_is_repaired_too(world, site):
    def serve(label, css):
        def one(request):
            number = int(request.query.get("page", 1))
            more = f'<a class={label} href="?page=2">Next</a>' * (number == 1)
            return listing(
                (card(n).replace("=card", f"={css}") for n in range(number * 4, number * 4 + 4)),
                more,
            )

        return one

    start(
        world,
        f"{AUTO}items: .card\nkey: name\nfields: {{name: h3}}\npages: {{next: a.on, max: 5}}",
        serve("on", "card"),
    )
    for design in (("onward", "card"), ("further", "box")):
        run = change(world, serve(*design))
        assert (run.outcome, run.item_count, run.changes, types(world)) == (
            "ok",
            8,
            (),
            ["repaired"],
        )
    assert world.scrap().spec.recipe.pages.max == 5


def test_the_pages_that_it_follows_are_repaired(world, site):
    def details(css):
        for n in range(4):
            site[f"/p/{n}"] = page(
                f"<h1>Thing {n}</h1><dl><dt>Budget<dd class={css}>£{n + 1}00</dl>"
            )

    details("budget")
    follow = "follow: {from: link, fields: {budget: {from: .budget, type: money}}}"
    start(
        world,
        f"{AUTO}items: .card\nkey: link\nfields: {{link: a @href}}\n{follow}",
        listing(map(card, range(3))),
    )
    details("sum")
    run = change(world, listing(map(card, range(4))))
    assert [(c.kind, c.item["budget"]["amount"]) for c in run.changes] == [("added", "400")]
    assert types(world) == ["repaired", "changed"]


def test_a_text_watch_is_repaired(world):
    start(world, f"{AUTO}text: {{select: '#terms'}}", page(f"<div id=terms>{paragraphs(9)}</div>"))
    edited = paragraphs(9).replace("part 3", "chapter 3")
    run = change(
        world, page(f"<p>Sign up!</p><section class=legal>{edited}<nav>Top</nav></section>")
    )
    assert world.items()[0]["text"] == run.changes[0].old["text"].replace("part 3", "chapter 3")


def test_an_api_whose_members_are_renamed_is_repaired(world):
    rows = [{"name": f"Mug {n}", "cost": n + 0.5} for n in range(5)]
    start(
        world,
        f"{AUTO}items: $.rows[*]\nkey: name\nfields: {{name: $.name, cost: $.cost}}",
        {"rows": rows},
    )
    renamed = [
        {"id": n, "title": r["name"], "price": {"net": r["cost"]}} for n, r in enumerate(rows)
    ]
    assert (change(world, {"data": {"all": renamed}}).changes, world.items()) == ((), rows)


def table(*columns):
    rows = "".join("<tr>" + "".join(f"<td>{n * 7 + len(c)} {c}" for c in columns) for n in range(6))
    return page(f"<table><tr>{''.join(f'<th>{c}' for c in columns)}{rows}</table>")


POINTS = "items: tr:has(td)\nkey: team\nfields: {team: ':nth-col(1)', points: ':nth-col(2)'}\n"


def test_selectors_that_now_pick_other_values_are_held_back(world, client):
    start(world, ONCE + POINTS, table("team", "points"))
    run = change(world, table("team", "played", "points"))
    assert (run.error_code, "labelled 'points'" in run.error) == ("collapsed", True)
    assert client.repair("s")[0].items == world.items()
    client.accept("s")
    assert len(world.tick()[0].changes) == 6
    # The baseline now has the wrong values, and the page from before still says so.
    assert client.repair("s")[0].spec["fields"]["points"] == ":nth-col(3)"


def test_a_sale_with_the_old_price_beside_it_is_not_held_back(world):
    start(world, AUTO + yaml_of(ONE_ITEM), page("<h1 class=name>Mug</h1><p class=price>€20</p>"))
    sale = "<h1 class=name>Mug</h1><div class=sale><s>€20</s><p class=price>€15</p></div>"
    run = change(world, page(f"{sale}<ul>{card(1, '<b class=cost>€20</b>')}{card(2)}</ul>"))
    assert (amounts(world.items()), run.repair) == ({"Mug": "15"}, None)


def test_an_edit_during_the_run_wins(world, shop, site):
    start(world, AUTO + BEANS, shop.old_listing())
    mine = AUTO + yaml_of(LISTING | {"items": "section > div"})

    def edits_first(_request):
        world.apply(mine)
        return shop.new_listing()

    assert change(world, edits_first).outcome == "failed"
    assert (world.scrap().spec.recipe.items, types(world)) == ("section > div", ["failing"])


def test_a_repair_whose_worker_dies_is_reported_once_by_the_next_run(world, shop, monkeypatch):
    start(world, AUTO + BEANS, shop.old_listing())
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr("scrapline.engine.run.worker.finish", lambda *_: exit())
        change(world, shop.new_listing())
    world.pass_time(minutes=5)
    world.tick()
    world.run()
    world.run()
    assert types(world) == ["failing", "recovered", "repaired"]


def test_applying_the_same_selectors_keeps_the_repair_and_others_replace_it(world, shop):
    start(world, AUTO + BEANS, shop.old_listing())
    change(world, shop.new_listing())
    repaired = world.scrap().spec.recipe.items
    for text, action in ((AUTO + BEANS, "unchanged"), (f"{AUTO}every: daily\n{BEANS}", "updated")):
        (applied,) = world.apply(text)
        assert (applied.action, applied.repair, world.scrap().spec.recipe.items) == (
            action,
            "kept",
            repaired,
        )
    (applied,) = world.apply(AUTO + yaml_of(LISTING | {"items": ".mine"}))
    assert (applied.repair, world.scrap().spec.recipe.items) == ("replaced", ".mine")
    assert world.run().outcome == "failed"


def test_an_undone_repair_is_not_made_again(world, client, shop):
    start(world, AUTO + BEANS, shop.old_listing())
    change(world, shop.old_listing().replace("=product", "=goods"))
    client.undo_repair("s")
    world.apply(AUTO + BEANS)
    assert (world.run().outcome, world.scrap().spec.recipe.items) == ("failed", ".product")


def test_a_scrap_that_keeps_needing_repair_stops_getting_it(world, shop):
    start(world, AUTO + BEANS, shop.old_listing())
    designs = (
        shop.old_listing().replace("=product", f"={css}") for css in ("aa", "bb", "cc", "dd")
    )
    runs = [change(world, design) for design in designs]
    assert [run.outcome for run in runs] == ["ok", "ok", "ok", "failed"]
    assert "repaired 3 times" in world.webhooks()[-1]["data"]["repair"]["reason"]


def test_a_healthy_run_looks_for_no_repair_and_a_late_one_gives_up(world, shop, monkeypatch):
    start(world, AUTO + BEANS, shop.old_listing())
    with monkeypatch.context() as watched:
        watched.setattr("scrapline.learn.repair.misreads.refuse_misreading", None)
        watched.setattr(repair, "repair_for", None)
        assert world.run().outcome == "ok"
    real = repair.repair_for
    monkeypatch.setattr(repair, "repair_for", lambda *given: real(*given[:-1], Deadline(0)))
    run = change(world, shop.new_listing())
    assert (run.error_code, run.repair) == ("empty", None)


FILE = """# Our rivals
name: rivals
url: SITE/${shop}
each: {shop: [a, b]}   # two of them
items: .product  # each card
key: name
fields:
  name: .name   # as they call it
  link: a @href
  price:
    # without shipping
    from: .price
    type: money
# the end
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_scraps_of_one_each_are_accepted_and_written_together(
    world, cli, site, tmp_path, ending
):
    shops = {"a": Shop(1, "renamed"), "b": Shop(1, "renamed")}
    file = tmp_path / "rivals.yaml"
    file.write_bytes(FILE.replace("SITE", site.url).replace("\n", ending).encode())
    cli("apply", file)
    for name, shop in shops.items():
        site[f"/{name}"] = shop.old_listing()
        world.run(f"rivals/{name}")
        site[f"/{name}"] = shop.new_listing()
    world.run("rivals/a")
    said = cli("repair", "rivals/a").stdout
    assert (".product" in said, "1 other scrap" in said, "--accept" in said) == (True, True, True)
    lines = cli("repair", "rivals", "--accept", "--json").lines
    assert [(line["scrap"], line["verdict"]) for line in lines] == [
        ("rivals/a", "sure"),
        ("rivals/b", "sure"),
    ]
    assert "is kept" in cli("apply", file).stdout
    cli("repair", "rivals/b", "--write", file)
    text = file.read_bytes().decode()
    assert (text.count("#"), text.count(ending), ".product" in text) == (6, FILE.count("\n"), False)
    assert {(one["action"], one["repair"]) for one in cli("apply", file, "--json").lines} == {
        ("unchanged", None)
    }
    cli("repair", "rivals", "--undo", status=2)


def rows(template, names="abcdefgh"):
    return "".join(template.format(name=f"Bean {n}{n}{n}", price=ord(n)) for n in names)


OLD_ROW = "<li class=product><h3>{name}</h3><span class=price>€{price}</span></li>"
NEW_ROW = "<div class=card><h2>{name}</h2><span class=amt>€{price}</span></div>"
OLD_LIST = page(f"<ul id=open>{rows(OLD_ROW)}</ul><ul id=closed>{rows(OLD_ROW, 'z')}</ul>")
OF_THE_LIST = "items: '#open li'\nkey: name\nfields: {name: h3, price: {from: .price, type: money}}"
SIMILAR = "<div class=rel><a href=/1><img src=x>Jug</a><p class=stock-label>Out of stock</p></div>"
RELEASE = "<article class=rel><h2>Version 4.{} released</h2></article>"
TERMS = "text: {select: '#terms'}", page(f"<div id=terms>{paragraphs(16)}</div>")
# In each, the old values are on the new page, but not as what the scrap is for.
TRAPS = {
    "new rows of another class": (
        OF_THE_LIST,
        OLD_LIST,
        rows(NEW_ROW) + rows(NEW_ROW.replace("card", "new"), "xy"),
    ),
    "rows that moved": (
        OF_THE_LIST,
        OLD_LIST,
        f"<div>{rows(NEW_ROW, 'abcdef')}</div><p>Bean ggg, Bean hhh",
    ),
    "a heading among the rows": (
        OF_THE_LIST,
        OLD_LIST,
        f"{rows(NEW_ROW)}<h2>Our picks</h2>{rows(NEW_ROW, 'xyw')}",
    ),
    "an emptied list": (
        OF_THE_LIST,
        OLD_LIST,
        f"<ul id=open></ul><ul id=closed>{rows(OLD_ROW, 'zabcdefgh')}</ul>",
    ),
    "a struck-out text": (
        "fields: {name: h1, price: .price}",
        page("<h1>Mug</h1><b class=price>€20.00</b>"),
        "<h1>Mug</h1><del class=old-price>€20.00</del><b class=new-price>€16.00</b>",
    ),
    "another's stock": (
        "fields: {name: h1, stock: .stock}",
        page("<h1>Mug</h1><p class=stock>Out of stock</p>"),
        f"<h1>Mug</h1><p class=availability>In stock</p><div>{SIMILAR * 3}</div>",
    ),
    "an older story": (
        "fields: {title: .latest h2}",
        page("<div class=latest><h2>Version 4.1 released</h2></div>"),
        "".join(map(RELEASE.format, (2, 1, 0))),
    ),
    "a new section": (
        *TERMS,
        f"<article><section>{paragraphs(16)}</section><section><h2>Data</h2>"
        "<p>From March we will sell your personal data to advertisers.</p></section></article>",
    ),
    "a new button": (*TERMS, f"<article>{paragraphs(16)}<div>Was this helpful?</div></article>"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_doubtful_repair_is_not_made(world, trap):
    scrap, before, after = TRAPS[trap]
    start(world, AUTO + scrap, before)
    assert (
        change(world, page(f"<main>{after}</main>")).outcome,
        world.scrap().revision.number,
    ) == ("failed", 1)


def test_a_member_for_the_old_price_is_not_the_price(world):
    start(
        world,
        AUTO + "items: $.a[*]\nkey: id\nfields: {id: $.id, price: $.price}",
        {"a": [{"id": f"p{n}", "price": n + 9.5} for n in range(5)]},
    )
    run = change(
        world, {"b": [{"id": f"p{n}", "old_price": n + 9.5, "price": n + 7.5} for n in range(5)]}
    )
    assert (run.outcome, "old_price" in (run.repair or "")) == ("failed", False)


def week(number):
    cells = "".join(
        f"<tr><td>Team {n}<td>{n * 50 + number}<td>{n * 50 + number - 1}" for n in range(6)
    )
    return page(f"<table><tr><th>Team<th>Week {number}<th>Week {number - 1}{cells}</table>")


@pytest.mark.parametrize(
    ("scrap", "before", "after"),
    [
        (POINTS, week(12), week(13)),
        (
            "fields: {title: .latest h2}",
            page(f"<div class=latest>{RELEASE.format(1)}</div>"),
            page(
                f"<div class=latest>{RELEASE.format(2)}</div><div "
                f"class=earlier>{RELEASE.format(1)}</div>"
            ),
        ),
    ],
)
def test_old_values_that_move_on_by_one_place_are_a_real_change(world, scrap, before, after):
    start(world, AUTO + scrap, before)
    change(world, after)
    assert types(world) == ["changed"]


def test_writing_keeps_a_blocks_comments_and_never_overwrites_an_edit(
    world, cli, write, site, shop, tmp_path
):
    text = "url: SITE/\nitems: .product\nkey: name\nfields:\n  name:\n"
    text += "    from:\n    - .title  # one\n    - .name  # two\n"
    file = write("s.yaml", text)
    cli("apply", file)
    change(world, shop.old_listing())
    change(world, shop.new_listing())
    write("s.yaml", text.replace(".title", ".mine"))
    assert "not applied" in cli("repair", "s", "--write", file, status=2).stderr
    cli("repair", "s", "--write", write("s.yaml", text))
    assert "# one  # two" in (tmp_path / file).read_text()
    assert len(cli("try", file, "--json").lines[0]["items"]) == len(shop.prices)
