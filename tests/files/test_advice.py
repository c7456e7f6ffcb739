"""Following an error's advice leads to a file that works."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.files.reader import read_text
from scrapline.page.documents.formats import document_of
from scrapline.page.documents.selectors import parse_selector

HEAD = "name: s\nurl: a.example\n"


def refusal(lines):
    with pytest.raises(BadInputError) as refused:
        read_text(HEAD + lines, "f")
    return str(refused.value)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("alert: [changed]", "alerts"),
        ("keys: [id]", "key"),
        ("wach: [price]", "watch"),
        ("text: {remov: [nav]}", "remove"),
    ],
)
def test_a_misspelt_key_is_named_whatever_its_value(line, meant):
    assert refusal(line).endswith(f"Did you mean {meant!r}?")


@pytest.mark.parametrize(
    "line",
    [
        "notify: https://hook.example.com/x",
        "notify: [https://hook.example.com/x]",
        "notify: webhook: https://hook.example.com/x",
        'notify: "webhook: https://hook.example.com/x"',
    ],
)
def test_the_first_error_about_a_webhook_shows_a_line_that_works(line):
    (scrap,) = read_text(HEAD + refusal(line).splitlines()[-1].strip(), "f")
    assert scrap.spec.channels[0]["webhook"].startswith("https://")


@pytest.mark.parametrize("selector", ["p @x:", r"\1", r"p.\0b", "[a='\x01']"])
def test_a_selector_that_no_xml_could_match_is_refused(selector):
    with pytest.raises(BadInputError, match="does not parse"):
        parse_selector(selector)


@given(st.lists(st.sampled_from([*"pa1 :|@{}\\*>.#-é", "[a]", ":not(a)", "\\d800"]), max_size=6))
def test_a_selector_that_is_accepted_never_crashes_on_xml(parts):
    page = document_of("http://a.example/", "<?xml version='1.0'?><a><p a='1'>x</p></a>")
    try:
        assert isinstance(page.root.select(parse_selector("".join(parts))), list)
    except (BadInputError, ScrapeError) as refused:
        assert str(refused)
