"""The peers, installed from their registries into a scratch folder in the user's cache."""

import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from scrapline.local import folders

HERE = Path(__file__).parent
_NODE = ("agenda@6.2.6", "@agendajs/mongo-backend@4.0.3", "mongodb@7")
_PYTHON = ("scrapy==2.19.0", "crawlee[parsel]==1.11.0")
_REPAIRERS = ("scrapling==0.5.*", "autoscraper==1.1.14", "beautifulsoup4==4.12.*")


def agenda(*arguments: object) -> dict[str, float]:
    folder = _installed()
    shutil.copy(HERE / "agenda.mjs", folder)
    printed = subprocess.check_output(["node", "agenda.mjs", *map(str, arguments)], cwd=folder)
    return dict(json.loads(printed))


def repairers(cases: list[list[Any]]) -> dict[str, list[Any]]:
    """By peer, the items that it finds for each scrap, its old page and its new one."""
    folder = folders.cache() / "benchmark-repairers"
    if not (folder / ".complete").exists():
        print(f"Installing the peers into {folder} (once)…", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [folder / "bin/pip", "install", "--quiet", *_REPAIRERS], check=True, capture_output=True
        )
        (folder / ".complete").touch()
    command = [str(folder / "bin/python"), "-P", str(HERE / "repairers.py")]
    return dict(json.loads(subprocess.check_output(command, input=json.dumps(cases).encode())))


def python() -> Path:
    return _installed() / "env/bin/python"


@cache
def _installed() -> Path:
    folder = folders.cache() / "benchmark-peers"
    if not (folder / ".complete").exists():
        if not shutil.which("npm"):
            sys.exit("Agenda needs Node.js and npm. Install them, and run this again.")
        folder.mkdir(parents=True, exist_ok=True)
        print(f"Installing the peers into {folder} (once)…", file=sys.stderr)
        for command in (
            ["npm", "install", "--silent", "--prefix", ".", *_NODE],
            [sys.executable, "-m", "venv", "env"],
            ["env/bin/pip", "install", "--quiet", *_PYTHON],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        (folder / ".complete").touch()
    return folder
