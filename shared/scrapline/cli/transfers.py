"""Commands that bring watches in from other tools, and take a database elsewhere."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from scrapline.cli import output, session
from scrapline.cli.output import Json, remark, wrote
from scrapline.domain.errors import ScrapeError
from scrapline.domain.plurals import count
from scrapline.domain.spec.schedule import parse_every
from scrapline.files.importers import changedetection, urlwatch
from scrapline.files.importers.job import ImportedJob
from scrapline.files.importers.output import write_all
from scrapline.manage import dumps, restores

To = Annotated[Path, typer.Option("--to", help="The folder to write scrap files in.")]

_REFUSALS = {
    "taken": "another scrap has that name, and was kept.",
    "removed": "it was removed here, and applying it brings back its own history.",
}

import_ = typer.Typer(help="Write scrap files for another tool's watches.", no_args_is_help=True)


@import_.command("urlwatch")
def from_urlwatch(
    file: Annotated[Path, typer.Argument(help="The jobs, such as urls.yaml.")],
    to: To,
    every: Annotated[str, typer.Option(help="The schedule, which a job has none of.")] = "hourly",
    as_json: Json = False,
) -> None:
    """From the jobs of urlwatch or webchanges."""
    _import(urlwatch.read_jobs(file, parse_every(every)), file, to, as_json=as_json)
    remark(
        f"Reporters are not among the jobs. To be told, put `notify` in {to / 'defaults.yaml'}.",
        as_json=as_json,
    )


@import_.command("changedetection")
def from_changedetection(
    backup: Annotated[Path, typer.Argument(help="A backup's ZIP, or url-watches.json.")],
    to: To,
    as_json: Json = False,
) -> None:
    """From the watches of changedetection.io."""
    _import(changedetection.read_jobs(backup), backup, to, as_json=as_json)


def dump(
    file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: Json = False
) -> None:
    """Write every scrap with its history to one file. Secrets and logins stay out."""
    runtime = session.runtime()
    with output.progress("Dumping…") as reword:
        report = dumps.dump(
            runtime.db,
            runtime.artifacts,
            runtime.secrets,
            file,
            lambda name: reword(f"Dumping {name}…"),
        )
    if as_json:
        output.json_lines([report])
    for warning in report.warnings:
        output.warn(warning)
    remark(
        f"Dumped {count(report.scraps, 'scrap')} of {runtime.db.label} to {file}.", as_json=as_json
    )
    _ask_for(report.secrets, "Where you restore it, set", as_json=as_json)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `dump` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace scraps of the same name, and the limits.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Put a dump into this database. It can be run again if it is stopped."""
    runtime, done = session.runtime(), list[restores.Restored]()
    with output.progress("Checking the file…") as reword:
        total = restores.checked(file)
        parts = runtime.db, runtime.artifacts, runtime.secrets
        for one in restores.restore(*parts, file, replace=replace):
            done.append(one)
            reword(f"Restoring… {len(done):,} of {total:,}")
    if as_json:
        output.json_lines(done)
    refused = [one for one in done if one.action in _REFUSALS]
    for one in refused:
        output.warn(f"{one.name}: {_REFUSALS[one.action]} For the dump's instead, add --replace.")
    actions = Counter(one.action.replace("present", "already here") for one in done)
    summary = ", ".join(f"{number:,} {action}" for action, number in actions.items())
    wrote(f"{count(total, 'scrap')}: {summary or 'none to restore'}.", as_json=as_json)
    named = {name for one in done if one.action not in _REFUSALS for name in one.secrets}
    _ask_for([name for name in sorted(named) if not _is_set(name)], "Set", as_json=as_json)
    raise typer.Exit(int(bool(refused)))


def _import(jobs: Iterable[ImportedJob], source: Path, folder: Path, *, as_json: bool) -> None:
    with output.progress("Importing…"):
        done = list(write_all(jobs, source, folder))
    if as_json:
        output.json_lines(done)
    for one in () if as_json else done:
        output.say(f"{one.result:<11}  {one.name}" + (f" → {one.file}" if one.file else ""))
        for note in one.notes:
            output.say(f"{'':13}{note}")
    results = Counter(one.result for one in done)
    summary = ", ".join(f"{results[key]:,} {key}" for key in ("exact", "approximate", "skipped"))
    remark(
        f"\n{count(len(done), 'job')}: {summary}. Nothing was fetched or stored.", as_json=as_json
    )
    _ask_for(sorted({name for one in done for name in one.secrets}), "Set", as_json=as_json)
    if results["skipped"] < len(done):
        remark(f"Next: scrapline try {folder}, then scrapline apply {folder}", as_json=as_json)


def _ask_for(secrets: list[str], lead: str, *, as_json: bool) -> None:
    if secrets:
        names = ", ".join(secrets)
        remark(f"{lead} these with `scrapline secret set NAME`: {names}", as_json=as_json)


def _is_set(name: str) -> bool:
    try:
        session.runtime().secrets.get(name)
    except ScrapeError:
        return False
    return True
