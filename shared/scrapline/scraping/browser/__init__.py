"""Reading pages in Chromium. Only this package imports Playwright."""

from scrapline.scraping.browser.launch import browser_version
from scrapline.scraping.browser.source import BrowserSource, open_browser

__all__ = ["BrowserSource", "browser_version", "open_browser"]
