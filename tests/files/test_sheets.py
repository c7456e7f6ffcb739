"""Sheets as people keep them."""

import io

import openpyxl
import pytest

from scrapline.domain.errors import InvalidScrapError
from scrapline.extract.fields import constant_of
from scrapline.files.reader import read_sources
from scrapline.files.sheets import read_sheet

N, S = "https://north.example/p", "https://south.example/p"
OURS = 'fields: {ours: {value: "${ours}", type: money}, price: .price}\n'


def read(folder, sheet, keys=""):
    name = "s.xlsx" if isinstance(sheet, bytes) else "s.csv"
    (folder / name).write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    (folder / "p.yaml").write_text(f"each: {name}\nevery: daily\n{keys}")
    return {one.name.removeprefix("p/"): one.spec for one in read_sources([folder / "p.yaml"])}


def urls(folder, sheet, keys=""):
    return {name: spec.url for name, spec in read(folder, sheet, keys).items()}


@pytest.mark.parametrize("url", ["", "url: ${url}\n"])
def test_each_address_makes_a_scrap_that_knows_its_row_and_heading(tmp_path, url):
    sheet = f"sku,product,ours,North,South\n007,Kettle,39,{N}/1,{S}/1\n008,Mug,5,,{S}/2\n"
    specs = read(tmp_path, sheet, url + OURS + 'tags: ["${column}"]')
    assert {
        name: (spec.url, spec.keys["tags"], spec.keys["fields"]["ours"]["value"])
        for name, spec in specs.items()
    } == {
        "007/North": (f"{N}/1", ["north"], "39"),
        "007/South": (f"{S}/1", ["south"], "39"),
        "008/South": (f"{S}/2", ["south"], "5"),
    }


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        (f"South,ours,SKU\n{S}/1,39,007", {"007/South": f"{S}/1"}),
        (f"sku,url\n1a,{N}/1\n2a,\n3a,not stocked\n4a,n/a\nTotal,", {"1a": f"{N}/1"}),
        (f"url,note\n{N}/1,\n{N}/2,", {f"north.example/p/{n}": f"{N}/{n}" for n in (1, 2)}),
        (f"{N}/1\n{N}/2\n{N}/1", {f"north.example/p/{n}": f"{N}/{n}" for n in (1, 2)}),
        (f"{N}/1,2\n{N}/2\n{N}/3", {f"north.example/p/{n}": f"{N}/{n}" for n in ("1,2", 2, 3)}),
        (
            f"Mug,,{S}/2\nKettle,{N}/1,{S}/1",
            {
                "Mug/south.example": f"{S}/2",
                "Kettle/north.example": f"{N}/1",
                "Kettle/south.example": f"{S}/1",
            },
        ),
        (
            f"product,shop,url\nMug,North,{N}/1\nMug,South,{S}/1",
            {"Mug/North": f"{N}/1", "Mug/South": f"{S}/1"},
        ),
        (f"sku,North\na,{N}/1\nb,{N}/1", {"a/North": f"{N}/1", "b/North": f"{N}/1"}),
        (
            f"Rivals\nSource: {S}/all\n\nName;Our price (€);North\nMug;5,50;{N}/1",
            {"Mug/North": f"{N}/1"},
        ),
        (
            f"name,shop,photo,link\nNode.js,Amazon.de,{N}/a.jpg,amazon.de/dp/1",
            {"Node.js/amazon.de": "https://amazon.de/dp/1"},
        ),
        (
            f"Home,https://north.example\nNew\xa0in,{N}",
            {"Home/north.example": "https://north.example", "New in/north.example": N},
        ),
        (
            f"sku,URL,price,URL\na,{N}/1,5,{S}/1",
            {"a/north.example": f"{N}/1", "a/south.example": f"{S}/1"},
        ),
        ("name,site\nA,example.com", {"A/site": "https://example.com"}),
        (
            f"sku,www.north.example,https://south.example/\na,{N}/1 (blue),see {S}/1.",
            {"a/www.north.example": f"{N}/1", "a/https://south.example/": f"{S}/1"},
        ),
        (
            f'sku,North\na,"{N}/1\n{N}/2"',
            {f"a/North/north.example/p/{n}": f"{N}/{n}" for n in (1, 2)},
        ),
        (
            f"No.,Name,North\n1,Mug,{N}/1\n2,Pot,{N}/2",
            {"Mug/North": f"{N}/1", "Pot/North": f"{N}/2"},
        ),
    ],
)
def test_the_scraps_of_a_sheet(tmp_path, sheet, expected):
    assert urls(tmp_path, sheet) == expected


