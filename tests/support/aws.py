"""moto on loopback, in AWS's place."""

import json
from contextlib import contextmanager

import boto3
import urllib3
from moto.server import ThreadedMotoServer

from tests.support.site import Reply

OUTPUTS = {"SecretPath": "/scrapline", "ArtifactBucket": "artifacts", "ScrapeTimeout": 120}
OUTPUTS |= {f"{name}Function": name for name in ("Tick", "Scrape", "Light", "Notify")} | {
    "ScrapeMemory": 1
}
_DENIED = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Recorder(dict):
    """A Site's pages that pass everything on to moto, so that the Site's log has every call."""

    def __init__(self, moto):
        self.moto, self.bucket_refuses = moto, False

    def get(self, _path, _default):
        return self.forward

    def forward(self, request):
        if self.bucket_refuses and request.path.startswith("/artifacts"):
            return Reply(_DENIED, 403, {"Content-Type": "application/xml"})
        headers = {name: value for name, value in request.headers.items() if name != "Expect"}
        answer = urllib3.request(
            request.method, self.moto + request.target, body=request.body, headers=headers
        )
        passed_on = ("content-type", "content-disposition", "etag")
        kept = {n: v for n, v in answer.headers.items() if n.lower() in passed_on}
        return Reply(answer.data, answer.status, kept)


@contextmanager
def moto_aws(database_uri):
    """With the database's URI in SSM and a bucket for snapshots. Gives the endpoint."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        urllib3.request("POST", f"{url}/moto-api/reset")
        boto3.client("ssm", endpoint_url=url).put_parameter(
            Name="/scrapline/mongodb-uri", Value=database_uri, Type="SecureString"
        )
        boto3.client("s3", endpoint_url=url).create_bucket(Bucket="artifacts")
        yield url
    finally:
        server.stop()


def describe_stack(name, outputs, url):
    """A stack that has only its outputs, since moto cannot make the functions."""
    template = {
        "Resources": {"Topic": {"Type": "AWS::SNS::Topic"}},
        "Outputs": {key: {"Value": str(value)} for key, value in outputs.items()},
    }
    boto3.client("cloudformation", endpoint_url=url).create_stack(
        StackName=name, TemplateBody=json.dumps(template)
    )
