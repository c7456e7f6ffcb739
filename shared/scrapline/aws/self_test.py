"""A function's part in `doctor --stack`: it tries what it needs, under its own role."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

from scrapline.aws.function import database, secrets
from scrapline.aws.invoker import LambdaInvoker
from scrapline.domain.checks import Check, checked
from scrapline.manage.events import SelfTest
from scrapline.store import meta, probes
from scrapline.store.connection import first_contact


def answer(
    function: str, test: SelfTest, own_checks: Callable[[], Iterable[Check]]
) -> dict[str, Any]:
    if test.relayed:
        db = database()
        first_contact(db, lambda: probes.mark_arrival(db, test.probe, function))
        return {"arrived": True}
    secrets().forget()  # or a value that was read earlier would hide a failure to read it now
    checks = [checked(f"{function} database", _reach_database), *own_checks()]
    return {"checks": [asdict(check) for check in checks]}


def check_secrets(function: str, test: SelfTest) -> Check:
    def read() -> str:
        for name in test.secrets:
            secrets().get(name)
        return f"read {len(test.secrets)} from SSM" if test.secrets else "none needed"

    return checked(f"{function} secrets", read)


def check_relay(invoker: LambdaInvoker, test: SelfTest) -> Check:
    """Invoke the other functions as a tick does. The caller of the test sees if they arrive."""

    def relay() -> str:
        invoker.relay(replace(test, secrets=(), relayed=True).event)
        return "Lambda took its events"

    return checked("tick invokes", relay)


def _reach_database() -> str:
    db = database()
    first_contact(db, lambda: meta.read(db))
    return db.label
