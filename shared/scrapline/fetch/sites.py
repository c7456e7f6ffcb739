"""Which hosts belong to one site."""

from functools import cache
from typing import Any


def is_same_site(one: str, other: str) -> bool:
    """`api.shop.co.uk` is `shop.co.uk`'s own, and `tracker.co.uk` is not."""
    if one == other or one[-1:].isdigit():  # an IP address has no parts
        return one == other
    site = _suffixes().privatesuffix(one)
    return site is not None and site == _suffixes().privatesuffix(other)


def has_public_suffix(host: str) -> bool:
    return _suffixes().privatesuffix(host, accept_unknown=False) is not None


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
