"""The real handlers, and the commands that talk to a stack, with moto and an Invoke endpoint."""

import json
import os
from contextlib import closing
from functools import partial

import boto3
import pytest

from tests.support.aws import moto_aws
from tests.support.handler import invoke
from tests.support.lambda_api import InvokeEndpoint

SCRIPTED = "<script>document.write('<b>' + 6 * 7 + '</b>')</script>"


@pytest.fixture
def aws(db, monkeypatch):
    functions = {name: partial(invoke, name) for name in ("scrape", "notify")}
    with (
        moto_aws(os.environ["SCRAPLINE_MONGODB_URI"]) as url,
        closing(InvokeEndpoint(functions)) as endpoint,
    ):
        monkeypatch.delenv("SCRAPLINE_MONGODB_URI")
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", endpoint.url)
        settings = {
            "SECRET_PATH": "/scrapline",
            "ARTIFACT_BUCKET": "artifacts",
            "SCRAPE_FUNCTION": "scrape",
            "NOTIFY_FUNCTION": "notify",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"SCRAPLINE_{name}", value)
        yield endpoint


def test_the_tick_handler_drives_the_scrape_handler_and_a_doubled_event_fetches_once(
    aws, world, site
):
    site["/"], aws.copies = SCRIPTED, 2
    world.apply("every: weekly\nbrowser: true\nfields: {n: {from: b, type: int}}")
    report = invoke("tick", {})
    aws.wait()
    assert (report["claimed"], report["log"][-1]["BacklogSeconds"]) == (1, [0])
    assert (len(site.hits()), world.items()) == (1, [{"n": 42}])
    assert sorted(answer.get("outcome", "ignored") for answer in aws.answers) == ["ignored", "ok"]
    (line,) = [
        line for answer in aws.answers for line in answer["log"] if line["event"] == "run.finished"
    ]
    (run,) = world.runs()
    assert (line["scrap"], line["fire"], line["run"]) == ("s", run.fire.id, run.id)


@pytest.mark.parametrize(
    ("function", "event", "named"),
    [
        ("scrape", {"scrap_id": "a"}, "lacks 'run_id'"),
        ("scrape", {"scrap": {"$ne": 1}}, "'scrap' must be text"),
        ("scrape", [], "JSON object"),
        ("scrape", {"spec": {"url": "a.example", "evry": "1h"}}, "'evry'"),
        ("tick", {"partition": [2, 2]}, "'partition'"),
    ],
)
def test_a_malformed_event_is_refused_by_name(monkeypatch, function, event, named):
    monkeypatch.setenv("SCRAPLINE_SECRET_PATH", "/scrapline")
    answer = invoke(function, event)
    assert answer["errorType"] == "BadInputError"
    assert named in answer["errorMessage"]


def test_under_sam_local_a_tick_cannot_call_real_aws(world, monkeypatch):
    for name in ("AWS_SAM_LOCAL", "SCRAPLINE_SCRAPE_FUNCTION", "SCRAPLINE_NOTIFY_FUNCTION"):
        monkeypatch.setenv(name, "true")
    # Were the guard to fail, the call would end at this test's own site.
    monkeypatch.setenv("HTTPS_PROXY", world.site.url)
    monkeypatch.setenv("NO_PROXY", "")
    world.apply("every: weekly")
    report = invoke("tick", {})
    assert (report["claimed"], report["unstarted"]) == (0, 1)
    assert "will not call the real lambda" in report["log"][0]["message"]


def test_commands_use_the_stacks_database_functions_and_secrets(aws, cli, write, world, site, home):
    outputs = {
        "SecretPath": "/scrapline",
        "ArtifactBucket": "artifacts",
        "ScrapeTimeout": "120",
        "ScrapeMemory": "1024",
    }
    outputs |= {f"{name.title()}Function": name for name in ("tick", "scrape", "notify")}
    template = {
        "Resources": {"Topic": {"Type": "AWS::SNS::Topic"}},
        "Outputs": {key: {"Value": value} for key, value in outputs.items()},
    }
    boto3.client("cloudformation").create_stack(StackName="prod", TemplateBody=json.dumps(template))
    for name, state in (("tick", "Active"), ("scrape", "Inactive"), ("notify", "Active")):
        aws.site[f"/2015-03-31/functions/{name}"] = {"Configuration": {"State": state}}
    file = write("a.yaml", "url: SITE/\ntimeout: 5m\nheaders: {X: '${secret:KEY}'}")
    applied = cli("apply", file, "--stack", "prod")
    assert "(stack prod)" in applied.stdout
    assert "over the 115 s that the function allows" in applied.stderr
    failed = {
        line["check"]
        for line in cli("--stack=prod", "doctor", "--json", status=1).lines
        if not line["ok"]
    }
    assert failed == {"scrape function", "secrets", "timeouts"}
    assert (
        "/scrapline/secrets/KEY"
        in cli("secret", "set", "KEY", "--stack", "prod", stdin="hunter2").stdout
    )
    assert cli("run", "a", "--remote", "--stack", "prod", "--json").lines[0]["items"] == [
        {"text": "Hello"}
    ]
    assert "Hello" in cli("try", site.url, "--remote", "--stack", "prod").stdout
    assert (site.hits()[0].headers["X"], len(world.runs("a"))) == ("hunter2", 1)
    assert "no scrap named" in cli("run", "b", "--remote", "--stack", "prod", status=2).stderr
    assert "1024 MB" in cli("cost", "--stack", "prod").stdout
    assert "does not exist" in cli("ls", "--stack", "other", status=3).stderr
    assert not home.exists()
