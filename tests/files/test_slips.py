"""A slip in YAML is blamed on its own line, wherever the parser notices it."""

import pytest

from scrapline.domain.errors import InvalidScrapError
from scrapline.files.reader import read_text

LINES = [
    "name: mugs",
    "url: https://shop.example/mugs",
    "items: .mug",
    "fields:",
    "  name: h3",
    '  price: {from: ["#cost", .price], type: money}',
    "cooldown: 1d",
    "alerts: [price < 10]",
    'tags: ["a b"]',
    "every: daily",
]


def problem_with(number, line):
    with pytest.raises(InvalidScrapError) as raised:
        read_text("\n".join([*LINES[: number - 1], line, *LINES[number:]]) + "\n", "f")
    return raised.value.problems[0]


@pytest.mark.parametrize("number", range(1, len(LINES) + 1))
@pytest.mark.parametrize("slip", ["", ";"])
def test_a_key_without_its_colon(number, slip):
    right = LINES[number - 1]
    problem = problem_with(number, right.replace(":", slip, 1))
    assert (problem.line, problem.message.splitlines()[-1].strip()) == (number, right.strip())


@pytest.mark.parametrize(
    ("number", "line"),
    [
        (3, 'items: ".mug'),
        (8, "alerts: [price < 10"),
        (6, "  price: {from: .price"),
        (7, "cooldown"),
    ],
)
def test_what_is_left_open(number, line):
    assert problem_with(number, line).line == number


def test_a_line_with_a_credential_is_not_echoed():
    problem = problem_with(7, "notify mailtos://me:hunter2@mail.example")
    assert (problem.line, problem.message) == (7, "A key needs a colon after it.")
