"""AWS clients that give up in seconds, and that never leave the machine under `sam local`."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from scrapline.domain.errors import UnavailableError

POOL = 16
_CURE_IN_A_FUNCTION = (
    "Check that it exists, that no policy denies it to the function's role, "
    "and in a VPC that there is a route to it."
)

_making = threading.Lock()  # making a client is not thread-safe, though using one is


@cache
def client(service: str, *, read_seconds: int = 5, attempts: int = 2) -> Any:
    """For calls that can be repeated, since a kept connection may have been purged."""
    return new_client(service, read_seconds=read_seconds, attempts=attempts)


def new_client(service: str, *, read_seconds: int, attempts: int) -> Any:
    local_endpoint = os.environ.get(f"AWS_ENDPOINT_URL_{service.upper()}") or os.environ.get(
        "AWS_ENDPOINT_URL"
    )
    # `sam local` hands the user's real keys to the function.
    if os.environ.get("AWS_SAM_LOCAL") and not local_endpoint:
        raise UnavailableError(
            f"Under `sam local`, Scrapline will not call the real {service} service. "
            "Pass `--env-vars events/local-env.json`, as the make targets do."
        )
    config = Config(
        region_name=os.environ.get("AWS_REGION") or None,
        connect_timeout=3,
        read_timeout=read_seconds,
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=POOL,
    )
    if service == "s3":
        # A signed link is otherwise in a form that newer regions refuse, and to the global host.
        style = "path" if local_endpoint else "virtual"
        config = config.merge(Config(signature_version="s3v4", s3={"addressing_style": style}))
    with _making, explained(f"reach {service}"):
        return _session().create_client(service, config=config)


@cache
def _session() -> Any:
    # botocore's own, since boto3 adds only what we do not use, and slows each cold start.
    return botocore.session.get_session()


@contextmanager
def explained(
    doing: str, *, cure: str = "Check your AWS credentials, region and permissions."
) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        cause = error.response["Error"].get("Message") if isinstance(error, ClientError) else error
        if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
            cure = _CURE_IN_A_FUNCTION
        raise UnavailableError(f"Could not {doing}: {str(cause).rstrip('.')}. {cure}") from None


def error_code(error: BaseException | None) -> str | None:
    return error.response["Error"].get("Code") if isinstance(error, ClientError) else None
