"""The storm's processes. Each runs the real engine, and suffers the fault that it is dealt.

Faults are injected from the driver's command events, so the product needs no hooks for them.
"""

import logging
import os
import random
import select
import signal
import socket
import threading
import time
import traceback
from pathlib import Path

import time_machine
from pymongo import monitoring

from scrapline.domain.errors import UnavailableError
from scrapline.domain.limits import SEND_SECONDS
from scrapline.engine.delivery.notify import notify
from scrapline.engine.run.worker import Worker
from scrapline.engine.tick import tick
from scrapline.local.artifacts import FolderArtifacts
from scrapline.store.connection import Database

CUT_OFF_SECONDS = 1.5
WRITES = ("insert", "update", "findAndModify", "delete")


class Saboteur(monitoring.CommandListener):
    """`fault` is (what, when, n): what to suffer, before or after the nth write."""

    cut_off_until = 0

    def __init__(self, pipe, role):
        self.pipe, self.role = pipe, role
        self.fault, self.writes, self.deafened = None, 0, None
        self.lock = threading.Lock()

    def started(self, event):
        if event.command_name in WRITES:
            self.writes += 1
            self.where = f"{event.command_name} {event.command[event.command_name]}"
            self.strike("before")

    def succeeded(self, event):
        if event.command_name in WRITES:
            self.strike("after")

    def failed(self, event):
        pass

    def strike(self, moment):
        with self.lock:
            if not self.fault or self.fault[1:] != (moment, self.writes):
                return
            what, self.fault = self.fault[0], None
        when = "to" if what == "lost reply" else moment
        self.pipe.send(("fault", what, f"{self.role}: {what} {when} {self.where}"))
        if what == "lost reply":
            self.deafened = threading.get_ident()
        elif what == "cut off":
            self.cut_off_until = time.monotonic() + CUT_OFF_SECONDS
        elif what == "stall":
            time.sleep(0.15)
        else:
            os.kill(os.getpid(), signal.SIGKILL if what == "SIGKILL" else signal.SIGSTOP)

    def lose_replies(self):
        receive, send = socket.socket.recv_into, socket.socket.sendall

        def sendall(sock, *arguments):
            if time.monotonic() < self.cut_off_until:
                raise ConnectionResetError
            return send(sock, *arguments)

        def recv_into(sock, *arguments):
            if self.deafened != threading.get_ident():
                return receive(sock, *arguments)
            self.deafened = None
            select.select([sock], [], [], 5)  # the write has been made once its reply is here
            raise ConnectionResetError

        socket.socket.recv_into, socket.socket.sendall = recv_into, sendall


class Identity:
    """Secrets that tell the site which run and process is fetching."""

    run_id = None

    def __init__(self, role):
        self.role = role

    def get(self, name):
        return f"{self.run_id}:{os.getpid()}:{self.role}"


class Relay:
    """An invoker whose events go to the storm, which may drop, double or delay them."""

    def __init__(self, pipe):
        self.pipe = pipe

    def scrape(self, claims):
        self.pipe.send(("invoke", claims))
        return self.pipe.recv()

    def notify(self):
        self.pipe.send(("notify",))


def act(role, uri, folder, pipe, skew):
    logging.disable()
    if skew:
        time_machine.travel(time.time() + skew).start()
    saboteur, identity = Saboteur(pipe, role), Identity(role)
    saboteur.lose_replies()
    monitoring.register(saboteur)
    db, artifacts = Database(uri), FolderArtifacts(Path(folder))
    random.seed(os.getpid())
    while True:
        claim, saboteur.fault = pipe.recv()
        saboteur.writes = 0
        try:
            if role == "tick":
                # Ticks that see the same scraps plan the same claims, and never contend for a slot.
                partition = random.choice(((0, 1), (0, 2), (1, 2), (1, 3), (2, 3)))
                tick(db, Relay(pipe), artifacts=artifacts, partition=partition, linger=0.5)
            elif role == "home tick":
                tick(db, Relay(pipe), places=["home"], linger=0.5)
            elif role == "notify":
                notify(db, identity, SEND_SECONDS + 7)
            else:
                identity.run_id = claim.run_id
                Worker(db, identity, artifacts).run_claim(claim.scrap_id, claim.run_id, 900)
        except UnavailableError:
            pass
        except Exception:
            pipe.send(("bug", traceback.format_exc()))
        pipe.send(("done",))
