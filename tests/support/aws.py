"""moto on loopback, in AWS's place."""

import json
from contextlib import contextmanager

import boto3
import urllib3
from moto.server import ThreadedMotoServer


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
