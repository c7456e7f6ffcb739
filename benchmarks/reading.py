"""Reading real product pages, with no network and no database."""

import gzip
import time
from collections.abc import Iterator

from benchmarks import peers
from benchmarks.accuracy.products import labelled_at_zyte
from benchmarks.accuracy.sets import parsed
from benchmarks.rig import DATA, Rig, Row, lacks, medians
from scrapline.extract.product import find_product
from scrapline.page.documents.html import HtmlDocument


def reading(_rig: Rig) -> Iterator[Row]:
    measure = "Reading a real product page, in CPU"
    if skipped := lacks("product-pages", measure):
        yield skipped
        return
    cases = labelled_at_zyte(DATA / "product-pages")
    pages = [(gzip.decompress(case["file"].read_bytes()), case["url"]) for case in cases]

    def ours() -> float:
        began = time.process_time()
        for body, url in pages:
            find_product(HtmlDocument.of(parsed(body, url=url)), None)
        return time.process_time() - began

    ours()  # for its imports
    totals = medians(5, ours, lambda: peers.script("extruct", *(case["file"] for case in cases)))
    mine, theirs = (total / len(pages) for total in totals)
    yield Row(measure, f"{mine * 1000:.1f} ms", f"extruct {theirs * 1000:.1f} ms", theirs / mine)
