"""`apply` replaces and removes only what its own files gave."""

import shutil
import subprocess
from pathlib import Path

import pytest

import scrapline
from scrapline.domain.spec.spec import Spec
from scrapline.manage import editor

MAIL = ["${secret:MAIL_URL}"]


@pytest.fixture
def client(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with scrapline.Client() as opened:
        yield opened


def save(path, text="", page=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"url: https://shop.example/{page or Path(path).stem}\n{text}")


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def edit_in_dashboard(world, name, **keys):
    scrap = world.scrap(name)
    spec = Spec.from_keys({**scrap.spec.keys, **keys})
    editor.edit(world.db, world.worker.secrets, name, spec, scrap.revision.number)


def removed_by(client, path):
    return [one.name for one in client.apply(path, prune=True) if one.action == "removed"]


@pytest.mark.parametrize("is_from_the_last_release", [False, True])
def test_an_unchanged_file_leaves_an_edit_and_a_changed_one_is_refused(
    client, world, cli, is_from_the_last_release
):
    save("kettle.yaml")
    client.apply("kettle.yaml")
    if is_from_the_last_release:
        world.db.scraps.update_one({}, {"$unset": {"applied": ""}})
    edit_in_dashboard(world, "kettle", notify=MAIL)
    assert "edit of kettle is kept" in cli("apply", "kettle.yaml").stdout
    assert client.scrap("kettle").spec["notify"] == MAIL

    save("kettle.yaml", "every: daily")
    save("other.yaml")
    said = cli("apply", "kettle.yaml", "other.yaml", status=2).stderr
    assert 'dashboard  notify: ["${secret:MAIL_URL}"]' in said
    assert 'file       every: "daily"' in said
    assert [one.name for one in client.scraps()] == ["kettle"]

    cli("apply", "kettle.yaml", "--force")
    assert "notify" not in client.scrap("kettle").spec


def test_a_file_into_which_the_edit_was_copied_is_its_source_again(client, world):
    save("kettle.yaml")
    client.apply("kettle.yaml")
    edit_in_dashboard(world, "kettle", every="daily")
    for every in ("daily", "weekly"):
        save("kettle.yaml", f"every: {every}")
        client.apply("kettle.yaml")
    assert client.scrap("kettle").spec["every"] == "weekly"


def test_a_file_does_not_replace_a_scrap_that_was_made_in_the_dashboard(client, world):
    spec = Spec.from_keys({"url": "https://other.example/"})
    editor.create(world.db, world.worker.secrets, {"kettle": spec})
    save("kettle.yaml")
    with pytest.raises(scrapline.BadInputError, match="was made in the dashboard"):
        client.apply("kettle.yaml")


def test_another_file_cannot_take_a_name_for_another_address(client, monkeypatch):
    save("north/kettle.yaml", page="north")
    save("south/kettle.yaml", page="south")
    client.apply("north/kettle.yaml")
    monkeypatch.chdir("south")
    with pytest.raises(scrapline.BadInputError, match=r"taken by .*north/kettle\.yaml"):
        client.apply("kettle.yaml")
    save("../north/kettle.yaml", page="moved")
    assert client.apply("../north")[0].action == "updated"
    assert client.apply("kettle.yaml", force=True)[0].action == "updated"


def test_prune_removes_only_what_the_paths_gave(client, world):
    save("shop/prices.yaml", "each: {n: [1, 2, 3]}")
    for path in ("shop/terms.yaml", "shop/old.yaml", "shopping/list.yaml"):
        save(path)
    client.apply(["shop", "shopping", {"name": "mine", "url": "https://a.example/"}])
    spec = Spec.from_keys({"url": "https://other.example/"})
    editor.create(world.db, world.worker.secrets, {"clicked": spec})
    save("shop/prices.yaml", "each: {n: [1]}")
    Path("shop/old.yaml").unlink()
    assert removed_by(client, "shop/prices.yaml") == ["prices/2", "prices/3"]
    assert removed_by(client, "shop") == ["old"]
    assert removed_by(client, {"name": "next", "url": "https://a.example/"}) == ["mine"]
    assert [one.name for one in client.scraps()] == ["clicked", "list", "next", "prices/1", "terms"]


@pytest.mark.parametrize("how", ["git clone", "copy"])
def test_prune_works_from_another_clone(client, how):
    for name in "abc":
        save(f"first/scraps/{name}.yaml")
    if how == "git clone":
        for command in ("init", "add .", "commit --no-gpg-sign -m scraps"):
            git("-C", "first", *command.split())
        git("clone", "first", "second")
    else:
        shutil.copytree("first", "second")
    client.apply("first/scraps")
    Path("second/scraps/c.yaml").unlink()
    client.apply("second/scraps")
    save("second/scraps/a.yaml", page="moved" if how == "git clone" else "a")
    assert removed_by(client, "second") == ["c"]


def test_a_file_that_is_moved_out_prunes_nothing_that_it_left_behind(client):
    for name in "abc":
        save(f"all/{name}.yaml")
    client.apply("all")
    Path("own/all").mkdir(parents=True)
    Path("all/a.yaml").rename("own/all/a.yaml")
    assert removed_by(client, "own/all") == []
    assert removed_by(client, "all") == []


def test_another_repository_with_the_same_layout_is_no_clone(client):
    for repository in ("mine", "yours"):
        save(f"{repository}/scraps/{repository}.yaml")
        for command in ("init", "add .", f"commit --no-gpg-sign -m {repository}"):
            git("-C", repository, *command.split())
        assert removed_by(client, f"{repository}/scraps") == []


@pytest.mark.parametrize("how", ["renamed", "amended"])
def test_a_folder_is_still_their_source_once_it_is(client, how):
    for name in "abc":
        save(f"old/{name}.yaml")
    for command in ("init", "add .", "commit --no-gpg-sign -m one") if how == "amended" else ():
        git("-C", "old", *command.split())
    client.apply(folder := "old")
    if how == "amended":
        git("-C", "old", "commit", "--amend", "--no-gpg-sign", "-m", "two")
    else:
        client.apply(Path("old").rename(folder := "new"))
    save(f"{folder}/a.yaml", page="moved")
    for name in "bc":
        Path(f"{folder}/{name}.yaml").unlink()
    assert removed_by(client, folder) == ["b", "c"]
