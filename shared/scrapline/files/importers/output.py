"""Writing imported jobs as scrap files, and saying what became of each."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

from scrapline.disk import PRIVATE, unwritable, write_whole
from scrapline.domain.errors import InvalidScrapError
from scrapline.domain.items import clean
from scrapline.domain.spec.credentials import SecretNames
from scrapline.domain.spec.keys import Trait, keys_of
from scrapline.domain.spec.recipe import Recipe, keys_with
from scrapline.files.importers.credentials import taken_out
from scrapline.files.importers.job import ImportedJob
from scrapline.files.reader import read_text
from scrapline.files.writer import to_yaml

_SCHEDULES = frozenset(keys_with(Trait.SCHEDULE))


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    name: str
    result: Literal["exact", "approximate", "skipped"]
    file: str | None = None
    notes: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)  # that have to be set


def write_all(jobs: Iterable[ImportedJob], source: Path, folder: Path) -> Iterator[Imported]:
    """Nobody can read the new files who could not read `source`, the file of the jobs."""
    jobs = list(jobs)  # first, so that a source that is missing is told of in its reader's words
    mode = _mode_of(source)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from None
    names: set[str] = set()
    stems, secret_names = {"defaults"}, SecretNames()
    for job in jobs:
        name = _unused(_printable(job.name), " ", names)
        if job.refusal or "url" not in job.keys:
            notes = [job.refusal] if job.refusal else job.differences
            yield Imported(name=name, result="skipped", notes=notes)
            continue
        stem = _unused("-".join(re.findall(r"[^\W_]+", name.lower()))[:60] or "job", "-", stems)
        yield _write(job, name, folder / f"{stem}.yaml", secret_names, mode)


def _mode_of(source: Path) -> int:
    """A file in a folder that others cannot enter is private, whatever its own mode."""
    is_shut_in = any(not folder.stat().st_mode & 0o011 for folder in source.resolve().parents)
    return PRIVATE if is_shut_in else PRIVATE | (source.stat().st_mode & 0o066)


def _write(
    job: ImportedJob, name: str, path: Path, secret_names: SecretNames, mode: int
) -> Imported:
    keys, needed = taken_out(secret_names, path.stem, job.keys)
    try:
        keys = _acceptable(job, {"name": name} | {k: keys[k] for k in keys_of(Recipe) if k in keys})
        needed = {n: what for n, what in needed.items() if f"${{secret:{n}}}" in str(keys)}
        notes = [*job.differences, *(f"Set the secret {n} to {it}." for n, it in needed.items())]
        if not job.is_whole:
            notes.append("It has no schedule. Check it with `scrapline try`, and then set `every`.")
            keys = {key: value for key, value in keys.items() if key not in _SCHEDULES}
        text = "".join(f"# {_printable(note)}\n" for note in notes) + to_yaml(clean(keys))
        if not keys.keys() & _SCHEDULES:
            text += "every: null  # and not the schedule of defaults.yaml\n"
        write_whole(path, text.encode(), mode=mode, is_new=True)
    except InvalidScrapError as error:
        return Imported(name=name, result="skipped", notes=[p.message for p in error.problems])
    except FileExistsError:
        refusal = f"{path} already exists, and was left alone. Move it away, or use another folder."
        return Imported(name=name, result="skipped", notes=[refusal])
    return Imported(
        name=name,
        result="approximate" if job.differences else "exact",
        file=str(path),
        notes=notes,
        secrets=list(needed),
    )


def _acceptable(job: ImportedJob, keys: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that a scrap cannot have. Raises InvalidScrapError for a bad address."""

    def checked(some: dict[str, Any]) -> dict[str, Any]:
        read_text(to_yaml(clean(some)), "job")
        return some

    with suppress(InvalidScrapError):
        return checked(keys)
    kept = checked({key: keys[key] for key in ("name", "url")})
    for key, value in keys.items():
        try:
            kept = checked(kept | {key: value})
        except InvalidScrapError as error:
            job.lacks(f"`{key}` is left out. {error.problems[0].message}")
    return kept


def _unused(wanted: str, joint: str, taken: set[str]) -> str:
    numbered = (f"{wanted}{joint}{n}" if n > 1 else wanted for n in count(1))
    taken.add(name := next(one for one in numbered if one not in taken))
    return name


def _printable(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split()) or "job"
