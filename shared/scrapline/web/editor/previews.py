"""Trying a draft where its runs will be made. The dashboard itself fetches no page."""

from dataclasses import dataclass
from typing import Any

from scrapline.domain import limits
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.hints import Hints
from scrapline.domain.spec.spec import Spec
from scrapline.results import Replayed, ScrapeResult
from scrapline.results.as_json import from_json
from scrapline.results.builders import scrape_result
from scrapline.runtime import Runtime

_PAGES, _FOLLOWED = 3, 5  # that a preview reads


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    result: ScrapeResult
    pages_of_a_run: int | None  # if a run would go on past the pages that were read
    followed: int | None  # if items' own pages were read: for how many at most


def preview(runtime: Runtime, spec: Spec) -> Preview:
    keys, pages = _without_channels(spec), spec.recipe.pages
    is_cut = pages is not None and (pages.max or limits.PAGES) > _PAGES
    if is_cut:
        expect = {key: value for key, value in keys.get("expect", {}).items() if key != "min_items"}
        keys |= {"pages": keys["pages"] | {"max": _PAGES}, "expect": expect}
    if spec.recipe.follow:
        keys["follow"] = [one | {"max": _FOLLOWED} for one in keys["follow"]]
    result = dry_run(runtime, Spec.from_keys(keys))
    stopped_early = is_cut and result.partial and result.pages == _PAGES
    return Preview(
        result=result,
        pages_of_a_run=(pages.max or limits.PAGES) if pages and stopped_early else None,
        followed=_FOLLOWED if spec.recipe.follow else None,
    )


def dry_run(runtime: Runtime, spec: Spec, hints: Hints | None = None) -> ScrapeResult:
    event = {"spec": dict(spec.keys)} | (hints.event if hints else {})
    try:
        return from_json(ScrapeResult, runtime.ask(event, spec))
    except UnavailableError as error:
        failure = ScrapeError(ErrorCode.UNAVAILABLE, str(error))
        return scrape_result("preview", Scraped(error=failure))


def picture(runtime: Runtime, spec: Spec) -> dict[str, Any]:
    """A `Picture`, as JSON."""
    return runtime.ask({"picture": dict(spec.keys)}, spec)


def past_alerts(runtime: Runtime, name: str, spec: Spec) -> list[Replayed]:
    """What the scrap of that name would have made of its last pages, with this spec."""
    answer = runtime.ask({"replay": name, "spec": _without_channels(spec)}, spec)
    return [from_json(Replayed, run) for run in answer["runs"]]


def _without_channels(spec: Spec) -> dict[str, Any]:
    return {key: value for key, value in spec.keys.items() if key != "notify"}
