"""The connection to MongoDB."""

import re
import ssl
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from urllib.parse import parse_qsl, unquote

import pymongo
from pymongo import MongoClient, ReadPreference
from pymongo.collection import Collection
from pymongo.errors import PyMongoError

from scrapline.domain.errors import BadInputError
from scrapline.store.failures import DOCUMENTDB_REFUSAL, NoAnswerError, explain

Document = dict[str, Any]
P = ParamSpec("P")
T = TypeVar("T")

_TIMEOUT_SECONDS = 7
_SECONDS_FOR_EACH_WRITE = 0.15
# Lambda purges idle connections in silence. This is over a minute, so a tick keeps its own.
_IDLE_SECONDS = 90
_DOCUMENTDB_HOST = re.compile(r"\.docdb(-elastic)?\.([\w-]+\.)?amazonaws\.com", re.I)


class Database:
    """Connects on first use. Call `schema.prepare` before anything else."""

    def __init__(self, uri: str, *, label: str | None = None, pool: int = 10) -> None:
        self._uri, self._pool = uri, pool
        hosts = uri.partition("://")[2].partition("?")[0].rpartition("@")[2].partition("/")[0]
        if _DOCUMENTDB_HOST.search(hosts):
            raise BadInputError(DOCUMENTDB_REFUSAL)
        self._open()
        self.label = label or f"{unquote(hosts)}/{self.raw.name}"
        self.has_indexes = False  # all of them were seen by this process
        self.is_on_this_machine = unquote(hosts).endswith(".sock")

    def _open(self) -> None:
        try:
            # The driver's complaints about a URI may quote the password in it.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._client: MongoClient[Document] = MongoClient(
                    self._uri,
                    w="majority",
                    readPreference="primary",
                    timeoutMS=_TIMEOUT_SECONDS * 1000,
                    maxIdleTimeMS=_IDLE_SECONDS * 1000,
                    maxPoolSize=self._pool,
                    tz_aware=True,
                    connect=False,
                    appname="scrapline",
                    **_certificates(self._uri),
                )
            named = re.match(r"[^/]*//[^/]*/([^?]+)", self._uri)
            self.raw = self._client[unquote(named[1]) if named else "scrapline"]
        except (PyMongoError, ValueError):
            raise BadInputError(
                "The MongoDB URI is not valid. Write mongodb://HOST/DATABASE or "
                "mongodb+srv://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded."
            ) from None
        self.scraps, self.runs, self.latest = self.raw.scraps, self.raw.runs, self.raw.latest
        self.charges, self.meta = self.raw.charges, self.raw.meta
        self.history, self.revisions = self.raw.history, self.raw.revisions
        self.outbox, self.channels = self.raw.outbox, self.raw.channels
        self.snapshots, self.parts = self.raw.snapshots, self.raw.parts
        self.probes, self.logins = self.raw.probes, self.raw.logins
        self.places, self.shares = self.raw.places, self.raw.shares
        self.sessions, self.guesses = self.raw.sessions, self.raw.guesses

    def reconnect(self) -> None:
        """Drop every connection, since those beside one that went silent are dead too."""
        self.close()
        self._open()

    def close(self) -> None:
        # Closing says goodbye to the server, which would hang on a dead connection.
        with suppress(PyMongoError), pymongo.timeout(0.5):
            self._client.close()


def first_contact(db: Database, query: Callable[[], T]) -> T:
    """For an invocation's first query, which must be safe to repeat.

    Its connection may have been dropped in silence while the process was frozen.
    """
    try:
        return query()
    except NoAnswerError:
        db.reconnect()
        return query()


def time_for(writes: int) -> AbstractContextManager[None]:
    """The time limit for a bulk write, which a busy server takes longer over than over one."""
    return pymongo.timeout(_TIMEOUT_SECONDS + writes * _SECONDS_FOR_EACH_WRITE)


def batches(values: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def for_reports(collection: Collection[Document]) -> Collection[Document]:
    """For reads that may lag a little. The protocol itself always reads the primary."""
    return collection.with_options(read_preference=ReadPreference.SECONDARY_PREFERRED)


def translated(query: Callable[P, T]) -> Callable[P, T]:
    """For a function whose first argument is the Database."""

    @wraps(query)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return query(*args, **kwargs)
        except PyMongoError as error:
            db: Any = args[0]
            raise explain(error, db.label) from error

    return call


def streamed(db: Database, documents: Iterator[Document]) -> Iterator[Document]:
    try:
        yield from documents
    except PyMongoError as error:
        raise explain(error, db.label) from error


def _certificates(uri: str) -> dict[str, Any]:
    """certifi's, for a Python that has none of its own: the driver does not fall back."""
    options = dict(parse_qsl(uri.partition("?")[2].lower()))
    by_default = "true" if uri.startswith("mongodb+srv:") else "false"
    uses_tls = options.get("tls", options.get("ssl", by_default)) == "true"
    if not uses_tls or "tlscafile" in options or _system_has_certificates():
        return {}
    import certifi

    return {"tlsCAFile": certifi.where()}


def _system_has_certificates() -> bool:
    # Judged by the files, because loading them would slow every cold start.
    paths = ssl.get_default_verify_paths()
    if paths.cafile and Path(paths.cafile).stat().st_size:
        return True
    return bool(paths.capath and any(Path(paths.capath).iterdir()))
