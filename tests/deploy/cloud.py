"""AWS and Docker on loopback, as much of each as the real SAM CLI calls.

moto is AWS. It cannot transform a SAM template, so CloudFormation's check of the parameters is
made here, and moto gets a stack with no resources. The image is really built, by `image.py`.
"""

import io
import json
import re
import zipfile
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

import boto3
from ruamel.yaml import YAML

from tests.support.aws import Recorder, moto_aws
from tests.support.site import Reply, Site

_REFUSAL = "<ErrorResponse><Error><Code>ValidationError</Code><Message>{}</Message></Error></ErrorResponse>"  # noqa: E501
_SAMS_OWN = "aws-sam-cli-managed-default"
_DOCKER = """#!/bin/sh
[ "$2" = build ] && echo "$@" >> "$(dirname "$0")/builds"
exit 0
"""


@dataclass
class Deployment:
    stack: str
    parameters: dict
    template: dict  # as it was packaged
    platform: str  # that its image was built for
    executed: bool = False


class Cloud(Recorder):
    def __init__(self, running, folder):
        super().__init__(running.enter_context(moto_aws("unused")))
        self.deployments, self._folder = [], folder
        aws, docker = (running.enter_context(closing(Site())) for _ in range(2))
        aws.pages, docker.pages = self, _Engine(self)
        (folder / "docker").write_text(_DOCKER)
        (folder / "docker").chmod(0o755)
        self.env = {"AWS_ENDPOINT_URL": aws.url, "DOCKER_HOST": docker.url.replace("http", "tcp")}
        self.env |= {"SAM_CLI_POLL_DELAY": "0.1", "DOCKER_CONFIG": str(folder)}

    @property
    def last_build(self):
        """The arguments that SAM gave `docker buildx build`."""
        return (self._folder / "builds").read_text().splitlines()[-1].split()

    @property
    def platform(self):
        return self.last_build[self.last_build.index("--platform") + 1]

    def unpack(self, deployment, folder):
        """The zip files that it uploaded, each in a folder of its resource's name."""
        for name, resource in deployment.template["Resources"].items():
            properties = resource.get("Properties", {})
            if uri := properties.get("CodeUri") or properties.get("ContentUri"):
                zipfile.ZipFile(io.BytesIO(self._file(*uri[5:].split("/", 1)))).extractall(
                    folder / name
                )

    def forward(self, request):
        if b"Action=" not in request.body[:200] or request.method != "POST":
            return super().forward(request)
        form = dict(parse_qsl(request.body.decode(), keep_blank_values=True))
        if url := form.pop("TemplateURL", None):  # moto reads only an address of its own
            form["TemplateBody"] = self._file(*urlsplit(url).path[1:].split("/", 1))
        if form["Action"] == "ExecuteChangeSet" and self._is_ours(form):
            self.deployments[-1].executed = True
        if form["Action"] == "CreateChangeSet" and self._is_ours(form):
            template = YAML(typ="safe").load(form["TemplateBody"])
            keys = (key for key in form if re.fullmatch(r"Parameters\..*\.ParameterKey", key))
            given = {
                form[key]: form.get(
                    key.replace("Key", "Value"), template["Parameters"][form[key]]["Default"]
                )
                for key in keys
            }
            for name, value in given.items():
                allowed = template["Parameters"][name].get("AllowedValues", [value])
                if str(value) not in map(str, allowed):
                    return Reply(_REFUSAL.format(f"Parameter {name} is not allowed"), 400)
            self.deployments.append(Deployment(form["StackName"], given, template, self.platform))
            topic = {f"Topic{len(self.deployments)}": {"Type": "AWS::SNS::Topic"}}
            form = {key: value for key, value in form.items() if not key.startswith("Parameters")}
            form["TemplateBody"] = json.dumps({"Resources": topic})
        request.body = urlencode(form)
        del request.headers["Content-Length"]
        return super().forward(request)

    def make_sams_own_stack(self):
        """moto drops the tags of a change set, by which SAM knows its stack.

        Any other test that starts moto empties it, so this is asked for before each deployment.
        """
        stacks = boto3.client("cloudformation", endpoint_url=self.moto)
        if any(one["StackName"] == _SAMS_OWN for one in stacks.describe_stacks()["Stacks"]):
            return
        template = {
            "Resources": {
                "Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "sam"}}
            },
            "Outputs": {"SourceBucket": {"Value": "sam"}},
        }
        stacks.create_stack(
            StackName=_SAMS_OWN,
            TemplateBody=json.dumps(template),
            Tags=[{"Key": "ManagedStackSource", "Value": "AwsSamCli"}],
        )

    def _is_ours(self, form):
        return "CompanionStack" not in form.get("StackName", "CompanionStack")

    def _file(self, bucket, key):
        s3 = boto3.client("s3", endpoint_url=self.moto)
        return s3.get_object(Bucket=bucket, Key=key)["Body"].read()


class _Engine(dict):
    """A Site's pages that answer as Docker's engine does."""

    def __init__(self, cloud):
        self._cloud = cloud

    def get(self, path, _default):
        if path.endswith("/json"):
            return {"Id": f"sha256:{sha256(self._cloud.platform.encode()).hexdigest()}"}
        if path.endswith("/tag"):
            return Reply("", 201)
        return "OK" if path.endswith("_ping") else {"ApiVersion": "1.44", "status": "done"}
