"""Logins that are saved in the database, encrypted, and renewed by one run at a time."""

import hmac
import json
import secrets as randomness
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from scrapline.domain.deadline import Deadline
from scrapline.domain.durations import relative
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.logins import Account, Session, wait_after
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.placeholders import LOGIN_KEY
from scrapline.domain.spec.spec import Spec
from scrapline.store import logins, meta
from scrapline.store.connection import Database
from scrapline.store.logins import StoredLogin

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_POLL_SECONDS = 0.2


def make_key_if_needed(secrets: Secrets, specs: Iterable[Spec]) -> None:
    """If two make one at once, the loser's sessions cannot be read, and are logged in again."""
    if not any("login" in spec.keys for spec in specs):
        return
    try:
        secrets.get(LOGIN_KEY)
    except ScrapeError:
        secrets.put(LOGIN_KEY, randomness.token_urlsafe(32))


@dataclass(frozen=True, slots=True)
class SavedLogins:
    db: Database
    secrets: Secrets

    def saved(self, account: Account) -> Session | None:
        return self._opened(account, logins.read(self.db, account.id))

    def renew(
        self,
        account: Account,
        lapsed: Session | None,
        log_in: Callable[[], Session],
        deadline: Deadline,
    ) -> Session:
        credentials = self._keyed(f"credentials {account.credentials}").hex()
        while True:
            stored, now = logins.read(self.db, account.id), meta.read(self.db).now
            saved = self._opened(account, stored)
            if saved and saved.number != (lapsed.number if lapsed else None):
                return saved
            if stored.busy_until and stored.busy_until > now:
                time.sleep(min(_POLL_SECONDS, deadline.remaining()))
                continue
            tries = stored.tries if stored.credentials == credentials else 0
            if tries and stored.not_before and stored.not_before > now:
                raise _still_waiting(stored, stored.not_before - now)
            attempt = StoredLogin(
                turn=stored.turn + 1,
                tries=tries + 1,
                credentials=credentials,
                busy_until=now + timedelta(seconds=deadline.remaining()),
                not_before=now + wait_after(tries + 1),
            )
            if logins.take_turn(self.db, account.id, attempt, now):
                return self._log_in(account, attempt, log_in, now)

    def update(self, account: Account, session: Session) -> None:
        with suppress(UnavailableError):  # the run's result stands, whatever becomes of this
            sealed = self._sealed(account, session)
            logins.update(self.db, account.id, session.number, sealed, is_proven=session.is_proven)

    def _log_in(
        self, account: Account, attempt: StoredLogin, log_in: Callable[[], Session], now: datetime
    ) -> Session:
        try:
            session = replace(log_in(), number=attempt.turn)
        except ScrapeError as error:
            if error.code != ErrorCode.LOGIN:  # the site never judged the password
                logins.end_turn(
                    self.db, account.id, attempt.turn, tries=attempt.tries - 1, not_before=now
                )
                raise
            logins.end_turn(self.db, account.id, attempt.turn, error=str(error))
            raise error.reworded(f"{error} {_until(wait_after(attempt.tries))}") from None
        sealed = self._sealed(account, session)
        logins.end_turn(self.db, account.id, attempt.turn, number=attempt.turn, sealed=sealed)
        return session

    def _sealed(self, account: Account, session: Session) -> bytes:
        return self._cipher(account).encrypt(json.dumps(asdict(session)).encode())

    def _opened(self, account: Account, stored: StoredLogin) -> Session | None:
        from cryptography.fernet import InvalidToken

        cipher = self._cipher(account)
        with suppress(InvalidToken, TypeError):
            return Session(**json.loads(cipher.decrypt(stored.sealed or b"")))
        return None

    def _cipher(self, account: Account) -> "Fernet":
        """One for each account, so that a session cannot be moved to another's document."""
        from cryptography.fernet import Fernet

        return Fernet(urlsafe_b64encode(self._keyed(f"session {account.id}")))

    def _keyed(self, text: str) -> bytes:
        try:
            key = self.secrets.get(LOGIN_KEY)
        except ScrapeError as error:
            raise error.reworded(
                f"The secret {LOGIN_KEY}, which encrypts saved logins, is missing. "
                "Apply this scrap again, which makes one."
            ) from None
        return hmac.digest(key.encode(), text.encode(), "sha256")


def _still_waiting(stored: StoredLogin, wait: timedelta) -> ScrapeError:
    cause = stored.error or "The last login failed: the page could not be read after it."
    return ScrapeError(ErrorCode.LOGIN, f"{cause} {_until(wait)}", permanent=True)


def _until(wait: timedelta) -> str:
    return (
        f"So as not to lock the account, it is next tried {relative(wait)}, "
        "or as soon as its secret is changed."
    )
