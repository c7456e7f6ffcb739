"""What moves between fetches of one page, and the keys that would quiet it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rapidfuzz.distance import Levenshtein

from scrapline.domain import patterns
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.noise import Noise
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, quoted
from scrapline.domain.items import comparable, show
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.extract.replay import read_stored
from scrapline.learn.discover.records import values_in_data
from scrapline.learn.discover.roles import key_of
from scrapline.learn.inducer import selector_for_all
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document
from scrapline.page.documents.json import JsonDocument
from scrapline.page.outline import Element, Outline, outline_of

_TOKEN = re.compile(r"\b(?=\w*\d)\w{8,}\b|\d+")
_WORDS_AROUND = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Moving:
    moves: list[str]  # a sentence for each
    keys: dict[str, Any]  # of the scrap file, as they would have to be
    is_quieted: bool  # whether all the fetches give the same with those


def noise_in(spec: Spec, fetches: Sequence[Scraped], deadline: Deadline) -> Moving:
    recipe = spec.recipe
    moves, keys = ([], {}) if recipe.text_watch else _in_items(spec, fetches)
    for name in ("text",) * bool(recipe.text_watch) + (REST,) * bool(recipe.rest):
        more_moves, more_keys = _in_text(spec, name, fetches, deadline)
        moves, keys = moves + more_moves, keys | more_keys
    if "watch" in keys and recipe.has_rest_field:
        keys["watch"].append(REST)
    recipe = Spec.from_keys({**spec.keys, **keys}).recipe
    if keys.keys() & {"text", REST}:
        fetches = [_read_again(recipe, fetch, deadline) for fetch in fetches]
    is_quieted = all(_are_the_same(recipe, fetches[0], other) for other in fetches)
    return Moving(moves=moves, keys=keys, is_quieted=is_quieted)


def _read_again(recipe: Recipe, fetch: Scraped, deadline: Deadline) -> Scraped:
    try:
        return read_stored(recipe, fetch.snapshots, deadline) if fetch.snapshots else fetch
    except ScrapeError:
        return fetch


def _are_the_same(recipe: Recipe, first: Scraped, other: Scraped) -> bool:
    now, one, two = datetime.now(UTC), first.items, other.items
    comparison = Comparison(recipe, now)
    if first.rest != other.rest and not Noise(recipe, now).explains_texts(first.rest, other.rest):
        return False
    return all(
        match.before
        and match.after
        and not comparison.differences(one[match.before[0]], two[match.after[0]])
        for match in comparison.matches(one, two)
    )


def _in_items(spec: Spec, fetches: Sequence[Scraped]) -> tuple[list[str], dict[str, Any]]:
    recipe, results = spec.recipe, [fetch.items for fetch in fetches]
    noise = Noise(recipe, datetime.now(UTC))
    results = [[noise.steady_part(item) for item in items] for items in results]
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


def _lines_of(fetch: Scraped, name: str) -> list[str]:
    """Of the text; or of `rest`, in the rows and around them."""
    texts = [item.get(name) for item in fetch.items] + [fetch.rest] * (name == REST)
    return [line for text in texts if isinstance(text, str) for line in text.splitlines()]


def _without_stamps(first: list[str], other: list[str], noise: Noise) -> list[str]:
    """The other lines, with the first's in the place of each that differs only by a stamp."""
    lines = list(other)
    for step in Levenshtein.editops(first, other):
        if step.tag == "replace":
            label = first[max(0, step.src_pos - 1) : step.src_pos]
            was, has = first[step.src_pos], other[step.dest_pos]
            if noise.explains_texts("\n".join([*label, was]), "\n".join([*label, has])):
                lines[step.dest_pos] = was
    return lines


