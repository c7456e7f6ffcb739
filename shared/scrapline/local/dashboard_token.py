"""The token of a laptop's dashboard, and the link that signs in with it.

Both are kept with the secrets, under names that no scrap can refer to.
"""

import os
import secrets
from pathlib import Path

from scrapline.disk import PRIVATE, write_whole
from scrapline.local import folders

PORT = 8320


def given_token() -> str | None:
    return os.environ.get("SCRAPLINE_UI_TOKEN") or None


def token(home: Path) -> str:
    if given := given_token():
        return given
    path = folders.private(home / "secrets") / "dashboard-token"
    with folders.locked(path.with_suffix(".lock")):  # two first starts must agree on one
        if not (path.exists() and path.read_text().strip()):
            write_whole(path, secrets.token_hex(24).encode(), mode=PRIVATE)
    return path.read_text().strip()


def link(home: Path, address: str) -> str:
    """A token that the user chose is never printed, so that link leads to the sign-in page."""
    return address if given_token() else f"{address}?token={token(home)}"


def keep_service_link(home: Path, address: str) -> None:
    path = folders.private(home / "secrets") / "dashboard-link"
    write_whole(path, link(home, address).encode(), mode=PRIVATE)


def forget_service_link(home: Path) -> None:
    (home / "secrets" / "dashboard-link").unlink(missing_ok=True)


def service_link(home: Path) -> str | None:
    path = home / "secrets" / "dashboard-link"
    return path.read_text() if path.exists() else None
