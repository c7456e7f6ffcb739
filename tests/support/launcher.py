"""Fork the real command from a process that has its libraries loaded. This file is that process.

The libraries are half of a command's start, and the tests run hundreds of commands.
Nothing of Scrapline is loaded beforehand, so each command imports, runs and exits as usual.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

LIBRARIES = (
    "annotated_types", "boto3", "croniter", "lxml.html", "pydantic.fields", "pydantic.main",
    "pymongo", "regex", "rich.console", "rich.table", "ruamel.yaml", "selectolax.lexbor", "typer",
    "urllib3",
)  # fmt: skip
LONGEST_SECONDS = 180
STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


class Launcher:
    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, arguments, *, cwd, stdin):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "stdin").write_text(stdin)
            order = [arguments, str(cwd), dict(os.environ), folder]
            print(json.dumps(order), file=self._process.stdin, flush=True)
            status = int(self._process.stdout.readline())
            printed = [Path(folder, name).read_text() for name in ("stdout", "stderr")]
        return subprocess.CompletedProcess(arguments, status, *printed)

    def close(self):
        self._process.communicate()


def _become_the_command(arguments, cwd, environment, folder):
    for number, (name, mode) in enumerate(STREAMS.items()):
        with Path(folder, name).open(mode) as file:
            os.dup2(file.fileno(), number)
        errors = getattr(sys, name).errors
        setattr(sys, name, os.fdopen(number, mode, errors=errors, closefd=False))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    signal.alarm(LONGEST_SECONDS)
    sys.argv[1:] = arguments
    runpy.run_module("scrapline", run_name="__main__")
    sys.exit()


if __name__ == "__main__":
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()  # or each fork would copy the pages that the collector touches
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            _become_the_command(*json.loads(line))
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)
