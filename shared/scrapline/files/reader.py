"""From paths to named specs: defaults merged in, `each` written out, and everything checked."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import ValidationError

from scrapline.domain.errors import BadInputError, InvalidScrapError, Problem
from scrapline.domain.items import clean
from scrapline.domain.spec.applied import Location
from scrapline.domain.spec.schedule import parse_time, parse_zone
from scrapline.domain.spec.sheet_rows import SheetRow
from scrapline.domain.spec.spec import Spec
from scrapline.files.advice import advise
from scrapline.files.checks import disagreements, literal_credentials
from scrapline.files.defaults import with_defaults
from scrapline.files.each import filled, members, placeholders_in
from scrapline.files.explanations import explain
from scrapline.files.folders import DEFAULTS, read_file, scrap_files
from scrapline.files.forms import check_name
from scrapline.files.locations import Locator
from scrapline.files.members import Member
from scrapline.files.model import clean_keys
from scrapline.files.tree import Line, Plain, Tree, from_json, read_trees

_MOST_ERRORS = 20


@dataclass(frozen=True, slots=True)
class Loaded:
    name: str
    spec: Spec
    place: Line  # of its `at`, which only `apply` can judge, or else of its start
    rows_of: str | None = None  # the name before the slash, if it comes from a row of `each`
    sheet_row: SheetRow | None = None
    file: Location = field(default_factory=Location)


def read_sources(
    sources: Sequence[Path | Mapping[str, Any]],
    *,
    for_storing: bool = True,
    for_pruning: bool = False,
    drafts: Mapping[Path, str] | None = None,  # texts to read in the place of some files
) -> list[Loaded]:
    """Files, folders and plain keys. Raises one InvalidScrapError with the problems of all."""
    loaded: dict[str, Loaded] = {}
    problems: dict[Problem, None] = {}
    defaults: dict[Path, Tree | None] = {}
    locator = Locator()
    paths = [source for source in sources if isinstance(source, Path)]

    def of_file(path: Path, given: Path) -> Iterator[Loaded]:
        if path.parent not in defaults:
            defaults[path.parent] = read_defaults(path.parent)
        trees = read_trees((drafts or {}).get(path) or read_file(path), str(path))
        if for_pruning and not trees:
            raise Line(str(path)).error(
                "It holds no scrap, and may have been cut short. "
                "Restore it, or delete it if its scraps are to be removed."
            )
        found = _scraps(
            trees, path.stem, defaults[path.parent], for_storing=for_storing, folder=path.parent
        )
        file = locator.locate(path, within=None if path == given else given)
        yield from (replace(scrap, file=file) for scrap in found)

    def of_keys(keys: Mapping[str, Any]) -> Iterator[Loaded]:
        name = None if for_storing else "dry-run"
        yield from _scraps(
            [from_json(keys, "keys")], name, None, for_storing=for_storing, folder=Path()
        )

    files = {file.resolve(): (file, given) for given in paths for file in scrap_files(given)}
    for scraps in (
        *starmap(of_file, files.values()),
        *(of_keys(s) for s in sources if isinstance(s, Mapping)),
    ):
        try:
            for scrap in scraps:
                _add(loaded, scrap)
        except InvalidScrapError as error:
            problems |= dict.fromkeys(error.problems)
    if problems:
        raise InvalidScrapError(list(problems))
    if not loaded:
        raise Line(", ".join(map(str, paths)) or "keys").error(
            "There is no scrap here. A scrap is a .yaml file with at least a `url`."
        )
    return list(loaded.values())


def read_text(text: str, file: str) -> list[Loaded]:
    """For YAML that was typed into the dashboard."""
    loaded: dict[str, Loaded] = {}
    for scrap in _scraps(read_trees(text, file), None, None, for_storing=True):
        _add(loaded, scrap)
    if not loaded:
        raise Line(file).error("There is no scrap here. Give at least a `name` and a `url`.")
    return list(loaded.values())


def read_keys(keys: dict[str, Any], source: str = "spec") -> tuple[str, Spec]:
    """One spec from an event, or from an address on the command line."""
    first, *others = _scraps([from_json(keys, source)], "dry-run", None, for_storing=False)
    if others:
        raise Line(source).error("A dry run takes one scrap. Give `each` only one value.")
    return first.name, first.spec


def read_posted(name: str, keys: Mapping[str, Any]) -> Loaded:
    """One spec that a program sent to be stored. It can name no file."""
    if keys.keys() & {"each", "name"}:
        raise BadInputError("A `spec` is one scrap's keys, without `name` and `each`.")
    tree = from_json({**keys, "name": name}, "spec")
    return next(_scraps([tree], None, None, for_storing=True))


def read_defaults(folder: Path) -> Tree | None:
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
    trees: list[Tree],
    file_name: str | None,
    defaults: Tree | None,
    *,
    for_storing: bool,
    folder: Path | None = None,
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
        each = keys.pop("each", {})
        if isinstance(each, str | list) and "url" not in keys:
            keys["url"] = "${url}"
            tree.places["url",] = tree.place(("each",))
        for member in members(each, name, keys, tree, folder):
            try:
                yield _member(name.strip(), keys, member, tree, for_storing=for_storing)
            except InvalidScrapError as error:
                raise _in_its_row(error, member, keys, tree) from None


def _member(
    name: str, keys: dict[str, Any], member: Member, tree: Tree, *, for_storing: bool
) -> Loaded:
    # Composed, as a keyboard types it: macOS keeps a file name's accents apart.
    full_name = normalize("NFC", "/".join([name, *member.name_parts]))
    try:
        check_name(full_name)
    except BadInputError as error:
        raise tree.place(("name",)).error(str(error)) from None
    spec = _spec(filled(keys, member) if member.values else keys, tree, for_storing=for_storing)
    family, row = normalize("NFC", name), None
    if member.words is not None:
        row = SheetRow(family, spec, member.words, member.figures, member.is_numbered)
    return Loaded(full_name, spec, tree.place(("at",)), family if member.row else None, row)


def _in_its_row(
    error: InvalidScrapError, member: Member, keys: dict[str, Any], tree: Tree
) -> InvalidScrapError:
    if member.row is None:
        return error

    def placed(problem: Problem) -> Problem:
        if re.search("stands for nothing|host must be written", problem.message):
            columns = f"The columns are: {', '.join(member.values)}."
            return replace(problem, message=f"{member.row}: {problem.message} {columns}")
        named = _columns_behind(problem, member, keys, tree)
        where = f"{member.row}, column {' or '.join(named)}" if named else member.row
        return replace(problem, message=f"{where}: {problem.message}")

    return InvalidScrapError(list(map(placed, error.problems)))


def _columns_behind(
    problem: Problem, member: Member, keys: dict[str, Any], tree: Tree
) -> list[str]:
    """Those whose cells fill the key that has the problem."""
    at = (problem.path, problem.line)
    paths = [path for path, line in tree.places.items() if path and (line.file, line.line) == at]
    values: list[Any] = [] if paths else [keys]
    for path in paths:
        with suppress(LookupError, TypeError):
            value: Any = keys
            for step in path:
                value = value[step]
            values.append(value)
    columns = dict.fromkeys(filter(None, map(member.column, placeholders_in(values))))
    quoted = [
        one for one in columns if (cell := member.values[one]) and cell[:20] in problem.message
    ]
    return [(member.address_column or one) if one == "url" else one for one in quoted or columns]


def _spec(keys: dict[str, Any], tree: Tree, *, for_storing: bool) -> Spec:
    try:
        cleaned = clean(clean_keys(keys))
    except ValidationError as error:
        found = dict.fromkeys(explain(details, tree) for details in error.errors()[:_MOST_ERRORS])
        raise InvalidScrapError(list(found)) from None
    if "at" in cleaned:
        try:
            cleaned["at"] = parse_time(
                cleaned["at"], parse_zone(cleaned.get("timezone", "UTC"))
            ).isoformat()
        except BadInputError as error:
            raise tree.place(("at",)).error(str(error)) from None
    spec = Spec.from_keys(cleaned)
    if problems := [
        *disagreements(spec),
        *(literal_credentials(spec) if for_storing else ()),
    ]:
        raise InvalidScrapError([tree.place(path).problem(text) for path, text in problems])
    return spec
