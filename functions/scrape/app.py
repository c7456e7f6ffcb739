"""The scrape function: a claimed run, a manual run, a dry run or a self-test."""

from typing import Any

from scrapline.startup import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from scrapline.aws import self_test
    from scrapline.aws.artifacts import S3Artifacts
    from scrapline.aws.function import database, logger, publish, secrets, setting, sweep_tmp
    from scrapline.aws.invoker import notify_after_a_run
    from scrapline.domain.checks import Check
    from scrapline.engine.run.worker import Worker
    from scrapline.files import read_spec
    from scrapline.manage.dispatch import fitted, handle_scrape
    from scrapline.manage.events import SelfTest, read_self_test
    from scrapline.manage.self_test import check_browser, check_bucket


def _bucket() -> S3Artifacts:
    return S3Artifacts(setting("SCRAPLINE_ARTIFACT_BUCKET"))


def _worker() -> Worker:
    return Worker(database(), secrets(), _bucket())


def _own_checks(test: SelfTest) -> list[Check]:
    return [self_test.check_secrets("scrape", test), check_bucket(_bucket()), check_browser()]


@logger.inject_lambda_context
def handler(event: Any, context: LambdaContext) -> dict[str, Any]:
    sweep_tmp()
    if test := read_self_test(event):
        return self_test.answer(
            "light" if test.to_light else "scrape", test, lambda: _own_checks(test)
        )
    time_left = context.get_remaining_time_in_millis() / 1000
    answer = handle_scrape(
        event, time_left, worker=_worker, secrets=secrets(), read_spec=read_spec, on_lambda=True
    )
    if answer.get("deliveries"):
        notify_after_a_run(setting("SCRAPLINE_NOTIFY_FUNCTION"))
    if answer.get("verdict") == "dead":
        publish(DeadFires=1)
    return fitted(answer)
