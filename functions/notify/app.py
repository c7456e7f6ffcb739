"""The notify function. A run that owes alerts invokes it, and so does a tick when any is due."""

from datetime import UTC, datetime
from typing import Any

from scrapline.startup import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from scrapline.aws import self_test
    from scrapline.aws.function import database, logger, publish, secrets
    from scrapline.domain.checks import Check, checked
    from scrapline.domain.scheduling.invoker import AFTER_A_RUN
    from scrapline.engine.delivery.apprise import try_apprise
    from scrapline.engine.delivery.notify import notify
    from scrapline.manage.events import SelfTest, read_self_test
    from scrapline.settings import dashboard_address
    from scrapline.store import outbox


def _own_checks(test: SelfTest) -> list[Check]:
    return [self_test.check_secrets("notify", test), checked("notify channels", try_apprise)]


@logger.inject_lambda_context
def handler(event: Any, context: LambdaContext) -> dict[Any, Any]:
    if test := read_self_test(event):
        return self_test.answer("notify", test, lambda: _own_checks(test))
    fates = notify(
        database(),
        secrets(),
        context.get_remaining_time_in_millis() / 1000,
        dashboard_address(),
        spares_people=event == AFTER_A_RUN,
    )
    publish(FailedDeliveries=fates["failed"] + outbox.overdue(database(), datetime.now(UTC)))
    return fates
