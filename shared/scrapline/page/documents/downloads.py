"""The files that a page offers. A new edition often has the same label, and another address."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ENDINGS = "pdf doc xls csv odt ods ppt zip epub exe msi dmg apk deb rpm tar.gz".split()
_FILE = re.compile(rf"\.(?:{'|'.join(_ENDINGS)})x?(?=$|[?&])", re.I)
_MAY_BE_A_FILE = re.compile(rf"\.(?:{'|'.join(_ENDINGS)})|download|document|attachment|/file")
_ADDRESSES = {"a": "href", "iframe": "src", "embed": "src", "object": "data"}
_CALLED_A_FILE = re.compile(r"\b(pdf|docx?|xlsx?|download\w*|herunterladen|télécharger)\b", re.I)
# Any other parameter may be a signature, or the time of the request.
_NAMES_AN_EDITION = re.compile(
    r"(?!sid|\w*sess)(\w*id|file|doc|v|ver|version|rev|wpdmdl)=\d{1,8}", re.I
)
_TOKEN = re.compile(r"\d[a-z]+\d|\d{10}|[a-z\d]{24}", re.I)
_IS_NO_ADDRESS = re.compile(r"\s*(javascript|data|blob|mailto):", re.I)


def files_in(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """Each link, or the holder of each frame, with what names its file."""
    for node in tree.css(", ".join(_ADDRESSES)):
        address = node.attrs.sget(_ADDRESSES[node.tag or ""])
        if not _MAY_BE_A_FILE.search(address.lower()) or _IS_NO_ADDRESS.match(address):
            continue
        name, label = _name_in(address), node.text()
        is_numbered = re.search(r"\d", name) and not _TOKEN.search(name)
        is_a_file = _FILE.search(name) or (is_numbered and _CALLED_A_FILE.search(f"{label} {name}"))
        if is_a_file and name not in label:
            yield node if node.tag == "a" else node.parent or node, name


def _name_in(address: str) -> str:
    local = re.sub(r"^(\w+:)?//[^/]*|#.*|;jsessionid=[^?]*|/\(S\(\w+\)\)", "", address.strip())
    path, query, *_ = *re.split(r"(?i)\?|%3F", local), ""  # A viewer's file has its own query.
    kept = [one for one in query.split("&") if _NAMES_AN_EDITION.fullmatch(one)]
    kept += [] if _FILE.search(path) else list(filter(_FILE.search, query.split("&")))
    return unquote(f"{path}?{'&'.join(kept)}" if kept else path)
