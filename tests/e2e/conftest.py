import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from scrapline.local.shop import Shop


@pytest.fixture
def shop():
    with closing(Shop()) as server:
        yield server


@pytest.fixture
def spawn(tmp_path):
    """Start the real command in the background. It is stopped when the test ends."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "scrapline", *map(str, arguments)]
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=tmp_path
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        yield start


@pytest.fixture
def write(tmp_path, site):
    def file(name, text):
        (tmp_path / name).write_text(text.replace("SITE", site.url))
        return name

    return file
