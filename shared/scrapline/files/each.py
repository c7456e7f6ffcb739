"""`each`: one scrap for every combination of values."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

from scrapline.domain import limits
from scrapline.domain.spec import bodies
from scrapline.domain.spec.placeholders import PLACEHOLDER, map_text, substitute
from scrapline.files.tree import Plain, Tree


def combinations(each: Any, tree: Tree) -> Iterator[dict[str, str]]:
    place = tree.place(("each",))
    lists = (
        {k: v if isinstance(v, list) else [v] for k, v in each.items()}
        if isinstance(each, dict)
        else None
    )
    if lists is None or not all(v and all(isinstance(m, str) for m in v) for v in lists.values()):
        raise place.error("`each` gives each key a list of values, as in `each: {model: [a, b]}`.")
    if prod(map(len, lists.values())) > limits.SCRAPS_PER_EACH:
        raise place.error(
            f"`each` makes more than the limit of {limits.SCRAPS_PER_EACH:,} scraps. Split it."
        )
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def filled(keys: dict[str, Any], values: dict[str, str]) -> dict[str, Any]:
    def fill(text: str) -> str:
        if isinstance(text, Plain) and (whole := PLACEHOLDER.fullmatch(text)):
            return values.get(whole[1], text)  # as it was typed, so a number stays one in a body
        return substitute(text, values.get) if "${" in text else text

    def within(value: Any, key: str) -> Any:
        if isinstance(value, list) and key in ("steps", "notify"):
            return [within(member, key) for member in value]
        if isinstance(value, dict) and key in ("steps", "notify"):
            return {fill(name): within(member, name) for name, member in value.items()}
        if not (isinstance(value, str) and key in ("url", "goto", "webhook", "body")):
            return map_text(value, fill)
        # A value that is itself a placeholder is escaped when it is resolved.
        text = substitute(value, {k: v for k, v in values.items() if "${" in v}.get)
        if key == "body":
            return bodies.fill_body(text, bodies.named_type(keys.get("headers")), values.get)
        return substitute(text, values.get, in_url=True)

    return {key: within(value, key) for key, value in keys.items()}
