"""The engine in this process, on a real database, with its steps under a test's control."""

import json
import textwrap
import time
from datetime import timedelta

from scrapline.engine.delivery.notify import notify
from scrapline.engine.run.worker import Worker
from scrapline.engine.tick import tick
from scrapline.files.reader import read_text
from scrapline.local.artifacts import FolderArtifacts
from scrapline.local.secrets import LocalSecrets
from scrapline.manage import history
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_scrap
from scrapline.store import history as store_history
from scrapline.store import meta
from tests.support.clock import move_times_back


def specs_from(text, url):
    """SITE stands for the site. A scrap is called `s` and reads its root unless it says."""
    documents = []
    for document in textwrap.dedent(text).split("---\n"):
        lines = f"\n{document}"
        head = "name: s\n" * ("\nname:" not in lines) + "url: SITE/\n" * ("\nurl:" not in lines)
        documents.append(head + document)
    joined = "---\n".join(documents).replace("SITE", url)
    return {scrap.name: scrap.spec for scrap in read_text(joined, "test")}


def eventually(condition, seconds=60):
    """For what another process will do in its own time."""
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return result


class Claims(list):
    """An invoker that only collects, so that a test decides when each claim starts."""

    refuse = False
    notified = 0

    def scrape(self, claims):
        self.extend(claims)
        return claims if self.refuse else []

    def notify(self):
        self.notified += 1


class World:
    def __init__(self, db, site, home):
        self.db, self.site = db, site
        self.artifacts = FolderArtifacts(home)
        self.worker = Worker(db, LocalSecrets(home), self.artifacts)

    @property
    def now(self):
        return meta.read(self.db).now

    def apply(self, text="", **options):
        parts = {"artifacts": self.artifacts, "secrets": self.worker.secrets}
        return apply(self.db, specs_from(text, self.site.url), **parts, **options)

    def scrap(self, name="s"):
        return find_scrap(self.db, name)

    def runs(self, name="s"):
        """Oldest first."""
        return sorted(history.recent_runs(self.db, self.scrap(name)), key=lambda run: run.fence)

    def items(self, name="s"):
        return history.items(self.db, self.scrap(name))

    def history(self, name="s"):
        """Oldest first."""
        return list(store_history.find(self.db, self.scrap(name).id))

    def claim(self, **options):
        claims = Claims()
        self.report = tick(self.db, claims, artifacts=self.artifacts, linger=0, **options)
        return claims

    def start(self, claim):
        return self.worker.run_claim(claim.scrap_id, claim.run_id, 900)

    def tick(self):
        return [self.start(claim) for claim in self.claim()]

    def run(self, name="s"):
        return self.worker.run_now(self.scrap(name).id, 900)

    def deliver(self):
        return notify(self.db, self.worker.secrets, 70)

    def webhooks(self):
        """Sends what is due, and returns what the receiver was given this time."""
        before = len(self.site.hits("/hook"))
        self.deliver()
        return [json.loads(request.body) for request in self.site.hits("/hook")[before:]]

    def pass_time(self, **length):
        move_times_back(self.db, timedelta(**length))
