"""A channel as it is stored: an Apprise URL, or the keys of one or of a webhook."""

from scrapline.domain.spec.schedule import Schedule

Channel = str | dict[str, str]


def apprise_url(channel: Channel) -> str | None:
    """None for a webhook."""
    return channel if isinstance(channel, str) else channel.get("to")


def label(channel: Channel) -> str:
    """Channels hold only references to their credentials, so they are safe to show."""
    return channel if isinstance(channel, str) else channel.get("to") or channel.get("webhook", "?")


def digest_schedule(channel: Channel, timezone: str) -> Schedule | None:
    if isinstance(channel, str) or "digest" not in channel:
        return None
    period = channel["digest"]
    is_cron = len(period.split()) == 5 or period.startswith("@")
    return Schedule.from_keys({"cron" if is_cron else "every": period, "timezone": timezone})
