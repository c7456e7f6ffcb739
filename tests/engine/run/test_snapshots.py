"""The pages behind the baseline and behind each change or failure."""

import gzip
import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

from scrapline.domain import limits
from scrapline.domain.errors import NotFoundError
from scrapline.engine.archive import Archive
from scrapline.manage import control
from scrapline.manage.evidence import read_evidence
from tests.support.site import Reply
from tests.support.watching import LISTING, PRICE, TEN, change, shelve


@pytest.fixture
def kept(home):
    return lambda: sorted(gzip.decompress(f.read_bytes()) for f in home.glob("snapshots/*/*"))


def sweep(world, **later):
    world.pass_time(**later)
    world.claim()


def test_only_the_baseline_and_changes_are_kept_and_each_page_once(world, kept):
    world.apply(PRICE)
    for visit, price in enumerate((10, 10, 9, 9)):
        change(world, f"<b>{price}</b><p>Visit {visit}")
    change(world, "<b>10</b><p>Visit 0")
    assert kept() == [b"<b>10</b><p>Visit 0", b"<b>9</b><p>Visit 2"]
    assert [len(run.snapshots) for run in world.runs()] == [1, 0, 1, 0, 1]


def test_no_page_is_in_mongodb(world):
    filler = random.Random(1).randbytes(100_000).hex()
    world.apply(PRICE)
    for page in ("<b>1</b>", "<b>2</b>", "<i>gone</i>"):
        change(world, f"{page}<p>{filler}")
    names = [name for name in world.db.raw.list_collection_names() if "system." not in name]
    assert len(str([list(world.db.raw[name].find()) for name in names])) < 20_000


def test_every_page_of_a_listing_is_kept_also_when_it_is_held_back(world, site, kept):
    world.apply(LISTING)
    shelve(site, TEN)
    assert len(world.run().snapshots) == 5
    shelve(site, {"x": 1, "y": 1, "z": 1})
    run = world.run()
    assert (run.error_code, len(run.snapshots), len(kept())) == ("collapsed", 2, 7)


def test_thirty_failures_keep_one_page_until_it_expires(world, kept):
    world.apply("fields: {n: .gone}\nkeep: {pages: 3d}")
    runs = [world.run() for _ in range(30)]
    archive = Archive(world.db, world.artifacts)
    assert read_evidence(archive, runs[0], "page.txt") == b"<h1>Hello</h1>"
    sweep(world, days=2)
    assert kept() == [b"<h1>Hello</h1>"]
    sweep(world, days=2)
    assert (kept(), world.db.snapshots.count_documents({})) == ([], 0)
    with pytest.raises(NotFoundError, match="has expired"):
        read_evidence(archive, runs[0], "page.txt")


def test_the_pages_of_the_baseline_outlive_keep_pages(world, kept):
    world.apply(PRICE)
    for price in (10, 9):
        change(world, f"<b>{price}</b>")
    sweep(world, days=400)
    assert kept() == [b"<b>9</b>"]


def test_a_removed_scrap_takes_its_pages_with_it_in_the_end(world, kept):
    world.apply(PRICE)
    change(world, "<b>9</b>")
    control.remove(world.db, "s")
    sweep(world, days=366)
    sweep(world, seconds=1)
    assert kept() == []


def test_the_oldest_go_at_the_cap_but_never_the_baselines(world, kept, home, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_BYTES", 35_000)
    noise = random.Random(1)
    world.apply(PRICE)
    for page in ("<b>1</b>", *(f"<i>{n}</i>" for n in range(6))):
        change(world, f"{page}<p>{noise.randbytes(9000).hex()}")
    assert [page[:8] for page in kept()] == [b"<b>1</b>", b"<i>4</i>", b"<i>5</i>"]
    assert sum(file.stat().st_size for file in home.glob("snapshots/*/*")) <= 35_000


def test_keep_pages_of_0_keeps_none(world, kept):
    world.apply(PRICE + "keep: {pages: 0}")
    for page in ("<b>1</b>", "<b>2</b>", "gone"):
        change(world, page)
    assert kept() == []


def test_secrets_and_cookies_are_not_kept(world, kept, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_TOKEN", "hunter2 & more")
    world.apply(PRICE + "url: SITE/?token=${secret:TOKEN}")
    page = "<b>1</b><p>hunter2 &amp; more<a href='?token=hunter2%20%26%20more'>"
    run = change(world, Reply(page, 200, {"Set-Cookie": "session=hunter2"}))
    assert len(kept()) == 1
    assert "hunter2" not in str([kept(), run.snapshots])


def test_storage_that_fails_costs_the_snapshots_until_it_is_back(world, kept, home):
    home.mkdir(exist_ok=True)
    (home / "snapshots").write_text("a file in the folder's place")
    world.apply(PRICE)
    runs = [change(world, page) for page in ("<b>1</b>", "<b>2</b>")]
    assert [(run.outcome, len(run.changes)) for run in runs] == [("ok", 0), ("ok", 1)]
    assert "Its snapshots were not kept" in runs[1].warnings[0]
    (home / "snapshots").unlink()
    run = world.run()
    assert (run.changes, run.warnings, kept()) == ((), (), [b"<b>2</b>"])


def test_evidence_from_stored_format_1_is_read_until_it_expires(world):
    world.apply("fields: {n: .gone}")
    run = replace(world.run(), snapshots=())
    file = f"evidence/{run.id}/page.txt"
    world.artifacts.put(file, b"<h1>Then</h1>")
    assert read_evidence(Archive(world.db, world.artifacts), run, "page.txt") == b"<h1>Then</h1>"
    os.utime(Path(world.artifacts.locate(file)).parent, (0, 0))
    world.artifacts.sweep_evidence()
    assert world.artifacts.get(file) is None
