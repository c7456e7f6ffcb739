"""Reading a test set's folder."""

import gzip
import json
import runpy
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document

Case = dict[str, Any]

ADDRESS = "http://127.0.0.1/page.html"  # that the sets' labels take a page to have


def cases(folder: Path) -> Iterator[Case]:
    return map(json.loads, (folder / "cases.jsonl").read_text().splitlines())


def rule(folder: Path) -> dict[str, Any]:
    """The functions of the set's own `score.py`."""
    return runpy.run_path(str(folder / "score.py"))


def is_held_out(case: Case) -> bool:
    """A third of the sites, whose pages nobody looks at while working on the readers."""
    return sha256(case["site"].encode()).digest()[0] % 3 == 0


def document(
    file: Path, content_type: str = "text/html; charset=utf-8", url: str = ADDRESS
) -> Document:
    body = gzip.decompress(file.read_bytes())
    return read_document(
        Snapshot(url=url, body=body, headers={"content-type": content_type}), Deadline(60)
    )
