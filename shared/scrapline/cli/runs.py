"""Commands that run scraps, and the dashboard."""

import logging
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Annotated

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.logs import logging_in_the_background
from scrapline.cli.output import Json, exit_status, say, warn, wrote
from scrapline.cli.selection import Name, Tag
from scrapline.domain.alerts.sentences import movement
from scrapline.domain.diff.excerpts import gist
from scrapline.domain.diff.passages import passages
from scrapline.domain.durations import parse_duration
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.domain.items import show
from scrapline.domain.plurals import count
from scrapline.local import dashboard_token
from scrapline.local.service import is_the_service
from scrapline.manage.events import read_partition
from scrapline.manage.evidence import evidence_files
from scrapline.manage.lookup import find_run
from scrapline.manage.overlap import overlapped
from scrapline.results import ChangeInfo, RunInfo
from scrapline.results.as_json import to_json
from scrapline.runtime import Runtime
from scrapline.scheduler import Ticker, tick_once

_CHANGES_SHOWN = 50
_ENDINGS = {
    "retry": "It will be retried.",
    "dead": "Its fire is dead.",
    "done": "Its fire is over.",
}

_log = logging.getLogger(__name__)

Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help=f"The dashboard's port ({dashboard_token.PORT})."),
]
NoUi = Annotated[bool, typer.Option("--no-ui", help="Do not serve the dashboard.")]
Place = Annotated[str | None, typer.Option(help="Run the scraps of this place, on this machine.")]
Host = Annotated[
    str, typer.Option(help="The address to bind. Beyond loopback, set SCRAPLINE_UI_TOKEN.")
]


