"""Keeping `up` running, through logout and reboot."""

import os
from dataclasses import replace

import typer

from scrapline.cli import output, session
from scrapline.cli.output import Json, say, warn
from scrapline.cli.runs import NoUi, Place, Port
from scrapline.files.forms import check_place
from scrapline.local import dashboard_token
from scrapline.local import service as services

service = typer.Typer(help="Run `up` in the background, from now on.", no_args_is_help=True)


@service.command()
def install(place: Place = None, port: Port = None, no_ui: NoUi = False) -> None:
    """Start it now and at every boot, with the database that this command would use."""
    label = session.runtime().db.label  # so that a mistake is told now, and not in a log
    options = [] if place is None else ["--place", check_place(place)]
    options += [] if port is None else ["--port", str(port)]
    options += ["--no-ui"] if no_ui else []
    home = session.settings().home
    dashboard_token.forget_service_link(home)
    if not no_ui:  # the service corrects this as it starts, if that port is taken
        dashboard_token.keep_service_link(home, f"http://127.0.0.1:{port or dashboard_token.PORT}/")
    caveat = services.install(session.settings(), options)
    standing = services.manager().standing()
    say(f"Installed {standing.file}, for {label}. Its log: {standing.logs}")
    if link := dashboard_token.service_link(home):
        say(f"Dashboard: {link}")
    if caveat:
        warn(caveat)
    if session.settings().stack and "AWS_ACCESS_KEY_ID" in os.environ:
        warn("This shell's AWS keys were not copied. Put lasting ones in an AWS profile.")


@service.command()
def status(as_json: Json = False) -> None:
    """Say whether it is installed and running. The exit status is 1 if it is not running."""
    standing = services.manager().standing()
    if standing.installed:
        standing = replace(
            standing, dashboard=dashboard_token.service_link(session.settings().home)
        )
    if as_json:
        output.json_lines([standing])
    elif standing.installed:
        state = "is running" if standing.running else "is installed, but not running"
        say(f"The service {state}: {standing.file}. Its log: {standing.logs}")
        if standing.dashboard:
            say(f"Dashboard: {standing.dashboard}")
    else:
        say("No service is installed. `scrapline service install` makes one.")
    raise typer.Exit(int(not standing.running))


@service.command()
def remove() -> None:
    """Stop it, and start it no more. Your scraps and their data stay."""
    manager = services.manager()
    if not manager.standing().installed:
        say("No service is installed.")
        return
    with output.progress("Stopping…"):
        manager.remove()
    say("Removed the service. Your scraps and their data stay.")
