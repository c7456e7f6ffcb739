"""Where alerts go. What is typed for a channel is stored as one secret, and never shown again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from secrets import token_hex
from unicodedata import normalize

from scrapline.domain.errors import BadInputError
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
    webhook_url,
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
    called: Callable[[Typed], str] = lambda _: ""  # if its user does not say; never a secret


_SPELLED = {"@": "_AT_", ".": "_DOT_"}  # in a secret's name, which has only letters, digits and _
_MADE_HERE = re.compile(r"([A-Z]+)_(?:(\w+)_)?([0-9A-F]{6})")
_LONGEST_LABEL = 60
_STATUS_MEANS = {
    "40[13]": "That means that it does not let this sender in.",
    "404|410": "That means that it has nothing at that address. Add the channel again.",
    "429": "That means that it has had too many messages. Try again later.",
    r"5\d\d": "That is a fault on its side, so the address itself may well be right.",
}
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
        called=lambda typed: typed["to"] or typed["user"],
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
        address=webhook_url,
        # The first part of a long host's name may be what keeps strangers out.
        called=lambda typed: re.sub(
            r"^[^.]+\.(?=.+\.\D+$)", "", Target.parse(typed["address"]).host
        ),
    ),
    "APPRISE": Service(
        title="Another service",
        help="Any of the services that Apprise knows, by its Apprise URL.",
        inputs=(Input("address", "The Apprise URL"),),
    ),
}


def described(channel: Channel, among: Sequence[Channel] = ()) -> str:
    """So that it differs from those that it is `among`."""
    words = _described(channel, with_mark=False)
    has_a_twin = any(one != channel and _described(one, with_mark=False) == words for one in among)
    return _described(channel, with_mark=True) if has_a_twin else words


def refusal(channel: Channel, detail: str) -> str:
    means = (
        text for code, text in _STATUS_MEANS.items() if re.search(rf"answered ({code})", detail)
    )
    return (
        f"The test did not get through to {described(channel)}. {detail} {next(means, '')}".strip()
    )


def _described(channel: Channel, *, with_mark: bool) -> str:
    secret = SECRET.fullmatch(label(channel))
    made_here = secret and _MADE_HERE.fullmatch(secret[1])
    if made_here and made_here[1] in SERVICES:
        kind, called, mark = made_here.groups("")
        for sign, spelled in _SPELLED.items():
            called = called.replace(spelled, sign)
        name = f"{SERVICES[kind].title} {called.replace('_', ' ').lower()}".strip()
        name += f" ({mark})" if with_mark else ""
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
    if key == "to" and not find_service(address):
        raise BadInputError(f"That does not make a channel. {service.help}")
    # A new name each time, so that no secret that is in use can be overwritten from here.
    called = _for_a_secrets_name(fields.get("called", "").strip() or service.called(typed))
    name = "_".join(filter(None, [kind, called, token_hex(3).upper()]))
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


def _for_a_secrets_name(text: str) -> str:
    plain = normalize("NFKD", text).encode("ascii", "ignore").decode()[:_LONGEST_LABEL].upper()
    words = "_".join(re.findall(r"[A-Z0-9@.]+", plain)).strip("@._")
    return words.translate(str.maketrans(_SPELLED))
