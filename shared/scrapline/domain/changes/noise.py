"""Which differences one recipe overlooks. What its user asked for is never a stamp."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from scrapline.domain.diff.passages import Setting, is_prose, passages
from scrapline.domain.diff.words import have_the_same_words
from scrapline.domain.items import Item
from scrapline.domain.sameness import essence
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.domain.stamps.data import Members
from scrapline.domain.stamps.texts import are_alike, holds_little_else, template_of

_MOST_PASSAGES = 50


class Noise:
    def __init__(self, recipe: Recipe, now: datetime | None) -> None:
        self._now, self._is_exact, self._found_at = now, recipe.exact, recipe.items
        types = recipe.own_field_types
        self._texts = {"text", REST}.intersection(types or ()) - recipe.fields.keys()
        self._has_whole_records = types is None
        followed = (name for step in recipe.follow for name in step.field_types)
        in_rules = re.findall(r"[\w-]+", " ".join([*recipe.alerts, recipe.where or ""]))
        self._asked_for = {*recipe.watch, *recipe.item_key, *followed, *in_rules} - {"changed"}
        watch = recipe.text_watch
        self._is_narrowed = bool(watch and (watch.select or watch.keep or watch.extract))

    def explains(self, name: str, old: Item, new: Item) -> bool:
        """Whether stamps are all that differs in one field."""
        was, has = old.get(name), new.get(name)
        if name in self._texts:
            is_wanted = self._is_narrowed and name == "text" and holds_little_else(str(has))
            return self.explains_texts(was, has, has_stamps=not is_wanted)
        if self._is_exact or not self._has_whole_records or name in self._asked_for:
            return False
        return Members.of(new, self._found_at).are_alike(name, was, has, self._now)

    def explains_texts(self, old: Any, new: Any, *, has_stamps: bool = True) -> bool:
        if self._is_exact or not (isinstance(old, str) and isinstance(new, str)):
            return False
        old, new = essence(old), essence(new)
        return are_alike(old, new, self._now) if has_stamps else have_the_same_words(old, new)

    def setting_of(self, page: Setting, old: Item, new: Item) -> Setting:
        """With the passages that are only stamps, so that a message can lead with the news."""
        texts = [(old[n], new[n]) for n in old if is_prose(n, old[n], new.get(n))]
        found = [one for pair in texts for one in passages(*pair, page)[:_MOST_PASSAGES]]
        stamps = [one.new for one in found if one.new and self.explains_texts(one.old, one.new)]
        return replace(page, headings=page.headings if texts else {}, stamps=stamps)

    def steady_part(self, item: Item) -> Item:
        """What an item without a key is known by: neither its stamps nor its `rest`."""
        if self._has_whole_records and not self._is_exact:
            members = Members.of(item, self._found_at)
            return {
                name: value if name in self._asked_for else members.without_stamps(name, value)
                for name, value in item.items()
            }
        if "text" in self._texts and "text" in item and not self._is_exact:
            return item | {"text": template_of(item["text"])}
        return self.without_rest(item)

    def without_rest(self, item: Item) -> Item:
        return {n: v for n, v in item.items() if n != REST} if REST in self._texts else item
