"""What the dashboard's tests share."""

import urllib3

NASTY = "<img src=x onerror=alert(1)>"
NAME = "mugs/50% off?"
PATH = "scraps/mugs%2F50%25%20off%3F"
PHONE = {"width": 390, "height": 700}


TOKENS = {}  # by address, for the dashboards that tests have started


def address_in(line):
    """From the line that a command printed. `call` then sends its token there."""
    address, _, token = line.split()[-1].partition("?token=")
    TOKENS[address] = token
    return address


def call(url, method="GET", **options):
    token = next((token for address, token in TOKENS.items() if url.startswith(address)), "")
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    options["headers"] = bearer | options.get("headers", {})
    return urllib3.request(method, url, redirect=False, retries=False, timeout=60, **options)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True).filter(visible=True)


def link(tab, name):
    return tab.get_by_role("link", name=name, exact=True)


def tab_to(tab, target):
    """By the Tab key alone."""
    target.wait_for()
    for _ in range(200):
        if target.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {target}")


def press(tab, target):
    tab_to(tab, target)
    tab.keyboard.press("Enter")


def submit(field, text):
    """Once its page has loaded, since a #fragment takes the focus then."""
    field.wait_for()
    field.page.wait_for_load_state()
    field.fill(text)
    field.press("Enter")


def assert_fits(tab):
    """The page does not scroll sideways."""
    tab.wait_for_load_state()  # its text can be there before its style sheet
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.url


def assert_plain(tab):
    """What is in sight names no key, selector or command, but the one that starts the runs."""
    shown = tab.locator("main code").filter(visible=True).all_inner_texts()
    assert set(shown) <= {"scrapline up"}, tab.url
