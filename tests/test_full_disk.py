"""A full disk, or a kill, during the write of a file leaves the old one whole."""

import os
import resource
import signal
import stat
import subprocess
import sys

import pytest

from scrapline.disk import write_whole
from scrapline.domain.errors import UnavailableError
from scrapline.local.secrets import LocalSecrets
from tests.support.watching import change


def no_room():
    """The kernel then refuses each write to a file, as it does on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.fixture
def on_a_full_disk(cli):
    def run(*arguments, **options):
        assert "disk is full" in cli(*arguments, status=3, preexec_fn=no_room, **options).stderr

    return run


def test_a_secret_keeps_its_value(on_a_full_disk, home):
    LocalSecrets(home).put("KEY", "old value")
    on_a_full_disk("secret", "set", "KEY", stdin="new value")
    assert [path.read_text() for path in (home / "secrets").iterdir()] == ["old value"]


def test_import_and_try_leave_no_file(on_a_full_disk, write, site, tmp_path):
    on_a_full_disk("import", "urlwatch", write("urls.yaml", "url: SITE/"), "--to", "out")
    on_a_full_disk("try", site.url, "--save", "out/a.yaml")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_dump_stays_and_so_does_the_scrap_that_it_was_to_replace(
    on_a_full_disk, cli, world, tmp_path
):
    world.apply()
    change(world, "one")
    cli("dump", "all.dump")
    dumped = (tmp_path / "all.dump").read_bytes()
    change(world, "two")
    on_a_full_disk("dump", "all.dump")
    on_a_full_disk("restore", "all.dump", "--replace")
    assert (tmp_path / "all.dump").read_bytes() == dumped
    assert (world.items(), len(world.runs()), len(world.history())) == ([{"text": "two"}], 2, 2)
    cli("restore", "all.dump", "--replace")
    assert (world.items(), len(world.runs()), len(world.history())) == ([{"text": "one"}], 1, 1)


def test_a_kill_in_the_middle_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.yaml").write_text("old")
    program = (
        "import os, sys, pathlib\nfrom scrapline.disk import whole_file\n"
        "with whole_file(pathlib.Path(sys.argv[1])) as file:\n"
        "    file.write(b'ne'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -9
    assert path.read_text() == "old"


def test_a_disk_that_says_so_only_at_the_sync_is_full_too(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UnavailableError, match="disk is full"):
        write_whole(tmp_path / "a", b"new")
    assert list(tmp_path.iterdir()) == []


def test_an_import_is_as_private_as_its_source(cli, write, tmp_path):
    job = "url: https://a.example/?jwt=hunter1&access_code=hunter2&u=Zq81kT0pLm44xYw9Ab3dEf7Gh\n"
    (tmp_path / write("urls.yaml", job + "headers: {Authentication: Bearer hunter3}")).chmod(0o600)
    (line,) = cli("import", "urlwatch", "urls.yaml", "--to", "out", "--json").lines
    written = tmp_path / line["file"]
    assert (len(line["secrets"]), stat.S_IMODE(written.stat().st_mode)) == (4, 0o600)
    assert not any(part in written.read_text() for part in ("hunter", "Zq81"))
