"""The connection, and the translation of the driver's errors into Scrapline's."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote

from pymongo import MongoClient, ReadPreference
from pymongo.collection import Collection
from pymongo.errors import ConnectionFailure, OperationFailure, PyMongoError

from scrapline.domain.errors import BadInputError, UnavailableError

Document = dict[str, Any]
P = ParamSpec("P")
T = TypeVar("T")

_TIMEOUT_MS = 7000
_NOT_ALLOWED = {13, 18, 8000}  # Unauthorized, AuthenticationFailed, and Atlas's own code


class Database:
    """Connects on first use. Call `schema.prepare` before anything else."""

    def __init__(self, uri: str, *, label: str | None = None, pool: int = 10) -> None:
        try:
            # The driver's complaints about a URI may quote the password in it.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._client: MongoClient[Document] = MongoClient(
                    uri,
                    w="majority",
                    readPreference="primary",
                    timeoutMS=_TIMEOUT_MS,
                    maxPoolSize=pool,
                    tz_aware=True,
                    connect=False,
                    appname="scrapline",
                )
            named = re.match(r"[^/]*//[^/]*/([^?]+)", uri)
            self.raw = self._client[unquote(named[1]) if named else "scrapline"]
        except (PyMongoError, ValueError):
            raise BadInputError(
                "The MongoDB URI is not valid. Write mongodb://HOST/DATABASE or "
                "mongodb+srv://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded."
            ) from None
        hosts = uri.partition("://")[2].partition("?")[0].rpartition("@")[2].partition("/")[0]
        self.label = label or f"{unquote(hosts)}/{self.raw.name}"
        self.scraps, self.runs, self.latest = self.raw.scraps, self.raw.runs, self.raw.latest
        self.charges, self.meta = self.raw.charges, self.raw.meta

    def close(self) -> None:
        self._client.close()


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
            raise _unavailable(args[0], error) from error

    return call


def streamed(db: Database, documents: Iterator[Document]) -> Iterator[Document]:
    try:
        yield from documents
    except PyMongoError as error:
        raise _unavailable(db, error) from error


def _unavailable(db: Any, error: PyMongoError) -> UnavailableError:
    if (
        isinstance(error, OperationFailure)
        and error.code in _NOT_ALLOWED
        and "quota" not in str(error)
    ):
        return UnavailableError(
            f"MongoDB at {db.label} refused access. "
            "Check the user and password in the URI, and that the user may read and write."
        )
    if isinstance(error, ConnectionFailure) or error.timeout:
        return UnavailableError(
            f"MongoDB at {db.label} cannot be reached. Check that it is running, that the URI "
            "(SCRAPLINE_MONGODB_URI, or the stack's) is right and that it allows this address."
        )
    cause = str(error).partition(", full error")[0][:300]
    return UnavailableError(f"MongoDB at {db.label} answered: {cause}. Run `scrapline doctor`.")
