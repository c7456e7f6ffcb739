"""What a command works against: this laptop, a MongoDB by URI, or a deployed stack.

Each part is made, and its libraries imported, only when a command first asks for it.
"""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from scrapline.domain.errors import BadInputError
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling.scrap import FINISH_SECONDS
from scrapline.local import folders
from scrapline.local.artifacts import FolderArtifacts
from scrapline.local.secrets import LocalSecrets

if TYPE_CHECKING:
    from scrapline.aws.invoker import LambdaInvoker
    from scrapline.aws.stack import Stack
    from scrapline.engine.worker import Worker
    from scrapline.store.connection import Database


class Runtime:
    @cached_property
    def stack(self) -> "Stack | None":
        if not (name := os.environ.get("SCRAPLINE_STACK")):
            return None
        from scrapline.aws.stack import Stack

        return Stack.describe(name)

    @cached_property
    def connection(self) -> "Database":
        """Untouched, for `doctor`. Everything else uses `db`."""
        from scrapline.store.connection import Database

        if self.stack:
            from scrapline.aws.secrets import SsmSecrets

            db = Database(SsmSecrets(self.stack.secret_path).database_uri())
            db.label += f" (stack {self.stack.name})"
            return db
        if uri := os.environ.get("SCRAPLINE_MONGODB_URI", "").strip():
            return Database(uri)
        from scrapline.local.database import EmbeddedDatabase

        embedded = EmbeddedDatabase(folders.home())
        return Database(embedded.start(), label=embedded.label)

    @cached_property
    def db(self) -> "Database":
        from scrapline.store import schema

        schema.prepare(self.connection)
        return self.connection

    @cached_property
    def secrets(self) -> Secrets:
        if not self.stack:
            return LocalSecrets(folders.home())
        from scrapline.aws.secrets import SsmSecrets

        return SsmSecrets(self.stack.secret_path)

    @cached_property
    def artifacts(self) -> Artifacts:
        if not self.stack:
            return FolderArtifacts(folders.home())
        from scrapline.aws.artifacts import S3Artifacts

        return S3Artifacts(self.stack.bucket)

    @property
    def functions(self) -> "LambdaInvoker":
        if not self.stack:
            raise BadInputError(
                "--remote needs a deployed stack. Add --stack NAME, or set SCRAPLINE_STACK."
            )
        from scrapline.aws.invoker import LambdaInvoker

        return LambdaInvoker(self.stack.scrape_function, self.stack.notify_function)

    @property
    def longest_run(self) -> float | None:
        """The most seconds that the stack's scrape function gives a run."""
        return self.stack.scrape_timeout - FINISH_SECONDS if self.stack else None

    def worker(self) -> "Worker":
        from scrapline.engine.worker import Worker

        return Worker(self.db, self.secrets, self.artifacts)

    def revive(self) -> None:
        """For a long-running command: start the embedded database again if it has stopped."""
        if not self.stack and not os.environ.get("SCRAPLINE_MONGODB_URI", "").strip():
            from scrapline.local.database import EmbeddedDatabase

            EmbeddedDatabase(folders.home()).start()
