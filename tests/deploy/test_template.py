import json
import re

import pytest

from scrapline.domain.ports import EVIDENCE_DAYS
from scrapline.local.install import conda_prefix
from scrapline.manage import cost
from scrapline.manage.events import read_partition
from tests.deploy.checkout import ROOT
from tests.deploy.image import run
from tests.deploy.template import ACCOUNT, Template, listed

FUNCTIONS = ("TickFunction", "ScrapeFunction", "LightFunction", "NotifyFunction")


def test_sam_validates_it(sam):
    assert "is a valid SAM Template" in sam("validate", "--lint")


def test_lambda_never_retries_and_nothing_is_reserved(template):
    configs = template.of_type("Lambda::EventInvokeConfig").values()
    assert {
        (c["FunctionName"], c["MaximumRetryAttempts"], c["MaximumEventAgeInSeconds"])
        for c in configs
    } == {(f, 0, 60) for f in FUNCTIONS}
    for function in template.of_type("Lambda::Function").values():
        assert "ReservedConcurrentExecutions" not in function
        assert function["MemorySize"] <= 3008
        assert function["Timeout"] <= 900
        assert template.of_type("Logs::LogGroup")[function["LoggingConfig"]["LogGroup"]][
            "RetentionInDays"
        ]
    assert not template.of_type("Lambda::Function")["ScrapeFunction"].keys() & {
        "Layers",
        "Runtime",
        "Handler",
    }


def test_the_light_function_is_the_scrape_function_with_less_memory(template):
    functions = template.of_type("Lambda::Function")
    full, light = functions["ScrapeFunction"], functions["LightFunction"]
    assert {key for key in full | light if full[key] != light[key]} == {"Description", "MemorySize"}
    assert light["MemorySize"] == cost.Sizing().light_memory_mb
    built_from = [
        template.raw["Resources"][f"{n}Function"]["Metadata"] for n in ("Scrape", "Light")
    ]
    assert built_from[0] == built_from[1]


def test_nothing_has_a_name_that_a_second_stack_would_collide_with(template):
    names = {"Name", "RoleName", "BucketName", "LogGroupName", "AlarmName", "TopicName"}
    for resource in template.raw["Resources"].values():
        assert not names & resource.get("Properties", {}).keys()
    assert not any(
        "FunctionName" in function for function in template.of_type("Lambda::Function").values()
    )


def test_the_schedules_cover_every_partition(template):
    for count in template.raw["Parameters"]["Partitions"]["AllowedValues"]:
        schedules = Template(template.raw, Partitions=count).of_type("Scheduler::Schedule").values()
        of_ticks = [s for s in schedules if s["Target"]["Arn"].endswith(":TickFunction")]
        enabled = [s for s in of_ticks if s.get("State", "ENABLED") == "ENABLED"]
        assert sorted(read_partition(json.loads(s["Target"]["Input"])) for s in enabled) == [
            (i, count) for i in range(count)
        ]
    for rate in template.raw["Parameters"]["TickRate"]["AllowedValues"]:
        assert re.fullmatch(r"rate\((1 minute|[2-5] minutes)\)", rate)


def test_the_dashboard_is_hosted_only_by_choice_and_can_do_little(template):
    hosted = Template(template.raw, Dashboard="true")
    for kind in ("Lambda::Url", "Lambda::Permission"):
        assert template.of_type(kind) == {}
    assert "DashboardUrl" not in template.outputs
    assert template.environment("NotifyFunction")["SCRAPLINE_DASHBOARD_URL"] == ""
    assert (
        hosted.environment("NotifyFunction")["SCRAPLINE_DASHBOARD_URL"]
        == hosted.outputs["DashboardUrl"]
    )
    public = {one["Action"] for one in hosted.of_type("Lambda::Permission").values()}
    assert public == {"lambda:InvokeFunctionUrl", "lambda:InvokeFunction"}
    parameters = f"arn:aws:ssm:{ACCOUNT}:parameter/scrapline"
    for function, action, resource in (
        ("DashboardFunction", "ssm:PutParameter", f"{parameters}/dashboard-token"),
        ("DashboardFunction", "ssm:PutParameter", f"{parameters}/mongodb-uri"),
        ("DashboardFunction", "s3:PutObject", "arn:aws:s3:::artifacts/snapshots/a"),
        ("DashboardFunction", "s3:DeleteObject", "arn:aws:s3:::artifacts/snapshots/a"),
        ("ScrapeFunction", "ssm:GetParameter", f"{parameters}/dashboard-token"),
    ):
        assert not hosted.allows(function, action, resource)


