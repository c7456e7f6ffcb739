"""The driver's errors, each as its cause and its cure."""

from pymongo.errors import (
    ConnectionFailure,
    OperationFailure,
    PyMongoError,
    ServerSelectionTimeoutError,
)

from scrapline.domain.errors import UnavailableError

DOCUMENTDB_REFUSAL = (
    "Amazon DocumentDB is not supported: it lacks $unionWith, $$NOW and pipeline updates. "
    "Use MongoDB 6 or newer, such as Atlas."
)
_NOT_ALLOWED = {13, 18, 8000}  # Unauthorized, AuthenticationFailed, and Atlas's own code
_OUT_OF_DISK = 14031
_NOT_IN_DOCUMENTDB = {303, 304}  # its codes for a feature or a stage that it lacks


class FullError(UnavailableError):
    """The database takes no write but a deletion."""


class NoAnswerError(UnavailableError):
    """A query was sent, and may or may not have taken effect."""


def explain(error: PyMongoError, label: str) -> UnavailableError:
    where, said = f"MongoDB at {label}", str(error).partition(", full error")[0]
    code = error.code if isinstance(error, OperationFailure) else None
    if code in _NOT_IN_DOCUMENTDB and "not supported" in said:
        return UnavailableError(f"{where} answers as DocumentDB does. {DOCUMENTDB_REFUSAL}")
    if code and "space quota" in said:
        return FullError(
            f"{where} is full, so nothing can be written. Make room with "
            "`scrapline rm NAME --purge`, and then shorten `keep`; or move to a larger tier."
        )
    if "No space left on device" in said or code == _OUT_OF_DISK:
        return FullError(f"The disk is full under {where}. Free some space, and try again.")
    if code in _NOT_ALLOWED and "quota" not in said:
        return UnavailableError(
            f"{where} refused access. "
            "Check the user and password in the URI, and that the user may read and write."
        )
    if "CERTIFICATE_VERIFY_FAILED" in said:
        reason = said.partition("certificate verify failed: ")[2].partition(" (_ssl")[0]
        return UnavailableError(
            f"{where} has a certificate that cannot be verified ({reason[:200].rstrip('.')}). "
            "Check the host's name, or give its authority's certificate as tlsCAFile in the URI."
        )
    if "SSL handshake failed" in said:
        return UnavailableError(
            f"The TLS handshake with {where} failed. Check that it uses TLS, and that it allows "
            "this address: Atlas refuses one that is not under Network Access in this way."
        )
    if error.timeout and not isinstance(error, ServerSelectionTimeoutError):
        return NoAnswerError(
            f"{where} timed out: it took the connection, but did not answer in time. "
            "It may be overloaded, so check its load and try again."
        )
    if isinstance(error, ConnectionFailure):
        return UnavailableError(
            f"{where} cannot be reached. Check that it is running, that the URI "
            "(SCRAPLINE_MONGODB_URI, or the stack's) is right and that it allows this address."
        )
    return UnavailableError(f"{where} answered: {said[:300]}. Run `scrapline doctor`.")
