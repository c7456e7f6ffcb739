"""Which database, secrets and snapshots to work with."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scrapline.domain.errors import BadInputError

_HOME, _URI, _STACK = "SCRAPLINE_HOME", "SCRAPLINE_MONGODB_URI", "SCRAPLINE_STACK"


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """With neither `uri` nor `stack`, the database is the embedded one in `home`."""

    home: Path
    uri: str | None = None
    stack: str | None = None

    @classmethod
    def chosen(
        cls,
        *,
        uri: str | None = None,
        stack: str | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> "Settings":
        """The environment supplies only what was not given."""
        if uri is not None and stack is not None:
            raise BadInputError(
                "A stack has a database of its own. Give `uri` or `stack`, not both."
            )
        if "" in (uri, stack):
            raise BadInputError("The stack or URI is empty. Give its name, or leave it out.")
        if uri is None and stack is None and home is None:
            stack = os.environ.get(_STACK) or None
            uri = None if stack else os.environ.get(_URI, "").strip() or None
        return cls(home=_home(home or os.environ.get(_HOME)), uri=uri, stack=stack)

    def environment(self) -> Mapping[str, str]:
        """For a worker process, so that it chooses the same."""
        own = {_HOME: str(self.home), _URI: self.uri or "", _STACK: self.stack or ""}
        return {**os.environ, **own}

    def __repr__(self) -> str:
        return f"Settings(home={self.home!r}, stack={self.stack!r})"  # a URI holds a password


def _home(named: str | os.PathLike[str] | None) -> Path:
    if named:
        return Path(named).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("scrapline")


def dashboard_address() -> str | None:
    """For links in messages."""
    address = os.environ.get("SCRAPLINE_DASHBOARD_URL", "").strip()
    return address if address.startswith(("http://", "https://")) else None
