"""Photograph the demo's dashboard: python -m tests.web.screenshots FOLDER [--all]"""

import argparse
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from scrapline.domain.deadline import Deadline
from scrapline.fetch.browser.launch import launched
from tests.support.dashboard import address_in, call
from tests.support.site import Site
from tests.support.world import eventually

GOODS = ("Café crème grinder", "Stainless gooseneck kettle", "Milk jug", "Tamper", "Scales")
OFFERS = {
    "items": "li",
    "key": "name",
    "fields": {
        "name": "a",
        "price": {"from": "b", "type": "money"},
        "in_stock": {"from": "i", "type": "bool"},
        "link": "a @href",
    },
    "tags": "rivals",
}


def offers(*prices):
    return "".join(
        f"<li><a href='/p/{n}'>{name}</a> <b>€{abs(price)}</b> "
        f"<i>{'In stock' if price > 0 else 'Sold out'}</i></li>"
        for n, (name, price) in enumerate(zip(GOODS, prices, strict=True))
    )


def notice(days, tip):
    returns = (
        f"You may send back any unused item within {days} days, and we will refund it in full."
    )
    return f"<h1>Help</h1><h2>Returns</h2><p>{returns}</p><h2>News</h2><p>Tip of the day: {tip}</p>"


def stage(url, site, rival):
    """What the demo's story lacks. Each scrap is run once for each of its pages."""
    shelves = ["".join(f"<li>Mug number {n}</li>" for n in range(size)) for size in (30, 12)]
    tips = [notice(30, "grind late"), notice(30, "warm the cup"), notice(14, "weigh the water")]
    for name, where, keys, pages in (
        ("corner-shop", site, OFFERS, [offers(80, 45, 12, 20, 30), offers(64, 45, 14, -20, 30)]),
        ("megastore", rival, OFFERS, [offers(75, 49, 11, 25, -19)]),
        ("help", site, {}, tips),
        ("mugs", site, {"items": "li", "key": "text"}, shelves),
        (
            "kettle",
            site,
            {"fields": {"price": "b"}},
            ["<h1>Kettle</h1><b>45</b>", "<h1>Kettle</h1>"],
        ),
    ):
        spec = {"url": f"{where.url}/{name}", "retry": {"attempts": 1}, **keys}
        call(f"{url}api/scraps", "POST", json={"name": name, "spec": spec})
        for before, page in enumerate(pages):
            where[f"/{name}"] = page
            call(f"{url}api/scraps/{name}/run", "POST")
            eventually(lambda n=before, s=name: call(f"{url}api/scraps/{s}/runs").json()[n:])


def every_page(browser, link, shop, folder):
    url = address_in(link)
    with closing(Site()) as site, closing(Site()) as rival:
        stage(url, site, rival)
    runs = call(f"{url}api/runs").json()

    def run_with(wanted):
        return "runs/" + next(run["run_id"] for run in runs if wanted(run))

    def newest(scrap):
        return next(run["run_id"] for run in runs if run["scrap"] == scrap)

    pages = {
        "overview": "",
        "changes": "changes",
        "product": "scraps/espresso%2Fbarista",
        "listing": "scraps/beans",
        "item": "scraps/beans?item=Kenya+Nyeri",
        "repair": "scraps/beans/repair",
        "revisions": "scraps/beans/revisions",
        "remove": "scraps/beans/remove",
        "tag": "tags/machines",
        "broken": "scraps/deal",
        "failed-run": run_with(lambda run: run["outcome"] == "blocked"),
        "alerting-run": run_with(lambda run: run["deliveries"]),
        "moved": "scraps/corner-shop?sort=:by",
        "text": "scraps/help",
        "versions": "scraps/help/versions",
        "diff": f"scraps/help/diff?to={newest('help')}",
        "sides": f"scraps/help/diff?to={newest('help')}&view=sides",
        "ignore": f"runs/{newest('help')}",
        "held-back": f"runs/{newest('mugs')}",
        "missing-value": "scraps/kettle",
        "listings": "tags/rivals",
        "compare": "tags/rivals/compare",
        "links": "links?tag=rivals",
        "removed": "removed",
        "restore": "scraps/beans/restore?number=1",
        "missing": "scraps/bean",
        "edit": "scraps/espresso%2Fbarista/edit",
        "add-many": "add/many",
        "add": "add",
    }
    for look, width, scheme in (("wide", 1300, "light"), ("narrow", 390, "dark")):
        tab = browser.new_page(viewport={"width": width, "height": 600}, color_scheme=scheme)
        tab.goto(link)
        for name, path in pages.items():
            tab.goto(url + path)
            if name == "add":
                tab.fill("#url", shop)
                tab.keyboard.press("Enter")
                tab.click("#pick")
                tab.wait_for_selector("canvas")
            if name in ("ignore", "links"):
                tab.get_by_role("button", name=re.compile("Ignore this|Make a link")).last.click()
                tab.wait_for_selector("#gone, #made")
            if name in ("add", "edit"):
                tab.wait_for_selector("#preview .read")
            tab.screenshot(path=folder / f"{name}-{look}.png", full_page=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true", help="every page, wide and narrow")
    options = parser.parse_args()
    command = [sys.executable, "-m", "scrapline", "demo", "--ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if line.startswith("Dashboard")).split()[-1]
            shop = demo.stdout.readline().split()[4].rstrip(".")
            with launched(Deadline(600)) as browser:
                tab = browser.new_page(viewport={"width": 1160, "height": 700})
                tab.goto(url)
                # Without the footer, which names the demo's temporary folder.
                height = tab.locator("footer").bounding_box()["y"]
                clip = {"x": 0, "y": 0, "width": 1160, "height": height}
                tab.screenshot(path=options.folder / "dashboard.png", full_page=True, clip=clip)
                if options.all:
                    every_page(browser, url, shop, options.folder)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
