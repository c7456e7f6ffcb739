"""The parts that settings stand for: a database, secrets, snapshots and somewhere to scrape.

Each part is made, and its libraries imported, only when it is first asked for.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from scrapline.domain.errors import BadInputError
from scrapline.domain.hints import Hints
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling.scrap import FINISH_SECONDS, Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.local.artifacts import FolderArtifacts
from scrapline.local.pool import NOTIFY_SECONDS, WorkerPool, seconds_for
from scrapline.local.secrets import LocalSecrets
from scrapline.results import RepairInfo, RunInfo, ScrapeResult
from scrapline.results.as_json import from_json
from scrapline.settings import Settings, dashboard_address

if TYPE_CHECKING:
    from scrapline.aws.invoker import LambdaInvoker
    from scrapline.aws.stack import Stack
    from scrapline.engine.run.worker import Worker
    from scrapline.store.connection import Database

# "here" is this machine, in this process if it may be; "pool" is always a worker of this machine.
Where = Literal["here", "pool", "stack"]


class Runtime:
    def __init__(self, settings: Settings, *, owns_process: bool = False) -> None:
        """A scrape that hangs is ended with its process, and the browser needs a thread with no
        event loop. So only a command that `owns_process` scrapes in it; others use the pool.
        """
        self.settings, self._owns_process = settings, owns_process
        self.pool = WorkerPool(settings)

    @cached_property
    def stack(self) -> "Stack | None":
        if self.settings.stack is None:
            return None
        from scrapline.aws.stack import Stack

        return Stack.describe(self.settings.stack)

    @cached_property
    def connection(self) -> "Database":
        """Untouched, for `doctor`. Everything else uses `db`."""
        from scrapline.store.connection import Database

        if self.stack:
            from scrapline.aws.secrets import SsmSecrets

            db = Database(SsmSecrets(self.stack.secret_path).database_uri())
            db.label += f" (stack {self.stack.name})"
            return db
        if self.settings.uri:
            return Database(self.settings.uri)
        from scrapline.local.database import EmbeddedDatabase

        embedded = EmbeddedDatabase(self.settings.home)
        return Database(embedded.start(), label=embedded.label)

    @cached_property
    def db(self) -> "Database":
        from scrapline.store import migrations, schema

        # Upgrading a stack's database would stop its functions, until they too are upgraded.
        if self.stack or not migrations.prepare(self.connection):
            schema.prepare(self.connection)
        return self.connection

    @cached_property
    def secrets(self) -> Secrets:
        if not self.stack:
            return LocalSecrets(self.settings.home)
        from scrapline.aws.secrets import SsmSecrets

        return SsmSecrets(self.stack.secret_path)

    @cached_property
    def artifacts(self) -> Artifacts:
        if not self.stack:
            folder = FolderArtifacts(self.settings.home)
            folder.sweep_evidence()
            return folder
        from scrapline.aws.artifacts import S3Artifacts

        return S3Artifacts(self.stack.bucket)

    @property
    def functions(self) -> "LambdaInvoker":
        if not self.stack:
            raise BadInputError(
                "--remote needs a deployed stack. Add --stack NAME, or set SCRAPLINE_STACK."
            )
        from scrapline.aws.invoker import LambdaInvoker

        stack = self.stack
        return LambdaInvoker(stack.scrape_function, stack.notify_function, stack.light_function)

    @property
    def longest_run(self) -> float | None:
        """The most seconds that the stack's scrape function gives a run."""
        return self.stack.scrape_timeout - FINISH_SECONDS if self.stack else None

    def worker(self) -> "Worker":
        from scrapline.engine.run.worker import Worker

        return Worker(self.db, self.secrets, self.artifacts)

    def call(self, request: dict[str, Any], where: Where, timeout: timedelta) -> dict[str, Any]:
        """Have the scrape function's body answer a request. `timeout` is its scrap's."""
        if where == "stack":
            return self.functions.call_scrape(request)
        if where == "pool" or not self._owns_process:
            return self.pool.call("scrape", request, seconds_for(timeout))
        from scrapline.files import read_spec
        from scrapline.manage.dispatch import handle_scrape

        seconds = seconds_for(timeout)
        return handle_scrape(
            request, seconds, worker=self.worker, secrets=self.secrets, read_spec=read_spec
        )

    def where_runs(self, spec: Spec) -> Where:
        """Ask about a scrap there, since a site may show a stack another page than us."""
        return "stack" if self.stack and not spec.place else "here"

    def ask(self, request: dict[str, Any], spec: Spec) -> dict[str, Any]:
        return self.call(request, self.where_runs(spec), spec.timeout)

    def dry_run(
        self, name: str, spec: Spec, *, hints: Hints | None = None, where: Where = "here"
    ) -> ScrapeResult:
        request = {"spec": {"name": name, **spec.keys}} | (hints.event if hints else {})
        return from_json(ScrapeResult, self.call(request, where, spec.timeout))

    def run_now(self, name: str, where: Where = "here") -> RunInfo:
        if where == "stack":  # whose database this machine may be unable to reach
            return from_json(RunInfo, self.call({"scrap": name}, where, timedelta()))
        from scrapline.manage.lookup import find_scrap

        answer = self.call({"scrap": name}, where, find_scrap(self.db, name).spec.timeout)
        return from_json(RunInfo, answer | {"items": None})

    def run_each(self, name: str | None, tag: str | None, *, remote: bool) -> Iterator[RunInfo]:
        """Each as it finishes. Nothing runs until the first is asked for."""
        from scrapline.manage.lookup import find_scraps
        from scrapline.manage.manual_runs import run_all

        run = partial(self.run_now, where="stack" if remote else "pool")
        send = None if remote else self.send_alerts
        return run_all(self.db, find_scraps(self.db, name, tag), run, send)

    def send_alerts(self) -> None:
        """After runs by hand on this machine. With a stack, its function sends them."""
        if self.stack:
            self.functions.notify()
            return
        if not self._owns_process:  # Apprise and its logging stay out of the caller's program
            self.pool.call("notify", {}, NOTIFY_SECONDS)
            return
        from scrapline.engine.delivery.notify import notify

        notify(self.db, self.secrets, NOTIFY_SECONDS, dashboard_address())

    def examine(self, scrap: Scrap, like: dict[str, Any] | None) -> RepairInfo:
        request = {"repair": scrap.name} | ({"like": like} if like else {})
        return from_json(RepairInfo, self.ask(request, scrap.spec))

    def revive(self) -> None:
        """For a long-running command: start the embedded database again if it has stopped."""
        if not (self.settings.stack or self.settings.uri):
            from scrapline.local.database import EmbeddedDatabase

            EmbeddedDatabase(self.settings.home).start()

    def close(self) -> None:
        self.pool.close()
        if "connection" in vars(self):
            self.connection.close()
