"""Invoking the stack's functions."""

import json
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from scrapline.aws.clients import POOL, client, explained, new_client
from scrapline.domain.errors import UnavailableError, error_from
from scrapline.domain.scheduling.invoker import AFTER_A_RUN
from scrapline.domain.scheduling.scrap import Claim

_CURES: dict[str | None, str] = {
    "Runtime.InvalidEntrypoint": (
        "Its image cannot start, most likely because it was built for another architecture. "
        "Build and deploy with the same `Architecture`."
    ),
    "Runtime.ExitError": "Its process ended. See its log, then build and deploy it again.",
    "Runtime.OutOfMemory": "Give it more memory.",
}

_log = logging.getLogger(__name__)


class LambdaInvoker:
    def __init__(self, scrape_function: str, notify_function: str, light_function: str) -> None:
        """The light function is the scrape function's image with less memory."""
        self._scrape, self._notify = scrape_function, notify_function
        self._light = light_function

    def scrape(self, claims: Sequence[Claim]) -> list[Claim]:
        def start(claim: Claim) -> bool:
            return _fire(self._light if claim.is_light else self._scrape, claim.event)

        with ThreadPoolExecutor(POOL) as threads:
            started = list(threads.map(start, claims))
        return [claim for claim, ok in zip(claims, started, strict=True) if not ok]

    def notify(self) -> None:
        _fire(self._notify, {})

    def notify_after_a_run(self) -> None:
        notify_after_a_run(self._notify)

    def relay(self, event: dict[str, Any]) -> None:
        """Send one event to each function, without waiting. Raises if Lambda refuses it."""
        parts = {self._light: "light", self._scrape: "scrape", self._notify: "notify"}
        for function, part in parts.items():
            _send(function, event | {"to": part})

    def call_scrape(self, event: dict[str, Any]) -> dict[str, Any]:
        return call(self._scrape, event)


def notify_after_a_run(function: str) -> None:
    """If it cannot be invoked, the next tick sends."""
    _fire(function, AFTER_A_RUN)


def _fire(function: str, event: Mapping[str, Any]) -> bool:
    try:
        _send(function, event)
    except UnavailableError as error:
        _log.warning("%s", error, extra={"event": "invoke.failed", "run": event.get("run_id")})
        return False
    return True


def call(function: str, event: dict[str, Any]) -> dict[str, Any]:
    """Invoke a function and wait for its answer."""
    # Never repeated, since a second manual run would be a second fire. So it gets a new
    # connection, where a kept one may have been purged.
    once = new_client("lambda", read_seconds=910, attempts=1)
    with closing(once), explained(f"invoke {function}"):
        response = once.invoke(FunctionName=function, Payload=json.dumps(event))
        answer: dict[str, Any] = json.load(response["Payload"])
    if "FunctionError" not in response:
        return answer
    kind, message = answer.get("errorType"), answer.get("errorMessage", "no message")
    if kind != "UnavailableError" and (error := error_from(str(kind), message)):
        raise error
    cure = _CURES.get(kind, "See its log.")
    raise UnavailableError(f"{function} failed: {message.rstrip('.')}. {cure}")


def _send(function: str, event: Mapping[str, Any]) -> None:
    with explained(f"invoke {function}"):
        client("lambda").invoke(
            FunctionName=function, InvocationType="Event", Payload=json.dumps(event)
        )