def run(
    name: Name = None,
    tag: Tag = None,
    queue: Annotated[bool, typer.Option("--queue", help="Ask the next tick to run it.")] = False,
    remote: Annotated[
        bool, typer.Option("--remote", help="Run it in the stack's function.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a stored scrap now. Its schedule does not move."""
    client = session.client()
    if queue:
        queued = list(overlapped(client.queue, selection.names(name, tag)))
        if as_json:
            output.json_lines(to_json(one) | {"scrap": one.name, "queued": True} for one in queued)
        wrote(
            f"The next tick will run {selection.described([one.name for one in queued])}.",
            as_json=as_json,
        )
        return
    # The result is shown below, so its log line would repeat it.
    logging.getLogger("scrapline.engine.finish").setLevel(logging.ERROR)
    if selection.is_several(name, tag) or name is None:
        with closing(session.runtime().pool):
            runs = session.runtime().run_each(name, tag, remote=remote)
            raise typer.Exit(_run_several(runs, as_json=as_json))
    with output.progress(f"Running {name} on AWS…" if remote else f"Running {name}…"):
        done = client.run(name, remote=remote)
    if as_json:
        output.json_lines([done])
    _show_run(done, as_json=as_json)
    raise typer.Exit(exit_status(done))


def tick(
    partition: Annotated[
        tuple[int, int], typer.Option(metavar="I N", help="Claim only share I of N.")
    ] = (0, 1),
    as_json: Json = False,
) -> None:
    """Tick once: run what is due, wait for it, and send the alerts."""
    share = read_partition({"partition": partition})
    with output.progress("Ticking…"), closing(session.runtime().pool):
        report = tick_once(session.runtime(), share)
    if as_json:
        output.json_lines([report])
    text = f"Started {count(report.claimed, 'run')}." if report.claimed else "No scrap was started."
    if report.backlog_seconds:
        text += " More are due and waiting for a slot."
    wrote(text, as_json=as_json)


def up(
    interval: Annotated[str, typer.Option(help="The time between ticks.")] = "5s",
    port: Port = None,
    host: Host = "127.0.0.1",
    no_ui: NoUi = False,
    place: Place = None,
) -> None:
    """Tick until stopped, and serve the dashboard."""
    seconds = parse_duration(interval).total_seconds()
    if not 0.1 <= seconds <= 300:
        raise BadInputError("--interval must be from 100ms to 5m.")
    if place is not None:
        from scrapline.files.forms import check_place

        place = check_place(place)
    runtime, serving = Runtime(session.settings()), f" for the place {place}" if place else ""
    say(f"Ticking every {interval}{serving}, writing to {runtime.db.label}. Ctrl-C stops.")
    with ExitStack() as running:
        running.enter_context(logging_in_the_background())
        checks = [] if no_ui else [serve_dashboard(running, runtime, host, port)]
        checks.append(running.enter_context(closing(Ticker(runtime, seconds, place))).check)
        wait_for_interrupt(*checks)
        _log.info("Stopping once the live runs have finished. Ctrl-C again kills them.")


def ui(port: Port = None, host: Host = "127.0.0.1") -> None:
    """Serve the dashboard and its JSON API."""
    with ExitStack() as running:
        running.enter_context(logging_in_the_background())
        wait_for_interrupt(serve_dashboard(running, Runtime(session.settings()), host, port))


def serve_dashboard(
    running: ExitStack, runtime: Runtime, host: str, port: int | None
) -> Callable[[], None]:
    """Returns a check that raises once it has stopped."""
    from scrapline.web.server import Server, listen

    try:
        listener = listen(host, dashboard_token.PORT if port is None else port)
    except UnavailableError:
        if port is not None:
            raise
        listener = listen(host, 0)  # nobody asked for the usual port, and it is taken
    running.callback(runtime.pool.close)
    server = running.enter_context(closing(Server(runtime, listener)))
    home, lead = runtime.settings.home, f"Dashboard for {runtime.connection.label}"
    if is_the_service():  # whose output is a log, which others may read
        dashboard_token.keep_service_link(home, server.address)
        say(f"{lead}: {server.address}. `scrapline service status` gives a link that signs in.")
    else:
        say(f"{lead}: {dashboard_token.link(home, server.address)}")
    return server.check


def wait_for_interrupt(*checks: Callable[[], None]) -> None:
    """Each check is made every second, so that the command ends if any part of it has."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
            for check in checks:
                check()


def _run_several(runs: Iterator[RunInfo], *, as_json: bool) -> int:
    """Returns the exit status."""
    done: list[RunInfo] = []
    with output.progress("Running…") as reword:
        for run in runs:
            done.append(run)
            reword(f"Running… {len(done):,} done")
    if as_json:
        output.json_lines(done)
    elif news := sorted(
        (run for run in done if run.error or run.changes), key=lambda run: run.scrap
    ):
        rows = [
            (run.scrap, run.outcome, run.error or count(len(run.changes), "change")) for run in news
        ]
        output.table(["", "", ""], rows)
    outcomes = Counter(run.outcome for run in done)
    summary = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items())
    wrote(f"{count(len(done), 'run')}: {summary}.", as_json=as_json)
    return max(map(exit_status, done))


def _show_run(run: RunInfo, *, as_json: bool) -> None:
    if run.error:
        warn(f"{run.scrap}: {run.outcome}. {run.error}")
    for warning in run.warnings:
        warn(warning)
    if run.evidence:
        runtime = session.runtime()
        for file in evidence_files(find_run(runtime.db, run.run_id)):
            warn(f"Evidence: {runtime.artifacts.locate(file)}")
    if run.changes and not as_json:
        output.table(["", "", "", ""], [_change_row(run, c) for c in run.changes[:_CHANGES_SHOWN]])
    ending = _ENDINGS[run.verdict]
    if run.outcome == "ok":
        found = f"{count(run.item_count, 'item')}, {count(len(run.changes), 'change')}"
        ending = f"{run.scrap}: ok, {found}."
    sent = sum(one.state == "sent" for one in run.deliveries)
    ending += f" Sent {count(sent, 'message')}." * bool(sent)
    if waiting := len(run.deliveries) - sent:
        ending += f" {count(waiting, 'message')} yet to go; `scrapline why` follows that."
    wrote(ending, as_json=as_json)


def _change_row(run: RunInfo, change: ChangeInfo) -> tuple[object, ...]:
    moved = "" if change.field is None else movement(change.old, change.new)[:200]
    if change.passages is not None:
        moved = gist(passages(change.old, change.new))
    return change.kind, show(change.key or run.scrap), change.field, moved
