"""What a Lambda function is given: its settings, database, logs and metrics.

Nothing here does I/O at import, and each thing is made once for a warm function.
"""

import os
import shutil
from functools import cache
from pathlib import Path

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit

from scrapline.aws.secrets import SsmSecrets
from scrapline.domain.errors import UnavailableError
from scrapline.store import schema
from scrapline.store.connection import Database

# The package's own loggers are children of this one, so their lines come out as JSON too.
logger = Logger(service="scrapline")
# The stack is the only dimension: each further set of values would be billed as a metric.
_metrics = Metrics(
    namespace="Scrapline", service=os.environ.get("POWERTOOLS_SERVICE_NAME", "scrapline")
)


def setting(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UnavailableError(f"{name} is not set. Deploy this function with template.yaml.")


@cache
def secrets() -> SsmSecrets:
    return SsmSecrets(setting("SCRAPLINE_SECRET_PATH"))


def database() -> Database:
    # The URI is read each time, from a cache of a minute, so that a new password takes effect.
    return _connect(os.environ.get("SCRAPLINE_MONGODB_URI") or secrets().database_uri())


def prepared_database() -> Database:
    """For a function that may be the first to use it, and that must not upgrade it."""
    if not (db := database()).has_indexes:
        schema.prepare(db)
    return db


@cache
def _connect(uri: str) -> Database:
    return Database(uri, pool=4)


def publish(**values: float) -> None:
    for name, value in values.items():
        unit = MetricUnit.Seconds if name.endswith("Seconds") else MetricUnit.Count
        _metrics.add_metric(name, unit, value)
    _metrics.flush_metrics()


def sweep_tmp() -> None:
    """Remove what a run that was killed left behind: /tmp outlives a Lambda timeout."""
    # Only in the image, which has a folder of its own; elsewhere others share the temp folder.
    if (scratch := Path(os.environ.get("TMPDIR", ""))).name == "scrapline-scratch":
        scratch.mkdir(exist_ok=True)
        for leftover in scratch.iterdir():
            shutil.rmtree(leftover, ignore_errors=True)
