"""Reading pages in Chromium. Only this package imports Playwright."""

from scrapline.scraping.sources.browser.launch import try_browser
from scrapline.scraping.sources.browser.source import BrowserSource, open_browser

__all__ = ["BrowserSource", "open_browser", "try_browser"]
