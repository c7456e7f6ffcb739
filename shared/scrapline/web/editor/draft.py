"""A scrap that is being written."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.files.reader import Loaded, read_text
from scrapline.files.tree import read_trees
from scrapline.files.writer import to_yaml

_SOURCE = "editor"


@dataclass(frozen=True)
class Draft:
    text: str

    @classmethod
    def of(cls, name: str, keys: Mapping[str, Any]) -> "Draft":
        return cls(to_yaml({"name": name, **keys}))

    @cached_property
    def scraps(self) -> list[Loaded]:
        """Raises BadInputError."""
        return read_text(self.text, _SOURCE)

    @cached_property
    def fits_the_form(self) -> bool:
        """The form would write one value of `each` in the place of its placeholder."""
        return len(self.scraps) == 1 and "each" not in read_trees(self.text, _SOURCE)[0].value

    @property
    def name(self) -> str:
        return self.scraps[0].name

    @property
    def spec(self) -> Spec:
        return self.scraps[0].spec

    @property
    def keys(self) -> Mapping[str, Any]:
        return self.spec.keys

    @property
    def recipe(self) -> Recipe:
        return self.spec.recipe

    def with_keys(self, changes: Mapping[str, Any]) -> "Draft":
        """None removes a key. Every other line stays as it was typed, comments too."""
        before = {"name": self.name, **self.keys}
        keys = {key: value for key, value in (before | dict(changes)).items() if value is not None}
        plain = Draft(to_yaml(keys))
        try:
            wanted = plain.name, plain.spec.json
        except InvalidScrapError as error:  # whose lines are of a text that nobody has seen
            raise BadInputError(" ".join(one.message for one in error.problems)) from None
        text = self.text.replace("\r\n", "\n").rstrip("\n") + "\n"
        for key, value in changes.items():
            if value != before.get(key):
                text = _with_key(text, key, value)
        # A file that is all in braces, or has anchors, cannot be changed line by line.
        with suppress(BadInputError):
            if ((kept := Draft(text)).name, kept.spec.json) == wanted:
                return kept
        return plain


def _with_key(text: str, key: str, value: Any) -> str:
    lines = "" if value is None else to_yaml({key: value})
    block = re.search(rf"(?mi)^{key} *:.*\n(?:\n*(?:[ \t]|- ).*\n)*", text)
    return text[: block.start()] + lines + text[block.end() :] if block else text + lines
