"""The demo: the real engine against a shop on loopback, in a database of its own."""

import logging
import os
import signal
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from secrets import token_hex
from textwrap import indent
from typing import Annotated

import typer

from scrapline.cli import output
from scrapline.cli.installation import setup
from scrapline.cli.output import say
from scrapline.cli.runs import Port, serve_dashboard, wait_for_interrupt
from scrapline.demo.shop import Shop
from scrapline.demo.trade import PASSWORD
from scrapline.domain.alerts.deliveries import DeliveryType
from scrapline.domain.errors import ScraplineError, UnavailableError
from scrapline.files.reader import read_text
from scrapline.local.database import EmbeddedDatabase
from scrapline.manage import control, history
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_run, find_scrap
from scrapline.runtime import Runtime
from scrapline.scheduler import Ticker, tick_once
from scrapline.settings import Settings

SHOP_PORT = 8321

_SCRAPS = """\
name: espresso
url: SHOP/p/${model}
each: {model: [bambino, barista]}
every: hourly
product: true
tags: [machines]
alerts: [price drops 10%]
notify: [{webhook: "SHOP/hook", secret: "${secret:DEMO_KEY}"}]
---
name: beans
url: SHOP/beans
every: 6h
items: article.bean
key: name
fields: {name: h2, price: {from: .price, type: money}, link: a @href}
pages: {next: "a[rel=next]"}
notify: [{webhook: "SHOP/hook"}]
repair: auto
---
name: deal
url: SHOP/deals
every: 30m
retry: {attempts: 1}
fields: {name: "#deal h2", price: {from: "#deal .price", type: money}}
---
name: terms
url: SHOP/terms
every: daily
text: {select: main, remove: [.tip]}
---
name: warehouse
url: SHOP/stock
timeout: 3s
retry: {backoff: 1s}
fields: {bags: {from: "#bags", type: int}}
"""
_RECOVERY_SECONDS = 60


def demo(
    ui: Annotated[
        bool, typer.Option("--ui", help="Then leave the dashboard open, with some history.")
    ] = False,
    shop: Annotated[
        bool,
        typer.Option("--shop", help=f"Only serve the shop, on port {SHOP_PORT}, for the examples."),
    ] = False,
    port: Port = None,
) -> None:
    """See it all work, on a small shop on this machine. Your own data is left alone."""
    if shop:
        _serve_shop(SHOP_PORT if port is None else port)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its database is stopped
    setup()
    logging.getLogger("scrapline").setLevel(logging.ERROR)
    with ExitStack() as running:
        home = Path(
            running.enter_context(tempfile.TemporaryDirectory(prefix="scrapline-demo-"))
        ).resolve()
        running.callback(EmbeddedDatabase(home).stop)
        runtime = running.enter_context(closing(Runtime(Settings(home=home))))
        runtime.secrets.put("DEMO_KEY", token_hex(24))
        story = _Story(running.enter_context(closing(Shop())), runtime)
        story.first_results()
        story.crash()
        story.price_drop()
        story.redesign()
        if not ui:
            say("\nThat was the real engine. Next: scrapline try URL --save NAME.yaml")
            return
        story.more_history()
        say()
        check_dashboard = serve_dashboard(running, story.runtime, "127.0.0.1", port)
        ticker = running.enter_context(closing(Ticker(story.runtime, 1)))
        say(f"The shop is at {story.shop.url}/beans. Ctrl-C ends the demo and removes its data.")
        wait_for_interrupt(check_dashboard, ticker.check)


def _serve_shop(port: int) -> None:
    try:
        shop = Shop(port)
    except OSError:
        raise UnavailableError(
            f"Port {port} is taken. Stop what is using it, or pass --port."
        ) from None
    with closing(shop):
        say(f"The shop is at {shop.url}/beans, and its password is {PASSWORD}. Ctrl-C stops it.")
        wait_for_interrupt()


