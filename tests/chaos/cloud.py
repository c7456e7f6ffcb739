"""An unreliable Lambda: real processes, dealt real faults, with events that go astray."""

import multiprocessing
import os
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress

from tests.chaos.actors import act

FAULTS = ("SIGKILL", "SIGKILL", "SIGSTOP", "lost reply", "stall")
MOST_WRITES = {"worker": 6, "tick": 5, "notify": 6, "home worker": 6, "home tick": 3}


class Cloud:
    def __init__(self, uri, folder, random, rate):
        self.uri, self.folder, self.random, self.rate = uri, str(folder), random, rate
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(["tests.chaos.actors"])
        self.faults = Counter()
        self.live = Counter()  # by run id: the processes on it that are neither dead nor frozen
        self.frozen = set()  # run ids
        self.bugs = []
        self.notify_wanted = threading.Event()
        self._idle = defaultdict(list)
        self._threads = []
        self._lock = threading.Lock()

    def strikes(self, share=1):
        return self.random.random() < self.rate * share

    def note(self, fault):
        with self._lock:
            self.faults[fault] += 1

    def invoke(self, role, claim=None):
        process, pipe = self._process(role)
        run_id, fault = claim and claim.run_id, None
        if self.strikes(1 if role == "worker" else 3):
            what = self.random.choice((*FAULTS, "cut off") if "home" in role else FAULTS)
            when = "before" if what == "lost reply" else self.random.choice(("before", "after"))
            fault = what, when, self.random.randint(1, MOST_WRITES[role])
        self._count(run_id, +1)
        try:
            pipe.send((claim, fault))
            while (message := pipe.recv())[0] != "done":
                self._handle(message, process, pipe, run_id, role)
            self._idle[role].append((process, pipe))
        except (EOFError, OSError):
            pipe.close()  # it was killed
        finally:
            self._count(run_id, -1)

    def close(self):
        while self._threads:
            self._threads.pop().join()
        for process, _ in (actor for idle in self._idle.values() for actor in idle):
            process.kill()

    def _count(self, run_id, step):
        with self._lock:
            self.live[run_id] += step

    def _process(self, role):
        with suppress(IndexError):
            return self._idle[role].pop()
        skew = self.random.choice((-7200, 7200)) if self.strikes(2) else 0
        if skew:
            self.note(f"{role}: skewed clock")
        ours, theirs = self.context.Pipe()
        process = self.context.Process(
            target=act, args=(role, self.uri, self.folder, theirs, skew), daemon=True
        )
        with self._lock:
            process.start()
        theirs.close()
        return process, ours

    def _handle(self, message, process, pipe, run_id, role):
        match message:
            case ("bug", trace):
                self.bugs.append(f"crash: {trace}")
            case ("notify",):
                self.notify_wanted.set()
            case ("invoke", claims):
                worker = role.replace("tick", "worker")
                pipe.send([claim for claim in claims if not self._deliver(claim, worker)])
            case ("fault", what, description):
                self.note(description)
                if what in ("SIGSTOP", "cut off"):
                    # While it is not live, the storm's clock runs its lease out.
                    self.frozen.add(run_id)
                    self._count(run_id, -1)
                    time.sleep(self.random.uniform(0.5, 1.5))
                    self._count(run_id, +1)
                    os.kill(process.pid, signal.SIGCONT)

    def _deliver(self, claim, worker):
        """Returns what the tick is told: whether the invoke succeeded."""
        fate = (
            self.random.choice(("dropped", "doubled", "late", "refused", "ambiguous"))
            if self.strikes(0.7)
            else None
        )
        if fate:
            self.note(f"invoke: {fate}")
        for delay in {
            "dropped": [],
            "refused": [],
            "doubled": [0, 0],
            "late": [self.random.uniform(0.5, 1.5)],
        }.get(fate, [0]):
            thread = threading.Timer(delay, self.invoke, (worker, claim))
            thread.start()
            self._threads.append(thread)
        if fate == "ambiguous":
            time.sleep(self.random.uniform(0, 0.04))
        return fate not in ("refused", "ambiguous")
