"""Each recipe of the manual, with its files and its commands as they are written."""

import re
import shlex
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain
from pathlib import Path

import pytest

from scrapline.demo.trade import PASSWORD

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text()
RECIPES = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])
# What its last command is to print.
PRINTED = {
    "Competitors' prices": r'"prices/007".*"329.00","EUR".*"339"',
    "Tenders": r"(?i)Two grinders Delivery within 30 days",
    "A portal": r"balance +240.00 EUR",
    "A noisy page": r"(ignore|remove):",
    "Moving in": r"\AReturns are free for 30 days.\n\Z",
}


def blocks_of(title, shop, folder):
    """Saves its files, and gives the commands of each of its blocks."""
    recipe = RECIPES[title].replace("http://127.0.0.1:8321", shop.url)
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+ file\n(.*?)```", recipe, re.S):
        (folder / name).write_text(text)
    blocks = re.findall(r"```sh\n(.*?)```", recipe, re.S)
    return [[shlex.split(line)[1:] for line in block.splitlines()] for block in blocks]


@pytest.mark.parametrize("title", [title for title in RECIPES if title != "Policies"])
def test_a_recipe(cli, db, shop, inbox, tmp_path, title):
    typed = {"MAIL_URL": inbox.url, "SHOP_PASSWORD": PASSWORD}
    for arguments in chain(*blocks_of(title, shop, tmp_path)):
        done = cli(*arguments, stdin=typed.get(arguments[-1], ""))
    assert re.search(PRINTED[title], done.stdout), done.stdout


def test_the_recipe_for_policies(cli, db, shop, tmp_path):
    (apply, run), later = blocks_of("Policies", shop, tmp_path)
    cli(*apply)
    cli(*run)
    then = datetime.now(UTC).isoformat()
    shop.terms[1] = "Returns are not free."
    cli(*run)
    said, saved, changed = (
        cli(*(word.replace("2027-03-04", then) for word in arguments)).stdout for arguments in later
    )
    page = (tmp_path / "terms.html").read_bytes()
    assert "free for 30 days" in said and b"free for 30 days" in page
    assert sha256(page).hexdigest() in saved and f"{shop.url}/terms" in saved
    assert "policies/terms" in changed and "not" in changed and "privacy" not in changed
