"""The parts that settings stand for: a database, secrets, snapshots and somewhere to scrape.

Each part is made, and its libraries imported, only when it is first asked for.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapline.domain.errors import BadInputError
from scrapline.domain.hints import Hints
from scrapline.domain.limits import TIMEOUT_SECONDS
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling.scrap import FINISH_SECONDS, Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.local.artifacts import FolderArtifacts
from scrapline.local.pool import WorkerPool, seconds_for
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.events import Examination
from scrapline.results import RepairInfo, RunInfo, ScrapeResult
from scrapline.results.as_json import from_json
from scrapline.results.builders import run_info
from scrapline.settings import Settings

if TYPE_CHECKING:
    from scrapline.aws.invoker import LambdaInvoker
    from scrapline.aws.stack import Stack
    from scrapline.engine.run.worker import Worker
    from scrapline.store.connection import Database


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
        if self.stack:
            schema.prepare(self.connection)
        else:
            migrations.prepare(self.connection)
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

    def dry_run(
        self,
        name: str,
        spec: Spec,
        *,
        hints: Hints | None = None,
        headed: bool = False,
        remote: bool = False,
    ) -> ScrapeResult:
        if self._owns_process and not remote:
            from scrapline.manage.dry_run import dry_run

            return dry_run(name, spec, self.secrets, TIMEOUT_SECONDS, hints=hints, headed=headed)
        event = {"spec": {"name": name, **spec.keys}} | (hints.event if hints else {})
        if remote:
            return from_json(ScrapeResult, self.functions.call_scrape(event))
        return from_json(ScrapeResult, self.pool.call("scrape", event, seconds_for(spec.timeout)))

    def run_now(self, name: str, *, remote: bool = False, in_a_worker: bool = False) -> RunInfo:
        if remote:
            return from_json(RunInfo, self.functions.call_scrape({"scrap": name}))
        from scrapline.manage.lookup import find_scrap

        if self._owns_process and not in_a_worker:
            return run_info(
                self.worker().run_now(find_scrap(self.db, name).id, 2 * TIMEOUT_SECONDS)
            )
        seconds = seconds_for(find_scrap(self.db, name).spec.timeout)
        answer = self.pool.call("scrape", {"scrap": name}, seconds)
        return from_json(RunInfo, answer | {"items": None})

    def examine(self, scrap: Scrap, like: dict[str, Any] | None) -> RepairInfo:
        if self._owns_process and (scrap.spec.place or not self.stack):
            from scrapline.manage.dispatch import examined

            return examined(self.worker(), Examination(scrap.name, like), 2 * TIMEOUT_SECONDS)
        event = {"repair": scrap.name} | ({"like": like} if like else {})
        return from_json(RepairInfo, self.ask(event, scrap.spec))

    def ask(self, event: dict[str, Any], spec: Spec) -> dict[str, Any]:
        """Ask whatever makes the runs, since a site may show a stack another page than us."""
        if self.stack and not spec.place:
            return self.functions.call_scrape(event)
        return self.pool.call("scrape", event, seconds_for(spec.timeout))

    def revive(self) -> None:
        """For a long-running command: start the embedded database again if it has stopped."""
        if not (self.settings.stack or self.settings.uri):
            from scrapline.local.database import EmbeddedDatabase

            EmbeddedDatabase(self.settings.home).start()

    def close(self) -> None:
        self.pool.close()
        if "connection" in vars(self):
            self.connection.close()
