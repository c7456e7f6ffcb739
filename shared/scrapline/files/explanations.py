"""pydantic's complaints, each as a problem that names its line, its cause and its cure."""

import re

from pydantic_core import ErrorDetails

from scrapline.domain.errors import Problem, quoted, suggest
from scrapline.files.advice import advise
from scrapline.files.model import UnknownKeyError
from scrapline.files.tree import KeyPath, Tree

_EXPECTED = {
    "string_type": "must be text",
    "dict_type": "must be keys with values",
    "model_type": "must be keys with values",
    "list_type": "must be a list",
    "bool": "must be true or false",
    "int": "must be a whole number",
}


def explain(details: ErrorDetails, tree: Tree) -> Problem:
    path: KeyPath = tuple(details["loc"])
    cause, kind = details.get("ctx", {}).get("error"), details["type"]
    if isinstance(cause, UnknownKeyError):
        path = (*path, cause.key)
    place = tree.place(path)
    key = next(
        (part for part in reversed(path) if isinstance(part, str) and part != "[key]"), "this"
    )
    if kind == "missing":
        return place.problem(f"`{key}` is missing. Add it.")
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
        return place.problem(advice)
    if cause:
        return place.problem(str(cause))
    if kind == "literal_error":
        choices = re.findall("'(.*?)'", details["ctx"]["expected"])
        given = str(details["input"])
        hint = suggest(given, choices) or f" Write one of: {', '.join(choices)}."
        return place.problem(f"`{key}` cannot be {quoted(given)}.{hint}")
    if details["input"] is None:
        return place.problem(f"`{key}` has no value. Give it one, or remove it.")
    expected = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0])
    expected = expected or re.sub(r"^\w+ should", "must", details["msg"])
    return place.problem(f"`{key}` {expected}.")
