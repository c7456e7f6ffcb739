"""What a user would write by hand: python scripts.py static URL MONGODB TIMES | extruct FILE...

It runs in the peers' own environment, and prints its seconds.
"""

import gzip
import statistics
import sys
import time
from pathlib import Path
from typing import Any


def static(url: str, uri: str, times: int) -> float:
    """Warm: the median of one fetch, extraction and majority insert."""
    import httpx
    import parsel
    import pymongo

    results: Any = pymongo.MongoClient(uri, w="majority")["script"]["results"]
    timings = []
    with httpx.Client() as client:
        for _ in range(times + 1):
            began = time.perf_counter()
            page = parsel.Selector(client.get(url).text)
            items = [
                {
                    "name": card.css("h2::text").get(),
                    "price": card.css(".price::text").get(),
                    "link": card.css("a::attr(href)").get(),
                }
                for card in page.css("article.card")
            ]
            results.insert_one({"items": items})
            timings.append(time.perf_counter() - began)
            assert len(items) == 60
    return statistics.median(timings[1:])


def structured_data(files: list[str]) -> float:
    """CPU for all the pages, with only the syntaxes that can hold a price."""
    import extruct

    pages = [gzip.decompress(Path(file).read_bytes()) for file in files]
    began = time.process_time()
    for page in pages:
        extruct.extract(page, syntaxes=["json-ld", "microdata", "opengraph"], errors="ignore")
    return time.process_time() - began


if __name__ == "__main__":
    what, *arguments = sys.argv[1:]
    if what == "static":
        print(static(arguments[0], arguments[1], int(arguments[2])))
    else:
        print(structured_data(arguments))
