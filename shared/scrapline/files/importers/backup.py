"""Reading what changedetection.io keeps: a backup, or the older url-watches.json."""

import json
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from scrapline.domain.errors import BadInputError
from scrapline.domain.limits import MB

Settings = dict[str, Any]

_LARGEST_JSON, _ALL_JSON = 64 * MB, 256 * MB
_WANTED = re.compile(
    r"(?:.*/)?(?:(changedetection|url-watches)|([^/]+)/(watch|tag|restock_diff))\.json"
)
_CURE = "Give a ZIP from changedetection.io's Backups page, or its url-watches.json."


@dataclass(frozen=True, slots=True, kw_only=True)
class Backup:
    settings: Settings
    watches: list[Settings | None]  # None for one that cannot be read
    tags: dict[str, Settings]  # by id
    has_header_files: bool = False


def read_backup(path: Path) -> Backup:
    try:
        with path.open("rb") as file:
            if file.read(2) == b"PK":
                return _from_zip(file, path)
            file.seek(0)
            return _from_one_file(_json(file, path.name))
    except OSError as error:
        raise BadInputError(f"{path} cannot be read: {error.strerror or error}. {_CURE}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError):
        raise BadInputError(f"{path} is damaged, cut short or encrypted. {_CURE}") from None


def _from_zip(file: IO[bytes], path: Path) -> Backup:
    """Only its settings are read, into memory. Its snapshots are never opened."""
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        members = [found for found in map(_WANTED.fullmatch, names) if found]
        # What a member declares is also all that zipfile will give of it.
        if sum(archive.getinfo(found[0]).file_size for found in members) > _ALL_JSON:
            raise BadInputError(
                f"The settings in {path} are over the limit of {_ALL_JSON // MB} MB."
            )
        read: dict[str, dict[str | None, Any]] = {}
        for found in members:
            with archive.open(found[0]) as member:
                read.setdefault(found[1] or found[3], {})[found[2]] = _json(member, found[0])
    has_header_files = any(re.search(r"(^|/)headers[^/]*\.txt$", name) for name in names)
    if "watch" not in read:
        return _from_one_file(read.get("url-watches", {}).get(None))
    settings = _group(read.get("changedetection", {}).get(None) or {}, "settings")
    prices = read.get("restock_diff", {})
    return Backup(
        settings=settings,
        watches=[watch and watch | (prices.get(key) or {}) for key, watch in read["watch"].items()],
        tags=_tags_in(settings)
        | {str(key): tag for key, tag in read.get("tag", {}).items() if tag},
        has_header_files=has_header_files,
    )


def _from_one_file(stored: Settings | None) -> Backup:
    if not (stored and isinstance(stored.get("watching"), dict) and stored["watching"]):
        raise BadInputError(f"There are no watches in it. {_CURE}")
    settings = _group(stored, "settings")
    watches = [one if isinstance(one, dict) else None for one in stored["watching"].values()]
    return Backup(settings=settings, watches=watches, tags=_tags_in(settings))


def _tags_in(settings: Settings) -> dict[str, Settings]:
    return dict(_group(_group(settings, "application"), "tags"))


def _group(within: Settings, key: str) -> Settings:
    if not isinstance(group := within.get(key) or {}, dict):
        raise BadInputError(f"Its `{key}` is not a set of keys and values. {_CURE}")
    return group


def _json(file: IO[bytes], name: str) -> Settings | None:
    if len(content := file.read(_LARGEST_JSON + 1)) > _LARGEST_JSON:
        raise BadInputError(f"{name} is over the limit of {_LARGEST_JSON // MB} MB. {_CURE}")
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
