"""The last resort for a run that ignores its deadline: end the process, and its browser.

It acts before the lease expires. Otherwise the slot would be handed on while this process
was still fetching, and the caps would hold only on paper.
"""

import logging
import os
from contextlib import AbstractContextManager

from scrapline.domain.deadline import Deadline
from scrapline.domain.scheduling.scrap import LEASE_GRACE
from scrapline.processes import kill_descendants

GRACE_SECONDS = LEASE_GRACE.total_seconds() - 3

_log = logging.getLogger(__name__)


def watchdog(deadline: Deadline) -> AbstractContextManager[None]:
    def end_process() -> None:
        _log.error("%s", deadline.error(" and did not stop"), extra={"event": "run.killed"})
        kill_descendants(os.getpid())
        os._exit(1)

    return deadline.enforced_by(end_process, grace=GRACE_SECONDS)
