"""A sheet's scraps keep their names and history, whatever is done to the sheet."""

from itertools import permutations
from pathlib import Path

import pytest

import scrapline
from scrapline.domain.spec.spec import Spec
from scrapline.files.patch import write_selectors

N, S = "https://north.example/p", "https://south.example/p"


@pytest.fixture
def apply(db, tmp_path, monkeypatch):
    """Gives each stored scrap's address by its name, after applying the sheet."""
    monkeypatch.chdir(tmp_path)

    def applied(sheet, keys="", **options):
        Path("s.csv").write_text(sheet)
        Path("p.yaml").write_text(f"each: s.csv\nevery: daily\n{keys}")
        client.apply("p.yaml", **options)
        return {one.name.removeprefix("p/"): one.url for one in client.scraps()}

    with scrapline.Client() as client:
        yield applied


def ids(db):
    return {one["name"]: one["_id"] for one in db.scraps.find()}


@pytest.mark.parametrize(
    "rows",
    [
        [("what", "ours", "A", "B"), ("Mug", "5", f"{N}/1", f"{S}/1"), ("Pot", "9", f"{N}/1", "")],
        [("what", "shop", "url"), ("Mug", "N", f"{N}/1"), ("Mug", "S", f"{S}/1"), ("Pot", "N", N)],
        [("nr", "ours", "url"), ("10", "20", f"{N}/1"), ("20", "10", f"{N}/2")],
    ],
)
def test_no_order_of_rows_or_columns_renames_a_scrap(apply, db, rows):
    first, known = apply("\n".join(map(",".join, rows))), ids(db)
    for order in permutations(range(len(rows[0]))):
        rows = [rows[0], *rows[:0:-1]]
        assert apply("\n".join(",".join(row[i] for i in order) for row in rows)) == first
    assert ids(db) == known


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        (f"sku,name,A\nk1,Mug,{N}/1\nk2,Pot,{N}/2", {}),
        (f"name,A\nCup,{N}/1\nPot,{N}/2", {}),
        (f"name,North\nMug,{N}/1\nPot,{N}/2", {}),
        (f"name,A\nMug,{N}/9\nPot,{N}/2", {"Mug/A": f"{N}/9"}),
        (f"sku,A,name\nk1,{N}/9,Mug\nk2,{N}/2,Pot", {"Mug/A": f"{N}/9"}),
        (f"name,A\nMug,{N}/2\nPot,{N}/1", {"Mug/A": f"{N}/2", "Pot/A": f"{N}/1"}),
        (f"name,A\nMug,{N}/3\nMug,{N}/1\nPot,{N}/2", {"Mug/A/north.example/p/3": f"{N}/3"}),
        (f"name,B,A\nMug,{S}/1,{N}/1\nPot,,{N}/2", {"Mug/B": f"{S}/1"}),
        (f"name,A\nLamp,{N}/3\nPot,{N}/2", {"Lamp/A": f"{N}/3"}),
    ],
)
def test_an_edit_of_the_sheet_touches_only_what_it_is_about(apply, sheet, expected):
    before = apply(f"name,A\nMug,{N}/1\nPot,{N}/2")
    assert apply(sheet) == before | expected


def test_rows_that_are_numbered_again_keep_their_scraps(apply):
    before = apply(f"#,url\n1,{N}/a\n2,{N}/b")
    assert apply(f"#,url\n1,{N}/new\n2,{N}/a\n3,{N}/b") == before | {"1 2": f"{N}/new"}


def test_a_new_search_of_one_address_is_a_new_scrap(apply):
    keys = f"url: {N}\nbody: {{q: '${{term}}'}}"
    apply("term\nmug\npot", keys)
    assert apply("term\nlamp\npot", keys, prune=True).keys() == {"lamp", "pot"}


def test_a_row_that_comes_back_finds_its_history(apply, db):
    apply(f"name,url\nMug,{N}/1\nPot,{N}/2")
    known = ids(db)
    apply(f"name,url\nMug,{N}/1", prune=True)
    assert apply(f"sku,url\nk1,{N}/1\nk2,{N}/2").keys() == {"Mug", "Pot"}
    assert ids(db) == known


def test_the_scraps_of_an_earlier_release_keep_their_names(apply, db):
    before, known = apply(f"sku,url,ours\n007,{N}/1,5\n008,{N}/2,9", "url: ${url}"), ids(db)
    db.scraps.update_many({}, {"$unset": {"applied": ""}})  # which it did not store
    wider = f"ours,South,North,sku\n9,,{N}/2,008\n5,{S}/1,{N}/1,007"
    assert apply(wider, "url: ${url}") == before | {"007/South": f"{S}/1"}
    assert ids(db).items() > known.items()


def test_another_files_scrap_is_not_taken_for_a_row(apply):
    Path("own.yaml").write_text(f"name: p/own\nurl: {N}/1")
    with scrapline.Client() as client:
        client.apply("own.yaml")
    assert apply(f"name,url\nMug,{N}/1").keys() == {"own", "Mug"}


def test_a_repair_is_written_to_the_file_of_a_rearranged_sheet(world, apply):
    apply(f"name,url\nMug,{N}/1", "fields: {a: .old}")
    apply(f"sku,name,url\nk1,Mug,{N}/1", "fields: {a: .old}")
    scrap = world.scrap("p/Mug")
    mended = Spec.from_keys({**scrap.spec.keys, "fields": {"a": ".new"}})
    assert write_selectors(Path("p.yaml"), {"p/Mug": mended}, {"p/Mug": scrap})
    assert ".new" in Path("p.yaml").read_text()
