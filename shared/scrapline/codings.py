"""Undoing a response's Content-Encoding, within the size limit.

urllib3 is not used, since it returns half of a truncated gzip body in silence.
"""

import zlib

import brotli

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted

ACCEPTED = "gzip, deflate, br"
_GZIP_MAGIC = b"\x1f\x8b"
_MOST_GZIP_MEMBERS = 100


def decompress(body: bytes, content_encoding: str) -> bytes:
    for coding in reversed(content_encoding.lower().replace(",", " ").split()[:5]):
        try:
            body = _undo(coding, body) if body else body
        except (zlib.error, brotli.error, EOFError):
            raise ScrapeError(
                ErrorCode.BAD_RESPONSE,
                f"The response is labelled {coding}, but is cut short or is not.",
            ) from None
        check_size(len(body))
    return body


def check_size(size: int) -> None:
    if size > limits.RESPONSE_BYTES:
        raise limits.too_large(
            f"The response is over the limit of {limits.RESPONSE_BYTES // limits.MB} MB",
            "Ask the site for smaller pages",
        )


def _undo(coding: str, body: bytes) -> bytes:
    if coding in ("identity", "none", "utf-8"):
        return body
    if coding == "br":
        decompressor = brotli.Decompressor()
        plain: bytes = decompressor.process(body, output_buffer_limit=limits.RESPONSE_BYTES + 1)
        check_size(len(plain))
        if not decompressor.is_finished():
            raise EOFError
        return plain
    if coding == "deflate":
        wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
        return _inflate(body, 15 if wrapped else -15, 0)[0]
    if coding in ("gzip", "x-gzip"):
        plain, rest = _inflate(body, 31, 0)
        for _ in range(_MOST_GZIP_MEMBERS):
            if not rest.startswith(_GZIP_MAGIC):
                return plain
            more, rest = _inflate(rest, 31, len(plain))
            plain += more
        raise EOFError
    raise ScrapeError(
        ErrorCode.BAD_RESPONSE,
        f"The response uses the unknown coding {quoted(coding)}. "
        "Remove Accept-Encoding from `headers`, or try `browser: true`.",
    )


def _inflate(body: bytes, window: int, so_far: int) -> tuple[bytes, bytes]:
    inflater = zlib.decompressobj(window)
    plain = inflater.decompress(body, limits.RESPONSE_BYTES + 1 - so_far)
    check_size(so_far + len(plain))
    if not inflater.eof:
        raise EOFError
    return plain, inflater.unused_data
