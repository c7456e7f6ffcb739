"""What a proposed scrap would report between two versions of a page."""

from collections import Counter

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.items import Item, show
from scrapline.domain.spec.recipe import Recipe


def reported(recipe: Recipe, before: list[Item], after: list[Item]) -> list[str]:
    """The words of each change. Of a text, they are only the lines that differ."""
    comparison, changes = Comparison(recipe), []
    for match in comparison.matches(before, after):
        old = before[match.before[0]] if match.before else {}
        new = after[match.after[0]] if match.after else {}
        if old and new and not comparison.differences(old, new):
            continue
        if recipe.text_watch:
            was, now = old["text"].splitlines(), new["text"].splitlines()
            differing = (Counter(was) - Counter(now)) + (Counter(now) - Counter(was))
            changes.append(" ".join(line for line in was + now if line in differing))
        else:
            changes.append(" ".join(map(show, [*old.values(), *new.values()])))
    return changes
