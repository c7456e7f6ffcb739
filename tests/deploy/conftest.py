import json
import platform
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.deploy import image as images
from tests.deploy.checkout import ROOT, SAM_HOME, Checkout
from tests.deploy.image import run
from tests.deploy.sandbox import Artifact
from tests.deploy.stack import Stack
from tests.deploy.template import Template


@pytest.fixture(scope="session")
def sam():
    return lambda *arguments: run(SAM_HOME / "bin/sam", *arguments, cwd=ROOT)


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    with ExitStack() as running:
        yield Checkout(running, tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def deployed(checkout, tmp_path_factory):
    """`make deploy-guided` twice, with Enter at every prompt, and what it sent to the cloud."""
    twice = [checkout.make("deploy-guided") for _ in range(2)]
    folder = tmp_path_factory.mktemp("built")
    folder.chmod(0o755)
    checkout.cloud.unpack(twice[-1], folder)
    return SimpleNamespace(twice=twice, folder=folder, docker_build=checkout.cloud.last_build)


@pytest.fixture(scope="session")
def built(deployed):
    return deployed.folder


@pytest.fixture(scope="session")
def template():
    return Template(
        json.loads(
            run(
                SAM_HOME / "bin/python",
                "-P",
                Path(__file__).with_name("transform.py"),
                ROOT / "template.yaml",
            )
        )
    )


@pytest.fixture(scope="session")
def image(deployed, tmp_path_factory):
    files, asked = tmp_path_factory.mktemp("image"), deployed.docker_build
    config = images.build(asked[asked.index("-f") + 1], asked[-1], files)
    files.chmod(0o755)
    machine = "x86_64" if platform.machine() == "x86_64" else "arm64"
    (emulator,) = SAM_HOME.glob(f"lib/*/site-packages/samcli/local/rapid/aws-lambda-rie-{machine}")
    return Artifact.of_image(files, config, emulator)


@pytest.fixture
def stack(db, mongod, template, built, image, tmp_path):
    artifacts = {"ScrapeFunction": image, "LightFunction": image}
    for name in ("TickFunction", "NotifyFunction"):
        artifacts[name] = image.with_zip(built / name, built / "CoreLayer/python")
    with ExitStack() as running:
        yield Stack(running, template, artifacts, mongod, tmp_path)
