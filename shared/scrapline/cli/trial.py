"""`try`: scraping once, to see what a scrap gives or what an address holds."""

import re
import shlex
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

import typer

from scrapline.cli import output, session
from scrapline.cli.output import Json, exit_status, say, warn
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hints import Hints
from scrapline.domain.items import Item
from scrapline.domain.limits import TIMEOUT_SECONDS
from scrapline.domain.plurals import count
from scrapline.domain.spec.spec import Spec
from scrapline.domain.spec.summary import what_is_watched
from scrapline.files.folders import SUFFIXES
from scrapline.files.reader import read_keys, read_sources
from scrapline.files.starters import Destination
from scrapline.files.writer import starter, to_yaml
from scrapline.results import ScrapeResult

_ITEMS_SHOWN = 20


def try_(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="FILE|NAME|URL...", show_default=False)
    ] = None,
    tag: Annotated[str | None, typer.Option(help="The stored scraps that have this tag.")] = None,
    save: Annotated[
        str | None,
        typer.Option(metavar="FILE|FOLDER", help="Write a scrap file for each URL."),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option("--as", metavar="product|listing|text", help="With a URL: what the page is."),
    ] = None,
    want: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=VALUE", help="With a URL: a value that the page shows."),
    ] = None,
    repeat: Annotated[
        int | None, typer.Option(min=2, max=20, help="Fetch this many times, and show what moves.")
    ] = None,
    headed: Annotated[bool, typer.Option("--headed", help="Show the browser's window.")] = False,
    remote: Annotated[
        bool, typer.Option("--remote", help="Scrape from the stack's function.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Scrape once and show the result. With a URL, find out what the page holds."""
    targets = list(dict.fromkeys(filter(None, targets or ())))
    if not (targets or tag):
        raise BadInputError("Say what to try: a scrap file, a URL, or a stored scrap's name.")
    is_url = bool(targets) and all(map(_is_url, targets))
    if len(targets) > 1 and not is_url:
        other = next(one for one in targets if not _is_url(one))
        raise BadInputError(f"{quoted(other)} is no URL. Give one file or name, or only URLs.")
    hints = _hints(kind, want or [])
    if hints != Hints() and not is_url:
        raise BadInputError("--as and --want choose selectors for a URL. Give a URL, or drop them.")
    if repeat and (is_url or remote or headed):
        raise BadInputError("--repeat takes a file or a name, without --remote and --headed.")
    if save and not is_url:
        raise BadInputError("--save writes a scrap file for a URL. Give a URL, or drop --save.")
    destination = Destination(save, len(targets)) if save else None
    if is_url:
        specs = [read_keys({"url": target}, "URL")[1] for target in targets]
        scraps = [(spec.host, spec) for spec in specs]
    else:
        scraps = _named_by(next(iter(targets), ""), tag)
    status, its_hints, saved = 0, hints if is_url else None, 0
    for number, (name, spec) in enumerate(scraps, 1):
        file = destination.file_for(spec.url) if destination else None
        name = file.stem if file else name
        if is_url and len(scraps) > 1:
            warn(f"[{number}/{len(scraps)}] {spec.shown_url}")
        if file and file.exists():
            warn(f"{file} has this address already, and stays as it is.")
            continue
        with output.progress(f"Scraping {name}…") as reword:
            if repeat:
                from scrapline.manage.repeats import repeated

                result = repeated(name, spec, session.runtime().secrets, repeat, reword)
            elif headed and not remote:  # a window needs this process's display
                from scrapline.manage.dry_run import dry_run

                secrets = session.runtime().secrets
                result = dry_run(name, spec, secrets, TIMEOUT_SECONDS, hints=its_hints, headed=True)
            else:
                result = session.runtime().dry_run(
                    name, spec, hints=its_hints, where="stack" if remote else "here"
                )
        is_brief = destination is not None and len(scraps) > 1
        _show(result, result.watched or what_is_watched(spec.recipe), is_brief, as_json=as_json)
        status = max(status, exit_status(result))
        if result.spec and result.outcome == "ok" and destination and file:
            destination.save(file, result.spec)
            saved += 1
        elif result.spec and result.outcome == "ok" and not as_json:
            say(f"As a scrap file:\n\n{indent(starter(result.spec), '  ')}")
            say(f"To keep it: {_command(targets[number - 1], hints)} --save NAME.yaml")
    if destination and saved:
        what = f"{count(saved, 'scrap')} of {len(scraps)} in " * destination.is_folder
        them = "them" if saved > 1 else "it"
        next_step = f"To schedule {them}: scrapline apply {shlex.quote(str(destination.path))}"
        output.remark(f"Saved {what}{destination.path}. {next_step}", as_json=as_json)
    raise typer.Exit(status)


def _named_by(target: str, tag: str | None) -> list[tuple[str, Spec]]:
    """A file's scraps; or, if there is no such file, a stored one."""
    path = Path(target)
    if not tag and (path.exists() or path.suffix.lower() in SUFFIXES):
        return [(scrap.name, scrap.spec) for scrap in read_sources([path], for_storing=False)]
    from scrapline.manage.lookup import find_scraps

    return [
        (scrap.name, scrap.spec) for scrap in find_scraps(session.runtime().db, target or None, tag)
    ]


def _hints(kind: str | None, pairs: list[str]) -> Hints:
    wanted: dict[str, str] = {}
    for pair in pairs:
        name, mark, value = pair.partition("=")
        if not mark or name.strip() in wanted:
            problem = f"names {name.strip()} twice" if mark else f"{quoted(pair)} has no ="
            raise BadInputError(f'--want {problem}. Write each field once, as in title="Blue mug".')
        wanted[name.strip()] = value
    return Hints.checked(kind, wanted)


def _command(url: str, hints: Hints) -> str:
    kind = ["--as", hints.kind] if hints.kind else []
    wanted = (
        part for name, value in hints.wanted.items() for part in ("--want", f"{name}={value}")
    )
    return shlex.join(["scrapline", "try", url, *kind, *wanted])


def _is_url(target: str) -> bool:
    if "://" in target:
        return True
    host = target.partition("/")[0]
    looks_like_host = re.fullmatch(
        r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?", host
    ) and not host.lower().endswith(SUFFIXES)
    return bool(looks_like_host) and not Path(host).exists()


def _show(result: ScrapeResult, watched: str, is_brief: bool, *, as_json: bool) -> None:
    name = result.scrap
    if as_json:
        output.json_lines([result])
    elif result.outcome == "ok":
        how = "in the browser" if result.fetched_with == "browser" else "by HTTP"
        found = f"{count(len(result.items), 'item')} from {count(result.pages, 'page')} {how}"
        say(
            f"{name}: {'unsure' if result.sure is False else 'ok'}, {found}."
            + (" The result is partial." if result.partial else "")
        )
        if not is_brief:
            output.items_table(_marked(result), _ITEMS_SHOWN)
        say(watched)
        for number, (rule, positions) in enumerate((result.matches or {}).items(), 1):
            say(f"Rule {number}, {rule}: matches {len(positions):,} of {len(result.items):,}.")
        say()
    if result.error:
        warn(f"{name}: {result.outcome}. {result.error}")
    for warning in result.warnings:
        warn(f"{name}: {warning}")
    if result.moves is not None and not as_json:
        _show_noise(result.moves, result.quiet, is_quieted=bool(result.quieted))
    if result.sure is False and result.alternatives and not as_json:
        say("It can also be read as:\n")
        output.table(["", ""], [(f"  --as {one.kind}", one.summary) for one in result.alternatives])
        say('\nOr name a value that you want, as in --want title="Blue mug".\n')


def _marked(result: ScrapeResult) -> list[Item]:
    """Each item with the numbers of the rules that it matches."""
    if not result.matches or list(result.items[0] if result.items else ()) == ["text"]:
        return result.items
    each = [set(positions) for positions in result.matches.values()]
    return [
        {"(rules)": " ".join(str(n) for n, its in enumerate(each, 1) if position in its)} | item
        for position, item in enumerate(result.items)
    ]


def _show_noise(moves: list[str], keys: dict[str, Any] | None, *, is_quieted: bool) -> None:
    say("\n".join(moves[:_ITEMS_SHOWN]) or "Nothing moved between the fetches.")
    if keys:
        say(
            "\nThis quiets "
            f"{'it' if is_quieted else 'some of it'}:\n\n{indent(to_yaml(keys), '  ')}"
        )
    elif moves:
        say("\nNo key was found that quiets it. Narrow the selectors, or `alerts`.")
