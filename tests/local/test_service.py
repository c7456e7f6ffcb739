"""The service's files, in a scratch folder. The managers' commands are stand-ins that only log."""

import os
import plistlib
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from scrapline.local import service
from scrapline.settings import Settings
from tests.support.world import eventually

ODD = 'a "b" $HOME `id` 100% \\n'


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """What the service managers were asked to do. A file named `refuse-X` makes X fail."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("systemctl", "loginctl", "launchctl"):
        script = f'echo {name} "$@" >> {tmp_path}/asked; ! test -e {tmp_path}/refuse-{name}'
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("SCRAPLINE_SECRET_ODD", ODD)
    return lambda: (tmp_path / "asked").read_text().splitlines()


def test_the_systemd_unit_runs_up_with_this_commands_settings(
    world, site, asked, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "platform", "linux")
    world.apply("every: daily\nplace: home\nheaders: {X-Odd: '${secret:ODD}'}")
    assert service.install(Settings.chosen(), ["--place", "home", "--no-ui"]) is None
    assert {"systemctl --user enable scrapline.service", "loginctl enable-linger"} <= set(asked())
    unit = (tmp_path / "config/systemd/user/scrapline.service").read_text()
    keys = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    assert (keys["Restart"], keys["WantedBy"], "mongodb" in unit) == (
        "always",
        "default.target",
        False,
    )
    assert stat.S_IMODE(Path(keys["EnvironmentFile"]).stat().st_mode) == 0o600

    # systemd reads a value in double quotes as a shell does.
    command = ["/bin/sh", "-ac", '. "$0"; exec "$@"', keys["EnvironmentFile"]]
    with subprocess.Popen([*command, *shlex.split(keys["ExecStart"])], env={}) as up:
        try:
            eventually(lambda: world.scrap().last)
        finally:
            up.terminate()
    assert site.hits("/")[0].headers["X-Odd"] == ODD


def test_the_launchd_agent(db, asked, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    service.install(Settings.chosen(), ["--no-ui"])
    path = tmp_path / "Library/LaunchAgents/scrapline.up.plist"
    agent = plistlib.loads(path.read_bytes())
    assert (agent["ProgramArguments"][-2:], agent["KeepAlive"]) == (["up", "--no-ui"], True)
    assert agent["EnvironmentVariables"]["SCRAPLINE_SECRET_ODD"] == ODD
    assert "AWS_SECRET_ACCESS_KEY" not in agent["EnvironmentVariables"]
    assert asked()[-1] == f"launchctl bootstrap user/{os.getuid()} {path}"
    service.manager().remove()
    assert not path.exists()


def test_install_status_and_remove(cli, db, asked, tmp_path):
    (tmp_path / "refuse-systemctl").touch()
    assert "in another way" in cli("service", "install", status=3).stderr
    assert "No service is installed" in cli("service", "status", status=1).stdout
    (tmp_path / "refuse-systemctl").rename(tmp_path / "refuse-loginctl")
    assert "sudo loginctl enable-linger" in cli("service", "install").stderr
    (standing,) = cli("service", "status", "--json").lines
    assert standing["running"] is True
    token = (tmp_path / "home/secrets/dashboard-token").read_text()
    assert standing["dashboard"] == f"http://127.0.0.1:8320/?token={token}"
    cli("service", "remove")
    assert "systemctl --user disable --now scrapline.service" in asked()
    assert list((tmp_path / "config/systemd/user").iterdir()) == []
