"""Building the real Dockerfile, and running it as Lambda would, with or without Docker."""

import json
import os
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

import psutil
import urllib3

from scrapline.local import folders
from tests.support.mongod import free_port, is_listening
from tests.support.world import eventually

TAG, BASE = "localhost/scrapline-test", "localhost/scrapline-test-base"


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout.strip()


def need(**packages):
    """Each program, by its Debian package."""
    if missing := [package for program, package in packages.items() if not shutil.which(program)]:
        assert os.geteuid() == 0, f"Install {' '.join(missing)}, or run this as root."
        run("apt-get", "update")
        run(
            "apt-get",
            "install",
            "-y",
            "--no-install-recommends",
            *missing,
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )


def build(root, destination):
    """Unpacks the image's files into `destination`, and returns its configuration."""
    need(bwrap="bubblewrap")
    dockerfile = ("--file", root / "functions/scrape/Dockerfile", "--tag", TAG, root)
    if (
        shutil.which("docker")
        and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    ):
        run("docker", "build", *dockerfile)
        container = run("docker", "create", TAG)
        run(
            "sh",
            "-c",
            'docker export "$0" | tar -x -C "$1" && docker rm "$0"',
            container,
            destination,
        )
        return json.loads(run("docker", "inspect", TAG))[0]["Config"]
    need(buildah="buildah", debootstrap="debootstrap")
    buildah = ("buildah", "--root", folders.cache() / "test-images", "--storage-driver", "vfs")
    if BASE not in run(*buildah, "images"):
        _make_base(buildah, destination.with_name("base"))
    run(
        *buildah,
        "bud",
        "--isolation",
        "chroot",
        "--layers",
        "--pull-never",
        "--build-arg",
        f"BASE={BASE}",
        *dockerfile,
    )
    container = run(*buildah, "from", "--pull-never", TAG)
    run("cp", "-a", f"{run(*buildah, 'mount', container)}/.", destination)
    run(*buildah, "rm", container)
    return json.loads(run(*buildah, "inspect", TAG))["OCIv1"]["config"]


def _make_base(buildah, folder):
    """A stand-in for debian:13-slim that trusts the same certificates as this machine."""
    run("debootstrap", "--variant=minbase", "trixie", folder)
    for cache in ("var/cache/apt/archives", "usr/share/locale", "usr/share/doc"):
        shutil.rmtree(folder / cache)
    shutil.copy(
        os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile, folder / "host-ca.crt"
    )
    (folder / "etc/pip.conf").write_text("[global]\ncert = /host-ca.crt\n")
    container = run(*buildah, "from", "scratch")
    run(*buildah, "add", container, folder, "/")
    run(*buildah, "config", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
    run(*buildah, "commit", "--rm", container, BASE)


class Emulated:
    """The image under AWS's emulator: an arbitrary user, a read-only root and no /dev/shm."""

    def __init__(self, files, config, emulator, env, folder):
        self.tmp, self._log = folder / "tmp", (folder / "emulator.log").open("w+")
        self.tmp.mkdir()
        self.tmp.chmod(0o1777)
        self._port, self._one_at_a_time = free_port(), threading.Lock()
        mounts = [
            "--ro-bind",
            files,
            "/",
            "--bind",
            self.tmp,
            "/tmp",
            "--proc",
            "/proc",
            "--tmpfs",
            "/dev",
        ]
        for device in ("null", "zero", "urandom", "random"):
            mounts += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
        shutil.copy(emulator, Path(files) / "emulator")
        (Path(files) / "emulator").chmod(0o755)
        user, become = ["--unshare-user", "--uid", "993", "--gid", "990"], []
        if os.geteuid() == 0:  # root could read a file that the image had left private
            user, become = [], ["setpriv", "--reuid=993", "--regid=990", "--clear-groups"]
        addresses = ["--runtime-interface-emulator-address", f"127.0.0.1:{self._port}"]
        addresses += ["--runtime-api-address", f"127.0.0.1:{free_port()}"]
        sandbox = [
            shutil.which("bwrap"),
            *mounts,
            "--remount-ro",
            "/dev",
            "--unshare-pid",
            *user,
            "--chdir",
            config["WorkingDir"],
        ]
        self._process = subprocess.Popen(
            [*sandbox, *become, "/emulator", *addresses, *config["Entrypoint"], *config["Cmd"]],
            env=dict(setting.split("=", 1) for setting in config["Env"]) | env,
            stdout=self._log,
            stderr=self._log,
        )
        eventually(self._listening)

    @property
    def processes(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def invoke(self, event):
        with self._one_at_a_time:
            url = f"http://127.0.0.1:{self._port}/2015-03-31/functions/function/invocations"
            answer = urllib3.request("POST", url, json=event, timeout=180, retries=False).data
        return json.loads(answer) if answer.startswith(b"{") else {"errorType": answer.decode()}

    def close(self):
        for process in self.processes[:1]:  # the first of its namespace, which takes the rest
            process.kill()
        self._process.wait()
        self._log.close()

    def _listening(self):
        assert self._process.poll() is None, self.log
        return is_listening(self._port)
