"""Reading pages in Chromium. Only this package imports Playwright."""

from scrapline.scraping.browser.launch import try_browser
from scrapline.scraping.browser.source import BrowserSource, open_browser

__all__ = ["BrowserSource", "open_browser", "try_browser"]
