"""The tick function. EventBridge invokes it every minute."""

from dataclasses import asdict
from typing import Any

from scrapline.startup import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from scrapline.aws import self_test
    from scrapline.aws.artifacts import S3Artifacts
    from scrapline.aws.function import database, logger, publish, setting
    from scrapline.aws.invoker import LambdaInvoker
    from scrapline.engine.tick import LINGER_SECONDS, tick
    from scrapline.manage.events import read_partition, read_self_test


@logger.inject_lambda_context
def handler(event: Any, context: LambdaContext) -> dict[str, Any]:
    partition = read_partition(event)
    invoker = LambdaInvoker(
        setting("SCRAPLINE_SCRAPE_FUNCTION"),
        setting("SCRAPLINE_NOTIFY_FUNCTION"),
        setting("SCRAPLINE_LIGHT_FUNCTION"),
    )
    if test := read_self_test(event):
        return self_test.answer("tick", test, lambda: [self_test.check_relay(invoker, test)])
    db = database()
    linger = min(LINGER_SECONDS, context.get_remaining_time_in_millis() / 1000 - 10)
    bucket = S3Artifacts(setting("SCRAPLINE_ARTIFACT_BUCKET"))
    report = tick(db, invoker, artifacts=bucket, partition=partition, linger=linger)
    publish(
        BacklogSeconds=report.backlog_seconds,
        UnstartedClaims=report.unstarted,
        DeadFires=report.dead,
    )
    return asdict(report)
