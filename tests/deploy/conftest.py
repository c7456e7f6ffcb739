import json
import os
import platform
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from scrapline.local.install import conda_prefix
from tests.deploy import image as images
from tests.deploy.image import run
from tests.deploy.sandbox import Artifact
from tests.deploy.stack import Stack
from tests.deploy.template import Template

ROOT = Path(__file__).parents[2]
SAM_HOME = Path(sys.prefix) / "sam"  # made by `make test-deploy`


@pytest.fixture(scope="session")
def python313():
    return conda_prefix("python-3.13", "python 3.13.*", "pip") / "bin/python3.13"


@pytest.fixture(scope="session")
def sam(python313):
    env = os.environ | {"PATH": f"{python313.parent}{os.pathsep}{os.environ['PATH']}"}
    return lambda *arguments: run(SAM_HOME / "bin/sam", *arguments, cwd=ROOT, env=env)


@pytest.fixture(scope="session")
def built(sam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam") / "build"
    sam("build", "--exclude", "ScrapeFunction", "--exclude", "LightFunction", "--build-dir", folder)
    return folder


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
def image(tmp_path_factory):
    files = tmp_path_factory.mktemp("image")
    config = images.build(ROOT, files)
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
