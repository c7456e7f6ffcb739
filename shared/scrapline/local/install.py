"""Getting MongoDB and a browser onto this machine."""

import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.fetch.chromium import find_chromium
from scrapline.local import folders

_TESTED_MONGODB, _OLDEST_MONGODB = "8.0", 6
_log = logging.getLogger(__name__)


def mongod(series: str | None = None) -> Path:
    """Of that series, such as "8.0", since data opens only in its own. New data takes any."""
    wanted = series or _TESTED_MONGODB
    try:
        return conda_prefix(f"mongodb-{wanted}", f"mongodb {wanted}.*") / "bin" / "mongod"
    except UnavailableError:
        # conda-forge has not built every series for every system.
        found = series_of(Path(on_path)) if (on_path := shutil.which("mongod")) else None
        if on_path and found and (found == series if series else float(found) >= _OLDEST_MONGODB):
            return Path(on_path)
        if series:
            raise
        return conda_prefix("mongodb", f"mongodb >={_OLDEST_MONGODB}") / "bin" / "mongod"


def series_of(program: Path) -> str | None:
    said = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return found[1] if (found := re.search(r"db version v(\d+\.\d+)", said.stdout)) else None


def conda_prefix(name: str, *specs: str) -> Path:
    """Packages from conda-forge, installed once into the user's cache."""
    prefix = folders.cache() / name
    if not (done := prefix / ".complete").exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with folders.locked(prefix.parent / f"{name}.lock"):
            if not done.exists():
                _log.info("Installing %s from conda-forge into %s (once)…", name, prefix)
                # In a process of its own, so that the installer's threads end with it.
                command = [sys.executable, "-m", "scrapline.local.conda", str(prefix), *specs]
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                if result.returncode or not done.exists():
                    cause = (result.stderr.strip().splitlines() or ["no reason given"])[-1]
                    raise UnavailableError(
                        f"Could not install {name} ({cause}). Check the network, "
                        "or set SCRAPLINE_MONGODB_URI to a MongoDB of your own."
                    )
    return prefix


def browser() -> str:
    """One on PATH; else apt's headless shell; else Playwright's download. Returns its version."""
    from scrapline.fetch.browser import try_browser

    try:
        return try_browser()
    except ScrapeError:
        if os.environ.get("SCRAPLINE_CHROMIUM"):
            raise
    if not (_install_with_apt() and find_chromium()):
        _log.info("Downloading Playwright's Chromium (once)…")
        _run(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium")
    try:
        return try_browser()
    except ScrapeError:
        raise UnavailableError(
            "No browser could be installed. Install Chromium or Chrome, "
            "and set SCRAPLINE_CHROMIUM if it is not on PATH."
        ) from None


def _install_with_apt() -> bool:
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if sudo and not (shutil.which("sudo") and _run(*sudo, "true")):
        return False
    _log.info("Installing chromium-headless-shell with apt (once)…")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    apt += ["-o", "DPkg::Lock::Timeout=120"]
    _run(*apt, "update")
    packages = "chromium-headless-shell", "fonts-dejavu-core"
    return _run(*apt, "install", "-y", "--no-install-recommends", *packages)


def _run(*command: str) -> bool:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return done.returncode == 0