def _in_text(
    spec: Spec, name: str, fetches: Sequence[Scraped], deadline: Deadline
) -> tuple[list[str], dict[str, Any]]:
    noise = Noise(spec.recipe, datetime.now(UTC))
    texts = [_lines_of(fetch, name) for fetch in fetches]
    texts = [_without_stamps(texts[0], lines, noise) for lines in texts]
    always = set.intersection(*map(set, texts))
    moving = [[line for line in lines if line not in always] for lines in texts]
    moves = [f"A line moves: {quoted(line, 80)}" for line in next(filter(None, moving), [])]
    if not moves:
        reordered = name == "text" and any(lines != texts[0] for lines in texts)
        return ["Its lines come in another order."] * reordered, {}
    documents = [
        read_document(fetch.snapshots[0], deadline) for fetch in fetches if fetch.snapshots
    ]
    if (paths := moving_paths(documents)) is not None:
        remove, ignore = paths, []
    else:
        ignore = patterns_for_figures(moving)
        left = [
            [line for line in lines if not any(patterns.search(p, line) for p in ignore)]
            for lines in moving
        ]
        remove = boxes_around(documents, left)
    return moves, leaving_out(spec, name, remove=remove, ignore=ignore)


def leaving_out(spec: Spec, name: str, **more: list[str]) -> dict[str, Any]:
    """The key `text` or `rest`, with more to `remove` or `ignore`. Empty if there is no more."""
    written = spec.keys.get(name)
    watch = dict(written) if isinstance(written, dict) else {}
    longer = {key: list(dict.fromkeys([*watch.get(key, ()), *v])) for key, v in more.items() if v}
    return {name: watch | longer} if longer else {}


def moving_paths(documents: Sequence[Document]) -> list[str] | None:
    """None unless they are JSON."""
    data = [document for document in documents if isinstance(document, JsonDocument)]
    if not data or len(data) < len(documents):
        return None
    found = [{c.source: c.texts for c in values_in_data(document)} for document in data]
    return [
        path
        for path, value in found[0].items()
        if path and any(f.get(path) != value for f in found)
    ]


def patterns_for_figures(moving: list[list[str]]) -> list[str]:
    """`moving` has the lines of each fetch that the others lack."""
    shapes = [{_TOKEN.sub("0", line) for line in lines} for lines in moving]
    counters = [line for line in moving[0] if all(_TOKEN.sub("0", line) in one for one in shapes)]
    return list(dict.fromkeys(_patterns(counters, moving)))


def boxes_around(documents: Sequence[Document], moving: list[list[str]]) -> list[str]:
    pairs = zip(map(outline_of, documents), moving, strict=False)
    return list(dict.fromkeys(css for o, lines in pairs if o for css in _boxes(o, lines)))


def as_pattern(text: str) -> str:
    """For those words, with any figures in the place of its own."""
    literal = (re.sub(r"[^\w\s:,#-]", r"\\\g<0>", part) for part in _TOKEN.split(text))
    tokens = [r"\d+" if token.isdigit() else r"\w+" for token in _TOKEN.findall(text)]
    return "".join(part + token for part, token in zip(literal, [*tokens, ""], strict=True))


def _patterns(lines: list[str], moving: list[list[str]]) -> Iterator[str]:
    """Each figure that moves, with a few words around it, so that others are still watched."""
    for line in lines:
        shape = _TOKEN.sub("0", line)
        others = [other for one in moving for other in one if _TOKEN.sub("0", other) == shape]
        words = line.split()
        differing = [i for i, word in enumerate(words) if any(o.split()[i] != word for o in others)]
        if differing:
            start, end = max(0, differing[0] - _WORDS_AROUND), differing[-1] + _WORDS_AROUND + 1
            yield as_pattern(" ".join(words[start:end]))


def _boxes(outline: Outline, lines: list[str]) -> Iterator[str]:
    """Around each line, the largest element that holds nothing but such lines."""

    def is_all_noise(element: Element) -> bool:
        return element.size < 2000 and set(outline.node_of(element).lines(set())) <= set(lines)

    for line in lines:
        holders = (
            e for e in reversed(outline.elements) if e.size <= len(line) + 5 and e.text == line
        )
        if box := next(holders, None):
            while box.parent and is_all_noise(box.parent):
                box = box.parent
            if css := selector_for_all(outline, [box]):
                yield css
