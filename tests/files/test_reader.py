import codecs
import json
from contextlib import suppress

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from scrapline.domain.errors import BadInputError
from scrapline.domain.spec.keys import keys_of
from scrapline.domain.spec.recipe import Recipe
from scrapline.files.model import json_schema
from scrapline.files.reader import read_sources, read_text
from scrapline.files.writer import to_yaml

URL = "url: https://shop.example/café\n"
CLEAN = URL + "every: hourly\nfields:\n  name: h1\n"


@pytest.fixture
def load(tmp_path):
    def specs(content, **others):
        for name, text in {"mug": content, **others}.items():
            (tmp_path / f"{name}.yaml").write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )
        return {scrap.name: scrap.spec for scrap in read_sources([tmp_path])}

    return specs


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("windows-1252"),
        CLEAN.replace("https://", ""),
        CLEAN.replace("hourly", "60 min"),
        CLEAN.replace("hourly", "@hourly"),
        CLEAN.replace("hourly", "“Hourly”"),
        CLEAN.replace("url", "URL"),
        CLEAN.replace("  name", "\xa0\xa0name"),
        f"```yaml\n{CLEAN}```\n",
        f"---\n# nothing\n---\n{CLEAN}---\n",
        json.dumps(
            {"fields": {"name": "h1"}, "every": "1h", "url": "https://shop.example/café"},
            indent="\t",
        ),
    ],
)
def test_a_file_as_people_save_it_is_the_same_as_a_clean_one(load, content):
    assert load(content)["mug"].json == load(CLEAN)["mug"].json


