"""The file that `dump` writes: gzipped BSON records, between a header and a count of them.

docs/moving.md gives its format, which every later release must go on reading.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import bson
from bson.codec_options import CodecOptions
from bson.errors import BSONError

from scrapline.disk import PRIVATE, whole_file
from scrapline.domain.errors import BadInputError
from scrapline.domain.limits import MB
from scrapline.store.connection import Document
from scrapline.store.documents import FORMAT

Record = tuple[str, Document]  # a kind, which is mostly a collection's name, and its document

_VERSION = 1
_MARK = "scrapline_dump"
_LARGEST_RECORD = 128 * MB
_NEEDED: dict[str, dict[str, Any]] = {
    "limits": {"concurrency": int | None, "per_host": int | None, "quotas": list},
    "snapshots": {"_id": str, "content": str, "file": bytes},
}
_OPTIONAL = {"fence": int, "deliveries": list}
_OPTIONS: CodecOptions[Any] = CodecOptions(tz_aware=True)


def write(path: Path, records: Iterable[Record]) -> None:
    """It gets its name only once it is whole, so an older dump is never lost to half of one."""
    if path.exists() and not _is_a_dump(path):
        raise BadInputError(f"{path} exists and is not a dump. Choose another name.")
    with (
        whole_file(path, mode=PRIVATE) as unfinished,
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=unfinished) as file,
    ):
        file.write(bson.encode({_MARK: _VERSION, "format": FORMAT}))
        count = 0
        for kind, document in records:
            file.write(bson.encode({"kind": kind, "document": document}))
            count += 1
        file.write(bson.encode({"end": count}))


def read(path: Path) -> Iterator[Record]:
    """Raises BadInputError, at the latest after the last record, unless the file is whole."""
    if not path.is_file():
        raise BadInputError(f"There is no file {path}. Give one that `scrapline dump` wrote.")
    if not _is_a_dump(path):
        raise BadInputError(f"{path} is not a dump. Give a file that `scrapline dump` wrote.")
    try:
        with gzip.open(path, "rb") as file:
            header = _next(file)
            if header[_MARK] > _VERSION or header["format"] > FORMAT:
                raise BadInputError(f"A newer Scrapline wrote {path}. Upgrade this one to read it.")
            count = 0
            while "end" not in (record := _next(file)):
                count += 1
                if wrong := _of_the_wrong_type(record["kind"], record["document"]):
                    raise BadInputError(f"In {path}, {wrong} is of the wrong type. Dump it again.")
                yield record["kind"], record["document"]
            # Reading past the end is what makes gzip compare its checksum.
            if record["end"] != count or file.read(1):
                raise EOFError
    except (OSError, EOFError, zlib.error, BSONError, KeyError, TypeError):
        raise BadInputError(f"{path} is damaged or cut short. Copy or dump it again.") from None


def _of_the_wrong_type(kind: Any, document: Any) -> str | None:
    """Names the first such value among those that a restore goes by."""
    if not (isinstance(kind, str) and isinstance(document, dict)):
        return "a record"
    needed = _NEEDED.get(kind, {"_id": str})
    types = needed | {name: one for name, one in _OPTIONAL.items() if name in document}
    for name, wanted in types.items():
        value = document.get(name)
        members = value if isinstance(value, list) else ()
        if not isinstance(value, wanted) or not all(isinstance(one, dict) for one in members):
            return f"`{name}` of a record of {kind}"
    return None


def _is_a_dump(path: Path) -> bool:
    try:
        with gzip.open(path, "rb") as file:
            return _MARK in _next(file)
    except (OSError, EOFError, zlib.error, BSONError):
        return False


def _next(file: IO[bytes] | gzip.GzipFile) -> Document:
    start = file.read(4)
    if not 5 <= (size := int.from_bytes(start, "little")) <= _LARGEST_RECORD:
        raise EOFError
    return dict(bson.decode(start + file.read(size - 4), _OPTIONS))
