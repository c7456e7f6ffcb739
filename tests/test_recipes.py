"""Each recipe of the manual, with its files and its commands as they are written."""

import re
import shlex
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import chain
from pathlib import Path

import pytest

from scrapline.demo.trade import PASSWORD

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text()
RECIPES = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])
# What its last command is to print.
PRINTED = {
    "Competitors' prices": r"007 +Bambino +339 +\* 329.00 EUR \(.*\) +345.00 EUR",
    "Tenders": r"(?i)Two grinders Delivery within 30 days",
    "A portal": r"balance +240.00 EUR",
    "A noisy page": r"(ignore|remove):",
    "Moving in": r"\AReturns are free for 30 days.\n\Z",
}


def blocks_of(title, shop, folder):
    """Saves its files, and gives the commands of each of its blocks."""
    recipe = RECIPES[title].replace(":8321", f":{shop.server_port}")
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


def test_the_competitors_recipe_on_four_mornings(cli, world, shop, inbox, tmp_path):
    for arguments in chain(*blocks_of("Competitors' prices", shop, tmp_path)):
        cli(*arguments, stdin=inbox.url)
    for line in cli("ls", "--json").lines:
        scrap = world.scrap(line["name"])
        assert scrap.spec.schedule.offset(scrap.name) < timedelta(minutes=50)

    def morning():
        """The subject, and the lines of the plain part that are neither links nor times."""
        inbox.clear()
        for line in cli("ls", "--json").lines:
            assert world.run(line["name"]).outcome == "ok"
        world.pass_time(days=1)
        while world.tick():
            pass
        world.deliver()
        if not inbox:
            return None
        (mail,) = inbox
        plain, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
        assert re.findall(r"prices/\w+/\w+", html) == re.findall(r"prices/\w+/\w+", plain)
        assert all(amount in html for amount in re.findall(r"[\d.]+ EUR", plain))
        lines = plain.replace(f":{shop.server_port}", "").splitlines()
        return [mail["Subject"], *(one.strip() for one in lines if one and "/" not in one)]

    standing, ended = (
        f"{word}: price < ours and in_stock != false" for word in ("Standing", "Ended")
    )
    barista = "- Barista at localhost, price 419.00 EUR, ours 439"
    assert morning() == [
        "Digest: 2 standing (2 new)",
        standing,
        f"{barista}: 20.00 EUR under",
        "New",
        "- Bambino at 127.0.0.1, price 329.00 EUR, ours 339: 10.00 EUR under",
        "New",
    ]
    shop.machines["bambino"] = "299.00"
    assert morning() == [
        "Digest: 2 standing (1 moved)",
        standing,
        "- Bambino at 127.0.0.1, price 299.00 EUR, ours 339: 40.00 EUR under",
        "price 329.00 → 299.00 EUR (−9%)",
        f"{barista}: 20.00 EUR under",
    ]
    shop.sold_out.add("/p/bambino")
    assert morning() == [
        "Digest: 1 standing, 1 ended",
        standing,
        f"{barista}: 20.00 EUR under",
        ended,
        "- Bambino at 127.0.0.1, price 299.00 EUR, ours 339",
        "Sold out",
    ]
    shop.machines["bambino"], shop.rival["dedica"] = "199.00", "185.00"
    assert morning() is None
    shop.rival["barista"] = "459.00"
    assert morning() == [
        "Digest: 1 ended, none standing",
        ended,
        "- Barista at localhost, price 459.00 EUR, ours 439",
        "price 419.00 → 459.00 EUR (+10%)",
    ]
    assert morning() is None

    shop.sold_out.clear()
    shop.rival["bambino"] = "330.00"
    cli("pause", "prices/007/North")
    cli("pause", "prices/009/South")
    assert morning()[0] == "Digest: 2 standing (2 new, 1 not current)"
    plain = inbox[0].get_body(["plain"]).get_content()
    assert "prices/007/North · Not current: paused, read " in plain
    assert "Not current, and so left out: prices/009/South (paused, read " in plain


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
