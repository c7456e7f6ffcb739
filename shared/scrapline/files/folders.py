"""Finding scrap files and reading their text.

`apply --prune` removes what it no longer finds, so anything that cannot be read is an error.
"""

from collections.abc import Iterator
from pathlib import Path

from scrapline.domain import limits
from scrapline.domain.errors import InvalidScrapError, suggest
from scrapline.files.tree import Line
from scrapline.page.documents.charsets import decode_saved_file

SUFFIXES = (".yaml", ".yml", ".json")
DEFAULTS = ("defaults.yaml", "defaults.yml")


def scrap_files(path: Path) -> list[Path]:
    if not path.exists():
        beside = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        raise Line(str(path)).error(f"There is no such file or folder.{suggest(path.name, beside)}")
    files = sorted(_within(path, set())) if path.is_dir() else [path]
    return [file for file in files if file.name not in DEFAULTS]


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise _unreadable(path, error) from None
    if len(content) > limits.FILE_BYTES:
        raise Line(str(path)).error(
            f"It is over the limit of {limits.FILE_BYTES // limits.MB} MB. Split it."
        )
    text = decode_saved_file(content)
    if not text.strip("\ufeff\0\x1a \t\r\n"):
        raise Line(str(path)).error(
            "It is empty, so there is no scrap here. Restore what it held, or delete it."
        )
    return text


def _within(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, and a folder that several of them lead to is read once."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise _unreadable(folder, error) from None
    for entry in entries:
        is_scrap_file = entry.suffix.lower() in SUFFIXES
        if entry.is_dir():
            yield from _within(entry, seen)
        elif is_scrap_file and entry.is_file():
            yield entry
        elif (is_scrap_file or not entry.suffix) and not entry.exists():
            raise Line(str(entry)).error("This link leads nowhere. Mend it, or delete it.")


def _unreadable(path: Path, error: OSError) -> InvalidScrapError:
    return Line(str(path)).error(f"It cannot be read ({error.strerror}).")
