"""`up` as a service of this user's: a systemd unit on Linux, and a launchd agent on macOS."""

import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scrapline.disk import PRIVATE, write_whole
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.settings import Settings

# AWS's keys are left out: those in a shell are often ones that expire.
_PASSED_ON = re.compile(
    r"SCRAPLINE_\w+|PATH|LANG|XDG_CACHE_HOME|PLAYWRIGHT_BROWSERS_PATH|SSL_CERT_FILE"
    r"|AWS_(PROFILE|REGION|DEFAULT_REGION|CONFIG_FILE|SHARED_CREDENTIALS_FILE)"
)
_UNIT = """\
[Unit]
Description=Scrapline
StartLimitIntervalSec=0

[Service]
ExecStart={command}
EnvironmentFile={environment}
Restart=always
RestartSec=10
# The local database is shared with other commands, so it is left running.
KillMode=process
TimeoutStopSec=120

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    installed: bool
    running: bool
    file: str
    logs: str  # how to read them
    dashboard: str | None = None  # a link that signs in


class Systemd:
    _NAME = "scrapline.service"

    def __init__(self) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self._unit = config / "systemd" / "user" / self._NAME
        self._environment = self._unit.with_suffix(".env")

    def install(self, command: Sequence[str], environment: Mapping[str, str]) -> str | None:
        """Gives a warning if it will not outlive a logout."""
        _run("systemctl", "--user", "show-environment")  # before anything is written
        lines = (f'{name}="{_escaped(value, "`$")}"\n' for name, value in environment.items())
        _write_private(self._environment, "".join(lines).encode())
        words = (f'"{_escaped(word).replace("$", "$$")}"' for word in command)
        parts = {"command": " ".join(words), "environment": str(self._environment)}
        unit = _UNIT.format(**{name: text.replace("%", "%%") for name, text in parts.items()})
        _write_private(self._unit, unit.encode())
        for action in (["daemon-reload"], ["enable", self._NAME], ["restart", self._NAME]):
            _run("systemctl", "--user", *action)
        if _succeeds("loginctl", "enable-linger"):
            return None
        return "It will stop when you log out. To prevent that: sudo loginctl enable-linger $USER"

    def standing(self) -> Standing:
        return Standing(
            installed=self._unit.exists(),
            running=_succeeds("systemctl", "--user", "is-active", self._NAME),
            file=str(self._unit),
            logs="journalctl --user --unit scrapline",
        )

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self._NAME)
        self._unit.unlink()
        self._environment.unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload")


class Launchd:
    LABEL = "scrapline.up"

    def __init__(self) -> None:
        self._agent = Path.home() / "Library" / "LaunchAgents" / f"{self.LABEL}.plist"
        self._log = Path.home() / "Library" / "Logs" / "scrapline.log"
        # The user's domain, and not the window session's, which ends at logout.
        self._domain = f"user/{os.getuid()}"

    def install(self, command: Sequence[str], environment: Mapping[str, str]) -> str | None:
        agent = {
            "Label": self.LABEL,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment),
            "LimitLoadToSessionType": "Background",
            "RunAtLoad": True,
            "KeepAlive": True,
            "AbandonProcessGroup": True,  # the local database is shared with other commands
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        _succeeds("launchctl", "bootout", f"{self._domain}/{self.LABEL}")  # an earlier one
        _write_private(self._agent, plistlib.dumps(agent))
        _run("launchctl", "bootstrap", self._domain, str(self._agent))
        return "After a restart, macOS starts it at your first login."

    def standing(self) -> Standing:
        printed = _attempt("launchctl", "print", f"{self._domain}/{self.LABEL}").stdout
        return Standing(
            installed=self._agent.exists(),
            running="state = running" in printed,
            file=str(self._agent),
            logs=f"tail {self._log}",
        )

    def remove(self) -> None:
        _succeeds("launchctl", "bootout", f"{self._domain}/{self.LABEL}")
        self._agent.unlink()


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def install(settings: Settings, options: Sequence[str]) -> str | None:
    """With the settings that this command has, so that it serves the same database."""
    chosen = settings.environment().items()
    environment = {name: value for name, value in chosen if value and _PASSED_ON.fullmatch(name)}
    command = [sys.executable, "-P", "-m", "scrapline", "up", *options]
    if any("\n" in word for word in command):
        raise BadInputError("A service's options cannot hold a line break.")
    return manager().install(command, environment | {"PYTHONUNBUFFERED": "1"})


def is_the_service() -> bool:
    """Whether this process's output goes to the journal, or launchd started it."""
    output = os.fstat(1)
    is_journal = os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"
    return is_journal or os.environ.get("XPC_SERVICE_NAME") == Launchd.LABEL


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f'[\\\\"{also}]', r"\\\g<0>", text)


def _write_private(path: Path, content: bytes) -> None:
    """The environment may hold a database's password."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content, mode=PRIVATE)


def _run(*command: str) -> None:
    if (done := _attempt(*command)).returncode:
        raise UnavailableError(
            f"`{' '.join(command)}` failed: {done.stderr.strip().rstrip('.')}. "
            "Without a service manager for your user, start `scrapline up` in another way."
        )


def _succeeds(*command: str) -> bool:
    return _attempt(*command).returncode == 0


def _attempt(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=150, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = "it is not installed" if isinstance(error, FileNotFoundError) else str(error)
        return subprocess.CompletedProcess(command, 1, "", cause)
