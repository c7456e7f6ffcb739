"""The real handlers, and the commands that talk to a stack, with moto and an Invoke endpoint."""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial

import boto3
import botocore.compat
import pytest

from scrapline.aws import account, doctor
from scrapline.aws.artifacts import S3Artifacts
from scrapline.aws.clients import client
from scrapline.aws.doctor import check_stack
from scrapline.aws.invoker import call
from scrapline.aws.secrets import SsmSecrets
from scrapline.aws.stack import Stack
from scrapline.domain.errors import BadInputError, UnavailableError
from tests.store import samples
from tests.support.aws import OUTPUTS, describe_stack, moto_aws
from tests.support.handler import invoke
from tests.support.lambda_api import InvokeEndpoint
from tests.support.site import Reply

SCRIPTED = "<script>document.write('<b>' + 6 * 7 + '</b>')</script>"


@pytest.fixture
def aws(db, monkeypatch):
    functions = {name: partial(invoke, name) for name in ("tick", "scrape", "notify")}
    functions["light"] = functions["scrape"]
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
            "LIGHT_FUNCTION": "light",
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


def test_a_scrape_has_its_alerts_sent_with_no_tick(aws, world, site):
    world.apply("notify: [{webhook: SITE/hook}]")
    site["/hook"] = ""
    for page in ("one", "two"):
        site["/"] = page
        invoke("scrape", {"scrap": "s"})
    aws.wait()
    assert len(site.hits("/hook")) == 1


@pytest.mark.parametrize(
    ("function", "event", "named"),
    [
        ("scrape", {"scrap_id": "a"}, "lacks 'run_id'"),
        ("scrape", {"scrap": {"$ne": 1}}, "'scrap' must be text"),
        ("scrape", [], "JSON object"),
        ("scrape", {"spec": {"url": "a.example", "evry": "1h"}}, "'evry'"),
        ("tick", {"partition": [2, 2]}, "'partition'"),
        ("notify", {"self_test": {"$ne": 1}}, "'self_test'"),
    ],
)
def test_a_malformed_event_is_refused_by_name(monkeypatch, function, event, named):
    monkeypatch.setenv("SCRAPLINE_SECRET_PATH", "/scrapline")
    answer = invoke(function, event)
    assert answer["errorType"] == "BadInputError"
    assert named in answer["errorMessage"]


def test_under_sam_local_a_tick_cannot_call_real_aws(world, monkeypatch):
    monkeypatch.setenv("AWS_SAM_LOCAL", "true")
    for name in ("SCRAPE_FUNCTION", "LIGHT_FUNCTION", "NOTIFY_FUNCTION", "ARTIFACT_BUCKET"):
        monkeypatch.setenv(f"SCRAPLINE_{name}", "local")
    # Were the guard to fail, the call would end at this test's own site.
    monkeypatch.setenv("HTTPS_PROXY", world.site.url)
    monkeypatch.setenv("NO_PROXY", "")
    world.apply("every: weekly")
    report = invoke("tick", {})
    assert (report["claimed"], report["unstarted"]) == (0, 1)
    assert "will not call the real lambda" in report["log"][0]["message"]


@pytest.fixture
def prod(aws):
    """A stack's outputs and its topic, with no schedule, no alarms and no subscriber."""
    outputs = {"SecretPath": "/scrapline", "ArtifactBucket": "artifacts"}
    outputs |= {"ScrapeTimeout": 120, "ScrapeMemory": 1024, "LightFunction": "light"}
    outputs |= {f"{name.title()}Function": name for name in ("tick", "scrape", "notify")}
    outputs["AlarmTopic"] = boto3.client("sns").create_topic(Name="alarms")["TopicArn"]
    describe_stack("prod", outputs, os.environ["AWS_ENDPOINT_URL"])
    client.cache_clear()  # a client keeps the endpoint of the test that made it
    return Stack.describe("prod")


def failures(stack, db):
    return {check.check: check.detail for check in check_stack(stack, db) if not check.ok}


