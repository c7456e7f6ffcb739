"""Putting new selectors into a scrap file, and leaving every other character as it was."""

import codecs
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from scrapline.disk import write_whole
from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.repairs import Path as KeyPath
from scrapline.domain.spec.repairs import differences, selectors_of
from scrapline.domain.spec.sheet_rows import kept_names
from scrapline.domain.spec.spec import Spec
from scrapline.files.folders import read_file
from scrapline.files.reader import Loaded, read_sources
from scrapline.files.writer import on_one_line

_COMMENT = re.compile(r"""(?<=\s)#[^'"\r\n]*(?=[\r\n])""")
_BY_HAND = "Copy the new selectors into it by hand."


def write_selectors(path: Path, wanted: Mapping[str, Spec], stored: Mapping[str, Scrap]) -> bool:
    """`wanted` is by scrap. False if the file has them already. Raises BadInputError."""
    loaded = read_sources([path])
    # A sheet's scraps keep the names that they were first given.
    for family in {scrap.sheet_row.family for scrap in loaded if scrap.sheet_row}:
        rows = {s.name: s.sheet_row for s in loaded if s.sheet_row and s.rows_of == family}
        theirs = {name: stored[name].written for name in wanted if name.startswith(f"{family}/")}
        in_file = {kept: name for name, kept in kept_names(rows, theirs).items()}
        wanted = {in_file.get(name, name): spec for name, spec in wanted.items()}
        stored = {in_file.get(name, name): scrap for name, scrap in stored.items()}
    loaded = [scrap for scrap in loaded if scrap.name in wanted]
    if not loaded:
        raise BadInputError(f"{path} does not hold {next(iter(wanted))!r}. Give that scrap's file.")
    for one in loaded:
        known = stored[one.name].written, stored[one.name].spec, wanted[one.name]
        if selectors_of(one.spec) not in map(selectors_of, known):
            raise BadInputError(
                f"The selectors in {path} have been edited and not applied. {_BY_HAND}"
            )
    text = original = read_file(path)
    documents = [
        node for node in YAML(pure=True).compose_all(text) if isinstance(node, MappingNode)
    ]
    for document in reversed(documents):  # last first, so that no edit moves one that is to come
        own = [
            s
            for s in loaded
            if document.start_mark.line < s.place.line <= document.end_mark.line + 1
        ]
        text = _patched(text, document, _agreed(path, own, wanted), as_json=path.suffix == ".json")
    if text == original:
        return False
    _replace(path, text, {scrap.name: wanted[scrap.name] for scrap in loaded})
    return True


def _agreed(
    path: Path, scraps: Sequence[Loaded], wanted: Mapping[str, Spec]
) -> list[tuple[KeyPath, Any, Any]]:
    """The scraps of one `each` share their selectors."""
    each = [list(differences(selectors_of(s.spec), selectors_of(wanted[s.name]))) for s in scraps]
    if any(changes != each[0] for changes in each):
        raise BadInputError(
            f"The scraps of the `each` in {path} need different selectors. "
            "Give each site a scrap of its own, or leave the repairs in the database."
        )
    return each[0] if each else []


def _patched(
    text: str, document: MappingNode, changes: list[tuple[KeyPath, Any, Any]], *, as_json: bool
) -> str:
    edits = []
    for path, _, new in changes:
        if (node := _at(document, path)) is None or node.anchor:
            where = ".".join(map(str, path))
            raise BadInputError(f"`{where}` comes from a default or an anchor. {_BY_HAND}")
        # From the colon on, since a block may start on the next line, level with its key.
        start, end = _value_start(text, node), _end_of(node, text)
        comments = "".join(f"  {found}" for found in _COMMENT.findall(text[start:end]))
        edits.append((start, end, f" {on_one_line(new, as_json=as_json)}{comments}"))
    for start, end, written in sorted(edits, reverse=True):
        text = text[:start] + written + text[end:]
    return text


def _at(node: Node | None, path: KeyPath) -> Node | None:
    for step in path:
        if isinstance(node, MappingNode) and isinstance(step, str):
            node = next(
                (value for key, value in node.value if key.value.lower() == step.lower()), None
            )
        elif isinstance(node, SequenceNode) and isinstance(step, int):
            node = node.value[step] if step < len(node.value) else None
        elif not (isinstance(node, MappingNode) and step == 0):  # `follow` may be one mapping
            return None
    return node


def _value_start(text: str, node: Node) -> int:
    before = text[: node.start_mark.index]
    gap = re.search(r"(?<=:)(\s+#[^\r\n]*)*\s*\Z", before[-2000:])
    return len(before) - len(gap[0]) if gap else len(before)


def _end_of(node: Node, text: str) -> int:
    """A block runs on over the comments and blank lines after it, which are not its own."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _replace(path: Path, text: str, wanted: Mapping[str, Spec]) -> None:
    """Only once the new text is known to mean what it should."""
    read = {}
    with suppress(BadInputError):
        read = {s.name: selectors_of(s.spec) for s in read_sources([path], drafts={path: text})}
    if any(read.get(name) != selectors_of(spec) for name, spec in wanted.items()):
        raise BadInputError(f"{path} could not be changed safely. {_BY_HAND}")
    real = path.resolve()
    mark = codecs.BOM_UTF8 if real.read_bytes().startswith(codecs.BOM_UTF8) else b""
    mode = real.stat().st_mode
    write_whole(real, mark + text.removeprefix("\ufeff").encode(), mode=mode)
    real.chmod(mode)  # which the umask may have narrowed
