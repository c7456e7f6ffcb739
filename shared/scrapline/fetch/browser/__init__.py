"""Reading pages in Chromium. Only this package imports Playwright."""

from scrapline.fetch.browser.launch import try_browser
from scrapline.fetch.browser.source import BrowserSource, open_browser

__all__ = ["BrowserSource", "open_browser", "try_browser"]
