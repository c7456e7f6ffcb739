"""How soon an alert leaves."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count

from benchmarks.rig import Rig, Row
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.manage.apply import apply
from tests.support.site import Request, Site

_ROUNDS, _AIM_SECONDS = 5, 2


def alerting(rig: Rig) -> Iterator[Row]:
    """Timed from the site's answer, so the end of the run is counted too."""
    site, numbers, lags = rig.site, count(), []
    site["/stock"], site["/alerts"] = lambda _: f"<h1>{next(numbers)}</h1>", ""
    keys = {"url": f"{site.url}/stock", "every": "weekly", "fields": {"left": "h1"}}
    # Its ticks are too rare to be what sends the alert, and each `up` starts with no workers.
    command = [sys.executable, "-m", "scrapline", "up", "--no-ui", "--interval", "5m"]
    with closing(rig.database()) as db:
        apply(db, {"stock": Spec.from_keys(keys | {"notify": [{"webhook": f"{site.url}/alerts"}]})})
        for is_change in (False, *[True] * _ROUNDS):
            control.queue_run(db, "stock")
            site.log.clear()
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as up:
                try:
                    fetch = _first(site, "/stock")
                    if is_change:
                        lags.append(_first(site, "/alerts").began - fetch.ended)
                finally:
                    up.terminate()
    lag = statistics.median(lags)
    yield Row(
        "From a run's end to its alert leaving",
        f"{lag * 1000:.0f} ms",
        f"the aim, {_AIM_SECONDS} s",
        _AIM_SECONDS / lag,
    )


def _first(site: Site, path: str) -> Request:
    give_up = time.monotonic() + 60
    while not (hits := site.hits(path)):
        assert time.monotonic() < give_up, f"nothing came to {path}"
        time.sleep(0.02)
    return hits[0]
