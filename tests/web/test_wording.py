"""Failures and messages in plain words."""

import pytest

from scrapline.domain.errors import ErrorCode
from scrapline.web.failures import trouble_of
from scrapline.web.wording import first_sentence, in_plain_words, without_commands


@pytest.mark.parametrize(
    "first",
    [
        "The page lacks 'Hello. Dr. Who', from `expect.contains`.",
        """The site's page starts "It's gone. Sorry".""",
        "It said 'a \\'b. c\\' d. e' at 1.5 s.",
        "It has “one. two” in it.",
    ],
)
def test_a_full_stop_in_a_quotation_ends_no_sentence(first):
    assert first_sentence(f"{first} Check the site's address.") == first


def test_advice_that_has_to_be_typed_is_left_out():
    text = "It failed. Set `robots: false`. Or run `scrapline run`. It's no loss."
    assert without_commands(text) == "It failed. Set `robots: false`. It's no loss."
    assert in_plain_words(text) == "It failed. It's no loss."


def test_every_code_has_words_of_its_own_and_a_button():
    troubles = {code: trouble_of(code.value, f"It was {code}. Run `x`.") for code in ErrorCode}
    assert len({one.cause for one in troubles.values()} - {trouble_of(None, "").cause}) == len(
        ErrorCode
    )
    assert [code for code, one in troubles.items() if not one.remedies] == ["denied"]
    assert not any("`" in one.cause + one.advice for one in troubles.values())
