"""A laptop's dashboard makes its own token: the owner gets in by the link, and nobody else does."""

import json
import os
import re
import stat
import subprocess

import pytest
from playwright.sync_api import expect

from scrapline.web.app import dashboard
from tests.support.dashboard import TOKENS, call

_NOBODY = 65534
# Perl, since another user may be unable to reach this Python.
_STRANGER = r"""
use IO::Socket::INET;
my ($port, @requests) = @ARGV;
print "$<\n";
for (@requests) {
    my $socket = IO::Socket::INET->new("127.0.0.1:$port") or die $!;
    print $socket "$_ HTTP/1.0\r\nHost: 127.0.0.1:$port\r\nContent-Length: 2\r\n\r\n{}";
    print scalar <$socket>;
}
"""


def as_another_user(*command):
    sudo = ["sudo", "-n", "-u", f"#{_NOBODY}"] if os.geteuid() else []
    options = {} if sudo else {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
    return subprocess.run([*sudo, *command], capture_output=True, text=True, cwd="/", **options)


def test_another_user_is_refused_on_every_route(url, world, home):
    world.apply()
    requests = ["GET /static/editor.js", "GET /?token=guess", "GET /nowhere"] + [
        f"{method} {re.sub(r'{.*?}', 's', route.path)}"
        for route in dashboard(None, "token", []).routes
        for method in getattr(route, "methods", ())
        if route.path != "/login" or method == "POST"
    ]
    done = as_another_user("perl", "-e", _STRANGER, url.split(":")[2].strip("/"), *requests)
    user, *answers = done.stdout.splitlines()
    assert (int(user), len(requests) > 70) == (_NOBODY, True), done.stderr
    statuses = dict(zip(requests, (answer.split()[1] for answer in answers), strict=True))
    # A shared link needs no sign-in, and a wrong one shows nothing.
    others = {request: status for request, status in statuses.items() if status != "401"}
    assert others == {"GET /shared/s": "404", "HEAD /shared/s": "404"}
    assert world.scrap().rev == 2

    token = home / "secrets/dashboard-token"
    assert (stat.S_IMODE(token.stat().st_mode), token.read_text()) == (0o600, TOKENS[url])
    assert as_another_user("cat", token).returncode


def test_the_printed_link_signs_in_and_leaves_the_address_bar(tab, url):
    tab.context.clear_cookies()
    tab.goto(f"{url}changes?token={TOKENS[url]}&kind=added")
    expect(tab.locator("h1")).to_have_text("Changes")
    assert tab.url == f"{url}changes?kind=added"


def test_wrong_guesses_do_not_lock_the_owner_out_and_the_token_lasts(url, serve):
    assert {call(url, headers={"Authorization": "Bearer x"}).status for _ in range(9)} == {401}
    assert call(url).status == 200
    assert TOKENS[serve()] == TOKENS[url]


@pytest.mark.parametrize(
    "name", ["dashboard-token", "dashboard_token", "../secrets/dashboard-token"]
)
def test_no_scrap_can_name_the_token(url, world, site, name):
    body = {"name": "a", "spec": {"url": f"{site.url}/?x=${{secret:{name}}}"}}
    if call(f"{url}api/scraps", "POST", body=json.dumps(body)).status == 201:
        assert world.run("a").error_code == "secret"
    assert site.hits() == []


def test_a_services_log_does_not_get_the_token(db, spawn, home, monkeypatch):
    monkeypatch.setenv("XPC_SERVICE_NAME", "scrapline.up")
    line = spawn("ui", "--port", 0).stdout.readline()
    address, token = (home / "secrets/dashboard-link").read_text().split("?token=")
    assert (address in line, token in line) == (True, False)
