"""A channel as it is stored: an Apprise URL, or the keys of one or of a webhook."""

from scrapline.domain.spec.credentials import masked_address
from scrapline.domain.spec.schedule import Schedule

Channel = str | dict[str, str]


def apprise_url(channel: Channel) -> str | None:
    """None for a webhook."""
    return channel if isinstance(channel, str) else channel.get("to")


def address(channel: Channel) -> str:
    """As it was written, with its secrets still references."""
    return channel if isinstance(channel, str) else channel.get("to") or channel.get("webhook", "?")


def label(channel: Channel) -> str:
    """Its address, safe to show."""
    return masked_address(address(channel))


def digest_schedule(channel: Channel, timezone: str) -> Schedule | None:
    if isinstance(channel, str) or "digest" not in channel:
        return None
    period = channel["digest"]
    is_cron = len(period.split()) == 5 or period.startswith("@")
    return Schedule.from_keys({"cron" if is_cron else "every": period, "timezone": timezone})