def test_the_self_test_names_what_is_wrong_around_the_functions(aws, prod, db):
    aws.limit_concurrency(6)
    failed = failures(prod, db)
    assert failed.keys() == {"schedule", "ticks", "concurrency", "alarms", "alarm subscription"}
    assert "need 7" in failed["concurrency"]
    assert "scrapline limits --concurrency 4" in failed["concurrency"]
    assert "Only 0 of the 7" in failed["alarms"]
    assert "AlarmEmail" in failed["alarm subscription"]


def test_alarms_that_ring_or_are_muted_and_a_subscription_that_waits(prod, site, monkeypatch):
    cloudwatch = boto3.client("cloudwatch")
    shape = {"Namespace": "N", "MetricName": "M", "Statistic": "Sum", "Period": 60, "Threshold": 0}
    shape |= {"EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold"}
    shape |= {"AlarmActions": [prod.alarm_topic], "AlarmDescription": "See its log."}
    for name in "abcdefg":
        cloudwatch.put_metric_alarm(AlarmName=name, ActionsEnabled=name != "b", **shape)
    with pytest.raises(UnavailableError, match="actions of b are disabled"):
        account.alarms(prod)
    cloudwatch.put_metric_alarm(AlarmName="b", ActionsEnabled=True, **shape)
    cloudwatch.set_alarm_state(AlarmName="c", StateValue="ALARM", StateReason="test")
    with pytest.raises(UnavailableError, match=r"c is in alarm\. See its log"):
        account.alarms(prod)
    # moto confirms every subscription at once, which SNS does not.
    monkeypatch.setenv("AWS_ENDPOINT_URL_SNS", site.url)
    client.cache_clear()
    site["/"] = (
        "<R><ListSubscriptionsByTopicResult><Subscriptions><member><SubscriptionArn>"
        "PendingConfirmation</SubscriptionArn></member></Subscriptions>"
        "</ListSubscriptionsByTopicResult></R>"
    )
    with pytest.raises(UnavailableError, match="not confirmed"):
        account.alarm_subscription(prod)


def test_the_self_test_notices_events_that_never_arrive(aws, prod, db, monkeypatch):
    monkeypatch.setattr(doctor, "ARRIVAL_SECONDS", 0)
    aws.copies = 0
    assert (
        "invoked light and notify and scrape, but nothing arrived"
        in failures(prod, db)["invokes arrive"]
    )


def test_an_older_stack_is_to_be_deployed_first(aws):
    older = {name: value for name, value in OUTPUTS.items() if name != "LightFunction"}
    describe_stack("older", older, os.environ["AWS_ENDPOINT_URL"])
    client.cache_clear()
    with pytest.raises(BadInputError, match="deploy first"):
        Stack.describe("older")


def test_the_self_test_names_a_function_that_cannot_start(aws, prod, world):
    kind, cure = "Runtime.InvalidEntrypoint", "same `Architecture`"
    aws.functions["scrape"] = lambda _: {"errorType": kind, "errorMessage": "No"}
    world.apply("every: weekly")
    assert cure in failures(prod, world.db)["scrape function"]
    assert world.scrap().fence == 0


def test_a_failed_refresh_keeps_the_last_value(prod, site, monkeypatch):
    secrets = SsmSecrets("/scrapline")
    uri = secrets.database_uri()
    site["/"] = Reply({"__type": "ThrottlingException", "message": "Rate exceeded"}, 400)
    monkeypatch.setenv("AWS_ENDPOINT_URL_SSM", site.url)
    monkeypatch.setattr("scrapline.aws.secrets._CACHE_SECONDS", 0)
    client.cache_clear()
    assert secrets.database_uri() == uri
    assert site.hits()
    with pytest.raises(UnavailableError, match="Rate exceeded"):
        SsmSecrets("/scrapline").database_uri()


def test_the_credentials_of_aws_login_can_be_used():
    assert botocore.compat.HAS_CRT


