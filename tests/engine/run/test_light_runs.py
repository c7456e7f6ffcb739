"""Doing less for an easy scrap: its page is not read twice, and it has a smaller function."""

import pytest

from scrapline.demo.files import pdf
from scrapline.extract import pages
from scrapline.manage import control
from scrapline.manage.cost import Sizing, estimate
from scrapline.store import leases
from tests.support.site import Reply

PRICE = "fields: {price: {from: b, type: money}}\n"


@pytest.fixture
def readings(monkeypatch):
    """The fetched pages whose items were read."""
    bodies, read = [], pages.extract

    def noted(recipe, document, *others, **options):
        bodies.append(document.text)
        return read(recipe, document, *others, **options)

    monkeypatch.setattr(pages, "extract", noted)
    return bodies


def test_the_same_page_is_read_once(world, site, readings):
    world.apply(PRICE)
    for page in ("<b>€5</b>", "<b>€5</b>", "<b>€4</b>", "<b>€4</b>", "<b>€5</b>"):
        site["/"] = page
        world.run()
    assert len(readings) == 3
    runs = world.runs()
    assert [(run.item_count, run.pages, len(run.changes)) for run in runs] == [
        (1, 1, changes) for changes in (0, 0, 1, 0, 1)
    ]
    assert world.scrap().last_ok_at > runs[-1].started_at


def test_the_same_bytes_are_read_again_when_a_header_changes_their_meaning(world, site):
    world.apply(PRICE)
    for language in ("en-US", "de"):
        site["/"] = Reply("<b>1.234 €</b>", 200, {"Content-Language": language})
        run = world.run()
    assert run.changes[0].item == {"price": {"amount": "1234", "currency": "EUR"}}


def test_the_same_page_is_read_again_after_an_edit(world, site):
    site["/"] = "<b>€5</b><i>€6</i>"
    for selector in ("b", "i"):
        world.apply(PRICE.replace("from: b", f"from: {selector}"))
        world.run()
    assert world.items() == [{"price": {"amount": "6", "currency": "EUR"}}]


def test_the_same_page_confirms_a_change(world, site):
    world.apply(PRICE + "confirm: 3")
    for amount in (5, 4, 4, 4):
        site["/"] = f"<b>€{amount}</b>"
        world.run()
    assert [len(run.changes) for run in world.runs()] == [0, 0, 0, 1]


def test_the_same_page_ends_a_failure(world, site):
    world.apply(PRICE + "retry: {attempts: 1}\nnotify: [{webhook: SITE/hook}]")
    for page in ("<b>€5</b>", "Gone", "<b>€5</b>"):
        site["/"] = page
        world.run()
    assert [post["type"] for post in world.webhooks()] == ["scrap.failing", "scrap.recovered"]
    assert world.scrap().state == "ok"


@pytest.mark.parametrize("headers", [{}, {"ETag": '"1"'}])
def test_every_run_of_a_doubtful_page_gives_its_warning(world, site, headers):
    page = Reply("<b>€5.00</b><i>soon</i>", 200, headers)
    site["/"] = lambda request: Reply("", 304) if request.headers["If-None-Match"] else page
    world.apply("fields: {price: b, day: {from: i, type: date, optional: true}}")
    assert all("left empty" in world.run().warnings[0] for _ in range(3))


def next_is_light(world):
    control.queue_run(world.db, "s")
    (claim,) = world.claim()
    world.start(claim)
    return claim.is_light


@pytest.mark.parametrize(
    ("keys", "page", "light"),
    [
        ("", "<p>Small</p>", True),
        ("items: $[*]", [{"n": 1}], True),
        ("items: $[*]", [{"n": n} for n in range(1001)], False),
        ("", "<p>Large</p><!--" + " " * 2_200_000 + "-->", False),
        ("", Reply(pdf([["Small"]]), 200, {"Content-Type": "application/pdf"}), False),
        ("browser: true", "<p>Small</p>", False),
        ("retry: {attempts: 1}", "<p>Small</p>", False),
        ("timeout: 10s", "<p>Small</p>", False),
    ],
    ids=["page", "JSON", "many items", "large", "PDF", "browser", "no retry", "little time"],
)
def test_a_scrap_is_light_once_a_run_has_shown_it(world, site, keys, page, light):
    site["/"] = page
    world.apply(keys)
    assert [next_is_light(world) for _ in range(3)] == [False, light, light]
    assert world.scrap().state == "ok"


def test_the_run_after_a_crash_or_an_edit_has_the_full_function(world, site):
    world.apply("retry: {backoff: 0s}")
    world.run()
    control.queue_run(world.db, "s")
    (claim,) = world.claim()
    assert claim.is_light
    leases.start(world.db, claim.scrap_id, claim.run_id, "a worker that dies", 60)
    world.pass_time(minutes=5)
    (retry,) = world.claim() or world.claim()
    assert (retry.is_light, world.start(retry).outcome) == (False, "ok")
    assert next_is_light(world)
    world.apply("fields: {all: body}")
    assert not next_is_light(world)


def test_light_runs_are_costed_at_the_light_memory(world):
    world.apply("every: hourly")
    world.tick()
    small, large = (estimate(world.db, Sizing(light_memory_mb=mb)) for mb in (512, 2048))
    assert small.light_runs == small.runs == 720
    of_runs = [one.gb_seconds - one.tick_gb_seconds for one in (small, large)]
    assert of_runs[1] == pytest.approx(4 * of_runs[0], rel=0.01)
