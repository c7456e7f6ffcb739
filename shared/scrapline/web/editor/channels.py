"""Where alerts go. What is typed for a channel is stored as one secret, and never shown again."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_hex

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.channels import Channel, apprise_url, label
from scrapline.domain.spec.placeholders import SECRET
from scrapline.engine.delivery.apprise import find_service
from scrapline.fetch.net.address import Target
from scrapline.web.editor.channel_urls import (
    Typed,
    discord_url,
    mail_url,
    ntfy_url,
    slack_url,
    telegram_url,
)
from scrapline.web.editor.draft import Draft

DIGESTS = {
    "": "At once",
    "hourly": "Together, each hour",
    "0 7 * * *": "Together, each morning at 7",
    "0 7 * * 1": "Together, on Mondays at 7",
}


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    label: str
    is_secret: bool = True
    is_optional: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    title: str
    help: str
    inputs: tuple[Input, ...]
    address: Callable[[Typed], str] = lambda typed: typed["address"]


SERVICES = {
    "MAIL": Service(
        title="Mail",
        help="It is sent from your own account. Most providers want an app password for that.",
        inputs=(
            Input("user", "Your mail address", is_secret=False),
            Input("password", "Its password"),
            Input("to", "Send to, if another address", is_secret=False, is_optional=True),
            Input(
                "server",
                "SMTP server, as host or host:port, if you are asked for it",
                is_secret=False,
                is_optional=True,
            ),
        ),
        address=mail_url,
    ),
    "SLACK": Service(
        title="Slack",
        help="In Slack, add an app with Incoming Webhooks, and copy its address.",
        inputs=(Input("address", "The webhook's address"),),
        address=slack_url,
    ),
    "DISCORD": Service(
        title="Discord",
        help="In the channel's settings, under Integrations, make a webhook and copy its address.",
        inputs=(Input("address", "The webhook's address"),),
        address=discord_url,
    ),
    "TELEGRAM": Service(
        title="Telegram",
        help="@BotFather gives you a bot and its token. Write to the bot once before you test.",
        inputs=(
            Input("token", "The bot's token"),
            Input("chat", "Your chat's id", is_secret=False),
        ),
        address=telegram_url,
    ),
    "NTFY": Service(
        title="ntfy",
        help="Subscribe to the same topic in the ntfy app. Anyone who guesses it can read it.",
        inputs=(Input("topic", "The topic, or a link to it on your own server"),),
        address=ntfy_url,
    ),
    "WEBHOOK": Service(
        title="Webhook",
        help="Your own program gets each alert as JSON.",
        inputs=(Input("address", "Its address"),),
    ),
    "APPRISE": Service(
        title="Another service",
        help="Any of the services that Apprise knows, by its Apprise URL.",
        inputs=(Input("address", "The Apprise URL"),),
    ),
}


def described(channel: Channel) -> str:
    secret = SECRET.fullmatch(label(channel))
    made_here = secret and re.fullmatch(r"([A-Z]+)_([0-9A-F]{6})", secret[1])
    if made_here and made_here[1] in SERVICES:
        name = f"{SERVICES[made_here[1]].title} ({made_here[2]})"
    else:
        name = f"The address in the secret {secret[1]}" if secret else label(channel)
    if isinstance(channel, str) or "digest" not in channel:
        return name
    period = DIGESTS.get(channel["digest"], f"Together, {channel['digest']}")
    return f"{name}: t{period[1:]}"


def new_channel(secrets: Secrets, kind: str, fields: Typed) -> Channel:
    """No error quotes what was typed."""
    if (service := SERVICES.get(kind)) is None:
        raise BadInputError("Choose where to send the alerts.")
    typed = {one.name: fields.get(f"{kind}.{one.name}", "").strip() for one in service.inputs}
    for one in service.inputs:
        if not (typed[one.name] or one.is_optional):
            raise BadInputError(f"Fill in “{one.label}”.")
    address, key = service.address(typed), "webhook" if kind == "WEBHOOK" else "to"
    if not (_is_an_address(address) if key == "webhook" else find_service(address)):
        raise BadInputError(f"That does not make a channel. {service.help}")
    # A new name each time, so that no secret that is in use can be overwritten from here.
    name = f"{kind}_{token_hex(3).upper()}"
    secrets.put(name, address)
    digest = {"digest": fields["digest"]} if fields.get("digest") else {}
    return {key: f"${{secret:{name}}}"} | digest


def with_channel(draft: Draft, channel: Channel) -> Draft:
    others = [one for one in draft.spec.channels if one != channel]
    is_plain = isinstance(channel, dict) and channel.keys() == {"to"}
    return draft.with_keys({"notify": [*others, apprise_url(channel) if is_plain else channel]})


def without_channel(draft: Draft, channel: Channel) -> Draft:
    return draft.with_keys(
        {"notify": [one for one in draft.spec.channels if one != channel] or None}
    )


def _is_an_address(text: str) -> bool:
    try:
        Target.parse(text)
    except (ScrapeError, ValueError):
        return False
    return True
