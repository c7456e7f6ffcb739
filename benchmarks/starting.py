"""The scrape function's cold start, beside that of the first release."""

import compileall
import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import boto3
from moto.server import ThreadedMotoServer

from benchmarks.pages import listing
from benchmarks.rig import Rig, Row, medians, seconds

_FIRST_RELEASE = "58945e9"
_SCRAP = "url: URL\nitems: article.card\nfields: {name: h2, price: {from: .price, type: money}}\n"
# In the release's own package, whose `tick` command would also run the claim.
_CLAIM = """
import json, os, types
from scrapline.engine.tick import tick
from scrapline.store.connection import Database
db = Database(os.environ["SCRAPLINE_MONGODB_URI"])
tick(db, types.SimpleNamespace(scrape=lambda claims: print(json.dumps(claims[0].event)) or []))
"""


def scrape_start(rig: Rig) -> Iterator[Row]:
    (old := rig.folder / "first-release").mkdir()
    archive = subprocess.check_output(["git", "archive", _FIRST_RELEASE, "shared", "functions"])
    subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
    compileall.compile_dir(old, quiet=1)
    rig.site["/static"] = listing()
    (file := rig.folder / "page.yaml").write_text(_SCRAP.replace("URL", f"{rig.site.url}/static"))
    with _bucket() as aws:
        roots = {"new": Path.cwd(), "old": old}
        envs = {name: _environment(root, f"{rig.uri}-{name}", aws) for name, root in roots.items()}
        for env in envs.values():
            _python(env, "-m", "scrapline", "apply", file)
        starts = [partial(_cold_run, roots[name], envs[name]) for name in roots]
        medians(1, *starts)  # the baselines
        mine, theirs = medians(11, *starts)
    yield Row(
        "The scrape function's cold start, to the end of a static run",
        f"{mine * 1000:.0f} ms",
        f"the first release {theirs * 1000:.0f} ms",
        theirs / mine,
    )


@contextmanager
def _bucket() -> Iterator[str]:
    """For the baseline's snapshot. Gives the endpoint."""
    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        boto3.client("s3", endpoint_url=url).create_bucket(Bucket="artifacts")
        yield url
    finally:
        server.stop()


def _environment(root: Path, uri: str, aws: str) -> dict[str, str]:
    own = {
        "PYTHONPATH": str(root / "shared"),
        "SCRAPLINE_MONGODB_URI": uri,
        "AWS_ENDPOINT_URL": aws,
    }
    stack = {"SCRAPLINE_SECRET_PATH": "/scrapline", "SCRAPLINE_ARTIFACT_BUCKET": "artifacts"}
    return os.environ | own | stack


def _cold_run(root: Path, env: dict[str, str]) -> float:
    _python(env, "-m", "scrapline", "run", "page", "--queue")
    event, answers = _python(env, "-c", _CLAIM), list[str]()
    function = root / "functions/scrape"
    took = seconds(
        lambda: answers.append(_python(env, "tests/support/handler.py", function, given=event))
    )
    assert json.loads(answers[0].splitlines()[-1])["outcome"] == "ok", answers
    return took


def _python(env: dict[str, str], *arguments: object, given: str = "") -> str:
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.check_output(command, env=env, input=given, text=True)
