"""Secrets in SSM Parameter Store.

The database's URI is PATH/mongodb-uri and a scrap's secret is PATH/secrets/NAME. A name holds
no slash or dot, so no scrap can reach the URI.
"""

import threading

from aws_lambda_powertools.utilities.parameters import GetParameterError, SSMProvider

from scrapline.aws.clients import client, error_code, explained
from scrapline.domain.errors import BadInputError, ScrapeError, UnavailableError, quoted
from scrapline.domain.placeholders import SECRET_NAME

_CACHE_SECONDS = 60


class SsmSecrets:
    def __init__(self, path: str) -> None:
        self._path = path.rstrip("/")
        self._provider: SSMProvider | None = None
        self._lock = threading.Lock()  # notify reads from many threads

    def get(self, name: str) -> str:
        if (value := self._read(self._parameter(name))) is None:
            raise ScrapeError(
                "secret",
                f"The secret {name} is not set. Run `scrapline secret set {name} --stack STACK`.",
            )
        return value

    def put(self, name: str, value: str) -> str:
        parameter = self._parameter(name)
        with explained(f"store {parameter}"):
            client("ssm").put_parameter(
                Name=parameter, Value=value, Type="SecureString", Overwrite=True
            )
        return f"SSM, as {parameter}"

    def database_uri(self) -> str:
        parameter = f"{self._path}/mongodb-uri"
        if (uri := self._read(parameter)) is None:
            raise UnavailableError(
                f"The SSM parameter {parameter} is not set. Store the MongoDB URI there as a "
                "SecureString, as docs/deployment.md shows."
            )
        return uri.strip()

    def _parameter(self, name: str) -> str:
        if not SECRET_NAME.fullmatch(name):
            raise BadInputError(f"{quoted(name)} cannot name a secret. Use letters, digits and _.")
        return f"{self._path}/secrets/{name}"

    def _read(self, parameter: str) -> str | None:
        with self._lock, explained(f"read {parameter}"):
            self._provider = self._provider or SSMProvider(boto3_client=client("ssm"))
            try:
                return str(self._provider.get(parameter, max_age=_CACHE_SECONDS, decrypt=True))
            except GetParameterError as error:
                if error_code(error.__context__) == "ParameterNotFound":
                    return None
                raise error.__context__ or error from None