class _Story:
    def __init__(self, shop: Shop, runtime: Runtime) -> None:
        self.shop, self.runtime = shop, runtime
        with output.progress("Starting a temporary database…"):
            self._db = self.runtime.db

    def first_results(self) -> None:
        specs = {
            scrap.name: scrap.spec
            for scrap in read_text(_SCRAPS.replace("SHOP", self.shop.url), "demo")
        }
        say(f"\n1. Applying {len(specs)} scraps for a shop at {self.shop.url}, and ticking.")
        apply(self._db, specs)
        self._run()
        for name in ("espresso/barista", "beans", "deal"):
            scrap = find_scrap(self._db, name)
            if not scrap.baseline:
                raise ScraplineError(
                    f"The demo's scrap {name} failed: {scrap.last and scrap.last.error}"
                )
            how = (
                "script-rendered, so read in Chromium"
                if scrap.baseline.site.get("needs_browser")
                else "read by HTTP"
            )
            say(f"\n{name} ({how}):")
            output.items_table(history.items(self._db, scrap))

    def crash(self) -> None:
        say("\n2. A worker is killed in the middle of a fetch.")
        self.shop.stall.set()
        tick = threading.Thread(target=self._run, args=("warehouse",), daemon=True)
        tick.start()
        self.shop.stalled.wait(30)
        lease = find_scrap(self._db, "warehouse").lease
        if pid := lease and self.runtime.pool.pid_of(lease.run_id):
            os.kill(pid, signal.SIGKILL)
            say(
                f"   Sent SIGKILL to process {pid}. "
                "Its lease expires in 18 s; then a tick retries the same fire.\n"
            )
        tick.join()
        self.shop.stall.clear()
        give_up = time.monotonic() + _RECOVERY_SECONDS
        with output.progress("Waiting for the lease to expire…"):
            while not (scrap := find_scrap(self._db, "warehouse")).baseline:
                if time.monotonic() > give_up:
                    raise ScraplineError(
                        "The demo's killed run did not recover. Run `scrapline doctor`."
                    )
                time.sleep(0.5)
                tick_once(self.runtime)
        runs = reversed(list(history.recent_runs(self._db, scrap)))
        rows = [
            (run.scrap, run.fire.id[-8:], run.fire.attempt, run.outcome, run.item_count)
            for run in runs
        ]
        output.table(["Scrap", "Fire", "Attempt", "Outcome", "Items"], rows)

    def price_drop(self) -> None:
        say("\n3. The shop drops a price, and the rule `price drops 10%` fires.")
        self.shop.machines["barista"] = "399.00"
        self._run("espresso/barista")
        self._show_webhooks("scrap.changed")

    def redesign(self) -> None:
        say("\n4. The shop is redesigned, and meanwhile one of its beans gets cheaper.")
        self.shop.is_redesigned = True
        self.shop.beans["Rwanda Huye"] = "12.90"
        self._run("beans")
        self._show_webhooks("scrap.repaired", "scrap.changed")

    def _show_webhooks(self, *kinds: DeliveryType) -> None:
        received, self.shop.webhooks = self.shop.webhooks, []
        if [body["type"] for body in received] != list(kinds):
            raise ScraplineError("The demo's alert did not arrive. Run `scrapline doctor`.")
        for kind, body in zip(kinds, received, strict=True):
            note = find_run(self._db, body["data"]["run_id"]).message(kind).note()
            say(f"\nA {kind} webhook arrived. In Slack or mail it would read:\n")
            say(indent(f"{note.title}\n{note.body(700)}", "   "))

    def more_history(self) -> None:
        shop = self.shop
        for bambino, barista, kenya in (
            ("339.00", "419.00", "16.50"),
            ("319.00", "429.00", "17.20"),
            ("299.00", "409.00", "15.40"),
            ("309.00", "359.00", "14.90"),
        ):
            time.sleep(0.5)  # so that the steps of a chart stand apart
            shop.machines |= {"bambino": bambino, "barista": barista}
            shop.beans["Kenya Nyeri"] = kenya
            self._run("espresso/bambino", "espresso/barista", "beans")
        shop.beans["Panama Geisha"] = "38.00"
        del shop.beans["Mountain Decaf"]
        shop.terms[1] = "Returns are free for 14 days, in the original box."
        shop.deals_blocked = True
        self._run("beans", "terms", "deal")

    def _run(self, *names: str) -> None:
        for name in names:
            control.queue_run(self._db, name)
        tick_once(self.runtime)
