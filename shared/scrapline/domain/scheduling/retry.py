"""When a failed fire is tried again."""

from datetime import timedelta

from scrapline.domain.errors import ScrapeError
from scrapline.domain.hashes import stable_hash
from scrapline.domain.spec.recipe import Retry

LONGEST_WAIT = timedelta(hours=1)
CRASHES_TO_SUSPEND = 3


def wait_after(retry: Retry, error: ScrapeError, attempt: int, run_id: str) -> timedelta | None:
    """How long until the next attempt, or None if this was the last."""
    if error.permanent or attempt >= retry.attempts:
        return None
    if error.retry_after is not None:
        return min(error.retry_after, LONGEST_WAIT)
    longest = max(LONGEST_WAIT, retry.backoff).total_seconds()
    seconds = min(retry.backoff.total_seconds() * 2 ** (attempt - 1), longest)
    # Up to a quarter more, so that scraps which failed together do not return together.
    return timedelta(seconds=seconds * (1 + stable_hash(run_id) / 2**34))
