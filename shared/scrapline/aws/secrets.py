"""Secrets in SSM Parameter Store.

A scrap's secret is PATH/secrets/NAME. A name holds no slash or dot, so no scrap can reach
PATH/mongodb-uri or PATH/dashboard-token.
"""

import logging
import threading
import time

from botocore.exceptions import ClientError

from scrapline.aws.clients import client, error_code, explained
from scrapline.domain.errors import BadInputError, ErrorCode, ScrapeError, UnavailableError, quoted
from scrapline.domain.spec.placeholders import SECRET_NAME

_CACHE_SECONDS = 60
_LONGEST_BYTES = 8192

_log = logging.getLogger(__name__)


class SsmSecrets:
    def __init__(self, path: str) -> None:
        self._path = path.rstrip("/")
        self._known: dict[str, tuple[float, str]] = {}  # by parameter: when it was read, and what
        self._lock = threading.Lock()  # notify reads from many threads

    def get(self, name: str) -> str:
        if (value := self._read(self._parameter(name))) is None:
            raise ScrapeError(
                ErrorCode.SECRET,
                f"The secret {name} is not set. Run `scrapline secret set {name} --stack STACK`.",
            )
        return value

    def put(self, name: str, value: str) -> str:
        parameter = self._parameter(name)
        if len(value.encode()) > _LONGEST_BYTES:
            raise BadInputError(
                f"The value is over the limit of {_LONGEST_BYTES // 1024} KB, which is what SSM "
                "holds. Nothing was stored. Store it as two secrets, and write one after the other."
            )
        with explained(f"store {parameter}"):
            # The free tier holds 4 KB, and this pays for the next only where a value needs it.
            client("ssm").put_parameter(
                Name=parameter,
                Value=value,
                Type="SecureString",
                Overwrite=True,
                Tier="Intelligent-Tiering",
            )
        self._known.pop(parameter, None)
        return f"SSM, as {parameter}"

    def database_uri(self) -> str:
        parameter = f"{self._path}/mongodb-uri"
        if (uri := self._read(parameter)) is None:
            raise UnavailableError(
                f"The SSM parameter {parameter} is not set. Store the MongoDB URI there as a "
                "SecureString, as docs/deployment.md shows."
            )
        return uri.strip()

    def dashboard_token(self) -> str | None:
        token = self._read(f"{self._path}/dashboard-token")
        return token and token.strip()

    def forget(self) -> None:
        self._known.clear()

    def _parameter(self, name: str) -> str:
        if not SECRET_NAME.fullmatch(name):
            raise BadInputError(f"{quoted(name)} cannot name a secret. Use letters, digits and _.")
        return f"{self._path}/secrets/{name}"

    def _read(self, parameter: str) -> str | None:
        with self._lock:
            read_at, value = self._known.get(parameter, (0.0, None))
            if value is not None and time.monotonic() - read_at < _CACHE_SECONDS:
                return value
            try:
                value = _fetch(parameter)
            except UnavailableError as error:
                # SSM allows an account 40 reads a second, and a burst of runs can pass that.
                if value is None:
                    raise
                _log.warning("%s Its last value is used.", error, extra={"event": "secret.stale"})
            if value is None:
                self._known.pop(parameter, None)
            else:
                self._known[parameter] = time.monotonic(), value
            return value


def _fetch(parameter: str) -> str | None:
    with explained(f"read {parameter}"):
        try:
            answer = client("ssm").get_parameter(Name=parameter, WithDecryption=True)
        except ClientError as error:
            if error_code(error) == "ParameterNotFound":
                return None
            raise
    return str(answer["Parameter"]["Value"])
