"""Taking a database elsewhere."""

import gzip
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import scrapline
from scrapline.local.database import EmbeddedDatabase
from scrapline.manage import control, dumps, restores
from scrapline.store.documents import FORMAT
from tests.support.aws import OUTPUTS, describe_stack, moto_aws
from tests.support.emptying import empty
from tests.support.watching import HOOK, LISTING, PRICE, TEN, change, shelve, told
from tests.support.world import eventually

FORMATS = Path(__file__).parents[1] / "store" / "formats"
MUGS = "items: li\nkey: name\nfields: {name: i, price: {from: b, type: money}}\n"
MUGS += "keep: {changes: 36500d}"


def dump(world, path):
    return dumps.dump(world.db, world.artifacts, world.worker.secrets, path, lambda _: None)


def restore(world, path, *, replace=False):
    restores.checked(path)
    done = restores.restore(world.db, world.artifacts, world.worker.secrets, path, replace=replace)
    return {one.name: one.action for one in done}


def test_from_a_laptop_to_a_stack(cli, db, site, home, tmp_path, monkeypatch, request):
    uri = os.environ["SCRAPLINE_MONGODB_URI"]
    monkeypatch.delenv("SCRAPLINE_MONGODB_URI")
    request.addfinalizer(EmbeddedDatabase(home.resolve()).stop)
    keys = f"url: SITE/\nevery: weekly\nheaders: {{X-Key: '${{secret:KEY}}'}}\n{LISTING}"
    (tmp_path / "mugs.yaml").write_text(keys.replace("SITE", site.url))
    cli("secret", "set", "KEY", stdin="hunter2hunter2")
    cli("limits", "--concurrency", "7")

    def everything(client):
        runs = [(run.run_id, run.changes, run.deliveries) for run in client.runs("mugs")]
        return client.items("mugs"), client.history("mugs"), client.revisions("mugs"), runs

    with scrapline.Client() as laptop:
        laptop.apply(tmp_path / "mugs.yaml")
        for prices in (TEN, TEN | {"a": 2}):
            shelve(site, prices)
            laptop.queue("mugs")
            laptop.tick()
        before = everything(laptop)
    assert len(site.hits("/hook")) == 1
    assert "KEY" in cli("dump", "all.dump").stdout
    assert b"hunter2" not in gzip.decompress((tmp_path / "all.dump").read_bytes())
    assert stat.S_IMODE((tmp_path / "all.dump").stat().st_mode) == 0o600

    with moto_aws(uri) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("SCRAPLINE_HOME", str(tmp_path / "elsewhere"))
        describe_stack("prod", OUTPUTS, url)
        assert "secret set NAME`: KEY" in cli("restore", "all.dump", "--stack", "prod").stdout
        cli("secret", "set", "KEY", "--stack", "prod", stdin="hunter2hunter2")
        with scrapline.Client(uri=uri) as moved:
            assert everything(moved) == before
            assert (moved.status().concurrency, moved.status().deliveries_pending) == (7, 0)
        replayed = cli("replay", "mugs.yaml", "--stack", "prod", "--json").lines
        assert [len(one["changes"]) for one in replayed] == [0, 1]  # so its bucket has the pages
        for prices, changed in ((TEN | {"a": 2}, []), (TEN | {"a": 2, "b": 3}, ["b"])):
            shelve(site, prices)
            (run,) = cli("run", "mugs", "--stack", "prod", "--json").lines
            assert [one["key"] for one in run["changes"]] == changed
    assert db.outbox.count_documents({}) == 1


