"""`doctor --stack`: invoke the real functions, and check the account around them.

It touches no site, and changes no scrap.
"""

import time
from collections.abc import Iterator
from functools import partial

from scrapline.aws import account
from scrapline.aws.invoker import call
from scrapline.aws.stack import Stack
from scrapline.domain.checks import Check, checked
from scrapline.domain.errors import BadInputError, ScraplineError, UnavailableError
from scrapline.domain.hashes import new_id
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage.events import SelfTest
from scrapline.store import meta, probes, scraps
from scrapline.store.connection import Database

# The functions drop an event that is older than a minute, and a cold start may follow that.
ARRIVAL_SECONDS = 75
_POLL_SECONDS = 0.25


def check_stack(stack: Stack, db: Database | None) -> Iterator[Check]:
    """Without `db`, which this machine may be unable to reach, the rest is still checked."""
    yield from _check_functions(stack, db)
    # It has the scrape function's image and role, which were just tried.
    yield checked("light function", partial(account.function_state, stack.light_function))
    yield checked("schedule", lambda: account.schedule(stack))
    if db:
        yield checked("ticks", lambda: account.ticks_advance(stack, meta.read(db)))
        yield checked(
            "concurrency", lambda: account.concurrency(stack, meta.read(db).limits.concurrency)
        )
    yield checked("alarms", lambda: account.alarms(stack))
    yield checked("alarm subscription", lambda: account.alarm_subscription(stack))


def _check_functions(stack: Stack, db: Database | None) -> Iterator[Check]:
    test = SelfTest(new_id(), _secret_names(db) if db else ())
    passed = set()
    for part, function in stack.functions.items():
        state = checked(f"{part} function", partial(account.function_state, function))
        try:
            # Even one that is inactive, since an invoke is what wakes it.
            checks = [state, *(Check(**check) for check in call(function, test.event)["checks"])]
        except (BadInputError, UnavailableError) as error:
            checks = [Check(state.check, False, str(error)) if state.ok else state]
        passed |= {check.check for check in checks if check.ok}
        yield from checks
    # A function that cannot reach the database could leave no mark, and has failed already.
    expected = {part for part in ("scrape", "notify") if f"{part} database" in passed}
    if "scrape" in expected:
        expected.add("light")
    if db and expected and "tick invokes" in passed:
        yield checked("invokes arrive", lambda: _await_arrivals(db, test.probe, expected))


def _secret_names(db: Database) -> tuple[str, ...]:
    sound = (scrap for scrap in scraps.every(db) if isinstance(scrap, Scrap))
    try:
        return tuple(sorted({name for scrap in sound for name in scrap.spec.secret_names}))
    except ScraplineError:  # the checks of the database say why
        return ()


def _await_arrivals(db: Database, probe: str, expected: set[str]) -> str:
    give_up = time.monotonic() + ARRIVAL_SECONDS
    while missing := expected - probes.arrivals(db, probe):
        if time.monotonic() > give_up:
            raise UnavailableError(
                f"The tick invoked {' and '.join(sorted(missing))}, but nothing arrived in "
                f"{ARRIVAL_SECONDS} s. Check that function's log, and its Throttles and "
                "AsyncEventsDropped metrics."
            )
        time.sleep(_POLL_SECONDS)
    return f"from the tick, at {', '.join(sorted(expected, reverse=True))}"
