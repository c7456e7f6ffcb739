"""Fetching a page that has no selectors yet: to choose some, or to show it."""

from dataclasses import replace
from functools import partial

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.hints import Hints
from scrapline.domain.pictures import Picture
from scrapline.domain.spec.spec import Spec
from scrapline.extract.job import Job
from scrapline.extract.scrape import Scrape, scrape
from scrapline.fetch.source import PageRequest
from scrapline.fetch.visit import Visit
from scrapline.learn.discover.discovery import Discovery
from scrapline.learn.explorer import Explorer, progress_of_any_page


def explore(job: Job, hints: Hints) -> tuple[Scraped, Discovery | None]:
    attempt, found = Scrape(job), None

    def look(visit: Visit) -> Scraped:
        nonlocal found
        explorer = Explorer(visit, hints, attempt.browser)
        found = explorer.explore(headed=job.headed)
        attempt.spec = Spec.from_keys({**job.spec.keys, **found.best.keys})
        attempt.in_browser = explorer.in_browser
        page = found.best.page
        warnings = (*found.doubts, *found.best.notes, *page.warnings.values())
        return Scraped.of(page.items, warnings=warnings)

    scraped = attempt.result(look)
    # With `items` given, only a field is asked for.
    if found and found.best.button and not (scraped.error or job.spec.recipe.items):
        return _with_more(job, scraped, found)
    return scraped, found


def _with_more(job: Job, scraped: Scraped, found: Discovery) -> tuple[Scraped, Discovery]:
    """With `pages`, if pressing the button does bring more items."""
    best, pages = found.best, {"click": found.best.button}
    pressed_once = Spec.from_keys({**job.spec.keys, **best.keys, "pages": pages | {"max": 2}})
    longer = scrape(replace(job, spec=pressed_once))
    if longer.error:
        note = (
            "The page offers to load more items, which could not be tried, so they are left out. "
            f"To read them, add `pages: {{click: '{best.button}'}}`."
        )
        return replace(scraped, warnings=(*scraped.warnings, note)), found
    if len(longer.items) <= len(scraped.items):
        return scraped, found
    return scraped, replace(found, best=replace(best, keys=best.keys | {"pages": pages}))


def photograph(job: Job) -> Picture:
    attempt, picture = Scrape(job), Picture()

    def look(visit: Visit) -> Scraped:
        nonlocal picture
        progress = partial(progress_of_any_page, deadline=visit.deadline)
        with attempt.browser(visit, with_looks=True) as browser:
            browser.fetch(PageRequest(target=visit.outbound.home, progress=progress))
            picture = browser.picture()
        return Scraped()

    error = attempt.result(look).error
    return Picture(error=str(error), error_code=error.code) if error else picture
