"""Who may use the dashboard: the holder of its token, and the sessions that were begun with it."""

import hashlib
import hmac
import secrets
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from itsdangerous import BadSignature, Signer

from scrapline.domain.durations import roughly
from scrapline.domain.errors import BadInputError
from scrapline.domain.hashes import fingerprint
from scrapline.store import sessions
from scrapline.store.connection import Database, first_contact

SESSION_LENGTH = timedelta(days=14)

_FREE_GUESSES = 5
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(minutes=15)
_GUESSES_KEPT = timedelta(days=1)


class TooManyGuessesError(BadInputError):
    def __init__(self, wait: timedelta) -> None:
        super().__init__(f"Too many wrong tokens came from here. Try again in {roughly(wait)}.")
        self.wait = wait


def is_the_token(db: Database, token: str, given: str, address: str, now: datetime) -> bool:
    """While an address has to wait, its guess is not even looked at."""
    guesser = _network_of(address)
    count, last = first_contact(db, lambda: sessions.wrong_guesses(db, guesser)) or (0, now)
    if count >= _FREE_GUESSES:
        wait = min(_FIRST_WAIT * 2 ** min(count - _FREE_GUESSES, 10), _LONGEST_WAIT)
        if last + wait > now:
            raise TooManyGuessesError(last + wait - now)
    if is_same_token(token, given):
        return True
    sessions.count_guess(db, guesser, now, now + _GUESSES_KEPT)
    return False


def is_same_token(token: str, given: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


def sign_in(db: Database, token: str, now: datetime) -> str:
    """Gives the cookie. It is signed with the token, so a new token ends every session."""
    session = secrets.token_urlsafe(24)
    sessions.begin(db, fingerprint(session), now + SESSION_LENGTH)
    return _signer(token).sign(session).decode()


def is_signed_in(db: Database, token: str, cookie: str, now: datetime) -> bool:
    session_id = _session_id(token, cookie)
    return bool(session_id) and first_contact(db, lambda: sessions.is_open(db, session_id, now))


def sign_out(db: Database, token: str, cookie: str, *, everywhere: bool) -> None:
    if everywhere:
        sessions.end_all(db)
    else:
        sessions.end(db, _session_id(token, cookie))


def _session_id(token: str, cookie: str) -> str:
    """Empty if it is forged. Only a digest is stored, so the database holds no way in."""
    try:
        return fingerprint(_signer(token).unsign(cookie.encode(errors="replace")))
    except BadSignature:
        return ""


def _signer(token: str) -> Signer:
    return Signer(
        token, salt="dashboard session", digest_method=hashlib.sha256, key_derivation="hmac"
    )


def _network_of(address: str) -> str:
    """One IPv6 customer has a whole /64 to guess from."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address) and not parsed.ipv4_mapped:
        return str(ip_network((parsed, 64), strict=False))
    return address