@pytest.mark.parametrize(
    ("rest", "line", "says"),
    [
        ("fields:\n  price: #price", 3, 'price: "#price"'),
        ("fields:\n  price: span #price", 3, 'price: "span #price"'),
        ("cron: */5 * * * *", 2, 'cron: "*/5 * * * *"'),
        ("cron: * * * * *", 2, 'cron: "* * * * *"'),
        ("fields:\n  ref: @id", 3, 'ref: "@id"'),
        ("fields: {a: h1, ref: @id}", 2, 'ref: "@id"}'),
        ("fields:\n  n: [itemprop=name]", 3, 'n: "[itemprop=name]"'),
        ("name:mug", 2, "name: mug"),
        ("name:mug\nevery: daily", 2, "name: mug"),
        ("fields:\n  name:h1", 3, "name: h1"),
        ("fields:\n\tname: h1", 3, "not tabs. Write:\n      name: h1"),
        ("every: daily\nevery: hourly", 3, "duplicate of the one on line 2"),
        ("notify: [${secret:SLACK}]", 2, 'notify: ["${secret:SLACK}"]'),
        ("items: li\npages: {next: a[rel=next]}", 3, '{next: "a[rel=next]"}'),
        ('text:\n  ignore: "\\d+"', 3, "ignore: '\\d+'"),
        ("evry: hourly", 2, "Did you mean 'every'?"),
        ("retry:\n  atempts: 2", 3, "Did you mean 'attempts'?"),
        ("timezone: Europe/Pari", 2, "Did you mean 'Europe/Paris'?"),
        ("priority: hihg", 2, "Did you mean 'high'?"),
        ("items: a[href", 2, "'a[href]'"),
        ("items: //li", 2, "'xpath://li'"),
        ("fields:\n  a: a::attr(href)", 3, "'a @href'"),
        ("items: $.a[", 2, "JSONPath"),
        ("fields:\n  a: {from: b, regex: '('}", 3, "does not parse"),
        ("cron: 0 12 * * ? *", 2, "6 fields"),
        ("every: daily\ncron: 0 0 * * *", 3, "Keep one"),
        ("every: 1M", 2, "minutes or months"),
        ("items: li\nfields: {p: b}\nalerts: [p changes]", 4, "Add `key`"),
        ("alerts: [added and removed]", 2, "two rules"),
        ("product: true\nalerts: [price < 1,299]", 3, "A comma"),
        ("fields:\n  price: b\n  type: money", 4, "a field called `type`"),
        ("at: soon", 2, "not a time"),
        ("timeout: 2h", 2, "14m"),
        ("retry: {attempts: 0}", 2, "greater than or equal to 1"),
        ("product: true\nalerts:\n  - added\n  - prise < 4", 5, "Did you mean 'price'?"),
        ("product: true\nalerts: [name > 4]", 3, "which is text, with a number"),
        ("alerts: [__import__('os')]", 2, "not understood"),
        ("items: li\nkey: ref", 3, "not one of this scrap's fields"),
        ("headers: {X-A: '${sceret:A}'}", 2, "stands for nothing"),
        ("steps:\n  - goto: file:///etc/passwd", 3, "http or https"),
        ("a: " + "[" * 50 + "]" * 50, 2, "nested past the limit"),
        (
            "a: &a [x,x,x,x,x,x,x,x,x,x]\n"
            + "".join(
                f"{b}: &{b} [{f'*{a},' * 10}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)
            ),
            6,
            "aliases",
        ),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cure(load, rest, line, says):
    with pytest.raises(BadInputError) as caught:
        load(URL + rest + "\n")
    assert f"mug.yaml:{line}: " in str(caught.value)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    "rest",
    [
        "notify: [slack://T1hunter2/B2hunter2/hunter2hunter2hunter2hun]",
        "notify: ['mailto://me:hunter2@example.com']",
        "notify: [{webhook: 'https://erp.example/hook', secret: hunter2}]",
        "notify: [{webhook: 'https://me:hunter2@erp.example/hook'}]",
        "headers: {Authorization: Bearer hunter2}",
        "proxy: http://me:hunter2@proxy.example:3128",
        "steps: [{fill: {'#password': hunter2}}]",
    ],
)
def test_a_literal_credential_is_refused_and_not_echoed(load, rest):
    with pytest.raises(BadInputError, match=r"mug\.yaml:2: .*credential") as caught:
        load(URL + rest)
    assert "hunter2" not in str(caught.value)


def test_scalars_stay_as_they_were_typed(load):
    specs = load(
        "url: x.example/${v}?q=${v}\neach: {v: [NO, 0123, 12:30, a&b c]}\n"
        "headers: {A: NO, B: 0123, C: 12:30, D: 1.10}"
    )
    assert list(specs) == ["mug/NO", "mug/0123", "mug/12:30", "mug/a&b c"]
    assert specs["mug/NO"].keys["headers"] == {"A": "NO", "B": "0123", "C": "12:30", "D": "1.10"}
    assert specs["mug/a&b c"].url == "https://x.example/a%26b%20c?q=a%26b%20c"


def test_a_json_body_keeps_its_types(load):
    spec = load(URL + "body: {n: 3, on: true, zip: 0123, text: '7'}")["mug"]
    assert (spec.recipe.http_method, spec.keys["body"]) == (
        "POST",
        {"n": 3, "on": True, "zip": "0123", "text": "7"},
    )


def test_defaults_are_merged_under_each_scrap(load):
    defaults = "every: daily\nretry: {attempts: 5, backoff: 1m}\npriority: low"
    specs = load(
        URL + "cron: 0 6 * * *\nretry: {attempts: 2}\npriority:", defaults=defaults, plain=URL
    )
    assert specs["mug"].keys == {
        "url": URL[5:-1],
        "cron": "0 6 * * *",
        "retry": {"attempts": 2, "backoff": "1m"},
    }
    assert specs["plain"].keys["every"] == "daily"
    with pytest.raises(BadInputError, match=r"defaults\.yaml:2: "):
        load(URL, defaults="every: daily\nprority: low")


def test_names_are_needed_unique_and_composed(load):
    assert list(load(f"name: cafe\u0301\n{URL}")) == ["café"]
    with pytest.raises(BadInputError, match="needs a `name`"):
        load(f"{URL}---\n{URL}")
    with pytest.raises(BadInputError, match=r"already used at .*mug\.yaml:1"):
        load(URL, other=f"name: mug\n{URL}")


def test_a_huge_file_is_refused(load):
    with pytest.raises(BadInputError, match="limit of 4 MB"):
        load(URL + "#" * 5_000_000)


def test_the_examples_fit_the_schema_and_survive_being_written(pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    for file in examples.rglob("*.yaml"):
        jsonschema.validate(YAML(typ="safe").load(file), json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"evry": "hourly"}, json_schema())
    for scrap in read_sources([examples]):
        assert (
            read_text(to_yaml({"name": "x", **scrap.spec.keys}), "copy")[0].spec.json
            == scrap.spec.json
        )


KEYS = st.sampled_from(
    [
        *keys_of(Recipe),
        "from",
        "type",
        "next",
        "max",
        "click",
        "fill",
        "wait",
        "webhook",
        "select",
        "<<",
    ]
)
WORDS = st.sampled_from(
    [
        "h1",
        "true",
        "1h",
        "0",
        "-1",
        "$.a",
        "xpath:/",
        "${x}",
        "${secret:A}",
        "a > 1",
        "9999-12-31",
        "http://[",
        "",
        "json://x",
    ]
)
VALUES = st.recursive(
    st.one_of(st.none(), WORDS, st.text(max_size=8)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
SYNTAX = st.lists(
    st.sampled_from(
        [*"[]{}:,-#&*!|>'\"?%@\t\n ", "a", "url", ": ", "\n  ", "---\n", "\\U", "fields"]
    ),
    max_size=15,
).map("".join)


@settings(max_examples=600)
@given(
    st.one_of(
        st.text(),
        SYNTAX,
        SYNTAX.map(URL.__add__),
        st.dictionaries(KEYS, VALUES, max_size=3).map(
            lambda keys: json.dumps({"name": "a", "url": "a.example"} | keys)
        ),
    )
)
def test_any_file_gives_scraps_or_a_named_error(text):
    with suppress(BadInputError):
        assert all(scrap.spec.host and scrap.spec.shape for scrap in read_text(text, "file"))


def test_each_keeps_a_value_whole_in_addresses_and_a_number_in_a_body(load):
    text = "each: {q: [a&b]}\nsteps: [{goto: '/?q=${q}'}]\nnotify: [{webhook: 'a.example/?q=${q}'}]"
    spec = load(URL + text)["mug/a&b"]
    assert spec.keys["steps"] == [{"goto": "/?q=a%26b"}]
    assert spec.channels == [{"webhook": "https://a.example/?q=a%26b"}]
    spec = load(URL + "each: {n: [7]}\nbody:\n  bare: ${n}\n  quoted: '${n}'")["mug/7"]
    assert spec.keys["body"] == {"bare": 7, "quoted": "7"}
    (spec,) = load(URL + "each: {t: ['${secret:T}']}\nbody: t=${t}").values()
    assert spec.keys["body"] == "t=${secret:T}"


def test_a_scrap_can_undo_a_part_of_a_default(load):
    defaults = "pages: {next: a, max: 3}\nheaders: {A: 1, B: 2}"
    spec = load(URL + "items: li\npages: {param: p}\nheaders:\n  a:", defaults=defaults)["mug"]
    assert (spec.keys["pages"], spec.keys["headers"]) == ({"param": "p", "max": 3}, {"B": "2"})
    defaults = "pages: {cursor: $.a, param: p}"
    spec = load(URL + "items: $.r\npages: {cursor: $.b}", defaults=defaults)["mug"]
    assert spec.keys["pages"] == {"cursor": "$.b", "param": "p"}


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("text: True", "text: {}"),
        ("text: false\nproduct: true", "product: true"),
        ("steps: [{press: ctrl+enter}]", "steps: [{press: Control+Enter}]"),
    ],
)
def test_loose_spellings_of_switches_and_keys(load, typed, clean):
    assert load(URL + typed)["mug"].json == load(URL + clean)["mug"].json
