"""Each recipe of the manual, with its files and its commands as they are written."""

import re
import shlex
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


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe(cli, db, shop, inbox, tmp_path, title):
    recipe = RECIPES[title].replace("http://127.0.0.1:8321", shop.url)
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+ file\n(.*?)```", recipe, re.S):
        (tmp_path / name).write_text(text)
    typed = {"MAIL_URL": inbox.url, "SHOP_PASSWORD": PASSWORD}
    for line in "".join(re.findall(r"```sh\n(.*?)```", recipe, re.S)).splitlines():
        _, *arguments = shlex.split(line)
        done = cli(*arguments, stdin=typed.get(arguments[-1], ""))
    assert re.search(PRINTED[title], done.stdout), done.stdout
