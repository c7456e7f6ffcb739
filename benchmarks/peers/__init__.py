"""The peers, installed from their registries into a scratch folder in the user's cache."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from scrapline.local import folders

HERE = Path(__file__).parent
_NODE = ("agenda@6.2.6", "@agendajs/mongo-backend@4.0.3", "mongodb@7")
# Each in an environment of its own, since their pins conflict.
_PYTHON = {
    "crawlers": ("scrapy==2.19.0", "crawlee[parsel]==1.11.0"),
    "scripts": ("httpx", "parsel", "pymongo", "extruct"),
    "repairers": ("scrapling==0.5.*", "autoscraper==1.1.14", "beautifulsoup4==4.12.*"),
    "webchanges": ("webchanges",),
    "changedetection": ("changedetection.io==0.60.10",),
}


def agenda(*arguments: object) -> dict[str, float]:
    if not shutil.which("npm"):
        sys.exit("Agenda needs Node.js and npm. Install them, and run this again.")
    folder = _installed("agenda", [["npm", "install", "--silent", "--prefix", ".", *_NODE]])
    shutil.copy(HERE / "agenda.mjs", folder)
    printed = subprocess.check_output(["node", "agenda.mjs", *map(str, arguments)], cwd=folder)
    return dict(json.loads(printed))


def repairers(cases: list[list[Any]]) -> dict[str, list[Any]]:
    """By peer, the items that it finds for each scrap, its old page and its new one."""
    command = [str(programs("repairers") / "python"), "-P", str(HERE / "repairers.py")]
    return dict(json.loads(subprocess.check_output(command, input=json.dumps(cases).encode())))


def script(*arguments: object) -> float:
    command = [programs("scripts") / "python", "-P", HERE / "scripts.py", *arguments]
    return float(subprocess.check_output([str(part) for part in command]))


def programs(name: str) -> Path:
    """The folder of that peer's Python and commands."""
    make = [sys.executable, "-m", "venv", "."]
    return _installed(name, [make, ["bin/pip", "install", "--quiet", *_PYTHON[name]]]) / "bin"


def _installed(name: str, commands: list[list[str]]) -> Path:
    folder = folders.cache() / f"benchmark-{name}"
    if not (folder / ".complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        print(f"Installing {name} into {folder} (once)…", file=sys.stderr)
        for command in commands:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        (folder / ".complete").touch()
    return folder
