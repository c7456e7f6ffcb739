"""The dashboard function, behind a Function URL. A stack has it only by choice."""

from typing import Any

from scrapline.startup import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from scrapline.aws.function import logger
    from scrapline.web.hosted import answer


@logger.inject_lambda_context(log_event=False)  # an event holds the token or a session
def handler(event: Any, context: LambdaContext) -> dict[str, Any]:
    return answer(event, context)
