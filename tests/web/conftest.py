"""The dashboard as the real command serves it, and real Chromium to use it with."""

import pytest
from playwright.sync_api import expect

from scrapline.domain.deadline import Deadline
from scrapline.fetch.browser.launch import launched
from tests.support.dashboard import NAME, NASTY, TOKENS, address_in

LISTING = f"""name: {NAME}
items: $[*]
key: name
fields: {{name: $.name, price: {{from: $.price, type: money}}, link: $.link}}
notify: [{{webhook: SITE/hook}}]
retry: {{attempts: 1}}
every: weekly
tags: [kitchen]
"""


@pytest.fixture
def serve(spawn):
    def start(*options):
        return address_in(spawn("ui", "--port", 0, *options).stdout.readline())

    return start


@pytest.fixture
def url(db, serve):
    return serve()


@pytest.fixture
def tab(url):
    """It fails the test on a console error, and on a request to anywhere else."""

    def on_console(message):
        is_the_sign_in_page = "status of 401" in message.text
        if message.type == "error" and not is_the_sign_in_page:
            errors.append(message.text)

    with launched(Deadline(280)) as browser:
        page, errors = browser.new_page(base_url=url), []
        page.on("console", on_console)
        page.on("pageerror", errors.append)
        page.on("request", lambda sent: sent.url.startswith(url) or errors.append(sent.url))
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        if TOKENS[url]:
            page.request.get(f"{url}login?token={TOKENS[url]}")
        yield page
        assert errors == []


@pytest.fixture
def mugs(world, site):
    world.apply(LISTING)
    for price in ("€10", "€8"):
        site["/"] = [
            {"name": NASTY, "price": price, "link": "javascript:alert(1)"},
            {"name": "Plain", "price": "€9", "link": site.url},
        ]
        run = world.run(NAME)
    return run