def test_no_grant_is_wider_than_it_must_be(template):
    template = Template(template.raw, Dashboard="true")
    for role in template.of_type("IAM::Role"):
        assert not template.of_type("IAM::Role")[role].get("ManagedPolicyArns")
        for statement in template.statements(role):
            assert "*" not in "".join(listed(statement["Action"]))
            assert "*" not in listed(statement["Resource"])
    assert not template.allows(
        "TickFunction", "ssm:GetParameter", f"arn:aws:ssm:{ACCOUNT}:parameter/scrapline/secrets/A"
    )
    assert not template.allows(
        "ScrapeFunction",
        "lambda:InvokeFunction",
        f"arn:aws:lambda:{ACCOUNT}:function:ScrapeFunction",
    )


def test_a_scrape_may_have_its_alerts_sent(template):
    notify = f"arn:aws:lambda:{ACCOUNT}:function:NotifyFunction"
    for function in ("ScrapeFunction", "LightFunction"):
        assert template.allows(function, "lambda:InvokeFunction", notify)


def test_the_vpc_is_optional(template):
    in_vpc = Template(template.raw, SubnetIds="a,b", SecurityGroupIds="c")
    for name in FUNCTIONS:
        assert template.of_type("Lambda::Function")[name]["VpcConfig"] is None
        assert in_vpc.of_type("Lambda::Function")[name]["VpcConfig"]["SubnetIds"] == ["a", "b"]


def test_the_bucket_is_private_encrypted_and_expires(template):
    (bucket,) = template.of_type("S3::Bucket").values()
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["BucketEncryption"]
    # Never snapshots/: a baseline's may be years old.
    expiring = [r for r in bucket["LifecycleConfiguration"]["Rules"] if "ExpirationInDays" in r]
    assert [(r["Prefix"], r["ExpirationInDays"]) for r in expiring] == [
        ("evidence/", EVIDENCE_DAYS),
        ("downloads/", 1),
    ]


def test_each_alarm_watches_a_metric_that_is_published_and_is_costed(template):
    alarms = template.of_type("CloudWatch::Alarm").values()
    handlers = "".join(path.read_text() for path in ROOT.glob("functions/*/app.py"))
    published = set(re.findall(r"\b([A-Z]\w+)=", handlers))
    assert {
        alarm["MetricName"] for alarm in alarms if alarm["Namespace"] == "Scrapline"
    } == published
    assert (len(alarms), len(published)) == (cost.ALARMS, cost.METRICS)


def test_every_setting_that_the_code_reads_is_declared(template):
    package, template = ROOT / "shared/scrapline", Template(template.raw, Dashboard="true")
    packages = {
        "tick": ["aws", "store"],
        "notify": ["aws", "store", "fetch/net"],
        "dashboard": ["aws", "store", "fetch/net"],
        "scrape": ["aws", "store", "fetch", "page", "extract", "learn", "engine", "files"],
    }
    in_image = set(re.findall(r"(\w+)=", (ROOT / "functions/scrape/Dockerfile").read_text()))
    for name, folders in packages.items():
        files = [
            ROOT / f"functions/{name}/app.py",
            *(f for folder in folders for f in (package / folder).rglob("*.py")),
        ]
        read = {
            s
            for file in files
            for s in re.findall(
                r'"((?:SCRAPLINE|POWERTOOLS|AWS_ENDPOINT)_[A-Z_]+)"', file.read_text()
            )
        }
        assert len(read) > 3
        assert read <= template.environment(f"{name.title()}Function").keys() | in_image


def test_compose_validates_and_local_overrides_are_declared(template):
    (compose,) = conda_prefix("docker-compose", "docker-compose").glob("bin/docker-compose")
    config = json.loads(run(compose, "--file", ROOT / "compose.yaml", "config", "--format", "json"))
    overrides = json.loads((ROOT / "events/local-env.json").read_text())["Parameters"]
    assert overrides.keys() <= template.environment("TickFunction").keys()
    assert re.match(r"mongodb://(\w+)", overrides["SCRAPLINE_MONGODB_URI"])[1] in config["services"]
    assert config["services"]["mongodb"]["environment"]["GLIBC_TUNABLES"].endswith("rseq=1")
    assert config["networks"]["default"]["name"] == "scrapline"


@pytest.mark.parametrize("architecture", ["x86_64", "arm64"])
def test_the_architecture_reaches_every_function_and_the_layer(template, architecture):
    chosen = Template(template.raw, Architecture=architecture)
    functions = chosen.of_type("Lambda::Function").values()
    assert [function["Architectures"] for function in functions] == [[architecture]] * 4
    (layer,) = chosen.of_type("Lambda::LayerVersion").values()
    assert architecture in layer["CompatibleArchitectures"]
