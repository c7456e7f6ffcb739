"""From paths to named specs: defaults merged in, `each` written out, and everything checked."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.items import clean
from scrapline.domain.spec.schedule import parse_time, parse_zone
from scrapline.domain.spec.spec import Spec
from scrapline.files.advice import advise
from scrapline.files.checks import disagreements, literal_credentials
from scrapline.files.defaults import with_defaults
from scrapline.files.each import combinations, filled
from scrapline.files.folders import DEFAULTS, read_file, scrap_files
from scrapline.files.model import ScrapFile, UnknownKeyError
from scrapline.files.scalars import check_name
from scrapline.files.tree import KeyPath, Place, Plain, Tree, from_json, read_trees

_MOST_ERRORS = 20
_EXPECTED = {
    "string_type": "must be text",
    "dict_type": "must be keys with values",
    "model_type": "must be keys with values",
    "list_type": "must be a list",
    "bool": "must be true or false",
    "int": "must be a whole number",
}


@dataclass(frozen=True, slots=True)
class Loaded:
    name: str
    spec: Spec
    place: Place  # of its `at`, which only `apply` can judge, or else of its start


def read_paths(
    paths: Iterable[Path], *, for_storing: bool = True, for_pruning: bool = False
) -> list[Loaded]:
    """Raises one BadInputError that lists the problems of every file."""
    loaded: dict[str, Loaded] = {}
    errors: dict[str, None] = {}
    defaults: dict[Path, Tree | None] = {}
    paths = list(paths)
    for path in {file.resolve(): file for given in paths for file in scrap_files(given)}.values():
        try:
            if path.parent not in defaults:
                defaults[path.parent] = _read_defaults(path.parent)
            trees = read_trees(read_file(path), str(path))
            if for_pruning and not trees:
                raise BadInputError(
                    f"{path}: It holds no scrap, and may have been cut short. "
                    "Restore it, or delete it if its scraps are to be removed."
                )
            for scrap in _scraps(trees, path.stem, defaults[path.parent], for_storing=for_storing):
                _add(loaded, scrap)
        except BadInputError as error:
            errors[str(error)] = None
    if errors:
        more = [f"… and {len(errors) - _MOST_ERRORS} more files."] * (len(errors) > _MOST_ERRORS)
        raise BadInputError("\n".join([*list(errors)[:_MOST_ERRORS], *more]))
    if not loaded:
        raise BadInputError(
            f"{', '.join(map(str, paths))}: There is no scrap here. "
            "A scrap is a .yaml file with at least a `url`."
        )
    return list(loaded.values())


def read_text(text: str, file: str) -> list[Loaded]:
    """For YAML that was typed into the dashboard."""
    loaded: dict[str, Loaded] = {}
    for scrap in _scraps(read_trees(text, file), None, None, for_storing=True):
        _add(loaded, scrap)
    if not loaded:
        raise BadInputError(f"{file}: There is no scrap here. Give at least a `name` and a `url`.")
    return list(loaded.values())


def read_keys(keys: dict[str, Any], source: str = "spec") -> tuple[str, Spec]:
    """One spec from an event, or from an address on the command line."""
    first, *others = _scraps([from_json(keys, source)], "dry-run", None, for_storing=False)
    if others:
        raise BadInputError(f"{source}: A dry run takes one scrap. Give `each` only one value.")
    return first.name, first.spec


def _read_defaults(folder: Path) -> Tree | None:
    path = next((folder / name for name in DEFAULTS if os.path.lexists(folder / name)), None)
    trees = read_trees(read_file(path), str(path)) if path else []
    for tree in trees:
        if len(trees) > 1 or not isinstance(tree.value, dict) or "name" in tree.value:
            raise tree.place(("name",)).error("Defaults are one set of keys, without `name`.")
    return trees[0] if trees else None


def _add(loaded: dict[str, Loaded], scrap: Loaded) -> None:
    if other := loaded.get(scrap.name):
        raise scrap.place.error(
            f"The name {scrap.name!r} is already used at {other.place}. Change one."
        )
    loaded[scrap.name] = scrap


def _scraps(
    trees: list[Tree], file_name: str | None, defaults: Tree | None, *, for_storing: bool
) -> Iterator[Loaded]:
    for own in trees:
        start = own.place(())
        if not isinstance(own.value, dict):
            advice = None if isinstance(own.value, list) else advise(start.text)
            raise start.error(
                advice
                or "A scrap is a set of keys, such as `url: https://example.com`. "
                "Part several with ---."
            )
        tree = with_defaults(own, defaults)
        # A key set to nothing cancels its default.
        keys = {
            k: v
            for k, v in tree.value.items()
            if v is not None and not (isinstance(v, Plain) and v in ("null", "~"))
        }
        name = keys.pop("name", file_name if len(trees) == 1 else None)
        if not isinstance(name, str):
            raise start.error("This scrap needs a `name`, as text.")
        for values in combinations(keys.pop("each", {}), tree):
            # Composed, as a keyboard types it: macOS keeps a file name's accents apart.
            full_name = normalize("NFC", "/".join([name.strip(), *values.values()]))
            try:
                check_name(full_name)
            except BadInputError as error:
                raise tree.place(("name",)).error(str(error)) from None
            spec = _spec(filled(keys, values) if values else keys, tree, for_storing=for_storing)
            yield Loaded(full_name, spec, tree.place(("at",)))


def _spec(keys: dict[str, Any], tree: Tree, *, for_storing: bool) -> Spec:
    try:
        cleaned = clean(ScrapFile.model_validate(keys).clean_keys())
    except ValidationError as error:
        lines = dict.fromkeys(_explain(details, tree) for details in error.errors()[:_MOST_ERRORS])
        raise BadInputError("\n".join(lines)) from None
    if "at" in cleaned:
        try:
            cleaned["at"] = parse_time(
                cleaned["at"], parse_zone(cleaned.get("timezone", "UTC"))
            ).isoformat()
        except BadInputError as error:
            raise tree.place(("at",)).error(str(error)) from None
    spec = Spec.from_keys(cleaned)
    if problems := [*disagreements(spec), *(literal_credentials(spec) if for_storing else ())]:
        raise BadInputError(
            "\n".join(f"{tree.place(path)}: {message}" for path, message in problems)
        )
    return spec


def _explain(details: ErrorDetails, tree: Tree) -> str:
    path: KeyPath = tuple(details["loc"])
    cause, kind = details.get("ctx", {}).get("error"), details["type"]
    if isinstance(cause, UnknownKeyError):
        path = (*path, cause.key)
    place = tree.place(path)
    key = next(
        (part for part in reversed(path) if isinstance(part, str) and part != "[key]"), "this"
    )
    if kind == "missing":
        return f"{place}: `{key}` is missing. Add it."
    # A key that starts its line was meant as one. Any other may be a piece of an unquoted value.
    starts_line = re.match(rf"[\s-]*{re.escape(key)}\s*:(\s|$)", place.text, re.I)
    stray_key = isinstance(cause, UnknownKeyError) and not (starts_line or cause.has_suggestion)
    wrong_shape = kind.endswith("_type") or stray_key or "list of one" in str(cause)
    # A line that holds a credential is never echoed.
    if (
        wrong_shape
        and not re.search("notify|://[^/]*@", f"{path} {place.text}")
        and (advice := advise(place.text))
    ):
        return f"{place}: {advice}"
    if cause:
        return f"{place}: {cause}"
    if kind == "literal_error":
        choices = re.findall("'(.*?)'", details["ctx"]["expected"])
        given = str(details["input"])
        hint = suggest(given, choices) or f" Write one of: {', '.join(choices)}."
        return f"{place}: `{key}` cannot be {quoted(given)}.{hint}"
    if details["input"] is None:
        return f"{place}: `{key}` has no value. Give it one, or remove it."
    expected = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0])
    expected = expected or re.sub(r"^\w+ should", "must", details["msg"])
    return f"{place}: `{key}` {expected}."
