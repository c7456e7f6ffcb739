"""The CPU that reading real product pages takes, beside extruct."""

import gzip
import time
from pathlib import Path

from benchmarks import peers
from benchmarks.accuracy.sets import cases
from benchmarks.rig import medians
from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.extract.product import find_product
from scrapline.page.documents.formats import read_document
from scrapline.page.documents.html import HtmlDocument


def compare(folder: Path) -> None:
    given = [case["input"] for case in cases(folder)]
    files = [folder / one["page"] for one in given]
    pages = [
        Snapshot(url=one["url"], body=gzip.decompress(file.read_bytes()))
        for one, file in zip(given, files, strict=True)
    ]

    def ours() -> float:
        began = time.process_time()
        for page in pages:
            find_product(HtmlDocument.of(read_document(page, Deadline(60))), None)
        return time.process_time() - began

    mine, theirs = medians(3, ours, lambda: peers.script("extruct", *files))
    each = f"{1000 * mine / len(pages):.0f} ms a page, extruct {1000 * theirs / len(pages):.0f} ms"
    print(f"Reading {len(pages)} product pages: {each}: {theirs / mine:.2f}×")
