"""Merging `defaults.yaml` under a scrap."""

from typing import Any

from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import keys_with
from scrapline.files.tree import Tree

_SCHEDULES = set(keys_with(Trait.SCHEDULE))


def with_defaults(tree: Tree, defaults: Tree | None) -> Tree:
    if defaults is None:
        return tree
    inherited = _inherited(defaults.value, tree.value)
    return Tree(_merged(inherited, tree.value), defaults.places | tree.places)


def _inherited(defaults: dict[str, Any], scrap: dict[str, Any]) -> dict[str, Any]:
    """A scrap's own schedule or way of turning pages replaces the default, whatever its kind."""
    replaced = _SCHEDULES if _SCHEDULES & scrap.keys() else set()
    inherited = {key: value for key, value in defaults.items() if key not in replaced}
    own, usual = scrap.get("pages"), inherited.get("pages")
    if isinstance(own, dict) and isinstance(usual, dict) and own.keys() - {"max"}:
        kept = ("max", "param") if "cursor" in own else ("max",)
        inherited["pages"] = {key: value for key, value in usual.items() if key in kept}
    own, usual = scrap.get("headers"), inherited.get("headers")
    if isinstance(own, dict) and isinstance(usual, dict):
        spelling = {name.lower(): name for name in own}
        inherited["headers"] = {spelling.get(name.lower(), name): v for name, v in usual.items()}
    return inherited


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    cancelled = {key for key in under if key in over and over[key] is None}
    both = under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return {key: value for key, value in both.items() if key not in cancelled}
