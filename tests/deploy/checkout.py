"""A copy of the project, in which a user runs the make targets that deploy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.deploy.cloud import Cloud
from tests.deploy.image import run

ROOT = Path(__file__).parents[2]
SAM_HOME = Path(sys.prefix) / "sam"  # made by `make test-deploy`
_MOST_PROMPTS = 60


class Checkout:
    def __init__(self, running, folder):
        self.root, programs = folder / "scrapline", folder / "bin"
        for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
            if (ROOT / name).is_file():
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.root / name)
        programs.mkdir()
        (programs / "sam").symlink_to(SAM_HOME / "bin/sam")
        self.cloud = Cloud(running, programs)
        # The host's own Python, and not the tests' or one that matches Lambda's.
        path = [
            one for one in os.environ["PATH"].split(os.pathsep) if not one.startswith(sys.prefix)
        ]
        self._env = os.environ | self.cloud.env | {"PATH": os.pathsep.join([str(programs), *path])}
        for name in ("MAKEFLAGS", "MAKELEVEL", "STACK", "ARCHITECTURE"):
            self._env.pop(name, None)

    def make(self, *arguments, answers=None):
        """Presses Enter at each prompt, after any answer that is given for it."""
        self.cloud.make_sams_own_stack()
        answers, said, prompts = dict(answers or {}), "", 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(
            ["make", *arguments], cwd=self.root, env=self._env, bufsize=0, **pipes
        ) as make:
            while chunk := make.stdout.read(65536):
                said += chunk.decode(errors="replace")
                if (prompt := said.rpartition("\n")[2]).endswith("]: "):
                    if (
                        prompt.startswith("\t")
                        and prompt.count("]: ") == 1
                        and "Stack Name" in prompt
                    ):
                        continue  # SAM's own prompt for it, which the script answers
                    last = prompt.rpartition("\t")[2]
                    name = next((name for name in answers if f"{name} [" in last), None)
                    make.stdin.write(f"{answers.pop(name, '')}\n".encode())
                    said, prompts = said + "\n", prompts + 1
                    assert prompts < _MOST_PROMPTS, said[-3000:]
        assert (make.returncode, answers) == (0, {}), said[-2500:]
        assert self.cloud.deployments[-1].executed, said[-6000:]
        return self.cloud.deployments[-1]
