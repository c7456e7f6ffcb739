import re
import subprocess
import sys

import pytest

from tests.chaos.guards import GUARDS, PACKAGE


def test_a_short_storm_breaks_no_invariant(pytestconfig):
    command = [sys.executable, "-m", "tests.chaos.storm", "--scraps=30", "--rate=0.2"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for fault in ("SIGKILL", "lost reply", "invoke:", "edit:", "redesigned", "primary killed"):
        assert fault in done.stdout
    for fault in ("receiver: back after days", "edit: a channel, while its deliveries wait"):
        assert fault in done.stdout
    for fault in ("SIGKILL", "SIGSTOP", "cut off"):
        assert re.search(f"home (worker|tick): {fault}", done.stdout)
    assert " 0 digests" not in done.stdout


@pytest.mark.parametrize("name", GUARDS)
def test_each_guard_that_is_removed_on_purpose_is_still_in_the_source(name):
    file, guard, _ = GUARDS[name]
    assert (PACKAGE / file).read_text().count(guard) == 1
