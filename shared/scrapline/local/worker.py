"""A worker process of the pool: the scrape and notify functions, behind stdin and stdout."""

import json
import logging
import os
import sys
from typing import Any

from scrapline.startup import quick_imports

with quick_imports():
    from scrapline.domain.errors import ScraplineError
    from scrapline.engine.dispatch import handle_scrape
    from scrapline.files import read_spec
    from scrapline.local.runtime import Runtime
    from scrapline.settings import Settings, dashboard_address


class _ToPool(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _reply("log", record.name, record.levelno, record.getMessage())


def _reply(*message: Any) -> None:
    try:
        sys.stdout.write(json.dumps(message) + "\n")
        sys.stdout.flush()
    except BrokenPipeError:
        # The pool has gone. The run is still finished and recorded, and then stdin ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    log = logging.getLogger("scrapline")
    log.addHandler(_ToPool())
    log.setLevel(logging.INFO)
    runtime = Runtime(Settings.chosen(), owns_process=True)
    _reply("ready")
    for line in sys.stdin:
        function, event, seconds = json.loads(line)
        try:
            if function == "notify":
                from scrapline.engine.notify import notify  # which most workers never need

                _reply("answer", notify(runtime.db, runtime.secrets, seconds, dashboard_address()))
            else:
                answer = handle_scrape(
                    event,
                    seconds,
                    worker=runtime.worker,
                    secrets=runtime.secrets,
                    read_spec=read_spec,
                )
                _reply("answer", answer)
        except ScraplineError as error:
            _reply("error", type(error).__name__, str(error))


if __name__ == "__main__":
    main()
