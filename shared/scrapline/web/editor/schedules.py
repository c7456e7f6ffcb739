"""How often, in words."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapline.domain.errors import BadInputError
from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import keys_with
from scrapline.domain.spec.schedule import parse_zone
from scrapline.web.editor.draft import Draft

CHOICES = {
    "5m": "Every 5 minutes",
    "15m": "Every 15 minutes",
    "30m": "Every 30 minutes",
    "hourly": "Every hour",
    "6h": "Every 6 hours",
    "daily": "Every day",
    "weekly": "Every week",
    "monthly": "Every month",
    "": "Only when I ask",
}


def schedule_in_words(keys: Mapping[str, Any]) -> str:
    if "cron" in keys:
        return f"By cron, at {keys['cron']}"
    if "at" in keys:
        return f"Once, at {keys['at']}"
    every = keys.get("every", "")
    return CHOICES.get(every, f"Every {every}")


def with_schedule(draft: Draft, every: str) -> Draft:
    return draft.with_keys(dict.fromkeys(keys_with(Trait.SCHEDULE)) | {"every": every or None})


def zone_keys(zone: str) -> dict[str, str]:
    """For the time zone that a browser named, if it is known."""
    with suppress(BadInputError):
        if (key := parse_zone(zone).key) != "UTC":
            return {"timezone": key}
    return {}
