"""The first run to wait for a page's scripts reads it better, and that alone is no change.

The baseline is 80, as served. If the page still serves 80 and shows 50, then 50 is taken in
silence. If it serves 70, the price has really moved, and 80 to 50 is told.
"""

from dataclasses import replace
from datetime import datetime

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.formers import Former, Reference, matched
from scrapline.domain.changes.noise import Noise
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.spec.recipe import Recipe


def with_scripts(recipe: Recipe, reference: Reference, seen: Scraped, at: datetime) -> Reference:
    """What the baseline would have been, had its page been given the same time."""
    if (glance := seen.glance) is None or reference.coverage is None:
        return reference
    comparison, items = Comparison(recipe, at), seen.items
    pairs = list(comparison.matches(glance.items, items))
    rendered = {position: items[m.after[0]] for m in pairs if m.after for position in m.before}
    formers = dict(enumerate(reference.formers))
    for match in matched(recipe, reference.formers, glance.items):
        for position in match.before if match.after else ():
            former, served = formers[position], glance.items[match.after[0]]
            if (shown := rendered.get(match.after[0])) is None:
                del formers[position]
                continue
            moved = comparison.differences(former.item, served)
            better = {name: shown.get(name) for name in served if name not in moved}
            formers[position] = replace(former, item=former.item | better)
    known = list(formers.values())
    drawn = [items[match.after[0]] for match in pairs if not match.before]
    known += [
        Former(drawn[match.after[0]], None)
        for match in matched(recipe, known, drawn)
        if not match.before
    ]
    rest = reference.rest
    is_as_it_was = rest == glance.rest or Noise(recipe, at).explains_texts(rest, glance.rest)
    return replace(reference, formers=known, rest=None if is_as_it_was else rest)
