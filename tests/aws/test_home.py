"""A machine at home that serves a place for a stack."""

import json
import os
import re
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

import boto3

from tests.support.aws import OUTPUTS, Recorder, describe_stack, moto_aws
from tests.support.site import Site
from tests.support.watching import PRICE
from tests.support.world import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "moving.md"


def call_of(request):
    service = re.search(r"Credential=\w+/\d+/[\w-]+/(\w+)", request.headers["Authorization"])[1]
    if service == "ssm":
        action = request.headers["X-Amz-Target"].partition(".")[2]
        return f"ssm:{action}", f"arn:aws:ssm:r:a:parameter{json.loads(request.body)['Name']}"
    if service == "s3":
        key = request.path.removeprefix("/artifacts")
        return f"s3:{request.method.title()}Object", f"arn:aws:s3:::BUCKET{key}"
    action = re.search(rb"Action=(\w+)", request.body)[1].decode()
    return f"{service}:{action}", "arn:aws:cloudformation:r:a:stack/scrapline/1"


def test_it_uses_the_stacks_secrets_and_bucket_within_the_manuals_policy(
    world, site, spawn, monkeypatch
):
    site["/"] = "<b>€5</b>"
    keys = f"every: daily\nheaders: {{X-Key: '${{secret:KEY}}'}}\n{PRICE}"
    world.apply(f"{keys}place: home\n---\nname: cloud\n{keys}")
    with moto_aws(os.environ["SCRAPLINE_MONGODB_URI"]) as url, closing(Site()) as aws:
        aws.pages = Recorder(url)
        describe_stack("scrapline", OUTPUTS, url)
        boto3.client("ssm", endpoint_url=url).put_parameter(
            Name="/scrapline/secrets/KEY", Value="from-the-stack", Type="SecureString"
        )
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        spawn("up", "--stack", "scrapline", "--place", "home", "--no-ui")
        eventually(lambda: world.scrap().last)
        assert (
            boto3.client("s3", endpoint_url=url).list_objects_v2(Bucket="artifacts")["KeyCount"]
            == 1
        )
    assert [hit.headers["X-Key"] for hit in site.hits("/")] == ["from-the-stack"]
    assert world.scrap("cloud").fence == 0
    policy = json.loads(re.search(r"```json\n(.*?)```", MANUAL.read_text(), re.S)[1])
    for action, resource in map(call_of, aws.log):
        assert any(
            action in one["Action"] and any(fnmatchcase(resource, r) for r in one["Resource"])
            for one in policy["Statement"]
        ), (action, resource)
