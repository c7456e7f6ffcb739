"""Each service, from the dashboard's form to the request that leaves."""

import html
import json
import smtplib
from contextlib import closing
from urllib.parse import urlencode, urlsplit

import pytest
import requests

from scrapline.domain.errors import BadInputError
from scrapline.domain.spec.spec import Spec
from scrapline.manage.apply import apply
from scrapline.web.editor.channel_urls import mail_url, ntfy_url
from tests.support.dashboard import call
from tests.support.site import Reply, Site
from tests.support.watching import change

SLACK = "https://hooks.slack.com/services/T0000AAAA/B0000BBBB/hunter2hunter2"
DISCORD = f"https://discord.com/api/webhooks/{'1' * 18}/{'hunter2' * 9}"
CHATS = {
    "SLACK": ({"address": SLACK}, SLACK, {}),
    "DISCORD": ({"address": f"{DISCORD}?thread_id=77"}, DISCORD, {"thread_id": "77"}),
    "TELEGRAM": (
        {"token": "123456789:hunter2-abc", "chat": "-1001"},
        "https://api.telegram.org/bot123456789:hunter2-abc/sendMessage",
        {"chat_id": -1001},
    ),
    "NTFY": ({"topic": "https://ntfy.sh/hunter2"}, "https://ntfy.sh/", {"topic": "hunter2"}),
}


@pytest.fixture
def service(monkeypatch):
    """Whatever Apprise would send to the real host goes to this site instead."""
    with closing(Site()) as stand_in:

        def to_the_stand_in(adapter, request, send=requests.adapters.HTTPAdapter.send, **options):
            request.headers["X-Meant-For"] = request.url.partition("?")[0]
            request.url = f"{stand_in.url}/?{urlsplit(request.url).query}"
            return send(adapter, request, **options | {"proxies": {}})

        monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", to_the_stand_in)
        stand_in["/"] = Reply("ok")
        yield stand_in


@pytest.fixture
def add_channel(url, world, site):
    """Fills in the form, stores the scrap that it gives, and makes a change."""

    def add(kind, typed):
        fields = {"do": "add-channel", "service": kind, "yaml": f"name: s\nurl: {site.url}/\n"}
        fields |= {f"{kind}.{name}": value for name, value in typed.items()}
        page = html.unescape(call(f"{url}add/change", "POST", body=urlencode(fields)).data.decode())
        assert "hunter2" not in page
        secret = page[page.index(f"${{secret:{kind}_") :].partition("}")[0] + "}"
        apply(world.db, {"s": Spec.from_keys({"url": f"{site.url}/", "notify": [secret]})})
        for text in ("Monday", "Tuesday"):
            change(world, text)

    return add


def error_of(world):
    return world.runs()[-1].deliveries[0].error


@pytest.mark.parametrize("kind", CHATS)
def test_a_chat_is_refused_then_rested_and_then_told(world, add_channel, service, kind):
    typed, address, details = CHATS[kind]
    add_channel(kind, typed)

    service["/"] = lambda request: Reply(
        {"error": f"not_in_channel {request.headers['X-Meant-For']}"}, 403
    )
    assert world.deliver()["retrying"] == 1
    assert ("403" in error_of(world), "not_in_channel" in error_of(world)) == (True, True)
    assert "hunter2" not in error_of(world)

    world.pass_time(minutes=1)
    in_body = Reply({"parameters": {"retry_after": 600}}, 429)
    service["/"] = in_body if kind == "TELEGRAM" else Reply("", 429, {"Retry-After": "600"})
    world.deliver()
    change(world, "Wednesday")
    world.pass_time(minutes=9)
    world.deliver()
    assert len(service.log) == 2

    service["/"] = Reply({"ok": True} if kind == "TELEGRAM" else "ok")
    world.pass_time(minutes=1)
    assert world.deliver()["sent"] == 2
    (sent,) = service.log[2:]
    assert sent.headers["X-Meant-For"].rstrip("/") == address.rstrip("/")
    assert (json.loads(sent.body) | sent.query).items() >= details.items()
    assert all(day in sent.body.decode() for day in ("Monday", "Tuesday", "Wednesday"))


def test_a_chat_gets_one_message_a_second(world, add_channel, service):
    add_channel("SLACK", {"address": SLACK})
    change(world, "Wednesday")
    assert world.deliver()["sent"] == 2
    first, second = service.log
    assert second.began - first.began >= 1


@pytest.fixture
def mail_server(monkeypatch):
    """In smtplib's place. It notes what it is asked, and raises any `refusal` at the login."""

    class Server:
        refusal, asked = None, {}

        def __init__(self, host, port, *_, **__):
            self.asked |= {"server": (host, port), "is_ssl": type(self) is not Server}

        def login(self, user, password):
            self.asked["login"] = user, password
            if self.refusal:
                raise self.refusal

        def sendmail(self, sender, recipients, body):
            self.asked["mail"] = sender, recipients
            return {}

        def starttls(self, **_):
            self.asked["starttls"] = True

        def quit(self):
            pass

    monkeypatch.setattr(smtplib, "SMTP", Server)
    monkeypatch.setattr(smtplib, "SMTP_SSL", type("Ssl", (Server,), {}))
    return Server


@pytest.mark.parametrize(
    ("user", "server", "expected"),
    [
        ("me+shop@icloud.com", "", ("smtp.mail.me.com", 587)),
        ("me@gmail.com", "", ("smtp.gmail.com", 587)),
        ("me@shop.example", "mail.example:465", ("mail.example", 465)),
    ],
)
def test_mail_is_refused_then_told_to_wait_and_then_sent(
    world, add_channel, mail_server, user, server, expected
):
    password = "hunter2 p%41q&x=+#"
    add_channel("MAIL", {"user": user, "password": password, "server": server, "to": "a@b.example"})
    for code, reason in (
        (554, f"basic authentication is disabled: {password}"),
        (421, "slow down"),
    ):
        mail_server.refusal = smtplib.SMTPAuthenticationError(code, reason.encode())
        assert world.deliver()["retrying"] == 1
        assert reason.partition(":")[0] in error_of(world)
        assert "hunter2" not in error_of(world)
        world.pass_time(minutes=1)
    mail_server.refusal = None
    assert world.deliver()["sent"] == 1
    asked = mail_server.asked
    assert (asked["server"], asked["login"]) == (expected, (user, password))
    assert asked["mail"] == (user, ["a@b.example"])
    assert (asked["is_ssl"], "starttls" in asked) == (expected[1] == 465, expected[1] != 465)


@pytest.mark.parametrize(
    ("user", "server", "asks"),
    [
        ("me@shop.example", "", "Fill in “SMTP server”"),
        ("me@hotmail.co.uk", "", "takes no passwords"),
        ("me", "", "Write each mail address whole"),
        ("me@shop.example", "mail example", "Write the SMTP server as"),
    ],
)
def test_the_mail_form_asks_where_it_cannot_know(user, server, asks):
    with pytest.raises(BadInputError, match=asks):
        mail_url({"user": user, "password": "p", "to": "", "server": server})


def test_ntfy_on_your_own_server(world, add_channel, site):
    add_channel("NTFY", {"topic": f"{site.url}/prices"})
    assert world.deliver()["sent"] == 1
    assert json.loads(site.log[-1].body)["topic"] == "prices"


@pytest.mark.parametrize("topic", ["My.Topic", "two words", "https://ntfy.sh/", "a/b/c"])
def test_a_topic_that_ntfy_would_drop_is_refused(topic):
    with pytest.raises(BadInputError, match="A topic is"):
        ntfy_url({"topic": topic})
