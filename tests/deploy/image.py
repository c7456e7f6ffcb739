"""Building the real Dockerfile, with or without Docker."""

import json
import os
import shutil
import ssl
import subprocess

from scrapline.local import folders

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


def build(file, context, destination):
    """Unpacks the image's files into `destination`, and returns its configuration."""
    need(bwrap="bubblewrap")
    dockerfile = ("--file", file, "--tag", TAG, context)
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
