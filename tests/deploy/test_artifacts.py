"""What SAM and the Dockerfile really build, wired together as the template wires them."""

import json
import os
import re
from contextlib import ExitStack, closing
from functools import partial

import boto3
import pytest
import urllib3

from scrapline.engine.manage import control
from tests.deploy.conftest import ROOT
from tests.deploy.image import Emulated
from tests.deploy.template import ACCOUNT
from tests.support.aws import moto_aws
from tests.support.handler import invoke
from tests.support.lambda_api import InvokeEndpoint
from tests.support.site import Reply, Site

SCRIPTED = "<script>document.write('<h1>' + {} * 7 + '</h1>')</script>"
WATCH = "cron: 0 0 1 1 *\nfields: {n: {from: h1, type: int}}\nretry: {backoff: 0s}\n"


class Recorder(dict):
    """A Site's pages that pass everything on to moto, so that the Site's log has every call."""

    def __init__(self, moto):
        self.moto = moto

    def get(self, _path, _default):
        return self.forward

    def forward(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "Expect"}
        answer = urllib3.request(
            request.method, self.moto + request.target, body=request.body, headers=headers
        )
        return Reply(answer.data, answer.status, {"Content-Type": answer.headers["Content-Type"]})


class Stack:
    def __init__(self, running, template, built, python313, image, folder):
        self.template, self.built, self.python = template, built, (python313, "-S")
        self.moto = running.enter_context(moto_aws(os.environ["SCRAPLINE_MONGODB_URI"]))
        self.aws = running.enter_context(closing(Site()))
        self.aws.pages = Recorder(self.moto)
        functions = {
            "ScrapeFunction": lambda event: self.scrape.invoke(event),
            "NotifyFunction": partial(self.call, "NotifyFunction"),
        }
        self.endpoint = running.enter_context(closing(InvokeEndpoint(functions)))
        env = self.environment("ScrapeFunction") | {"AWS_LAMBDA_FUNCTION_TIMEOUT": "20"}
        self.scrape = running.enter_context(closing(Emulated(*image, env, folder)))

    def environment(self, function):
        """Only what the template declares, and what Lambda itself provides."""
        overrides = {
            "AWS_ENDPOINT_URL": self.aws.url,
            "AWS_ENDPOINT_URL_LAMBDA": self.endpoint.url,
            "SCRAPLINE_ALLOW_NETWORKS": "127.0.0.1/32",
        }
        declared = {
            name: overrides.get(name, value)
            for name, value in self.template.environment(function).items()
        }
        provided = dict.fromkeys(
            ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_LAMBDA_FUNCTION_NAME"), function
        )
        return (
            declared | provided | {"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
        )

    def call(self, function, event):
        path = f"{self.built / function}:{self.built / 'CoreLayer/python'}"
        return invoke(
            self.built / function,
            event,
            self.python,
            self.environment(function) | {"PYTHONPATH": path},
        )

    def tick(self):
        report = self.call("TickFunction", event("tick"))
        self.endpoint.wait()
        assert "errorType" not in report, report
        return report

    def calls(self):
        """Each AWS call so far, as (function, action, resource)."""
        for request in self.aws.log + self.endpoint.site.log:
            function, service = re.search(
                r"Credential=(\w+)/\d+/[\w-]+/(\w+)", request.headers["Authorization"]
            ).groups()
            if service == "ssm":
                action = request.headers["X-Amz-Target"].partition(".")[2]
                yield (
                    function,
                    f"ssm:{action}",
                    f"arn:aws:ssm:{ACCOUNT}:parameter{json.loads(request.body)['Name']}",
                )
            elif service == "s3":
                yield (
                    function,
                    f"s3:{request.method.title()}Object",
                    f"arn:aws:s3:::{request.path[1:]}",
                )
            else:
                yield (
                    function,
                    f"{service}:InvokeFunction",
                    f"arn:aws:lambda:{ACCOUNT}:function:{request.path.split('/')[3]}",
                )


@pytest.fixture
def stack(db, template, built, python313, image, tmp_path):
    with ExitStack() as running:
        yield Stack(running, template, built, python313, image, tmp_path)


def event(name):
    return json.loads((ROOT / f"events/{name}.json").read_text())


def test_the_ticks_artifact_is_light(built):
    held = {
        path.name.lower()
        for folder in ("CoreLayer/python", "TickFunction")
        for path in (built / folder).iterdir()
    }
    assert {"app.py", "scrapline", "pymongo"} <= held
    assert not held & {
        "playwright",
        "selectolax",
        "lxml",
        "typer",
        "click",
        "rich",
        "pydantic",
        "ruamel",
    }
    assert list((built / "CoreLayer/python/scrapline/__pycache__").glob("*.cpython-313.pyc"))


def test_from_tick_to_webhook_with_only_what_each_role_allows(stack, world, site):
    for name, value in (
        ("KEY", "whsec_c2NyYXBsaW5l"),
        ("CHAT", f"json://127.0.0.1:{site.server_port}/chat"),
    ):
        boto3.client("ssm", endpoint_url=stack.moto).put_parameter(
            Name=f"/scrapline/secrets/{name}", Value=value, Type="SecureString"
        )
    world.apply(
        WATCH + 'headers: {X: "${secret:KEY}"}\nnotify: [{webhook: SITE/hook, secret: '
        '"${secret:KEY}"}, "${secret:CHAT}"]'
    )
    stack.endpoint.copies, site["/chat"] = 2, ""
    for page in (SCRIPTED.format(6), SCRIPTED.format(7), Reply("<p>No</p>", 404)):
        site["/"] = page
        control.queue_run(world.db, "s")
        stack.tick()
    stack.tick()
    assert [run.outcome for run in world.runs()] == ["ok", "ok", "failed"], stack.scrape.log
    assert len(site.hits()) == 4  # the first run tries HTTP before the browser
    assert [json.loads(post.body)["type"] for post in site.hits("/hook")] == [
        "scrap.changed",
        "scrap.failing",
    ]
    assert "n 42 → 49" in json.loads(site.hits("/chat")[0].body)["message"]
    stored = boto3.client("s3", endpoint_url=stack.moto).list_objects_v2(Bucket="artifacts")[
        "Contents"
    ]
    assert [entry["Key"] for entry in stored] == [
        f"evidence/{key}" for key in world.runs()[-1].evidence
    ]
    assert '"DeadFires":[1.0]' in stack.scrape.log
    assert "c2NyYXBsaW5l" not in stack.scrape.log
    calls = set(stack.calls())
    assert len({call[:2] for call in calls}) == 5
    assert [call for call in calls if not stack.template.allows(*call)] == []


def test_no_scrap_can_name_the_databases_secret(stack, site):
    for name in ("mongodb-uri", "../mongodb-uri", "mongodb_uri"):
        answer = stack.scrape.invoke(
            {"spec": {"url": site.url, "headers": {"X": f"${{secret:{name}}}"}}}
        )
        assert answer.get("errorType") == "BadInputError" or answer["error_code"] == "secret"
    assert site.log == []


@pytest.mark.parametrize(
    "refusal", [(409, "ResourceConflictException"), (429, "TooManyRequestsException")]
)
def test_a_refused_invoke_leaves_the_fire_open(stack, world, refusal):
    world.apply("every: weekly")
    stack.endpoint.refusal = refusal
    assert stack.tick()["log"][-1]["UnstartedClaims"] == [1]
    stack.endpoint.refusal = None
    world.pass_time(seconds=21)
    stack.tick()
    assert [(run.outcome, run.fire.attempt) for run in world.runs()] == [("ok", 1)]


def scratch(stack):
    return [path for path in stack.scrape.tmp.rglob("*") if path.name != "scrapline-scratch"]


def test_a_timeout_kill_is_a_crash_that_is_retried_and_swept_up(stack, world, site):
    def freeze(_request):
        next(process for process in stack.scrape.processes if process.name() == "python3").suspend()
        return ""

    world.apply(WATCH + "browser: true")
    control.queue_run(world.db, "s")
    site["/"] = freeze
    stack.tick()
    assert "timed out" in stack.endpoint.answers[0]["errorType"]
    assert scratch(stack)
    site["/"] = SCRIPTED.format(6)
    world.pass_time(seconds=40)
    stack.tick()
    assert [(run.outcome, run.fire.attempt) for run in world.runs()] == [("crashed", 1), ("ok", 2)]
    assert scratch(stack) == []


def test_200_warm_runs_with_every_tenth_stuck_leave_nothing_behind(stack, site):
    site["/"], site["/stuck"] = SCRIPTED.format(6), "<script>while (true) {}</script>"
    spec = {"url": site.url, "browser": True, "fields": {"n": "h1"}}
    states = []
    for _ in range(20):
        for _ in range(9):
            assert stack.scrape.invoke({"spec": spec}).get("items") == [{"n": "42"}], (
                stack.scrape.log
            )
        assert (
            stack.scrape.invoke({"spec": spec | {"url": f"{site.url}/stuck", "timeout": "2s"}})[
                "error_code"
            ]
            == "timeout"
        )
        processes = stack.scrape.processes
        states.append((len(processes), scratch(stack), sum(p.memory_info().rss for p in processes)))
    runtime = next(process for process in processes if process.name() == "python3")
    assert runtime.uids().real in (993, os.getuid() or 993)
    assert not any("chrom" in process.name() for process in processes)
    assert {(count, len(files)) for count, files, _ in states} == {(states[0][0], 0)}
    memory = [rss for *_, rss in states]
    assert max(memory[15:]) < 1.15 * max(memory[4:10]), memory


def test_every_event_file_runs(stack, world, site):
    world.apply(f"name: {event('manual-run')['scrap']}\nevery: weekly")
    world.apply("name: claimed\nevery: weekly")
    claimed, dry = event("claimed-run"), event("dry-run")
    dry["spec"]["url"] = site.url
    assert stack.scrape.invoke(dry)["items"] == [{"heading": "Hello"}]
    assert stack.scrape.invoke(event("manual-run"))["items"] == [{"text": "Hello"}]
    world.claim()
    document = world.db.scraps.find_one_and_delete({"name": "claimed"})
    document["_id"], document["lease"]["run_id"] = claimed["scrap_id"], claimed["run_id"]
    world.db.scraps.insert_one(document)
    assert stack.scrape.invoke(claimed)["outcome"] == "ok"
    assert stack.tick()["claimed"] == 0
    assert stack.call("NotifyFunction", event("notify"))["sent"] == 0
    assert {path.stem for path in (ROOT / "events").iterdir()} == {
        "tick",
        "notify",
        "claimed-run",
        "manual-run",
        "dry-run",
        "local-env",
    }
