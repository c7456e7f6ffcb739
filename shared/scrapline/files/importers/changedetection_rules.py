"""What a watch of changedetection.io looks at, and when it alerts."""

from decimal import Decimal

from scrapline.files.importers.backup import Settings
from scrapline.files.importers.changedetection_conditions import conditions_of
from scrapline.files.importers.changedetection_patterns import Pattern, matching, only_groups
from scrapline.files.importers.job import ImportedJob, UnsupportedError

_OF_STOCK = {"in_stock_only": ["in_stock becomes true"], "all_changes": ["in_stock changes"]}
_KINDS_OF_CHANGE = ("filter_text_added", "filter_text_removed", "filter_text_replaced")


def watch_text(
    watch: Settings, tags: list[Settings], application: Settings, job: ImportedJob
) -> None:
    def gathered(key: str) -> list[str]:
        """A tag's filters add to the watch's, whether or not it overrides the watch."""
        lists = [source.get(key) for source in (watch, *tags)] + [application.get(f"global_{key}")]
        return list(dict.fromkeys(one for texts in lists for one in texts or () if one.strip()))

    def patterns(key: str) -> list[Pattern]:
        return list(map(Pattern.parse, gathered(key)))

    included = gathered("include_filters") or list(filter(None, [watch.get("css_filter")]))
    with job.carrying("its filter"):
        if included:
            job.keys["text"] = {"select": _one_selector(list(map(_selector, included)), job)}
        job.add_to_text("remove", *map(_selector, gathered("subtractive_selectors")))
    ignored = patterns("ignore_text")
    job.add_to_text("ignore", *(one.whole_lines for one in ignored if one.spans_lines))
    job.add_to_text("keep", *map(str, patterns("extract_lines_containing")))
    job.add_to_text("drop", *(str(one) for one in ignored if not one.spans_lines))
    with job.carrying("its pattern to extract"):
        _extract(patterns("extract_text"), job)
    event, conditions = conditions_of(watch, job)
    triggers = [
        negation + matching("|".join(one.scoped for one in found))
        for negation, key in (("", "trigger_text"), ("not ", "text_should_not_be_present"))
        if (found := patterns(key))
    ]
    if triggers or conditions:
        job.keys["alerts"] = [" and ".join([event, *triggers, *conditions])]
        if triggers and job.keys.get("text", {}).keys() & {"extract", "replace"}:
            job.differs("Its rule sees only what is extracted. Check that it can match that.")
    if not all(watch.get(key, True) for key in _KINDS_OF_CHANGE):
        job.differs("It alerted only on added, removed or replaced lines. A scrap does on any.")


def _extract(patterns: list[Pattern], job: ImportedJob) -> None:
    if all(one.groups < 2 for one in patterns):
        job.add_to_text("extract", *map(str, patterns))
        return
    job.keys.setdefault("text", {})["replace"] = only_groups(patterns)
    if len(patterns) > 1:
        job.differs(
            "Its patterns now extract in the page's order, and none within another's match."
        )


def watch_price(watch: Settings, tags: list[Settings], job: ImportedJob) -> None:
    overriding = next((tag for tag in tags if tag.get("overrides_watch")), None)
    source = overriding or watch
    places = ("processor_config_restock_diff", "restock_diff", "restock_settings")
    settings: Settings = next(filter(None, map(source.get, places)), {})
    rules = list(_OF_STOCK.get(settings.get("in_stock_processing", "in_stock_only"), ()))
    if settings.get("follow_price_changes", True):
        rules.append(_price_rule(settings))
    job.keys["product"] = True
    if any(one.get("value") for one in watch.get("conditions") or ()):
        job.differs("Its `conditions` are for a text, and are left out.")
    if rules:
        job.keys["alerts"] = rules
    else:
        job.differs("It alerted on nothing. A scrap with no rule alerts on any change.")


def _price_rule(settings: Settings) -> str:
    """It alerts on a large enough move to a price outside the two bounds."""
    percent, low, high = (
        f"{Decimal(str(number)).normalize():f}" if (number := settings.get(key)) else None
        for key in ("price_change_threshold_percent", "price_change_min", "price_change_max")
    )
    moves = [f"price drops {percent}%", f"price rises {percent}%"] if percent else ["price changes"]
    bounds = [f"price {sign} {bound}" for sign, bound in (("<", low), (">", high)) if bound]
    if not bounds:
        return " or ".join(moves)
    either = (one[0] if len(one) == 1 else f"({' or '.join(one)})" for one in (moves, bounds))
    return " and ".join(either)


def _selector(text: str) -> str:
    kind, _, rest = text.strip().partition(":")
    if kind in ("jq", "jqraw"):
        raise UnsupportedError("Its jq filter is left out. A JSONPath in `text.select` may do.")
    if kind == "json":
        return rest if rest.startswith("$") else f"$.{rest}"
    if kind in ("xpath", "xpath1"):
        return f"xpath:{rest}"
    return f"xpath:{text.strip()}" if text.strip().startswith(("/", "(/")) else text.strip()


def _one_selector(selectors: list[str], job: ImportedJob) -> str:
    paths = [one.removeprefix("xpath:") for one in selectors if one.startswith("xpath:")]
    if len(paths) == len(selectors):
        return "xpath:" + " | ".join(paths)
    if len(selectors) == 1 or not any(one.startswith(("$", "xpath:")) for one in selectors):
        return ", ".join(selectors)
    job.lacks("Its filters cannot be joined into one selector, so all of the page is watched.")
    return "$" if selectors[0].startswith("$") else "body"
