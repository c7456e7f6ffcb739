"""A POST that follows the Standard Webhooks specification."""

import base64
import binascii
import hmac
from datetime import datetime

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.limits import SEND_SECONDS
from scrapline.fetch.net.address import Guard, Target
from scrapline.fetch.net.http import basic_credentials, exchange, retry_after


def post(target: Target, key: str | None, message_id: str, body: bytes, now: datetime) -> None:
    """Raises ScrapeError, with the receiver's status if it gave one, unless that was a 2xx."""
    stamp = str(int(now.timestamp()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": stamp,
    }
    if key:
        signature = hmac.digest(_key_bytes(key), f"{message_id}.{stamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    if target.auth:
        headers["Authorization"] = basic_credentials(target.auth)
    deadline = Deadline(SEND_SECONDS)
    try:
        guard = Guard.trusting(target)
        answer = exchange(
            "POST", target, headers, body, guard=guard, deadline=deadline, reads_body=False
        )
    except ScrapeError as error:
        if error.code == ErrorCode.TIMEOUT:
            raise error.reworded(f"The receiver did not answer within {SEND_SECONDS} s.") from None
        raise
    if 200 <= answer.status < 300:
        return
    problem = f"The receiver answered {answer.status}."
    if 300 <= answer.status < 400:
        problem += " Redirects are not followed; give the final address."
    wait = retry_after(answer.headers.get("Retry-After", ""), answer.headers.get("Date", ""))
    raise ScrapeError(ErrorCode.UNDELIVERED, problem, status=answer.status, retry_after=wait)


def _key_bytes(key: str) -> bytes:
    encoded = key.strip().removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        return key.encode()
