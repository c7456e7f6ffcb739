from ipaddress import ip_address

import pytest

from scrapline.domain.errors import ScrapeError
from scrapline.fetch import chromium
from scrapline.fetch.net.address import Guard, Target, is_public

NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254
100.64.0.1 192.0.0.8
224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00:ec2::254 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1
64:ff9b::a9fe:a9fe 2002:7f00:1:: 2001::1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public(address):
    assert is_public(ip_address(address))


def allows(typed, host, address, **environ):
    return Guard.trusting(Target.parse(typed), environ=environ).allows(host, ip_address(address))


def test_only_a_typed_address_is_allowed_and_only_off_lambda():
    assert allows("http://10.0.0.5/", "10.0.0.5", "10.0.0.5")
    assert allows("http://localhost:8000/", "localhost", "::1")
    assert not allows("http://10.0.0.5/", "10.0.0.6", "10.0.0.6")
    assert not allows("http://10.0.0.5/", "rebound.example", "10.0.0.5")
    assert not allows("http://intranet.example/", "intranet.example", "10.0.0.5")
    assert not allows("http://127.0.0.1/", "127.0.0.1", "127.0.0.1", AWS_LAMBDA_FUNCTION_NAME="f")


def test_networks_can_be_allowed():
    setting = {"SCRAPLINE_ALLOW_NETWORKS": "10.0.0.0/8, fd00::/8", "AWS_LAMBDA_FUNCTION_NAME": "f"}
    assert allows("http://a.example/", "a.example", "10.9.9.9", **setting)
    assert not allows("http://a.example/", "a.example", "169.254.169.254", **setting)


@pytest.mark.parametrize(
    "url", ["file:///etc/passwd", "ftp://a.example/", "javascript:1", "http://", "data:text/html,x"]
)
def test_only_http_and_https(url):
    with pytest.raises(ScrapeError, match="only http and https"):
        Target.parse(url)


def test_the_browser_inherits_no_credentials(monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_A", "hunter2")
    assert not [
        name for name in chromium.environment("/tmp/x") if name.startswith(("AWS_", "SCRAPLINE_"))
    ]
