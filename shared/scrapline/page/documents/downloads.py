"""The files that a page offers. A new edition often has the same label, and another address."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ENDINGS = "pdf doc xls csv odt ods ppt zip epub exe msi dmg apk deb rpm tar.gz".split()
_FILE = re.compile(rf"\.(?:{'|'.join(_ENDINGS)})x?(?=$|[?&])", re.I)
_MARKS = (*(f".{ending}" for ending in _ENDINGS), "download", "document", "attachment", "/file")
_LINKS = ", ".join(f'[href*="{mark}" i]' for mark in _MARKS)
_OFFERS = f'a:is({_LINKS}), :is(iframe, embed)[src*=".pdf" i], object[data*=".pdf" i]'
_CALLED_A_FILE = re.compile(r"\b(pdf|docx?|xlsx?|download\w*|herunterladen|télécharger)\b", re.I)
# Any other parameter may be a signature, or the time of the request.
_NAMES_AN_EDITION = re.compile(r"(\w*id|v|ver(sion)?|rev|file|doc|wpdmdl)=\d{1,8}", re.I)


def files_in(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """Each link, or the holder of each frame, with what names its file."""
    for node in tree.css(_OFFERS):
        attributes, label = node.attributes, node.text()
        name = _name_in(attributes.get("href") or attributes.get("src") or attributes.get("data"))
        is_numbered = re.search(r"\d", name) and _CALLED_A_FILE.search(f"{label} {name}")
        if (_FILE.search(name) or is_numbered) and name not in label:
            yield node if node.tag == "a" else node.parent or node, name


def _name_in(address: str | None) -> str:
    local = re.sub(r"^(\w+:)?//[^/]*|#.*|;jsessionid=[^?]*", "", (address or "").strip())
    path, _, query = local.partition("?")
    kept = [one for one in query.split("&") if _NAMES_AN_EDITION.fullmatch(one)]
    kept += [] if _FILE.search(path) else list(filter(_FILE.search, query.split("&")))
    return unquote(f"{path}?{'&'.join(kept)}" if kept else path)
