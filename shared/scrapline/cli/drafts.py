"""Commands for writing a scrap. None of them writes to a database."""

import json
import re
import shlex
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

import typer

from scrapline.cli import output, session
from scrapline.cli.output import Json, Paths, exit_status, say, warn
from scrapline.disk import write_whole
from scrapline.domain.durations import relative, roughly
from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hints import Hints
from scrapline.domain.items import Item
from scrapline.domain.limits import TIMEOUT_SECONDS
from scrapline.domain.plurals import count
from scrapline.domain.spec.schedule import Schedule, parse_every, parse_time
from scrapline.domain.spec.spec import Spec
from scrapline.files.folders import SUFFIXES
from scrapline.files.model import json_schema
from scrapline.files.reader import read_keys, read_sources
from scrapline.files.writer import starter, to_yaml
from scrapline.results import ScrapeResult

_ITEMS_SHOWN = 20


def try_(
    target: Annotated[str, typer.Argument(metavar="FILE|URL|NAME", show_default=False)] = "",
    tag: Annotated[str | None, typer.Option(help="The stored scraps that have this tag.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="With a URL: write a scrap file for it.")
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
    if not (target or tag):
        raise BadInputError("Say what to try: a scrap file, a URL, or a stored scrap's name.")
    is_url = _is_url(target)
    hints = _hints(kind, want or [])
    if hints != Hints() and not is_url:
        raise BadInputError("--as and --want choose selectors for a URL. Give a URL, or drop them.")
    if repeat and (is_url or remote or headed):
        raise BadInputError("--repeat takes a file or a name, without --remote and --headed.")
    if save and not is_url:
        raise BadInputError("--save writes a scrap file for a URL. Give a URL, or drop --save.")
    if save and (save.exists() or not save.parent.is_dir()):
        raise BadInputError(
            f"{save} {'already exists' if save.exists() else 'has no folder'}. Choose another path."
        )
    if save and save.stem == "defaults":
        raise BadInputError(
            f"{save.name} is merged under every scrap in its folder. Choose another name."
        )
    if is_url:
        spec = read_keys({"url": target}, "URL")[1]
        scraps = [(save.stem if save else spec.host, spec)]
    else:
        scraps = _named_by(target, tag)
    status, its_hints = 0, hints if is_url else None
    for name, spec in scraps:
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
        _show(result, as_json=as_json)
        status = max(status, exit_status(result))
        if result.spec and result.outcome == "ok":
            _offer_file(starter(result.spec), _command(target, hints), save, as_json=as_json)
    raise typer.Exit(status)


def check(paths: Paths, as_json: Json = False) -> None:
    """Validate scrap files, and show when each would fire."""
    now, scraps = datetime.now(UTC), read_sources(paths)
    fires = {scrap.name: list(islice(scrap.spec.schedule.upcoming(now), 3)) for scrap in scraps}
    for scrap in scraps:
        if scrap.spec.schedule.at and not fires[scrap.name]:
            warn(
                f"{scrap.place}: `at` is in the past. "
                "`apply` refuses that, unless it is already stored."
            )
    if as_json:
        output.json_lines(
            {
                "name": s.name,
                "next": [_iso(fire, s.spec.schedule) for fire in fires[s.name]],
                "spec": s.spec.keys,
            }
            for s in scraps
        )
        return
    rows = []
    for scrap in scraps:
        schedule = scrap.spec.schedule
        offset = schedule.offset(scrap.name)
        times = ", ".join(
            f"{fire.astimezone(schedule.zone):%a %d %b %H:%M}" for fire in fires[scrap.name]
        )
        rows.append(
            (
                scrap.name,
                f"{times} {schedule.zone.key}" if times else "on request",
                f"+{roughly(offset)}" if offset else "",
            )
        )
    output.table(["Scrap", "Next fires", "Jitter"], rows)
    say(f"{count(len(scraps), 'scrap')}, no problems.")


def next_(
    name: Annotated[str | None, typer.Argument(help="A stored scrap's name, or a glob.")] = None,
    tag: Annotated[str | None, typer.Option(help="The stored scraps that have this tag.")] = None,
    cron: Annotated[str | None, typer.Option(help="A cron expression.")] = None,
    every: Annotated[str | None, typer.Option(help="A preset or a duration.")] = None,
    timezone: Annotated[str, typer.Option(help="An IANA zone.")] = "UTC",
    start: Annotated[
        str | None, typer.Option("--from", help="An ISO 8601 time; now by default.")
    ] = None,
    number: Annotated[
        int, typer.Option("--count", min=1, max=10_000, help="How many to show.")
    ] = 5,
    as_json: Json = False,
) -> None:
    """Show a schedule's next fires, before jitter."""
    if sum(given is not None for given in (name or tag, cron, every)) != 1:
        raise BadInputError("Give one of a scrap's name, --cron and --every.")
    schedules: dict[str | None, Schedule]
    if name or tag:
        from scrapline.manage.lookup import find_scraps, is_several

        db = session.runtime().db
        named = is_several(db, name, tag)
        schedules = {s.name if named else None: s.spec.schedule for s in find_scraps(db, name, tag)}
    else:
        keys = {"every": parse_every(every)} if every is not None else {"cron": cron or " "}
        schedules = {None: Schedule.from_keys(keys | {"timezone": timezone})}
    now = datetime.now(UTC)
    try:
        fires = [
            (scrap, fire.astimezone(one.zone))
            for scrap, one in schedules.items()
            for fire in islice(one.upcoming(parse_time(start, one.zone) if start else now), number)
        ]
    except OverflowError:
        raise BadInputError("Those fires run past the year 9999. Ask for fewer.") from None
    if as_json:
        output.json_lines(
            {"at": at.isoformat()} | ({"scrap": scrap} if scrap else {}) for scrap, at in fires
        )
    elif fires:
        rows = [
            (*filter(None, [scrap]), f"{at:%a}", at.isoformat(), relative(at - now))
            for scrap, at in fires
        ]
        output.table([""] * len(rows[0]), rows)
    else:
        say("It has no fires to come; it runs only on request.")


def schema() -> None:
    """Print the JSON Schema of a scrap file, for editors."""
    say(json.dumps(json_schema(), indent=2))


def _iso(fire: datetime, schedule: Schedule) -> str:
    return fire.astimezone(schedule.zone).isoformat()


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


def _show(result: ScrapeResult, *, as_json: bool) -> None:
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
        output.items_table(_marked(result), _ITEMS_SHOWN)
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


def _offer_file(text: str, command: str, save: Path | None, *, as_json: bool) -> None:
    if save:
        write_whole(save, text.encode(), is_new=True)
        next_step = f"To schedule it: scrapline apply {shlex.quote(str(save))}"
        output.remark(f"Saved {save}. {next_step}", as_json=as_json)
    elif not as_json:
        say(f"As a scrap file:\n\n{indent(text, '  ')}")
        say(f"To keep it: {command} --save NAME.yaml")
