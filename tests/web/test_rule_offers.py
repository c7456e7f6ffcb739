"""Rules as the form offers them, writes them and reads them back."""

import pytest

from scrapline.domain.errors import BadInputError
from scrapline.web.editor.alerts import in_words
from scrapline.web.editor.draft import Draft
from scrapline.web.editor.offers import offers, with_alert

DRAFT = Draft("""name: s
url: a.example
product: true
fields: {ours: {value: 10, type: money}, due: {from: time, type: date}, status: b}
""")
OFFERS = {offer.words: offer for offer in offers(DRAFT.recipe)}


def written(words, typed):
    return with_alert(DRAFT, (OFFERS[words].rule, typed)).keys["alerts"][0]


@pytest.mark.parametrize(
    ("words", "typed", "rule", "shown"),
    [
        ("status is …", "open or shut", 'status = "open or shut"', "“open or shut”"),
        ("status is not …", "ours", 'status != "ours"', "“ours”"),
        ("it is sold out", "", "in_stock is false", ""),
        ("due is before …", "2027-02-01", "due < 2027-02-01", "2027-02-01"),
        ("due is within the next … days", "14 days", "due >= today and due <= today + 14d", "14"),
        ("due is within the last … days", "3", "due <= today and due >= today - 3d", "3"),
        ("price is below ours", "", "price < ours", ""),
        ("price is more than …% under ours", "5%", "price < ours * 0.95", "5"),
        ("price is more than …% over ours", "2.5", "price > ours * 1.025", "2.5"),
        ("price is more than … under ours", "€10", "price < ours - 10", "10"),
        ("the change mentions …", "security", 'change mentions "security"', "“security”"),
    ],
)
def test_a_rule_reads_back_as_it_was_chosen(words, typed, rule, shown):
    assert written(words, typed) == rule
    assert in_words(DRAFT.recipe, rule) == words.replace("…", shown)


@pytest.mark.parametrize(
    ("words", "typed", "cure"),
    [
        ("price is below …", "10%", "choose a rule with a %"),
        ("price drops by …% since the last alert", "€10", "Type a percentage"),
        ("price is more than …% under ours", "120", "Type a percentage"),
        ("due is within the next … days", "soon", "whole number of days"),
        ("due is after …", "1/2/27", "Choose a date"),
    ],
)
def test_a_blank_takes_only_its_own_kind_of_value(words, typed, cure):
    with pytest.raises(BadInputError, match=cure):
        written(words, typed)


def test_nothing_is_offered_about_a_constant():
    assert not [words for words in OFFERS if words.startswith("ours")]
