"""JSON inside scripts, tables, workbooks, PDFs and archives."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
import zlib
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapline.demo.files import pdf, xlsx
from scrapline.domain.errors import BadInputError
from scrapline.page.documents.literals import first_literal
from scrapline.page.documents.selectors import parse_selector
from tests.support.site import Reply


@pytest.fixture
def read(scrape, site):
    def served(body, yaml="", media="text/html"):
        site["/"] = Reply(body, 200, {"Content-Type": media})
        return scrape(f"{yaml}\nbrowser: false")

    return served


@pytest.mark.parametrize(
    ("page", "selector"),
    [
        ('<script id=d type=application/json>{"p": {"v": 5}}</script>', "script#d >> $.p.v"),
        ("<script>go()</script><script>window['S'] = {p: {v: 5,},};</script>", "script>>$.p.v"),
        ('<div data-props="{&quot;v&quot;: 5}"></div>', "div @data-props >> $.v"),
        ('{"html": "<p class=price>5</p>"}', "$.html >> p.price"),
        ('{"rows": "<tr><td>a<td>5"}', "$.rows >> xpath://td[2]"),
        ("<script>x = {h: \"<i data-j='[5]'>\"}</script>", "script >> $.h >> i @data-j >> $[0]"),
        ("<template><b>5</b></template>", "template >> b"),
        ('<?xml version="1.0"?><a><![CDATA[<b>5</b>]]></a>', "a >> b"),
        ('{"a >> b": 5}', "$['a >> b']"),
    ],
)
def test_a_document_inside_another(read, page, selector):
    field = json.dumps({"from": selector, "type": "int"})
    assert read(page, f"fields: {{v: {field}}}").items == [{"v": 5}]


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("// {no: 1}\n/* [2] */ var a = 'x{y}', b = {c: 1}", {"c": 1}),
        ("(function () { if (a) { b() } var s = [1, -2.5e1, 0x10] })()", [1, -25, 16]),
        (
            "a = a || {}; a.b = {t: !0, u: undefined, f: function (x) { return [x] }, g: h(1, 2)}",
            {"t": True, "u": None, "f": None, "g": None},
        ),
        (
            r"x = {'it\'s': `a`, 2: '\u00e9\x41\ud83d\ude00', sum: 1 + 2}",
            {"it's": "a", "2": "éA😀", "sum": None},
        ),
        (r"""x = JSON.parse('{\"a\":\"b\u0026\"}');""", {"a": "b&"}),
        ("alert(1)", None),
        ("x = " + "[" * 100_000, None),
    ],
    ids=range(7),
)
def test_a_scripts_first_literal(script, value):
    assert first_literal(script) == value


@given(st.lists(st.sampled_from([*"{}[](),:;='\"`\\/*! \n", "a", "1", "JSON.parse("]), max_size=14))
def test_any_script_gives_json_or_nothing(pieces):
    value = first_literal("".join(pieces))
    assert json.loads(json.dumps(value)) == value


@pytest.mark.parametrize(
    "selector", ["script >>", ">> $.a", "a >> >> b", "script >> $[", "a > > b"]
)
def test_a_broken_chain_is_refused(selector):
    with pytest.raises(BadInputError, match="does not parse"):
        parse_selector(selector)


@pytest.mark.parametrize(
    "script", ['<script id="__NEXT_DATA__">{}', "<script>window.__STATE__ = {};"]
)
def test_a_jsonpath_on_html_names_a_selector_that_works(read, script):
    data = '{"items": [{"n": 1}, {"n": 2}]}'
    page = f"<html><script>a = {{b: '{'x' * 99}'}}</script>{script.format(data)}</script>"
    advised = str(read(page, "items: $.items[*]").error).partition("write: ")[2]
    assert read(page, f"items: {json.dumps(advised)}").items == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    "wrapped", [")]}}',\n{}", "while(1);{}", "for (;;);{}", "/**/ jQuery_1({});", "{{}}&&{}"]
)
@pytest.mark.parametrize("media", ["application/json", "text/html", "text/javascript"])
def test_json_behind_a_wrapper(read, wrapped, media):
    assert read(wrapped.format('{"v": 5}'), "fields: {v: $.v}", media).items == [{"v": 5}]


@pytest.mark.parametrize(
    ("body", "media"),
    [
        ("a\nb", "text/html"),
        ("a\nb", "application/octet-stream"),
        ("<p>a</p><p>b</p>", "application/json"),
        ("<!DOCTYPE html><p>a</p><p>b</p>", "text/plain"),
        (gzip.compress(b"a\nb"), "application/gzip"),
    ],
)
def test_a_body_is_read_for_what_it_is(read, body, media):
    assert read(body, "", media).items == [{"text": "a\nb"}]


@pytest.mark.parametrize(
    ("old", "new"),
    [('n="1"', 'n="2"'), ("before", "BEFORE"), ("after", "AFTER"), ("<yes/>", "<no/>")],
)
@pytest.mark.parametrize("watch", ["", "text: {select: item}"])
def test_a_text_watch_of_xml_sees_any_change(read, old, new, watch):
    xml = '<?xml version="1.0"?><all><item n="1">before<b>x</b>after<yes/></item></all>'
    assert read(xml, watch).items != read(xml.replace(old, new), watch).items


PRICES = "items: $[*]\nfields: {name: $.Name, price: {from: \"$['Unit price']\", type: number}}"
CLEAN = 'Name,Unit price,Note\nCafé,1250,"a, b"\nTea,2.50,\nMilk,1.125,c\n'
EXPECTED = [{"name": n, "price": p} for n, p in (("Café", 1250), ("Tea", 2.5), ("Milk", 1.125))]
GERMAN = "Name;Unit price;Note\r\nCafé;1.250;a, b\r\nTea;2,50;\r\nMilk;1,125;c\r\n"


@pytest.mark.parametrize(
    "body",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace("\n", "\r\r\n").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "|").encode("utf-16-le"),
        GERMAN.encode(),
        f"sep=;\r\n{GERMAN}".encode(),
        f"Prices;;\r\nExported;2027-03-04;\r\n;;\r\n{GERMAN};;\r\nAll net;;\r\n".encode(),
        f"Price list, March\n\n{CLEAN}\n\n".replace(", March", " 2027").encode(),
        CLEAN.replace("Tea", "Name,Unit price,Note\n  Tea ").encode(),
        "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())).encode(),
        gzip.compress(CLEAN.encode()),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("media", ["text/csv; charset=utf-8", "application/vnd.ms-excel"])
def test_a_table_as_people_save_it(read, body, media):
    assert read(body, PRICES, media).items == EXPECTED


def test_a_table_in_another_alphabet(read):
    rows = "Название;Цена\nЧай зелёный с жасмином;5\nКофе в зёрнах, тёмная обжарка;7\n"
    first, _ = read(rows.encode("cp1251"), "items: $[*]", "text/csv").items
    assert first == {"Название": "Чай зелёный с жасмином", "Цена": "5"}


@pytest.mark.parametrize(
    ("name", "encoding", "media"),
    [
        ("Café", "cp1252", "text/csv"),
        ("緑茶とコーヒーです", "cp932", "text/csv"),
        ("Żółta łódź", "cp1250", "text/csv; charset=windows-1250"),
        ("Żółta łódź", "utf-8", "text/csv; charset=windows-1250"),
    ],
)
def test_a_saved_files_encoding(read, name, encoding, media):
    (item,) = read(f"name,n\n{name},5\n".encode(encoding), "items: $[*]", media).items
    assert item["name"] == name


def test_columns_without_a_name_of_their_own_are_kept(read):
    assert read("a,a,\n1,2,3\n", "items: $[*]", "text/csv").items == [
        {"a": "1", "a 2": "2", "column 3": "3"}
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a,b\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n3,4,5\n", "Row 8 has 3 cells"),
        ("a,b\n1,2\n3,4,5\n", "Row 3 has 3 cells"),
        ('a,b\n1,"2\n3,4\n', "never closed"),
        ("Service unavailable", "not JSON"),
    ],
)
def test_what_is_no_sound_table_is_refused(read, body, words):
    assert words in str(read(body, "items: $[*]", "text/plain").error)


def test_a_text_watch_of_a_table_stays_one(read):
    assert read("a,b\n1,2\n", "", "text/csv").items == [{"text": "a,b\n1,2"}]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbook_as_people_save_it(read):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.active.append(["Name", "Unit price"])
    book.active.append(["Old", 1])
    sheet = book.create_sheet()
    book.active = sheet
    rows = [[], [None, "Prices"], [], [None, "Name", "Unit price", "From"]]
    rows += [
        [None, "Café", 1250.0, date(2027, 3, 4)],
        [],
        [None, "Tea", 2.5],
        [None, "Milk", 1.125],
    ]
    for row in rows:
        sheet.append(row)
    assert read(saved(book), PRICES).items == EXPECTED
    first = read(saved(book), "items: $[*]").items[0]
    assert json.dumps(first) == json.dumps(
        {"Name": "Café", "Unit price": 1250, "From": "2027-03-04"}
    )


def test_a_pdf_is_pages_of_lines(read):
    file = pdf(["Tender <7>", "Café terms"], ["Budget: 12,000"])
    assert read(file).items == [{"text": "Tender <7>\nCafé terms\nBudget: 12,000"}]
    assert read(file, "fields: {n: {from: 'page:nth-child(2)', type: int}}").items == [{"n": 12000}]


def swelling_pdf():
    packer, block = zlib.compressobj(9), b" " * 2**20
    stream = b"".join(packer.compress(block) for _ in range(700)) + packer.flush()
    start, _, rest = pdf(["x"]).partition(b"<< /Length")
    head = b"<< /Filter /FlateDecode /Length %d >>\nstream\n" % len(stream)
    return start + head + stream + rest[rest.index(b"\nendstream") :]


def sparse_workbook():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return saved(book)


def other_archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "a")
    return file.getvalue()


def encrypted_pdf():
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /ID [<00> <00>] /Root"
    return pdf(["x"]).replace(b"/Root", lock % (b"11" * 32, b"22" * 32))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: pdf([]), "no text, so it is probably a scan"),
        (lambda: pdf(["x"])[:200], "damaged"),
        (lambda: xlsx([["a"], [1]])[:-200], "damaged"),
        (other_archive, "another kind of archive"),
        (encrypted_pdf, "encrypted"),
        (swelling_pdf, "512 MB"),
        (sparse_workbook, "512 MB"),
        (lambda: gzip.compress(bytes(30 * 2**20)), "20 MB"),
        (lambda: gzip.compress(b"a" * 999)[:-9], "cut short"),
        (lambda: gzip.compress(gzip.compress(b"a")), "over and over"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, make, words):
    assert words in str(read(make()).error)


def test_a_secret_inside_a_file_is_not_kept(read, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", "hunter2")
    for file in (pdf(["For hunter2"]), gzip.compress(b"For hunter2")):
        (kept,) = read(file, "headers: {X: '${secret:KEY}'}").snapshots
        assert b"For ***" in kept.body


def test_a_plain_scrape_imports_none_of_their_libraries(site):
    code = f"""import sys, runpy; sys.argv = ["scrapline", "try", "{site.url}"]
try: runpy.run_module("scrapline", run_name="__main__")
except SystemExit: print(*sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "scrapline.extract.scrape" in printed
    libraries = {"pypdfium2", "python_calamine", "publicsuffixlist", "chardet", "icalendar"}
    assert libraries.isdisjoint(printed)
    assert "cryptography" not in printed


def test_cells_that_a_spreadsheet_writes_its_own_way(read):
    yaml = "items: $[*]\nfields: {v: {from: $.v, type: number, optional: true}}"
    table = 'n,v\na,#DIV/0!\nb,1.2505E+03\nc,="7"\n'
    assert [item["v"] for item in read(table, yaml, "text/csv").items] == [None, 1250.5, 7]
    typed = xlsx([["n", "v"], ["a", "1.200"], ["b", "2,50"], ["c", 1.125]])
    assert [item["v"] for item in read(typed, yaml).items] == [1200, 2.5, 1.125]
    assert "'$.v' is empty" in str(read(table, yaml.replace("true", "false"), "text/csv").error)
