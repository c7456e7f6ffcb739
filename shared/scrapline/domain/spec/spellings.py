"""Every way that a secret may come back, however it was escaped."""

import base64
import html
import json
import re
from functools import lru_cache
from html.entities import codepoint2name
from urllib.parse import quote, quote_plus

# A PIN or a store's number, which any price or year may happen to hold.
SHORT_NUMBER = re.compile("[0-9]{4,7}")
_ESCAPED_WHOLE = 100  # in anything longer, only marks are looked for in their escaped forms


def usual_spellings(value: str) -> set[str]:
    return {
        value,
        " ".join(value.split()) or value,
        quote(value, safe=""),
        quote(value, safe="/%:@+,="),
        quote(value),
        quote_plus(value),
        html.escape(value),
        html.escape(value, quote=False),
        json.dumps(value)[1:-1],
        repr(value)[1:-1],
        base64.b64encode(value.encode()).decode(),
    }


@lru_cache(maxsize=64)
def escaped_anyhow(value: str) -> re.Pattern[str]:
    """Each character as itself, or escaped for a URL any number of times, for HTML or for JSON."""
    plain = len(value) > _ESCAPED_WHOLE
    return re.compile("".join(c if plain and c.isalnum() else _any_form(c) for c in value))


def _any_form(character: str) -> str:
    code = ord(character)
    units = character.encode("utf-16-be", "replace").hex(" ", 2).split()
    escapes = [
        "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="replace")),
        f"&(?:amp;)*(?:#0*{code}|#x0*{code:x}|{codepoint2name.get(code, 'apos')});",
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        rf"\\{{1,4}}x{code:02x}",
    ]
    if character == " ":
        escapes.append(r"\+|%(?:25)*2b")
    backslashes = r"\\{0,7}" if character in "/\"'" else ""
    return f"(?:{backslashes}{re.escape(character)}|(?i:{'|'.join(escapes)}))"