def test_a_file_that_builds_its_own_address_gets_one_scrap_for_each_row(tmp_path):
    sheet = f"sku,link,manual\na,{N}/1,{S}/1\nb,,{S}/2"
    assert urls(tmp_path, sheet, "url: ${link}") == {"a": f"{N}/1"}
    assert urls(tmp_path, sheet, f"url: {N}/${{sku}}") == {"a": f"{N}/a", "b": f"{N}/b"}


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (f"b,5,{N}/2,htps://south.example/2", "Row 3 of s.csv, column South: 'htps:"),
        (f"b,5,,{S}?token=abcdef123456ABCDEF", "Row 3 of s.csv, column South: The parameter"),
        (f"b,ask Jo,{N}/2,", "Row 3 of s.csv, column ours: "),
        (f"b,5,{N}/${{secret:KEY}},", "Row 3 of s.csv, column North, holds a"),
    ],
)
def test_an_error_names_its_row_and_its_column(tmp_path, row, said):
    with pytest.raises(InvalidScrapError, match=said):
        read(tmp_path, f"sku,ours,North,South\na,5,{N}/1,{S}/1\n{row}", OURS)


def workbook(rows, dress):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    dress(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbook_is_read_as_a_person_sees_it(tmp_path):
    def dress(sheet):
        sheet["C2"].hyperlink = "https://north.example/"
        sheet["C3"].hyperlink = f"{N}/1"
        sheet["C4"].hyperlink = f"{N}/before-it-was-retyped"
        sheet["D4"].hyperlink = f"{S}/2"
        sheet["B3"].number_format = sheet["B4"].number_format = "000"
        sheet.merge_cells("B4:B5")

    rows = [
        [],
        [None, "sku", "North", "South"],
        [None, 7, "see here", f'=HYPERLINK("{S}/1","shop")'],
        [None, 8, f"{N}/2", 12.5],
        [None, None, f"{N}/3", "n/a"],
    ]
    assert urls(tmp_path, workbook(rows, dress)) == {
        "007/North": f"{N}/1",
        "007/South": f"{S}/1",
        "008/North/north.example/p/2": f"{N}/2",
        "008/North/north.example/p/3": f"{N}/3",
        "008/South": f"{S}/2",
    }


def test_a_sheet_that_excel_saved_as_unicode_text(tmp_path):
    (tmp_path / "p.txt").write_text(f"sku\turl\r\né\t{N}/1\r\n", encoding="utf-16")
    assert [dict(row) for row in read_sheet(tmp_path / "p.txt").rows] == [
        {"sku": "é", "url": f"{N}/1"}
    ]


def test_headings_that_are_hyperlinks_are_still_headings(tmp_path):
    def dress(sheet):
        sheet["B1"].hyperlink = "https://north.example/"

    assert urls(tmp_path, workbook([["sku", "North"], ["a", f"{N}/1"]], dress)) == {
        "a/North": f"{N}/1"
    }


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("date", ["04.03.2027", "25.11.2027", "n/a"], ["2027-03-04", "2027-11-25", None]),
        ("date", ["04/03/2027", "11/25/2027", ""], ["2027-04-03", "2027-11-25", None]),
        ("date", ["04.03.27", "25.11.27"], ["2027-03-04", "2027-11-25"]),
        ("date", ["3/4/27", "11/25/27"], ["2027-03-04", "2027-11-25"]),
        ("date", ["46450", "2027-11-25"], ["2027-03-04", "2027-11-25"]),
        ("number", ["1.250", "3,5", "-"], [1250, 3.5, None]),
        ("number, optional: true", ["1", "ask Jo"], [1, None]),
    ],
)
def test_a_constant_is_read_by_its_column(tmp_path, kind, cells, values):
    sheet = "sku;Our value (€)\n" + "".join(f"a{n};{cell}\n" for n, cell in enumerate(cells))
    keys = f'url: {N}/${{sku}}\nfields: {{p: b, v: {{value: "${{our value (€)}}", type: {kind}}}}}'
    specs = read(tmp_path, sheet + "Total;12", keys).values()
    assert [constant_of(spec.recipe.fields["v"], None) for spec in specs] == values


def test_a_date_that_nothing_decides_is_refused(tmp_path):
    keys = 'fields: {p: b, v: {value: "${due}", type: date}}'
    with pytest.raises(InvalidScrapError, match=r"Row 2 of s\.csv, column due: .* could be"):
        read(tmp_path, f"sku,due,North\na,04/03/2027,{N}/1", keys)
