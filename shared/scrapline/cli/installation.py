"""Commands for setting up and looking after an installation."""

import getpass
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, say
from scrapline.cli.selection import Name, Tag
from scrapline.domain.checks import Check
from scrapline.domain.errors import (
    BadInputError,
    ScrapeError,
    ScraplineError,
    UnavailableError,
    quoted,
)
from scrapline.domain.plurals import count
from scrapline.domain.spec.placeholders import SECRET_NAME
from scrapline.local import install
from scrapline.local.database import EmbeddedDatabase
from scrapline.manage.cost import Sizing, estimate
from scrapline.manage.health import check_channels, check_database
from scrapline.manage.lookup import find_scraps
from scrapline.runtime import Runtime

secret = typer.Typer(help="Store secrets.", no_args_is_help=True)
notify = typer.Typer(help="Try a scrap's channels.", no_args_is_help=True)
db = typer.Typer(help="Control the local database.", no_args_is_help=True)


def setup() -> None:
    """Get MongoDB and a browser, if they are missing."""
    with output.progress("Getting MongoDB…"):
        mongod = install.mongod()
    with output.progress("Getting a browser…"):
        try:
            version = install.browser()
        except ScrapeError as error:
            raise UnavailableError(str(error)) from None
    say(f"Ready: Chromium {version}, and MongoDB at {mongod}.")


def doctor(as_json: Json = False) -> None:
    """Check everything that Scrapline needs, and say how to mend what is wrong."""
    _report(_checks(session.runtime()), "Checking…", as_json=as_json)


def cost(
    memory: Annotated[
        int | None, typer.Option(min=128, max=10240, help="The scrape function's MB.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Estimate a month on AWS and Atlas, from the stored scraps and their runs."""
    runtime = session.runtime()
    sizing = runtime.stack.sizing if runtime.stack else Sizing()
    sizing = replace(sizing, memory_mb=memory or sizing.memory_mb)
    found = estimate(runtime.db, sizing)
    if as_json:
        output.json_lines([found])
        return
    usage = (
        f"{found.runs - found.light_runs:,} runs at {sizing.memory_mb} MB and "
        f"{found.light_runs:,} at {sizing.light_memory_mb} MB, {found.cold_starts:,} of them cold, "
        "and "
        f"{found.ticks:,} ticks: {found.gb_seconds:,} GB-s ({found.tick_gb_seconds:,} for ticks)"
    )
    rows = [
        (
            "Lambda",
            found.lambda_usd_after_free_tier,
            f"{usage}, or ${found.lambda_usd:.2f} without the free tier",
        ),
        ("Storage, logs", found.storage_and_logs_usd, "the image, snapshots in S3, and log lines"),
        ("Secrets", found.secrets_usd, "KMS, at most: each read from SSM is a request"),
        (
            "Monitoring",
            found.monitoring_usd_after_free_tier,
            f"metrics and alarms, or ${found.monitoring_usd:.2f} without the free tier",
        ),
        (
            "Atlas",
            found.atlas_usd,
            f"{found.atlas_tier}, for these runs and {found.database_mb:,} MB once history is full",
        ),
        (
            "A month",
            found.total_usd,
            f"for {count(found.scraps, 'active scrap')}, at US East list prices",
        ),
    ]
    output.table(["", "", ""], [(what, f"${usd:,.2f}", how) for what, usd, how in rows])
    if found.unmeasured:
        say(f"Taken to last 2 s, having no recent run: {count(found.unmeasured, 'scrap')}.")


@secret.command("set")
def set_secret(name: Annotated[str, typer.Argument(help="As in ${secret:NAME}.")]) -> None:
    """Store a secret, typed at a prompt or piped in."""
    if not SECRET_NAME.fullmatch(name):
        raise BadInputError(
            f"{quoted(name.partition('=')[0])} cannot name a secret. "
            "Give only a name, of letters, digits and _."
        )
    secrets = session.runtime().secrets
    value = getpass.getpass(f"Value of {name}: ") if sys.stdin.isatty() else sys.stdin.read()
    if not (value := value.removeprefix("\ufeff").rstrip("\r\n")):
        raise BadInputError(
            "The value is empty, so nothing was stored. Type it at the prompt, or pipe it in."
        )
    say(f"Stored {name} in {secrets.put(name, value)}.")


@notify.command("test")
def try_channels(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Send a test message to each of a scrap's channels."""
    runtime = session.runtime()
    selection.require(name, tag)
    _report(
        check_channels(runtime.db, find_scraps(runtime.db, name, tag), runtime.secrets),
        "Sending…",
        as_json=as_json,
    )


@db.command("stop")
def stop_database() -> None:
    """Stop the local database. Its data stays, and the next command starts it again."""
    embedded = EmbeddedDatabase(session.settings().home)
    with output.progress("Stopping…"):
        stopped = embedded.stop()
    say(f"Stopped {embedded.label}." if stopped else "The local database is not running.")


def _checks(runtime: Runtime) -> Iterator[Check]:
    database = None
    try:
        # Only a stack's database is left as it is found, since the others upgrade on first use.
        database = runtime.connection
        if not runtime.stack:
            with suppress(ScraplineError):  # the checks say why
                database = runtime.db
        yield from check_database(database, runtime.secrets, runtime.longest_run)
    except ScraplineError as error:
        yield Check("database", False, str(error))
    if not runtime.stack:
        from scrapline.manage.self_test import check_browser

        yield check_browser()
    else:
        from scrapline.aws.doctor import check_stack

        yield from check_stack(runtime.stack, database)


def _report(checks: Iterable[Check], doing: str, *, as_json: bool) -> None:
    done = []
    with output.progress(doing) as show:
        for check in checks:
            done.append(check)
            show(f"{doing} {len(done)} done, the last being {check.check}.")
    if as_json:
        output.json_lines(done)
    else:
        output.table(["", "", ""], [("ok" if c.ok else "failed", c.check, c.detail) for c in done])
    raise typer.Exit(int(not all(check.ok for check in done)))
