"""Writing imported jobs as scrap files, and saying what became of each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.items import clean
from scrapline.domain.spec.keys import keys_of
from scrapline.domain.spec.recipe import Recipe
from scrapline.files.importers.credentials import Credentials
from scrapline.files.importers.job import Job
from scrapline.files.reader import read_text
from scrapline.files.writer import to_yaml


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    name: str
    result: Literal["exact", "approximate", "skipped"]
    file: str | None = None
    notes: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)  # that have to be set


def write_all(jobs: Iterable[Job], folder: Path) -> Iterator[Imported]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"{folder} cannot be made a folder: {error.strerror}.") from None
    names: set[str] = set()
    stems, credentials = {"defaults"}, Credentials()
    for job in jobs:
        name = _unused(_printable(job.name), " ", names)
        if job.refusal:
            yield Imported(name=name, result="skipped", notes=[job.refusal])
            continue
        stem = _unused("-".join(re.findall(r"[^\W_]+", name.lower()))[:60] or "job", "-", stems)
        yield _write(job, name, folder / f"{stem}.yaml", credentials)


def _write(job: Job, name: str, path: Path, credentials: Credentials) -> Imported:
    keys, needed = credentials.taken_out(path.stem, job.keys)
    notes = [*job.differences, *(f"Set the secret {n} to {what}." for n, what in needed.items())]
    comments = "".join(f"# {_printable(note)}\n" for note in notes)
    text = comments + to_yaml(
        clean({"name": name} | {k: keys[k] for k in keys_of(Recipe) if k in keys})
    )
    try:
        read_text(text, path.name)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except InvalidScrapError as error:
        return Imported(name=name, result="skipped", notes=[p.message for p in error.problems])
    except FileExistsError:
        refusal = f"{path} already exists, and was left alone. Move it away, or use another folder."
        return Imported(name=name, result="skipped", notes=[refusal])
    except OSError as error:
        raise BadInputError(f"{path} cannot be written: {error.strerror}.") from None
    return Imported(
        name=name,
        result="approximate" if job.differences else "exact",
        file=str(path),
        notes=notes,
        secrets=list(needed),
    )


def _unused(wanted: str, joint: str, taken: set[str]) -> str:
    numbered = (f"{wanted}{joint}{n}" if n > 1 else wanted for n in count(1))
    taken.add(name := next(one for one in numbered if one not in taken))
    return name


def _printable(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split()) or "job"
