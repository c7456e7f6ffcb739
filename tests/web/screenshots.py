"""Photograph the demo's dashboard: python -m tests.web.screenshots FOLDER [--all]"""

import argparse
import subprocess
import sys
from pathlib import Path

from scrapline.domain.deadline import Deadline
from scrapline.fetch.browser.launch import launched
from tests.support.dashboard import address_in, call


def every_page(browser, link, shop, folder):
    url = address_in(link)
    runs = call(f"{url}api/runs").json()

    def run_with(wanted):
        return "runs/" + next(run["run_id"] for run in runs if wanted(run))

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
        "missing": "scraps/bean",
        "edit": "scraps/espresso%2Fbarista/edit",
        "add-many": "add/many",
        "add": "add",
    }
    for look, width, scheme in (("wide", 1200, "light"), ("narrow", 390, "dark")):
        tab = browser.new_page(viewport={"width": width, "height": 600}, color_scheme=scheme)
        tab.goto(link)
        for name, path in pages.items():
            tab.goto(url + path)
            if name == "add":
                tab.fill("#url", shop)
                tab.keyboard.press("Enter")
                tab.click("#pick")
                tab.wait_for_selector("canvas")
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
            with launched(Deadline(300)) as browser:
                if options.all:
                    every_page(browser, url, shop, options.folder)
                tab = browser.new_page(viewport={"width": 1160, "height": 700})
                tab.goto(url)
                # Without the footer, which names the demo's temporary folder.
                height = tab.locator("footer").bounding_box()["y"]
                clip = {"x": 0, "y": 0, "width": 1160, "height": height}
                tab.screenshot(path=options.folder / "dashboard.png", full_page=True, clip=clip)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
