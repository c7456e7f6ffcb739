"""The scrape function: a claimed run, a manual run or a dry run."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapline.aws.artifacts import S3Artifacts
from scrapline.aws.function import database, logger, publish, secrets, setting, sweep_tmp
from scrapline.engine.dispatch import handle_scrape
from scrapline.engine.worker import Worker
from scrapline.files.reader import read_keys


def _worker() -> Worker:
    return Worker(database(), secrets(), S3Artifacts(setting("SCRAPLINE_ARTIFACT_BUCKET")))


@logger.inject_lambda_context
def handler(event: Any, context: LambdaContext) -> dict[str, Any]:
    sweep_tmp()
    time_left = context.get_remaining_time_in_millis() / 1000
    answer = handle_scrape(event, time_left, worker=_worker, secrets=secrets(), read_spec=read_keys)
    if answer.get("verdict") == "dead":
        publish(DeadFires=1)
    return answer
