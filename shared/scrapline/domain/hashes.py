"""Ids, and hashes that are the same in every process."""

import secrets
from hashlib import blake2b


def new_id() -> str:
    return secrets.token_hex(12)


def fingerprint(content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    return blake2b(data, digest_size=12).hexdigest()


def stable_hash(text: str) -> int:
    """32 bits, for spreading things out."""
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest())
