"""A spec as a scrap file."""

import io
import json
import re
from collections.abc import Collection, Mapping
from difflib import unified_diff
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import keys_with


def to_yaml(keys: Mapping[str, Any]) -> str:
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_styled(dict(keys), None, 0), text)
    return text.getvalue()


def starter(
    keys: Mapping[str, Any], name: str | None = None, defaults: Collection[str] = ()
) -> str:
    """What discovery found, as a file that is ready to apply. It leaves the `defaults` alone."""
    head = ({"name": name} if name else {}) | {"url": keys["url"]}
    has_schedule = any(key in defaults for key in keys_with(Trait.SCHEDULE))
    head |= {} if has_schedule else {"every": "hourly"}
    return to_yaml(head | dict(keys) | ({} if "repair" in defaults else {"repair": "auto"}))


def lines_changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each line of their files that differs, after its sign."""
    lines = unified_diff(to_yaml(old).splitlines(), to_yaml(new).splitlines(), n=0, lineterm="")
    return [(line[0], line[1:]) for line in list(lines)[2:] if not line.startswith("@@")]


def on_one_line(value: Any, *, as_json: bool) -> str:
    """To stand anywhere in a file, inside braces too."""
    if as_json:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        pairs = (
            f"{on_one_line(k, as_json=False)}: {on_one_line(v, as_json=False)}"
            for k, v in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        members = [on_one_line(member, as_json=False) for member in value]
        return members[0] if len(members) == 1 else f"[{', '.join(members)}]"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z.][\w .>@-]*(?<! )", value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _styled(value: Any, key: str | None, depth: int) -> Any:
    """As a person would write it: short things on one line, and no list of one."""
    styled: CommentedMap | CommentedSeq
    if isinstance(value, dict):
        styled = CommentedMap(
            (k, _styled(v, k if key != "body" else key, depth + 1)) for k, v in value.items()
        )
        inline = depth > 1 or key in keys_with(Trait.ONE_LINE)
    elif isinstance(value, list):
        if len(value) == 1 and key in ("from", "key"):
            return _styled(value[0], None, depth)
        styled = CommentedSeq(_styled(member, key, depth + 1) for member in value)
        inline = all(isinstance(member, str) for member in value)
    else:
        # The reader would take curly quotes round a plain value for quotation marks, and
        # ruamel leaves a leading colon bare where it cannot read one.
        needs_quotes = isinstance(value, str) and re.match("[“‘„:?]", value)
        return SingleQuotedScalarString(value) if needs_quotes else value
    if inline:
        styled.fa.set_flow_style()
    return styled
