"""A function under AWS's emulator, with no more freedom than Lambda gives it.

It is an arbitrary user and not PID 1, on a read-only root with 512 MB of /tmp and no /dev/shm or
terminal. Nothing reaps its orphans, `inside/confine.py` filters its system calls, and it is
frozen between invokes.
"""

import json
import os
import shutil
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import urllib3

from tests.support.mongod import free_port, is_listening
from tests.support.world import eventually

PYTHON = "/usr/bin/python3"
TMP_BYTES = 512 * 2**20
# What Lambda's own Python runtime brings to a zip function.
RUNTIME_PACKAGES = ("awslambdaric", "runtime_client*", "simplejson", "snapshot_restore_py*")


@dataclass
class Artifact:
    """What a function runs: files, with some folders mounted over them, and a command."""

    root: Path
    command: list
    env: dict
    mounts: dict

    @classmethod
    def of_image(cls, root, config, emulator):
        shutil.copytree(Path(__file__).with_name("inside"), root / "sandbox")
        shutil.copy(emulator, root / "sandbox/emulator")
        (root / "var/runtime").mkdir()
        for pattern in RUNTIME_PACKAGES:
            for path in (root / "opt/python").glob(pattern):
                subprocess.run(["cp", "-a", path, root / "var/runtime"], check=True)
        subprocess.run(["chmod", "-R", "a+rx", root / "sandbox", root / "var/runtime"], check=True)
        assert config["WorkingDir"] == "/var/task"
        env = dict(setting.split("=", 1) for setting in config["Env"])
        return cls(root, [*config["Entrypoint"], *config["Cmd"]], env, {})

    def with_zip(self, code, layer, handler="app.handler"):
        """The image's Python stands in for Lambda's runtime, with none of the image's packages."""
        env = {"PATH": self.env["PATH"], "PYTHONPATH": "/opt/python:/var/runtime"}
        mounts = {"/var/task": code, "/opt/python": layer}
        return Artifact(self.root, [PYTHON, "-m", "awslambdaric", handler], env, mounts)


class Sandbox:
    def __init__(self, artifact, env, log):
        self._log = log.open("w+")
        self._port, self._one_at_a_time = free_port(), threading.Lock()
        addresses = ["--runtime-interface-emulator-address", f"127.0.0.1:{self._port}"]
        addresses += ["--runtime-api-address", f"127.0.0.1:{free_port()}"]
        first = [PYTHON, "-I", "/sandbox/first.py", "/sandbox/emulator", *addresses]
        confined = [PYTHON, "-I", "/sandbox/confine.py", *artifact.command]
        self._process = subprocess.Popen(
            [*_container(artifact), *first, *confined],
            env=artifact.env | env,
            stdout=self._log,
            stderr=self._log,
        )
        eventually(self._listening)

    @property
    def processes(self):
        """The function's own, and any zombie."""
        emulator = self._first.children()[0]
        return [process for process in self._first.children(recursive=True) if process != emulator]

    @property
    def runtime(self):
        return next(process for process in self.processes if process.name() == "python3")

    @property
    def zombies(self):
        return [process for process in self.processes if process.status() == psutil.STATUS_ZOMBIE]

    @property
    def tmp(self):
        return Path(f"/proc/{self._first.pid}/root/tmp")

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def invoke(self, event):
        with self._one_at_a_time:
            self._each_process(psutil.Process.resume)
            url = f"http://127.0.0.1:{self._port}/2015-03-31/functions/function/invocations"
            answer = urllib3.request("POST", url, json=event, timeout=180, retries=False).data
            self._each_process(psutil.Process.suspend)
        return json.loads(answer) if answer.startswith(b"{") else {"errorType": answer.decode()}

    def close(self):
        self._first.kill()  # which takes the rest of its namespace
        self._process.wait()
        self._log.close()

    @property
    def _first(self):
        return psutil.Process(self._process.pid).children()[0]

    def _each_process(self, action):
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                action(process)

    def _listening(self):
        assert self._process.poll() is None, self.log
        return is_listening(self._port)


def _container(artifact):
    command = [shutil.which("bwrap"), "--ro-bind", artifact.root, "/", "--proc", "/proc"]
    for inside, outside in artifact.mounts.items():
        command += ["--ro-bind", outside, inside]
    command += ["--perms", "1777", "--size", str(TMP_BYTES), "--tmpfs", "/tmp", "--tmpfs", "/dev"]
    for device in ("null", "zero", "urandom", "random"):
        command += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
    command += ["--remount-ro", "/dev", "--unshare-pid", "--as-pid-1", "--chdir", "/var/task"]
    if os.geteuid() == 0:  # root could read a file that the image had left private
        return [*command, "setpriv", "--reuid=993", "--regid=990", "--clear-groups"]
    return [*command, "--unshare-user", "--uid", "993", "--gid", "990"]
