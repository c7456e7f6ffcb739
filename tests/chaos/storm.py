"""A seeded storm of faults on a real three-node replica set: python -m tests.chaos.storm

The seed fixes the scraps and the stream of dice; how processes interleave is up to the machine.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path

from pymongo.errors import PyMongoError

from scrapline.domain.errors import NotFoundError, UnavailableError
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.manage.apply import apply
from scrapline.store import meta, outbox, schema
from scrapline.store.connection import Database
from tests.chaos.cloud import Cloud
from tests.chaos.invariants import CAP, DAYS_MISSED, HOST_CAP, Evidence, violations
from tests.support.mongod import ReplicaSet
from tests.support.site import Reply, Site


class Storm:
    def __init__(self, folder, seed, scraps, rate):
        self.folder, self.size, self.rate = folder, scraps, rate
        self.random = random.Random(seed)
        self.over = threading.Event()
        self.wanted, self.modes = {}, {}  # what the editor was told had been stored
        self.designs = {}
        self.corrected = set()  # the scraps whose mistyped channels have been edited
        self.is_asleep = True  # the channel that is dead for days
        self.shown_at = time.monotonic()

    def run(self, *, failover=True):
        with ExitStack() as stack:
            self.replicas = stack.enter_context(closing(ReplicaSet(self.folder)))
            self.sites = [stack.enter_context(closing(Site(a))) for a in ("127.0.0.1", "127.0.0.2")]
            uri = f"{self.replicas.uri}/chaos"
            self.db = stack.enter_context(closing(Database(uri)))
            began = self._set_up()
            with closing(Cloud(uri, self.folder, self.random, self.rate)) as self.cloud:
                loops = [
                    self._tick,
                    self._tick,
                    self._tick,
                    self._notify,
                    self._notify,
                    self._home,
                    self._clock,
                ]
                threads = [threading.Thread(target=self._repeat, args=(loop,)) for loop in loops]
                for thread in threads:
                    thread.start()
                try:
                    settled = self._weather(failover)
                finally:
                    self.over.set()
                    for thread in threads:
                        thread.join()
            evidence = Evidence.gather(self, began)
            found = violations(evidence) + self.cloud.bugs
        return evidence, found + ["8: work was left once the faults had stopped"] * (not settled)

    def _set_up(self):
        db = self.db
        schema.prepare(db)
        db.raw.command("collMod", "scraps", changeStreamPreAndPostImages={"enabled": True})
        control.limits(db, CAP, HOST_CAP)
        self.quota = self.size * 2
        control.set_quota(db, "metered", self.quota, "month")
        for site in self.sites:
            site["/page"], site["/poison"], site["/hook"] = self._page, self._kill, self._hook
        self.origins = [site.url for site in self.sites] + [
            self.sites[0].url.replace("127.0.0.1", "localhost")
        ]
        # Daily, and half a day from now, so that the only fires are the missed ones.
        now = meta.read(db).now
        self.cron = f"{now.minute} {(now.hour + 12) % 24} * * *"
        self.wanted = {f"s{n}": self._spec(f"s{n}") for n in range(self.size)}
        apply(db, self.wanted | {"poison": self._spec("poison")})
        self.next_fire_at = db.scraps.find_one()["next_fire_at"]
        oldest = self.next_fire_at - timedelta(days=DAYS_MISSED)
        db.scraps.update_many({}, {"$set": {"next_fire_at": oldest, "due_at": oldest}})
        return db.raw.command("ping")["operationTime"]

    def _spec(self, name):
        poison, number = name == "poison", int(name[1:]) if name != "poison" else 1
        path = "poison" if poison else "page"
        is_mistyped = number % 10 == 6 and name not in self.corrected
        hook = f"{self.sites[0].url}/{'hoook' if is_mistyped else 'hook'}"
        return Spec.from_keys({
            "url": f"{self.random.choice(self.origins)}/{path}?scrap={name}",
            "cron": self.cron,
            "missed": "skip" if number % 20 == 19 else "catch_up",
            "priority": self.random.choice(("high", "normal", "low")),
            "account": "metered" if number % 4 == 0 else "default",
            "retry": {"attempts": 2 if poison else 4, "backoff": f"{self.random.randint(1, 99)}s"},
            "headers": {"X-Run": "${secret:RUN}"},
            "robots": False,
            "fields": {"n": {"from": [self.random.choice(("b", "p > b"))], "type": "int"}},
            "notify": [
                {"webhook": f"{hook}?{'asleep' if number % 10 == 4 else f'channel={number % 3}'}"},
                {"webhook": f"{hook}?digest={number % 2}", "digest": "hourly"},
            ],
            "repair": "auto",
            "alerts": ["changed", "n != -1"],  # the second only ever stands
        } | ({"place": "home"} if number % 5 == 2 else {}))  # fmt: skip

    def _page(self, request):
        time.sleep(self.random.uniform(0.005, 0.04))
        if self.cloud.strikes(0.1):
            self.cloud.note("worker: SIGKILL during the fetch")
            return self._kill(request)
        if self.cloud.strikes(0.3):
            self.cloud.note("site: 500")
            return Reply("", 500)
        # A redesign, which the next run that sees the same number repairs.
        scrap = request.query["scrap"]
        if int(scrap[1:]) % 3 == 1 and self.cloud.strikes(1.5):
            self.cloud.note("site: redesigned")
            self.designs[scrap] = self.random.choice(("b", "i", "u"))
        tag = self.designs.get(scrap, "b")
        return f"<p>Number: <{tag} class=count>{self.random.choice((1, 1, 1, 1, 2, 3))}</{tag}></p>"

    def _kill(self, request):
        request.ended = time.monotonic()
        os.kill(int(request.headers["X-Run"].split(":")[1]), signal.SIGKILL)
        return ""

    def _hook(self, request):
        if self.is_asleep and request.target.endswith("?asleep"):
            request.taken = False
            return Reply("", 503)
        request.taken = not self.cloud.strikes(0.5)
        if not request.taken:
            self.cloud.note("receiver: 503")
        return Reply("", 200 if request.taken else 503)

    def _repeat(self, step):
        while not self.over.wait(0.03):
            with suppress(PyMongoError, UnavailableError):
                step()

    def _tick(self):
        self.cloud.invoke("tick")

    def _home(self):
        self.cloud.invoke("home tick")

    def _notify(self):
        if self.cloud.notify_wanted.wait(0.2):
            self.cloud.notify_wanted.clear()
            self.cloud.invoke("notify")

    def _clock(self):
        """Backdate whatever is only waiting, as the passing of time would."""
        db, now = self.db, meta.read(self.db).now
        for scrap in db.scraps.find({"lease.slot": {"$exists": True}}, {"lease": 1}):
            lease = scrap["lease"]
            waited = "owner" in lease or lease["expires_at"] - now < timedelta(seconds=119)
            if waited and lease["expires_at"] > now and not self.cloud.live[lease["run_id"]]:
                db.scraps.update_one(
                    {"_id": scrap["_id"], "lease": lease}, {"$set": {"lease.expires_at": now}}
                )
        waiting = {
            "priority": {"$in": [0, 1, 2, "home:0", "home:1", "home:2"]},
            "due_at": {"$gt": now},
            "fire": {"$exists": True},
        }
        db.scraps.update_many(waiting, {"$set": {"due_at": now}})
        if self.random.random() < 0.1:
            later = {"$gt": now}
            db.channels.update_many({"until": later}, {"$set": {"until": now}})
            db.outbox.update_many({"due_at": later}, {"$set": {"due_at": now}})
            failing = {"channel": {"$regex": "asleep|hoook"}, "error": {"$type": "string"}}
            days_ago = {"$min": {"first_try_at": now - timedelta(days=3)}}
            db.outbox.update_many(failing | schema.PENDING, days_ago)
        time.sleep(0.05)

    def _weather(self, failover):
        """Edit until most fires are done, then stop the faults. Returns whether it all settled."""
        give_up = time.monotonic() + 90 + self.size * 2
        behind = {"next_fire_at": {"$lt": self.next_fire_at}, **schema.LIVE}
        while (left := self._count(behind)) > 1 + self.size // 20:
            self._show_progress(f"{left:,} scraps are behind")
            if time.monotonic() > give_up:
                break
            if failover and self._persist(self.db.runs.estimated_document_count) > self.size * 4:
                failover = False
                self._lose_primary()
            self._edit()
            time.sleep(0.05)
        for name in [name for name in self.wanted if self._has_a_typo(name)]:
            self._correct(name)
        if self._persist(outbox.overdue, self.db, self._persist(meta.read, self.db).now):
            self.cloud.note("receiver: back after days")
        self.is_asleep = False
        self.cloud.rate = 0
        for name, mode in self.modes.items():
            if mode == "paused":
                self._persist(control.resume, self.db, name)
                self.modes[name] = "active"
        # A twentieth of the scraps are still behind, so a larger storm has more to finish.
        give_up = time.monotonic() + 60 + self.size / 5
        busy = [{"lease": {"$exists": True}}, {"due_at": {"$lt": self.next_fire_at}}]
        pending = {"due_at": {"$exists": True}}
        while (left := self._count({"$or": busy})) or self._persist(
            self.db.outbox.find_one, pending
        ):
            self._show_progress(f"The faults have stopped, and {left:,} scraps have work left")
            if time.monotonic() > give_up:
                return False
            time.sleep(0.2)
        return True

    def _show_progress(self, text):
        if time.monotonic() > self.shown_at + 20:
            self.shown_at = time.monotonic()
            runs = self._persist(self.db.runs.estimated_document_count)
            print(f"{text}, after {runs:,} runs.", file=sys.stderr)

    def _lose_primary(self):
        primary = self.replicas.primary()
        primary.close()
        self.cloud.note("database: primary killed")
        self.replicas.primary()
        primary.start()

    def _edit(self):
        """Aimed at a scrap that is running, since that is when an edit can be lost."""
        running = self._persist(
            lambda: self.db.scraps.distinct("name", {"lease.slot": {"$exists": True}})
        )
        paused = [name for name, mode in self.modes.items() if mode == "paused"]
        action = self.random.choices(
            ("edit", "pause", "resume", "queue", "remove"), (30, 20, 40, 8, 1)
        )[0]
        choices = (
            paused if action == "resume" else [name for name in running if name in self.wanted]
        )
        if not choices:
            return
        name = self.random.choice(choices)
        self.cloud.note(f"edit: {action}")
        if self._has_a_typo(name) and action == "edit" and self._waits_at_a_typo(name):
            self._correct(name)
        elif action == "remove" and int(name[1:]) % 10 in (4, 6):
            pass  # a removed scrap's deliveries wait for only a day
        elif action == "edit":
            self.wanted[name] = self._spec(name)
            self._persist(apply, self.db, {name: self.wanted[name]})
        elif action == "remove":
            with suppress(NotFoundError):
                self._persist(control.remove, self.db, name)
            del self.wanted[name]
            self.modes[name] = "deleted"
        elif action == "queue":
            self._persist(control.queue_run, self.db, name)
        else:
            self._persist(getattr(control, action), self.db, name)
            self.modes[name] = "paused" if action == "pause" else "active"

    def _has_a_typo(self, name):
        return "hoook" in self.wanted[name].json

    def _waits_at_a_typo(self, name):
        waiting = {"scrap": name, "state": {"$exists": False}}
        return self._persist(self.db.outbox.find_one, waiting)

    def _correct(self, name):
        if self._waits_at_a_typo(name):
            self.cloud.note("edit: a channel, while its deliveries wait")
        self.corrected.add(name)
        self.wanted[name] = self._spec(name)
        self._persist(apply, self.db, {name: self.wanted[name]})

    def _count(self, query):
        return self._persist(self.db.scraps.count_documents, query)

    def _persist(self, call, *arguments):
        for _ in range(20):
            with suppress(PyMongoError, UnavailableError):
                return call(*arguments)
        return call(*arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scraps", type=int, default=2100)
    parser.add_argument("--rate", type=float, default=0.07)
    parser.add_argument("--no-failover", action="store_true")
    options = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        storm = Storm(Path(folder), options.seed, options.scraps, options.rate)
        evidence, found = storm.run(failover=not options.no_failover)
    for fault, times in sorted(storm.cloud.faults.items()):
        print(f"{times:6} {fault}")
    fires, faults = len(evidence.fires), storm.cloud.faults.total()
    print(
        f"{fires:,} fires, {len(evidence.runs):,} runs, "
        f"{len(evidence.deliveries):,} deliveries, "
        f"{sum(d.type == 'scrap.repaired' for _, d in evidence.deliveries.values())} repairs, "
        f"{len(evidence.digests):,} digests and "
        f"{faults:,} faults in {time.monotonic() - began:.0f} s: {len(found)} violations"
    )
    for violation in found[:2000]:
        print(f"violation {violation}")
    too_small = options.scraps == parser.get_default("scraps") and (
        fires < 20_000 or faults < 10_000
    )
    sys.exit("The storm was too small to count." if too_small else bool(found))


if __name__ == "__main__":
    main()
