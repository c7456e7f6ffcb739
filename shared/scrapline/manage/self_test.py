"""Checks that the scrape function makes of itself, for `doctor`. None touches a site."""

from scrapline.domain.checks import Check, checked
from scrapline.domain.hashes import new_id
from scrapline.domain.ports import Artifacts

# Twice, because a browser that leaves something behind starts once and then never again.
_LAUNCHES = 2


def check_browser() -> Check:
    from scrapline.fetch.browser import try_browser

    def launch() -> str:
        versions = [try_browser() for _ in range(_LAUNCHES)]
        return f"Chromium {versions[-1]}"

    return checked("browser", launch)


def check_bucket(artifacts: Artifacts) -> Check:
    def write() -> str:
        key = f"snapshots/self-test/{new_id()}"
        artifacts.put(key, b"Written by scrapline doctor.")
        artifacts.get(key)
        artifacts.delete(key)
        return f"wrote, read and deleted a file in {artifacts.locate('snapshots/')}"

    return checked("bucket", write)
