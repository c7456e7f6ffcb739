"""The scrape function's cold start."""

import json
import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import boto3
from moto.server import ThreadedMotoServer

from benchmarks.pages import listing
from benchmarks.rig import Rig, Row, medians

_SCRAP = "url: URL\nitems: article.card\nfields: {name: h2, price: {from: .price, type: money}}\n"
# The `tick` command would also run the claim.
_CLAIM = """
import json, os, types
from scrapline.engine.tick import tick
from scrapline.store.connection import Database
db = Database(os.environ["SCRAPLINE_MONGODB_URI"])
tick(db, types.SimpleNamespace(scrape=lambda claims: print(json.dumps(claims[0].event)) or []))
"""


def scrape_start(rig: Rig) -> Iterator[Row]:
    page = listing()
    # Never the same twice, so that each run has to read it.
    rig.site["/static"] = lambda _: f"{page}<!-- {time.time()} -->"
    (file := rig.folder / "page.yaml").write_text(_SCRAP.replace("URL", f"{rig.site.url}/static"))
    with _aws() as aws:
        env = _environment(f"{rig.uri}-cold", aws)
        _python(env, "-m", "scrapline", "apply", file)
        _cold_run(env)  # the baseline
        (took,) = medians(11, partial(_cold_run, env))
    yield Row(
        "The scrape function's cold start, to the end of a static run", f"{took * 1000:.0f} ms"
    )


@contextmanager
def _aws() -> Iterator[str]:
    """For the database's URI and the baseline's snapshot. Gives the endpoint."""
    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        boto3.client("s3", endpoint_url=url).create_bucket(Bucket="artifacts")
        yield url
    finally:
        server.stop()


def _environment(uri: str, aws: str) -> dict[str, str]:
    boto3.client("ssm", endpoint_url=aws).put_parameter(
        Name="/cold/mongodb-uri", Value=uri, Type="SecureString"
    )
    return os.environ | {
        "AWS_ENDPOINT_URL": aws,
        "SCRAPLINE_MONGODB_URI": uri,
        "SCRAPLINE_SECRET_PATH": "/cold",
        "SCRAPLINE_ARTIFACT_BUCKET": "artifacts",
    }


def _cold_run(env: dict[str, str]) -> float:
    _python(env, "-m", "scrapline", "run", "page", "--queue")
    event = _python(env, "-c", _CLAIM)
    # As on Lambda, the URI is read from SSM, and the process is still alive when it has answered.
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-P", "-u", "tests/support/handler.py", "functions/scrape"],
        env=env | {"SCRAPLINE_MONGODB_URI": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as function:
        assert function.stdin and function.stdout
        function.stdin.write(event)
        function.stdin.close()
        answer = next(line for line in map(json.loads, function.stdout) if "level" not in line)
        took = time.perf_counter() - began
    assert answer["outcome"] == "ok", answer
    return took


def _python(env: dict[str, str], *arguments: object) -> str:
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.check_output(command, env=env, text=True)
