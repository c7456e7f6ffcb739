"""The entry point. Only the module of the command that was typed is imported, for a fast start."""

import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from scrapline import __version__
from scrapline.cli import session
from scrapline.disk import NO_ROOM, unwritable
from scrapline.domain.errors import BadInputError, ScraplineError
from scrapline.startup import quick_exit, quick_imports, refuse_windows

# Each module has a function for each of its commands, in the order that --help lists them.
_GROUPS = {
    "demo": ("Get started", ["demo"]),
    "trial": ("Write scraps", ["try"]),
    "drafts": ("Write scraps", ["check", "next", "schema"]),
    "scraps": (
        "Manage scraps",
        ["apply", "pause", "resume", "rm", "redrive", "accept", "limits", "quota"],
    ),
    "repairs": ("Mend them", ["repair", "replay"]),
    "runs": ("Run them", ["run", "tick", "up", "ui"]),
    "reports": ("See how they are doing", ["ls", "status", "why", "runs"]),
    "data": ("Get the data", ["items", "changes", "diff", "snapshot", "export"]),
    "tables": ("Get the data", ["compare", "share"]),
    "transfers": ("Move in and out", ["import", "dump", "restore"]),
    "installation": ("Operate", ["setup", "doctor", "cost", "secret", "notify", "db"]),
    "service": ("Operate", ["service"]),
}


def build_app(typed: str | None = None) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    wanted = {
        module: (panel, [typed])
        for module, (panel, names) in _GROUPS.items()
        if typed and typed in names
    }
    for module, (panel, names) in (wanted or _GROUPS).items():
        commands = vars(import_module(f"scrapline.cli.{module}"))
        for name in names:
            command = commands.get(f"{name}_") or commands[name]
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=panel)
            else:
                app.command(name, rich_help_panel=panel)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"scrapline {__version__}")
        raise typer.Exit


def _root(
    stack: Annotated[
        str | None, typer.Option(help="Use a deployed stack's database, functions and secrets.")
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Scheduled web scraping with no server to run."""
    if stack == "":
        raise BadInputError("--stack is empty. Give the stack's name, or leave it out.")
    session.use_stack(stack)


def split_stack(arguments: list[str]) -> tuple[list[str], list[str]]:
    """--stack belongs to every command, and so may be typed anywhere."""
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument == "--stack" or argument.startswith("--stack="):
            end = index + (1 if "=" in argument else 2)
            return arguments[index:end], arguments[:index] + arguments[end:]
    return [], arguments


def needs_workers(arguments: list[str]) -> bool:
    """A guess, made before anything is parsed. A wrong one costs only a little time."""
    command, *words = arguments or [""]
    if command != "run" or {"--queue", "--remote"}.intersection(words):
        return command == "tick"
    return any(word.startswith("--tag") or "*" in word for word in words)


@quick_exit()
def main() -> None:
    stack, rest = split_stack(sys.argv[1:])
    try:
        refuse_windows()
        with quick_imports():
            if needs_workers(rest) and not stack:
                from scrapline.local.processes import start_early

                start_early()
            from scrapline.cli.logs import show_logs

            show_logs()
            app = build_app(rest[0] if rest else None)
        app(stack + rest, prog_name="scrapline")
    except ScraplineError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        if error.errno in NO_ROOM:
            _fail(str(unwritable(error.filename or "the output", error)), 3)
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}. Check the path and its permissions.", 3)


def _fail(message: str, status: int) -> NoReturn:
    from scrapline.cli.output import warn  # not at the top, where it would hold up the workers

    warn(message)
    sys.exit(status)