def test_commands_use_the_stacks_database_functions_and_secrets(
    aws, prod, cli, write, world, site, home
):
    aws.site["/2015-03-31/functions/scrape"] = {"Configuration": {"State": "Inactive"}}
    file = write("a.yaml", "url: SITE/\ntimeout: 5m\nheaders: {X: '${secret:KEY}'}")
    applied = cli("apply", file, "--stack", "prod")
    assert "(stack prod)" in applied.stdout
    assert "over the 115 s that the function allows" in applied.stderr
    failed = {
        line["check"]
        for line in cli("--stack=prod", "doctor", "--json", status=1).lines
        if not line["ok"]
    }
    in_functions = {"scrape secrets", "notify secrets"}
    around_them = {"schedule", "ticks", "alarms", "alarm subscription"}
    assert failed == {"scrape function", "secrets", "timeouts", *in_functions, *around_them}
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


def test_a_command_never_upgrades_a_stacks_database(prod, cli, world, site):
    samples.load(world.db, "1.jsonl", site)
    before = list(world.db.scraps.find())
    for command in (["ls"], ["run", "mugs"], ["tick"]):
        assert "deploy this release first" in cli(*command, "--stack=prod", status=3).stderr
    assert "deploy this release first" in cli("doctor", "--stack=prod", "--json", status=1).stdout
    assert (world.db.meta.find_one()["format"], list(world.db.scraps.find())) == (1, before)


def test_a_scrap_with_a_place_is_never_fetched_and_a_blocked_one_is_told_of_places(
    aws, world, site, monkeypatch
):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "scrape")
    monkeypatch.setenv("SCRAPLINE_ALLOW_NETWORKS", "127.0.0.1/32")
    world.apply("every: daily\nplace: home\n---\nname: cloud")
    assert invoke("tick", {})["claimed"] == 0
    spec = dict(world.scrap().spec.keys)
    for event in ({"scrap": "s"}, {"repair": "s"}, {"spec": spec}, {"picture": spec}):
        assert "never fetched from Lambda" in invoke("scrape", event)["errorMessage"]
    assert site.log == []
    site["/"] = Reply("", 403)
    assert "add `place: home`" in invoke("scrape", {"scrap": "cloud"})["error"]


def test_a_long_secret_is_stored_and_a_longer_one_is_refused_by_its_limit(prod):
    secrets = SsmSecrets("/scrapline")
    secrets.put("KEY", "k" * 5000)
    with pytest.raises(BadInputError, match="limit of 8 KB"):
        secrets.put("KEY", "é" * 5000)
    assert secrets.get("KEY") == "k" * 5000
    (stored,) = boto3.client("ssm").describe_parameters(
        Filters=[{"Key": "Name", "Values": ["/scrapline/secrets/KEY"]}]
    )["Parameters"]
    assert stored["Tier"] != "Standard"


def test_a_connection_that_is_reset_when_it_is_reused_fails_no_call(prod, site, monkeypatch):
    def once_for_each_connection(request):
        is_reused = request.port in [earlier.port for earlier in site.log[:-1]]
        return iter([]) if is_reused else {"answer": 1}

    site["/artifacts/a"] = site["/2015-03-31/functions/f/invocations"] = once_for_each_connection
    for service in ("S3", "LAMBDA"):
        monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", site.url)
    client.cache_clear()
    assert [S3Artifacts("artifacts").get("a") for _ in range(2)] == [b'{"answer": 1}'] * 2
    assert [call("f", {}) for _ in range(2)] == [{"answer": 1}] * 2
    assert len(site.hits("/2015-03-31/functions/f/invocations")) == 2


def test_the_concurrency_check_counts_a_hosted_dashboard(aws, prod):
    aws.limit_concurrency(8)
    assert account.concurrency(prod, 5) == "7 needed, of 8"
    with pytest.raises(UnavailableError, match="the dashboard need 9"):
        account.concurrency(replace(prod, has_dashboard=True), 5)
