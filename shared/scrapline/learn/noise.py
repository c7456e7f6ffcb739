"""What moves between fetches of one page, and the keys that would quiet it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain import patterns
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import quoted
from scrapline.domain.items import Item, comparable, show
from scrapline.domain.spec.spec import Spec
from scrapline.extract.replay import replay
from scrapline.learn.discover.records import values_in_data
from scrapline.learn.discover.roles import key_of
from scrapline.learn.inducer import selector_for_all
from scrapline.page.documents.formats import read_document
from scrapline.page.documents.json import JsonDocument
from scrapline.page.outline import Element, Outline, outline_of

_TOKEN = re.compile(r"\b(?=\w*\d)\w{8,}\b|\d+")
_WORDS_AROUND = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Noise:
    moves: list[str]  # a sentence for each
    keys: dict[str, Any]  # of the scrap file, as they would have to be
    is_quieted: bool  # whether all the fetches give the same with those


def noise_in(spec: Spec, fetches: Sequence[Scraped], deadline: Deadline) -> Noise:
    results = [fetch.items for fetch in fetches]
    if spec.recipe.text_watch:
        moves, keys = _in_text(spec, fetches, deadline)
    else:
        moves, keys = _in_items(spec, results)
    recipe = Spec.from_keys({**spec.keys, **keys}).recipe
    if "text" in keys:
        results = [replay(recipe, fetch.snapshots, deadline) or fetch.items for fetch in fetches]
    is_quieted = all(_are_the_same(Comparison(recipe), results[0], other) for other in results)
    return Noise(moves=moves, keys=keys, is_quieted=is_quieted)


def _are_the_same(comparison: Comparison, one: list[Item], two: list[Item]) -> bool:
    return all(
        match.before
        and match.after
        and not comparison.differences(one[match.before[0]], two[match.after[0]])
        for match in comparison.matches(one, two)
    )


def _in_items(spec: Spec, results: list[list[Item]]) -> tuple[list[str], dict[str, Any]]:
    recipe = spec.recipe
    names = list(dict.fromkeys(name for items in results for item in items for name in item))
    values = {
        name: [{comparable(item.get(name)): item.get(name) for item in items} for items in results]
        for name in names
    }
    moving = [
        name for name, each in values.items() if any(one.keys() != each[0].keys() for one in each)
    ]
    watched = [
        name for name in names if name in (*recipe.watch, *recipe.item_key) or not recipe.watch
    ]
    moves = [f"{name} moves: {_example(values[name])}" for name in moving if name in watched]
    steady = [name for name in watched if name not in moving]
    if not (moves and steady):
        return moves, {}
    keys: dict[str, Any] = {"watch": steady}
    if set(recipe.item_key) & set(moving):
        keys["key"] = (
            key_of([{name: item.get(name) for name in steady} for item in results[0]]) or steady
        )
    return moves, keys


def _example(each: list[dict[Any, Any]]) -> str:
    other = next(one for one in each if one.keys() != each[0].keys())
    pairs = (each[0], other), (other, each[0])
    sides = (next((v for k, v in own.items() if k not in rest), None) for own, rest in pairs)
    return " → ".join(quoted(show(value), 60) for value in sides)


def _in_text(
    spec: Spec, fetches: Sequence[Scraped], deadline: Deadline
) -> tuple[list[str], dict[str, Any]]:
    texts = [fetch.items[0]["text"].splitlines() for fetch in fetches]
    always = set.intersection(*map(set, texts))
    moving = [[line for line in lines if line not in always] for lines in texts]
    moves = [f"A line moves: {quoted(line, 80)}" for line in next(filter(None, moving), [])]
    if not moves:
        reordered = any(lines != texts[0] for lines in texts)
        return ["Its lines come in another order."] * reordered, {}
    documents = [
        read_document(fetch.snapshots[0], deadline) for fetch in fetches if fetch.snapshots
    ]
    watch = dict(spec.keys.get("text", {}))
    if documents and all(isinstance(document, JsonDocument) for document in documents):
        found = [{c.source: c.texts for c in values_in_data(document)} for document in documents]
        remove = [
            path for path, value in found[0].items() if any(f.get(path) != value for f in found)
        ]
        ignore = []
    else:
        shapes = [{_TOKEN.sub("0", line) for line in lines} for lines in moving]
        counters = [
            line for line in moving[0] if all(_TOKEN.sub("0", line) in one for one in shapes)
        ]
        ignore = list(dict.fromkeys(_patterns(counters, moving)))
        left = [
            [line for line in lines if not any(patterns.search(p, line) for p in ignore)]
            for lines in moving
        ]
        outlines = (outline_of(document) for document in documents)
        boxes = (
            css
            for o, lines in zip(outlines, left, strict=False)
            if o
            for css in _boxes(o, lines, always)
        )
        remove = list(dict.fromkeys(boxes))
    for key, more in (("remove", remove), ("ignore", ignore)):
        if more:
            watch[key] = [*watch.get(key, ()), *more]
    return moves, {"text": watch} if remove or ignore else {}


def _patterns(lines: list[str], moving: list[list[str]]) -> Iterator[str]:
    """Each figure that moves, with a few words around it, so that others are still watched."""
    for line in lines:
        shape = _TOKEN.sub("0", line)
        others = [other for one in moving for other in one if _TOKEN.sub("0", other) == shape]
        words = line.split()
        differing = [i for i, word in enumerate(words) if any(o.split()[i] != word for o in others)]
        if differing:
            start, end = max(0, differing[0] - _WORDS_AROUND), differing[-1] + _WORDS_AROUND + 1
            text = " ".join(words[start:end])
            literal = (re.sub(r"[^\w\s:,#-]", r"\\\g<0>", part) for part in _TOKEN.split(text))
            tokens = [r"\d+" if token.isdigit() else r"\w+" for token in _TOKEN.findall(text)]
            yield "".join(part + token for part, token in zip(literal, [*tokens, ""], strict=True))


def _boxes(outline: Outline, lines: list[str], always: set[str]) -> Iterator[str]:
    """Around each line, the largest element that holds none of the lines that stay."""

    def is_all_noise(element: Element) -> bool:
        return element.size < 2000 and always.isdisjoint(outline.node_of(element).lines(set()))

    for line in lines:
        holders = (
            e for e in reversed(outline.elements) if e.size <= len(line) + 5 and e.text == line
        )
        if box := next(holders, None):
            while box.parent and is_all_noise(box.parent):
                box = box.parent
            if css := selector_for_all(outline, [box]):
                yield css
