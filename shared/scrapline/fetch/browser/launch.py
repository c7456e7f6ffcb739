"""One browser for each run, on a driver that stays warm between runs.

Under Lambda's --single-process a second context kills the browser, so none is ever reused.
That also keeps one scrap's cookies from the next.
"""

import re
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from playwright.sync_api import Browser, Error, Playwright, sync_playwright

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.fetch import chromium
from scrapline.startup import at_exit

# Playwright's own timeouts come first, so that a slow page can still be photographed.
KILL_GRACE = 2.0


class _Driver:
    """Playwright's Node process. It belongs to the thread that started it."""

    def __init__(self) -> None:
        # A crashing browser's core dumps would fill /tmp.
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        before = set(psutil.Process().children())
        self.playwright: Playwright = sync_playwright().start()
        (self.process,) = set(psutil.Process().children()) - before

    @property
    def alive(self) -> bool:
        return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE

    def kill_browser(self) -> None:
        with suppress(psutil.Error):
            # Children first, so that each is reaped by its parent and none is left a zombie.
            for process in reversed(self.process.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()

    def stop(self) -> None:
        with suppress(Exception):
            self.playwright.stop()


_drivers: list[_Driver] = []


@at_exit.callback
def _stop_the_driver() -> None:
    while _drivers:
        _drivers.pop().stop()


@contextmanager
def launched(
    deadline: Deadline,
    proxy_url: str | None = None,
    *,
    headed: bool = False,
    with_fonts: bool = True,
    downloads: str | None = None,  # a folder
) -> Iterator[Browser]:
    path = chromium.find_chromium(headed=headed)
    if _drivers and not _drivers[0].alive:
        _stop_the_driver()
    if not _drivers:
        _drivers.append(_Driver())
    driver, home = _drivers[0], tempfile.mkdtemp(prefix="scrapline-")
    try:
        # Some of Playwright's calls have no timeout. Killing the browser makes them return.
        with deadline.enforced_by(driver.kill_browser, grace=KILL_GRACE):
            try:
                browser = driver.playwright.chromium.launch(
                    executable_path=path,
                    headless=not headed,
                    args=chromium.flags(with_fonts=with_fonts),
                    env=chromium.environment(home),
                    proxy={"server": proxy_url, "bypass": "<-loopback>"} if proxy_url else None,
                    downloads_path=downloads,
                    timeout=deadline.remaining() * 1000,
                )
            except Error as error:
                raise _cannot_launch(error, deadline, headed=headed) from None
            try:
                yield browser
            finally:
                with suppress(Error):
                    browser.close()
    finally:
        shutil.rmtree(home, ignore_errors=True)


def try_browser() -> str:
    """Run a script and read its text, on a page from no site. Returns the browser's version."""
    with launched(Deadline(30)) as browser:
        try:
            tab = browser.new_page()
            tab.set_content("<p id=sum></p><script>sum.textContent = 6 * 7</script>")
            shown = tab.inner_text("#sum")
        except Error as error:
            cause = error.message.splitlines()[0]
            raise ScrapeError(
                ErrorCode.NO_BROWSER, f"The browser started, but then failed ({cause}). {_cure()}"
            ) from None
        if shown != "42":
            raise ScrapeError(ErrorCode.NO_BROWSER, "The browser shows no text. Install a font.")
        return browser.version


def _cannot_launch(error: Error, deadline: Deadline, *, headed: bool) -> ScrapeError:
    if deadline.passed:
        return deadline.error(" while starting the browser")
    if headed:
        problem = "A window needs a display and the full Chromium. Install it, or drop --headed."
    elif "doesn't exist" in error.message:
        problem = f"No browser is installed. {_cure()}"
    else:
        # The browser's own last words say more than Playwright's.
        said = re.findall(r"\[pid=\d+]\[err] (.+)", error.message)
        cause = said[-1] if said else error.message.splitlines()[0].rpartition("launch: ")[2]
        problem = f"The browser did not start ({cause[:300].strip()}). {_cure()}"
    return ScrapeError(ErrorCode.NO_BROWSER, problem)


def _cure() -> str:
    if chromium.on_lambda():
        return "Check the stack's ChromiumFlags and ScrapeMemory, or build the image again."
    return "Run `scrapline setup`, or set SCRAPLINE_CHROMIUM."
