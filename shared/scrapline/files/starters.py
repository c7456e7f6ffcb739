"""Saving what `try URL` proposes: to one file, or to a file for each address in a folder."""

import os
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapline.disk import write_whole
from scrapline.domain.errors import BadInputError
from scrapline.files.folders import SUFFIXES
from scrapline.files.reader import read_defaults
from scrapline.files.writer import starter, to_yaml


class Destination:
    def __init__(self, path: str | os.PathLike[str], addresses: int = 1) -> None:
        """Raises BadInputError now, before anything is fetched, if it could not be written."""
        self.path = path_ = Path(path)
        self.is_folder = addresses > 1 or path_.is_dir() or os.fspath(path).endswith("/")
        if self.is_folder and not path_.is_dir() and path_.suffix.lower() in SUFFIXES:
            raise BadInputError(f"Each address gets a file, so give a folder, and not {path_}.")
        if path_.exists() and not path_.is_dir():
            raise BadInputError(f"{path_} already exists. Choose another path.")
        if not path_.parent.is_dir():
            raise BadInputError(f"{path_} has no folder. Choose another path.")
        if path_.stem == "defaults" and not self.is_folder:
            raise BadInputError(
                f"{path_.name} is merged under every scrap in its folder. Choose another name."
            )
        defaults = read_defaults(path_ if self.is_folder else path_.parent)
        self._defaults = defaults.value if defaults else {}

    def file_for(self, url: str) -> Path:
        """In a folder: a name that is free, or else the file that has this address already."""
        if not self.is_folder:
            return self.path
        stem = name_for(url)
        for number in count(1):
            name = f"{stem}-{number}" if number > 1 else stem
            taken = [file for s in SUFFIXES if (file := self.path / f"{name}{s}").exists()]
            if not taken or to_yaml({"url": url}) in taken[0].read_text(errors="replace"):
                break
        return taken[0] if taken else self.path / f"{name}.yaml"

    def save(self, file: Path, keys: Mapping[str, Any]) -> None:
        try:
            file.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise BadInputError(f"{file.parent} cannot be made ({error.strerror}).") from None
        write_whole(file, starter(keys, defaults=self._defaults).encode(), is_new=True)


def name_for(url: str) -> str:
    """Its site and the last words of its path: `shop-example-com-blue-mug`."""
    parts = urlsplit(url)
    site = (parts.hostname or "").removeprefix("www.")
    return "-".join(re.findall(r"\w+", f"{site} {last_words_of(url)}")).lower()[:80]


def last_words_of(url: str) -> str:
    last = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].partition(".")[0]
    return "-".join(re.findall(r"[\w-]+", last))[:60]
