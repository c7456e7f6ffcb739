"""The notify function. The tick invokes it when a delivery is due."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapline.aws.function import database, logger, publish, secrets
from scrapline.engine.notify import Fate, notify


@logger.inject_lambda_context
def handler(_event: Any, context: LambdaContext) -> dict[Fate, int]:
    fates = notify(database(), secrets(), context.get_remaining_time_in_millis() / 1000)
    publish(FailedDeliveries=fates["failed"])
    return fates
