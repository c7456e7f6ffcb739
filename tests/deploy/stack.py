"""What SAM and the Dockerfile really build, wired together as the template wires them."""

import json
import re
from contextlib import closing
from pathlib import Path

import boto3

from tests.deploy.sandbox import Sandbox
from tests.deploy.template import ACCOUNT
from tests.support.aws import Recorder, describe_stack, moto_aws
from tests.support.lambda_api import InvokeEndpoint
from tests.support.site import Site
from tests.support.wire import Wire

EVENTS = Path(__file__).parents[2] / "events"


def event(name):
    return json.loads((EVENTS / f"{name}.json").read_text())


class Stack:
    def __init__(self, running, template, artifacts, mongod, folder):
        self._running, self._artifacts, self._folder = running, artifacts, folder
        self.template, self.sandboxes = template, {}
        self.wire = running.enter_context(closing(Wire(mongod.port)))
        self.moto = running.enter_context(moto_aws(f"mongodb://{self.wire.address}/tests"))
        self.aws = running.enter_context(closing(Site()))
        self.aws.pages = Recorder(self.moto)
        functions = {name: lambda e, name=name: self.invoke(name, e) for name in artifacts}
        self.endpoint = InvokeEndpoint(functions)
        for name in artifacts:
            self.start(name)
        running.callback(lambda: [sandbox.close() for sandbox in self.sandboxes.values()])
        running.callback(self.endpoint.close)

    @property
    def scrape(self):
        return self.sandboxes["ScrapeFunction"]

    def start(self, function, **changes):
        """With only what the template declares, and what Lambda itself provides."""
        overrides = {
            "AWS_ENDPOINT_URL": self.aws.url,
            "AWS_ENDPOINT_URL_LAMBDA": self.endpoint.url,
            "SCRAPLINE_ALLOW_NETWORKS": "127.0.0.1/32",
        }
        declared = self.template.environment(function)
        env = {name: overrides.get(name, value) for name, value in declared.items()}
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_LAMBDA_FUNCTION_NAME"):
            env[name] = function
        timeout = self.template.of_type("Lambda::Function")[function]["Timeout"]
        env |= {"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
        env |= {"AWS_LAMBDA_FUNCTION_TIMEOUT": str(timeout), **changes}
        if function in self.sandboxes:
            self.sandboxes[function].close()
        log = self._folder / f"{function}.log"
        self.sandboxes[function] = Sandbox(self._artifacts[function], env, log)

    def invoke(self, function, sent):
        return self.sandboxes[function].invoke(sent)

    def tick(self):
        report = self.invoke("TickFunction", event("tick"))
        self.endpoint.wait()
        assert "errorType" not in report, report
        return report

    def client(self, service):
        return boto3.client(service, endpoint_url=self.moto)

    def set_secret(self, name, value):
        self.client("ssm").put_parameter(
            Name=f"/scrapline/secrets/{name}", Value=value, Type="SecureString"
        )

    def describe(self):
        """Make what CloudFormation would: the outputs, and the template's schedules and alarms."""
        topic = self.client("sns").create_topic(Name="alarms")["TopicArn"]
        self.client("sns").subscribe(TopicArn=topic, Protocol="email", Endpoint="a@example.com")
        for name, alarm in self.template.of_type("CloudWatch::Alarm").items():
            self.client("cloudwatch").put_metric_alarm(
                **alarm | {"AlarmName": name, "AlarmActions": [topic], "ActionsEnabled": True}
            )
        for name, schedule in self.template.of_type("Scheduler::Schedule").items():
            target = schedule["Target"] | {"RoleArn": "arn:aws:iam::123456789012:role/schedule"}
            self.client("scheduler").create_schedule(**schedule | {"Name": name, "Target": target})
        describe_stack("prod", self.template.outputs | {"AlarmTopic": topic}, self.moto)

    def calls(self):
        """Each AWS call of a function so far, as (function, action, resource)."""
        for request in self.aws.log + self.endpoint.site.log:
            function, service = re.search(
                r"Credential=(\w+)/\d+/[\w-]+/(\w+)", request.headers["Authorization"]
            ).groups()
            if function not in self.sandboxes:
                continue
            if service == "ssm":
                action = request.headers["X-Amz-Target"].partition(".")[2]
                name = json.loads(request.body)["Name"]
                yield function, f"ssm:{action}", f"arn:aws:ssm:{ACCOUNT}:parameter{name}"
            elif service == "s3":
                # The steps of an upload in parts are POSTs, and count as putting the object.
                action = f"s3:{request.method.title().replace('Post', 'Put')}Object"
                yield function, action, f"arn:aws:s3:::{request.path[1:]}"
            else:
                invoked = f"arn:aws:lambda:{ACCOUNT}:function:{request.path.split('/')[3]}"
                yield function, "lambda:InvokeFunction", invoked

    def forbidden_calls(self):
        return [call for call in self.calls() if not self.template.allows(*call)]
