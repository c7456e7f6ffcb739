"""From what is typed into a channel's form to an Apprise URL that means the same.

Where that cannot be known, each raises BadInputError and asks. No error quotes what was typed.
"""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.engine.delivery.apprise import find_service
from scrapline.fetch.net.address import Target

Typed = Mapping[str, str]

_MAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
# Large providers that Apprise has no entry for, and would take the bare domain of as the server.
_SERVERS = {
    r"(icloud|me|mac)\.com": "smtp.mail.me.com:587",
    r"googlemail\.com": "smtp.gmail.com:587",
    r"aol\.com": "smtp.aol.com:465",
    r"(ymail|rocketmail)\.com|yahoo\.(co\.uk|de|fr|es|it|com\.\w\w)": "smtp.mail.yahoo.com:465",
    r"web\.de": "smtp.web.de:587",
    r"gmx\.(net|de|at|ch)": "mail.gmx.net:587",
    r"t-online\.de": "securesmtp.t-online.de:465",
    r"posteo\.(de|net)": "posteo.de:587",
    r"mailbox\.org": "smtp.mailbox.org:465",
}
_NO_PASSWORDS = re.compile(r"(outlook|hotmail|live|msn)(\.com?)?\.\w+")


def mail_url(typed: Typed) -> str:
    user, recipients = typed["user"], re.split(r"[\s,;]+", typed["to"] or typed["user"])
    if not all(map(_MAIL_ADDRESS.fullmatch, [user, *recipients])):
        raise BadInputError("Write each mail address whole, as in me@example.com.")
    domain = user.rpartition("@")[2].lower()
    if _NO_PASSWORDS.fullmatch(domain) and not typed["server"]:
        raise BadInputError(
            "Outlook.com takes no passwords from programs. Send from an account elsewhere, "
            "and put your Outlook address under “Send to”."
        )
    server = typed["server"] or next(
        (s for d, s in _SERVERS.items() if re.fullmatch(d, domain)), ""
    )
    # Apprise decodes these twice, so that p%41q would become pAq.
    options = {"user": quote(user, safe=""), "pass": quote(typed["password"], safe="")}
    options |= {"from": user, "to": ",".join(recipients)}
    if not server:
        url = f"mailtos://{domain}?{urlencode(options, quote_via=quote)}"
        if (service := find_service(url)) and service.smtp_host == domain:
            raise BadInputError("Fill in “SMTP server”. Your mail provider's help pages give it.")
        return url
    if not (found := re.fullmatch(r"(?:smtps?://)?([\w.-]+)(?::(\d{1,5}))?/?", server)):
        raise BadInputError("Write the SMTP server as smtp.example.com, or smtp.example.com:465.")
    port = int(found[2] or (465 if server.startswith("smtps:") else 587))
    options |= {"smtp": found[1], "mode": "ssl" if port == 465 else "starttls"}
    return f"mailtos://{domain}:{port}?{urlencode(options, quote_via=quote)}"


def slack_url(typed: Typed) -> str:
    if not re.match(r"https://hooks\.slack(-gov)?\.com/|slack://", typed["address"]):
        raise BadInputError("A Slack webhook's address starts with https://hooks.slack.com/.")
    return typed["address"]


def discord_url(typed: Typed) -> str:
    if typed["address"].startswith("discord://"):
        return typed["address"]
    found = re.fullmatch(
        r"https://(?:\w+\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/(\d+/[\w-]+)/?(?:\?(.*))?",
        typed["address"],
    )
    if not found:
        raise BadInputError(
            "A Discord webhook's address starts with https://discord.com/api/webhooks/."
        )
    options = {
        "thread" if name == "thread_id" else name: v for name, v in parse_qsl(found[2] or "")
    }
    return f"discord://{found[1]}/?{urlencode(options)}"


def telegram_url(typed: Typed) -> str:
    if not re.fullmatch(r"(bot)?\d+:[\w-]+", typed["token"], re.ASCII):
        raise BadInputError("A bot's token is a number, a colon and some letters. Copy all of it.")
    if not re.fullmatch(r"-?\d+(:\d+)?|@[A-Za-z]\w+", typed["chat"], re.ASCII):
        raise BadInputError("A chat's id is a number, or @name for a public channel.")
    return f"tgram://{typed['token']}/{quote(typed['chat'])}"


def ntfy_url(typed: Typed) -> str:
    given = typed["topic"]
    address = (
        given
        if "://" in given
        else f"https://{given}"
        if "/" in given
        else f"https://ntfy.sh/{given}"
    )
    try:
        parts = urlsplit(address)
    except ValueError:
        parts = None
    if not (parts and parts.netloc and re.fullmatch(r"/[\w-]{1,64}/?", parts.path, re.ASCII)):
        raise BadInputError(
            "A topic is up to 64 letters, digits, - and _. "
            "On your own server, give its address, as in https://ntfy.example.com/prices."
        )
    scheme = "ntfy" if parts.scheme in ("http", "ntfy") else "ntfys"
    options = urlencode(dict(parse_qsl(parts.query)) | {"mode": "private"})
    return f"{scheme}://{parts.netloc}{parts.path.rstrip('/')}?{options}"


def webhook_url(typed: Typed) -> str:
    address = typed["address"]
    if not re.match("https?://", address, re.I):
        raise BadInputError("A webhook's address starts with https:// or http://. Add that to it.")
    try:
        Target.parse(address)
    except (ScrapeError, ValueError):
        raise BadInputError("That address has no site's name in it, or a wrong port.") from None
    return address
