"""The static page by Scrapy or Crawlee, run in their own environment: crawlers.py NAME URL"""

import asyncio
import json
import sys
from typing import Any


def read(page: Any) -> None:
    items = [
        {
            "name": card.css("h2::text").get(),
            "price": card.css(".price::text").get(),
            "link": card.css("a::attr(href)").get(),
        }
        for card in page.css("article.card")
    ]
    print(json.dumps({"items": items}))


def by_scrapy(url: str) -> None:
    from scrapy import Spider
    from scrapy.crawler import CrawlerProcess

    spider = type(
        "Cards",
        (Spider,),
        {"name": "cards", "start_urls": [url], "parse": lambda _, response: read(response)},
    )
    process = CrawlerProcess(
        {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    )
    process.crawl(spider)
    process.start()


async def by_crawlee(url: str) -> None:
    from crawlee.crawlers import ParselCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def handle(context: Any) -> None:
        read(context.selector)

    crawler = ParselCrawler(
        request_handler=handle, storage_client=MemoryStorageClient(), configure_logging=False
    )
    await crawler.run([url])


if __name__ == "__main__":
    if sys.argv[1] == "scrapy":
        by_scrapy(sys.argv[2])
    else:
        asyncio.run(by_crawlee(sys.argv[2]))
