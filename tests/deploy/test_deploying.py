"""`make deploy-guided` and `make deploy`, with the real SAM CLI."""

import pytest

from tests.deploy.checkout import ROOT
from tests.deploy.image import run

ANSWERS = {
    "SecretPath": "/shop",
    "TickRate": "rate(5 minutes)",
    "AlarmEmail": "me@example.com",
    "SubnetIds": "subnet-1,subnet-2",
    "SecurityGroupIds": "sg-1",
}


@pytest.fixture
def project(checkout, deployed):
    for settings in checkout.root.glob("samconfig*.local.toml"):
        settings.unlink()
    return checkout


def test_enter_at_every_prompt_deploys_the_defaults_both_times(deployed, template):
    defaults = {name: str(one["Default"]) for name, one in template.raw["Parameters"].items()}
    for deployment in deployed.twice:
        assert (deployment.stack, deployment.platform) == ("scrapline", "linux/amd64")
        assert deployment.parameters == defaults
    assert "--provenance=false" in deployed.docker_build


def test_every_answer_is_kept_for_its_own_stack_and_the_image_is_of_its_architecture(project):
    before = len(project.cloud.deployments)
    first = project.make("deploy-guided", answers=ANSWERS | {"Architecture": "arm64"})
    assert len(project.cloud.deployments) == before + 1  # and none of the x86 image as arm64
    assert first.platform == "linux/arm64"
    assert first.parameters.items() >= (ANSWERS | {"Architecture": "arm64"}).items()

    hosted = project.make("deploy-guided", answers={"Dashboard": "true"})
    assert hosted.parameters == first.parameters | {"Dashboard": "true"}

    second = project.make("deploy-guided", answers={"Stack Name": "second"})
    assert (second.stack, second.parameters["SecretPath"]) == ("second", "/second")
    assert (second.platform, second.parameters["AlarmEmail"]) == ("linux/amd64", "")

    again = project.make("deploy")
    assert (again.stack, again.platform) == ("scrapline", "linux/arm64")
    assert again.parameters == hosted.parameters

    personal = [path.name for path in project.root.glob("samconfig*.local.toml")]
    assert sorted(personal) == ["samconfig.local.toml", "samconfig.second.local.toml"]
    assert run("git", "check-ignore", *personal, cwd=ROOT).split() == personal
