"""Which scraps are light: so easy to read that a function with little memory will do."""

import re

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.limits import MB
from scrapline.domain.spec.recipe import Recipe

_MOST_BYTES, _MOST_ITEMS = 2 * MB, 1000
# A PDF, a workbook or an archive can take far more memory than its size suggests.
_TEXT = re.compile(r"text/|[/+](json|xml)\b", re.I)


def is_light(recipe: Recipe, scraped: Scraped) -> bool:
    # A login or an item's own page is fetched only now and then, so one run says little of it.
    if scraped.fetched_with != "http" or recipe.login or recipe.follow:
        return False
    pages = scraped.snapshots
    return (
        0 < sum(len(page.body) for page in pages) <= _MOST_BYTES
        and len(scraped.sightings) <= _MOST_ITEMS
        and all(_TEXT.search(page.content_type) for page in pages)
    )
