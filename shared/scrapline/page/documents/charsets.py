"""From a response's bytes to text, choosing the encoding as a browser does.

w3lib is not used: it gets 74 of html5lib's 82 cases, and panics on a body that ends in `<meta`.
"""

import codecs
import re

import webencodings

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16le"),
    (codecs.BOM_UTF16_BE, "utf-16be"),
)
_PRESCAN_BYTES = 64 * 1024
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I)
_XML_ENCODING = re.compile(r"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.-]+)""")
_TAG = re.compile(r"<!--|<(meta)(?=[\s/])|</?[a-z][^\s>]*|<[!/?]", re.I | re.A)
_ATTRIBUTE = re.compile(
    r"""[\s/]*+(?:(>)|([^>][^\s/=>]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?)""", re.A
)
# Browsers decode these labels with a wider table than Python's codec of the same name.
_WIDER = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_WESTERN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_ALPHABETS = ("cp1250", "cp1251", "cp1253", "cp932", "cp949", "gb18030")


def decode(body: bytes, content_type: str = "") -> str:
    return decode_as(body, encoding_of(body, content_type))


def decode_as(body: bytes, encoding: str) -> str:
    return str(codec_of(encoding).decode(body, "replace")[0]).removeprefix("\ufeff")


def codec_of(encoding: str) -> codecs.CodecInfo:
    standard = webencodings.lookup(encoding) or webencodings.UTF8
    return codecs.lookup(_WIDER[encoding]) if encoding in _WIDER else standard.codec_info


def decode_saved_file(body: bytes, content_type: str = "") -> str:
    """Decodes text that a program saved, in whichever encoding that program chose."""
    # Starting chardet takes an eighth of a second, which most files can do without.
    if _is_utf8(body) and b"\0" not in body:
        return decode_as(body, "utf-8")
    # Servers say UTF-8 or Latin-1 by default. Any other charset was meant.
    if _charset_in(content_type) not in (None, "utf-8", "windows-1252"):
        return decode(body, content_type)
    import chardet

    # Offered every alphabet, it reads a lone "£5" as "Ј5". Western text has few accents in a row.
    offered = _WESTERN + (_OTHER_ALPHABETS if re.search(rb"[\x80-\xff]{4}", body) else ())
    found = chardet.detect(body, max_bytes=len(body), include_encodings=offered)
    return body.decode(found["encoding"] or "utf-8", "replace")


def encoding_of(body: bytes, content_type: str = "") -> str:
    for mark, name in _BOMS:
        if body.startswith(mark):
            return name
    if declared := _charset_in(content_type):
        return declared
    if "json" in content_type:
        return "utf-8"
    start = body[:_PRESCAN_BYTES].decode("latin-1")
    declaration = _XML_ENCODING.match(start)
    if declared := _known(declaration[1]) if declaration else _from_meta(start):
        # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        return "utf-8" if declared.startswith("utf-16") else declared
    return "utf-8" if not body.isascii() and _is_utf8(body) else "windows-1252"


def _from_meta(html: str) -> str | None:
    """The HTML standard's prescan, which skips comments and other tags' attributes."""
    position = 0
    while tag := _TAG.search(html, position):
        if tag[0] in ("<!--", "<!", "</", "<?"):
            end = html.find("-->" if tag[0] == "<!--" else ">", tag.start() + 1)
            if end < 0:
                return None
            position = end + 1
            continue
        position = tag.end()
        attributes: dict[str, str] = {}
        while (found := _ATTRIBUTE.match(html, position)) and not found[1]:
            attributes.setdefault(found[2].lower(), found[3] or found[4] or found[5] or "")
            position = found.end()
        if not found:
            return None
        if tag[1] and (name := _declared_by(attributes)):
            return "windows-1252" if name == "x-user-defined" else name
    return None


def _declared_by(meta: dict[str, str]) -> str | None:
    if "charset" in meta:
        return _known(meta["charset"])
    is_pragma = meta.get("http-equiv", "").lower() == "content-type"
    return _charset_in(meta.get("content", "")) if is_pragma else None


def _charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _known(found[1] or found[2] or found[3] or "") if found else None


def _known(label: str) -> str | None:
    try:
        encoding = webencodings.lookup(label) if label.isascii() else None
    except LookupError:
        return None
    return str(encoding.name) if encoding and encoding.name != "replacement" else None


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
