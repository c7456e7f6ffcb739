"""Printing. Results go to standard output, and everything else to standard error.

Scraped text is printed as text: never as markup, and never with its control characters.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scrapline.cli import session
from scrapline.domain.errors import ErrorCode, UnavailableError
from scrapline.domain.items import Item, show
from scrapline.domain.plurals import count
from scrapline.results import ItemRow, RunInfo, ScrapeResult
from scrapline.results.as_json import to_json

if TYPE_CHECKING:
    from rich.console import Console

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Paths = Annotated[
    list[Path], typer.Argument(help="Scrap files, or folders of them.", show_default=False)
]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = dict.fromkeys(("ok", "created", "added"), "green")
_COLOURS |= dict.fromkeys(
    ("failed", "failing", "crashed", "blocked", "suspended", "damaged", "removed"), "red"
)
_COLOURS |= dict.fromkeys(("retrying", "denied", "paused", "updated", "changed"), "yellow")
_LINES_AT_ONCE = 100  # since standard output may have no buffer
_WIDEST_CELL, _MOST_ROWS_FITTED = 200, 300


def say(text: str = "") -> None:
    _write(sys.stdout, text)


def warn(text: str) -> None:
    _write(sys.stderr, text)


def json_lines(records: Iterable[Any]) -> None:
    for record in records:
        sys.stdout.write(json.dumps(to_json(record)) + "\n")
    sys.stdout.flush()


def file_lines(lines: Iterable[str]) -> None:
    is_shown = sys.stdout.isatty()
    remaining = iter(lines)
    while text := "".join(islice(remaining, _LINES_AT_ONCE)):
        if is_shown:  # which would obey the escapes in it; a file gets the text whole
            text = printable(text.replace("\r\n", "\n"))
        sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def wrote(text: str, *, as_json: bool = False) -> None:
    """Every write names its database, so that nobody mistakes the laptop for the cloud."""
    remark(f"{text} Written to {session.database_label()}.", as_json=as_json)


def remark(text: str, *, as_json: bool) -> None:
    """With --json, standard output holds nothing but JSON."""
    if as_json:
        warn(text)
    else:
        say(text)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns with no names give a list of facts."""
    cells = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    if len(cells) > _MOST_ROWS_FITTED:
        _plain_table(columns, cells)
        return
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, show_header=any(columns), header_style="bold")
    for column in columns:
        grid.add_column(Text(printable(column)), overflow="fold")
    for row in cells:
        grid.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in row))
    console = _console(sys.stdout)
    with console.capture() as captured:
        console.print(grid)
    sys.stdout.write(re.sub(r"(?m) +$", "", captured.get()))
    sys.stdout.flush()


def _plain_table(columns: Sequence[str], cells: list[list[str]]) -> None:
    """Not fitted to the terminal, which takes a millisecond a row."""
    from rich.cells import cell_len

    def width(text: str) -> int:
        return len(text) if text.isascii() else cell_len(text)

    rows = [list(map(printable, columns)), *cells] if any(columns) else cells
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (most - width(cell)) for cell, most in zip(row, widths, strict=True))
        for row in rows
    )
    say("\n".join("  ".join(row).rstrip() for row in padded))


def items_table(items: Sequence[Item], most: int | None = None) -> None:
    shown = items[:most]
    if len(items) == 1 and list(items[0]) == ["text"]:
        say(str(items[0]["text"]))
    elif len(items) == 1:
        table(["", ""], [(name, show(value)) for name, value in items[0].items()])
    elif columns := list({n: None for i in shown for n in i if (n, i[n]) != ("rest", "")}):
        table(columns, ([shown_cell(item.get(name)) for name in columns] for item in shown))
    if len(shown) < len(items):
        say(f"… and {len(items) - len(shown):,} more. --json prints them all.")


def rows_table(rows: Iterable[ItemRow]) -> None:
    def shown(row: ItemRow) -> Item:
        about = {"state": row["state"], "read": row["read_at"] and local_time(row["read_at"])}
        own = {f"item.{n}" if n in ("scrap", *about) else n: v for n, v in row["item"].items()}
        return {"scrap": row["scrap"]} | about | own

    items_table(list(map(shown, rows)))


def in_brief(items: Sequence[Item] | None) -> str:
    if items and len(items) == 1:
        return shown_cell(", ".join(show(value) for value in items[0].values()))
    return count(len(items), "item") if items else ""


def exit_status(result: ScrapeResult | RunInfo) -> int:
    if result.error_code in (ErrorCode.NO_BROWSER, ErrorCode.UNAVAILABLE):
        return UnavailableError.exit_status
    return 0 if result.outcome == "ok" else 1


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """A spinner while something slow goes on, if a person is watching. Gives a way to reword it."""
    if not sys.stderr.isatty():
        yield lambda _text: None
        return
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", Text(printable(text)))
    with Live(spinner, console=_console(sys.stderr), transient=True, redirect_stdout=False):
        yield lambda new: spinner.update(text=Text(printable(new)))


def shown_cell(value: Any) -> str:
    text = "" if value is None else " ".join(show(value).split())
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def _write(stream: Any, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(printable(text).encode(encoding, "replace").decode(encoding) + "\n")
    stream.flush()


def _console(stream: Any) -> "Console":
    from rich.console import Console

    return Console(file=stream, width=None if stream.isatty() else 2000, highlight=False)