def test_a_restore_that_is_killed_can_be_run_again(cli, world, site, tmp_path):
    world.apply(f"each: {{n: {list(range(150))}}}\n{PRICE}{HOOK}")
    site["/"] = "<b>€1</b>"
    for n in range(150):
        world.run(f"s/{n}")
    dump(world, tmp_path / "all.dump")
    empty(world.db, keep=["meta"])
    command = [sys.executable, "-m", "scrapline", "restore", tmp_path / "all.dump"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as restoring_:
        eventually(lambda: world.db.scraps.count_documents({}))
        restoring_.send_signal(signal.SIGKILL)
    actions = {line["action"] for line in cli("restore", "all.dump", "--json").lines}
    assert actions == {"present", "restored"}
    for name in ("scraps", "latest", "history", "runs", "snapshots"):
        assert world.db.raw[name].count_documents({}) == 150


def test_it_replaces_a_scrap_only_when_told_to(cli, world, tmp_path):
    world.apply(PRICE + HOOK)
    change(world, "<b>€10</b>")
    dump(world, path := tmp_path / "all.dump")
    change(world, "<b>€9</b>")
    world.deliver()
    assert restore(world, path) == {"s": "present"}
    control.remove(world.db, "s")
    assert restore(world, path) == {"s": "removed"}
    world.apply(PRICE + HOOK)
    assert len(world.history()) == 2
    assert restore(world, path, replace=True) == {"s": "replaced"}
    assert (len(world.history()), len(world.runs())) == (1, 1)

    empty(world.db, keep=["meta"])
    world.apply("every: daily")
    control.limits(world.db, concurrency=9)
    assert "add --replace" in cli("restore", "all.dump", status=1).stderr
    assert (world.scrap().spec.keys["every"], control.limits(world.db).concurrency) == ("daily", 9)
    assert restore(world, path, replace=True) == {"s": "replaced"}
    change(world, "<b>€8</b>")
    assert told(world) == [("changed", "None changed")]


def test_a_pending_alert_is_sent_with_its_id_and_a_live_run_is_not_carried(world, tmp_path):
    world.apply(PRICE + HOOK)
    for price in (10, 9):
        change(world, f"<b>€{price}</b>")
    control.queue_run(world.db, "s")
    world.claim()
    path = tmp_path / "all.dump"
    assert dump(world, path).warnings == []
    (pending,) = world.runs()[-1].deliveries
    empty(world.db, keep=["meta"])
    restore(world, path)
    assert [(run.outcome, run.changes) for run in world.tick()] == [("ok", ())]
    assert len(world.webhooks()) == 1
    assert world.site.hits("/hook")[0].headers["webhook-id"] == pending.id
    restore(world, path, replace=True)
    assert world.webhooks() == []


def test_a_file_that_is_not_whole_is_refused_before_anything_is_written(cli, world, tmp_path):
    world.apply(f"{PRICE}---\nname: t")
    change(world, "<b>€10</b>")
    dump(world, path := tmp_path / "all.dump")
    whole, plain = path.read_bytes(), gzip.decompress(path.read_bytes())
    empty(world.db, keep=["meta"])
    cut = [whole[:size] for size in range(0, len(whole), 13)] + [whole[:-1]]
    for content in (*cut, gzip.compress(plain[:-14]), whole[:-5] + b"\xff" + whole[-4:]):
        path.write_bytes(content)
        with pytest.raises(scrapline.BadInputError, match=r"cut short|not a dump"):
            restore(world, path)
    assert "cut short" in cli("restore", "all.dump", status=2).stderr
    assert world.db.scraps.count_documents({}) + world.db.history.count_documents({}) == 0
    path.write_text("my notes")
    assert "is not a dump" in cli("dump", "all.dump", status=2).stderr


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_dump_of_each_stored_format_is_restored(world, site, version):
    assert restore(world, FORMATS / f"{version}.dump") == {"mugs": "restored"}
    assert world.items("mugs") == [{"name": "Blue", "price": {"amount": "8", "currency": "EUR"}}]
    assert [entry.kind for entry in world.history("mugs")] == ["first", "changed"]
    assert control.limits(world.db).quotas["acme"].limit == 100
    world.apply(f"name: mugs\nurl: http://127.0.0.1:9/\nproxy: SITE\n{MUGS}")
    site["/"] = "<li><i>Blue</i><b>€6</b></li>"
    assert [one.old for one in world.run("mugs").changes] == [
        {"price": {"amount": "8", "currency": "EUR"}}
    ]
