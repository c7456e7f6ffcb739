import pytest

from benchmarks.accuracy.floors import Measure, count, faults, read_floors, record, shortfalls, size
from benchmarks.accuracy.wcxb import edited, word_f1


def scores(right, wrong, cases=4):
    marks = range(cases)
    measures = {
        "cases": size(marks),
        "right": count(n < right for n in marks),
        "wrong": faults(n < wrong for n in marks),
    }
    return {"shops.tuned": measures}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "floors.toml"
    path.write_text("# Floors\n")
    record(scores(right=2, wrong=1), path)
    return path


@pytest.mark.parametrize(
    ("right", "wrong", "problems"),
    [
        (2, 1, []),
        (3, 0, []),
        (1, 1, ["shops.tuned: right is 1, and must be at least 2."]),
        (2, 2, ["shops.tuned: wrong is 2, and must be at most 1."]),
    ],
)
def test_only_a_worse_score_falls_short(file, right, wrong, problems):
    assert list(shortfalls(scores(right, wrong), read_floors(file))) == problems


def test_a_score_needs_a_floor(file):
    new = {"shops.tuned": scores(2, 1)["shops.tuned"] | {"f1": Measure(0.9, 4)}}
    (problem,) = shortfalls(new, read_floors(file))
    assert "f1 has no floor" in problem


def test_floors_do_not_apply_to_a_set_of_another_size(file):
    assert list(shortfalls(scores(right=0, wrong=9, cases=9), read_floors(file))) == []


def test_recording_one_set_keeps_the_floors_of_the_others(file):
    record({"feeds": {"cases": size("ab")}}, file)
    assert read_floors(file) == {
        "shops.tuned": {"cases": 4, "right": 2, "wrong": 1},
        "feeds": {"cases": 2},
    }


def test_an_edit_goes_into_a_snippet_that_stands_once():
    page = "<p>Read more</p><p>The wall is sound.</p><p>Read more</p>"
    assert "The zebra wall is sound." in edited(page, ["Read more", "The wall"])
    assert edited(page, ["Read more", "Not there"]) is None


def test_word_f1():
    assert word_f1("The wall is sound", "the wall") == pytest.approx(2 / 3)
