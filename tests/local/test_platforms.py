"""Systems other than this one, as far as they can be imitated here."""

import subprocess
import sys
import urllib.request

import pytest

from scrapline.domain.errors import UnavailableError
from scrapline.local import install, pool


@pytest.fixture
def conda_without_8(monkeypatch, tmp_path):
    def prefix(name, spec):
        if spec != "mongodb >=6":
            raise UnavailableError(f"Could not install {name}")
        return tmp_path / name

    monkeypatch.setattr(install, "conda_prefix", prefix)
    monkeypatch.setenv("PATH", str(tmp_path))


def put_on_path(folder, version):
    (folder / "mongod").write_text(f"#!/bin/sh\necho db version v{version}\n")
    (folder / "mongod").chmod(0o755)
    return folder / "mongod"


def test_a_new_database_takes_any_mongodb_from_6(conda_without_8, tmp_path):
    assert install.mongod() == tmp_path / "mongodb/bin/mongod"
    put_on_path(tmp_path, "5.0.1")
    assert install.mongod() == tmp_path / "mongodb/bin/mongod"
    on_path = put_on_path(tmp_path, "7.0.2")
    assert install.mongod() == on_path


def test_existing_data_gets_only_its_own_series(conda_without_8, tmp_path):
    on_path = put_on_path(tmp_path, "7.0.2")
    assert install.mongod("7.0") == on_path
    with pytest.raises(UnavailableError, match=r"mongodb-8\.0"):
        install.mongod("8.0")


def test_on_macos_a_worker_never_asks_the_system_for_its_proxies(monkeypatch):
    monkeypatch.setattr(pool.platform, "system", lambda: "Darwin")
    for found in ({}, {"https": "http://proxy.example:3128"}):
        monkeypatch.setattr(urllib.request, "getproxies", lambda found=found: found)
        monkeypatch.setattr("os.environ", pool._system_proxies())
        assert urllib.request.getproxies_environment() == {"no": "localhost", **found}


def test_on_windows_every_command_names_wsl():
    program = "import sys; sys.modules['fcntl'] = None;from scrapline.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True, text=True)
    assert (done.returncode, "wsl --install" in done.stderr) == (3, True), done.stderr
