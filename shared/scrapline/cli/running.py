"""Commands that run scraps, and the dashboard."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from typing import Annotated, Any

import typer

from scrapline.cli import output
from scrapline.cli.logs import logging_in_the_background
from scrapline.cli.output import Json, Name, exit_status, say, warn, wrote
from scrapline.domain.alerts.wording import movement
from scrapline.domain.counting import count
from scrapline.domain.durations import parse_duration
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.domain.items import show
from scrapline.domain.limits import TIMEOUT_SECONDS
from scrapline.engine import tick as engine
from scrapline.engine.events import read_partition
from scrapline.local.pool import WorkerPool
from scrapline.local.runtime import Runtime
from scrapline.local.scheduler import Ticker, tick_and_wait
from scrapline.manage import control

DASHBOARD_PORT = 8320
_ENDINGS = {
    "retry": "It will be retried.",
    "dead": "Its fire is dead.",
    "done": "Its fire is over.",
}

_log = logging.getLogger(__name__)

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help=f"The dashboard's port ({DASHBOARD_PORT}).")
]
Host = Annotated[
    str, typer.Option(help="The address to bind. Beyond loopback, set SCRAPLINE_UI_TOKEN.")
]


def run(
    name: Name,
    queue: Annotated[bool, typer.Option("--queue", help="Ask the next tick to run it.")] = False,
    remote: Annotated[
        bool, typer.Option("--remote", help="Run it in the stack's function.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a stored scrap now. Its schedule does not move."""
    runtime = Runtime()
    if queue:
        scrap = control.queue_run(runtime.db, name)
        output.json_lines([scrap.to_json() | {"scrap": name, "queued": True}] * as_json)
        wrote(runtime.db.label, f"The next tick will run {name}.", as_json=as_json)
        return
    # The result is shown below, so its log line would repeat it.
    logging.getLogger("scrapline.engine.finish").setLevel(logging.ERROR)
    if remote:
        with output.progress(f"Running {name} on AWS…"):
            answer = runtime.functions.call_scrape({"scrap": name})
    else:
        worker = runtime.worker()
        with output.progress(f"Running {name}…"):
            answer = worker.run_now(name, 2 * TIMEOUT_SECONDS).to_json()
    output.json_lines([answer] * as_json)
    _show_run(runtime, answer, as_json=as_json)
    raise typer.Exit(exit_status(answer))


def tick(
    partition: Annotated[
        tuple[int, int], typer.Option(metavar="I N", help="Claim only share I of N.")
    ] = (0, 1),
    as_json: Json = False,
) -> None:
    """Tick once: run what is due, wait for it, and send the alerts."""
    runtime, share = Runtime(), read_partition({"partition": partition})
    db = runtime.db
    with output.progress("Ticking…"), closing(WorkerPool()) as pool:
        report = (
            engine.tick(db, runtime.functions, partition=share)
            if runtime.stack
            else tick_and_wait(db, pool, share)
        )
    output.json_lines([asdict(report)] * as_json)
    text = f"Started {count(report.claimed, 'run')}." if report.claimed else "No scrap was started."
    if report.backlog_seconds:
        text += " More are due and waiting for a slot."
    wrote(db.label, text, as_json=as_json)


def up(
    interval: Annotated[str, typer.Option(help="The time between ticks.")] = "5s",
    port: Port = None,
    host: Host = "127.0.0.1",
    no_ui: Annotated[bool, typer.Option("--no-ui", help="Do not serve the dashboard.")] = False,
) -> None:
    """Tick until stopped, and serve the dashboard."""
    seconds = parse_duration(interval).total_seconds()
    if not 0.1 <= seconds <= 300:
        raise BadInputError("--interval must be from 100ms to 5m.")
    runtime = Runtime()
    say(f"Ticking every {interval}, writing to {runtime.db.label}. Ctrl-C stops.")
    with ExitStack() as running:
        running.enter_context(logging_in_the_background())
        checks = [] if no_ui else [serve_dashboard(running, runtime, host, port)]
        checks.append(running.enter_context(closing(Ticker(runtime, seconds))).check)
        wait_for_interrupt(*checks)
        _log.info("Stopping once the live runs have finished. Ctrl-C again kills them.")


def ui(port: Port = None, host: Host = "127.0.0.1") -> None:
    """Serve the dashboard and its JSON API."""
    with ExitStack() as running:
        running.enter_context(logging_in_the_background())
        wait_for_interrupt(serve_dashboard(running, Runtime(), host, port))


def serve_dashboard(
    running: ExitStack, runtime: Runtime, host: str, port: int | None
) -> Callable[[], None]:
    """Returns a check that raises once it has stopped."""
    from scrapline.web.server import Server, listen
    from scrapline.web.services import Services

    try:
        listener = listen(host, DASHBOARD_PORT if port is None else port)
    except UnavailableError:
        if port is not None:
            raise
        listener = listen(host, 0)  # nobody asked for the usual port, and it is taken
    pool = running.enter_context(closing(WorkerPool()))
    services = Services(
        runtime.connection,
        runtime.artifacts,
        lambda event, seconds: pool.call("scrape", event, seconds),
    )
    server = running.enter_context(closing(Server(services, listener)))
    say(f"Dashboard for {runtime.connection.label}: {server.address}")
    return server.check


def wait_for_interrupt(*checks: Callable[[], None]) -> None:
    """Each check is made every second, so that the command ends if any part of it has."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
            for check in checks:
                check()


def _show_run(runtime: Runtime, answer: dict[str, Any], *, as_json: bool) -> None:
    name, changes = answer["scrap"], answer["changes"]
    if answer["error"]:
        warn(f"{name}: {answer['outcome']}. {answer['error']}")
    for line in (
        *answer["warnings"],
        *(f"Evidence: {runtime.artifacts.locate(key)}" for key in answer["evidence"]),
    ):
        warn(line)
    if changes and not as_json:
        rows = [
            (
                c["kind"],
                show(c["key"] or name),
                c.get("field"),
                movement(c["old"], c["new"])[:200] if "field" in c else "",
            )
            for c in changes[:50]
        ]
        output.table(["", "", "", ""], rows)
    ending = _ENDINGS[answer["verdict"]]
    if answer["outcome"] == "ok":
        found = f"{count(answer['item_count'], 'item')}, {count(len(changes), 'change')}"
        ending = f"{name}: ok, {found}."
    if answer["deliveries"]:
        ending += " The next tick sends its alerts."
    wrote(runtime.connection.label, ending, as_json=as_json)
