"""A scrap's settings in plain words, for its page and for what a revision would change."""

from scrapline.domain.errors import ScraplineError
from scrapline.domain.patterns import IN_A_SENTENCE
from scrapline.domain.plurals import count
from scrapline.domain.spec.spec import Spec
from scrapline.web.editor.alerts import in_words
from scrapline.web.editor.channels import described
from scrapline.web.editor.schedules import schedule_in_words


def settings_of(spec: Spec, beside: Spec | None = None) -> dict[str, list[str]]:
    """Its channels are also told apart from those of the spec that it is shown `beside`."""
    among = [*spec.channels, *(beside.channels if beside else ())]
    recipe, place = spec.recipe, f", from the place {spec.place}" if spec.place else ""
    rules = [in_words(recipe, rule) for rule in spec.keys.get("alerts", ())]
    return {
        "Address": [spec.shown_url],
        "Reads": [", ".join(recipe.field_types or ["every value"])],
        "Ignores": _ignored(spec),
        "Checked": [schedule_in_words(spec.keys) + place],
        "Alerts when": rules or ["anything changes"],
        "Tells": [described(channel, among) for channel in spec.channels] or ["nobody"],
        "Tags": list(spec.tags),
    }


def settings_changed(old: Spec, new: Spec) -> list[tuple[str, list[str], list[str]]]:
    """Each that differs, with both sides. None is told for a spec that can no longer be read."""
    try:
        before, after = settings_of(old, new), settings_of(new, old)
    except ScraplineError:
        return []
    return [(name, before[name], after[name]) for name in before if before[name] != after[name]]


def _ignored(spec: Spec) -> list[str]:
    recipe = spec.recipe
    texts = [watch for watch in (recipe.text_watch, recipe.rest) if watch]
    parts = sum(len(watch.remove) for watch in texts)
    lines = [f"text like “{_example(pattern)}”" for watch in texts for pattern in watch.ignore]
    lines += [f"{count(parts, 'part')} of the page"] * bool(parts)
    if recipe.watch:
        others = [n for n in recipe.field_types or () if n not in (*recipe.watch, *recipe.item_key)]
        every = f"all but {', '.join(recipe.watch)}" if recipe.field_types is None else ""
        lines += [f"changes to {names}" for names in [", ".join(others) or every] if names]
    return lines


def _example(pattern: str) -> str:
    pattern = pattern.replace(IN_A_SENTENCE, ".*?")
    for sign, shown in ((r"\d+", "#"), (r"\w+", "…"), (".*?", " … "), ("\\", "")):
        pattern = pattern.replace(sign, shown)
    return " ".join(pattern.removeprefix("^").removesuffix("$").split())
