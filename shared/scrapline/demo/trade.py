"""The shop's trade side: tenders, price lists, and a portal and an API that want a login."""

import json
import secrets
from dataclasses import dataclass, field
from email.message import Message
from typing import Any
from urllib.parse import parse_qs

from scrapline.demo import files

PASSWORD = "crema-demo"
_PAGE_SIZE = 4
_FORM = """<form method="post" action="/portal/login"><input id="user" name="user">
<input id="password" name="password" type="password"><button>Log in</button></form>"""

Content = str | bytes | dict[str, Any] | None


@dataclass(frozen=True)
class Answer:
    content: Content  # markup, a file, or JSON. None is a 404.
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Trade:
    def __init__(self, beans: dict[str, str]) -> None:
        self._beans = beans
        self._tenders = {
            "t1": ("Coffee for the town hall", "12,000"),
            "t2": ("Two grinders", "3,400"),
        }
        self._sessions: set[str] = set()

    def get(self, path: str, query: dict[str, str], headers: Message) -> Answer | None:
        prices = [(name, float(price)) for name, price in self._beans.items()]
        match path.split("/")[1:]:
            case ["tenders"]:
                notice = '<article class="notice"><h2><a href="/tenders/{}">{}</a></h2></article>'
                return Answer("".join(notice.format(ref, t[0]) for ref, t in self._tenders.items()))
            case ["tenders", ref] if ref in self._tenders:
                budget = f'<p class="budget">€{self._tenders[ref][1]}</p>'
                return Answer(f'{budget}<a href="/tenders/{ref}/terms.pdf">Terms</a>')
            case ["tenders", ref, "terms.pdf"] if ref in self._tenders:
                return Answer(files.pdf([self._tenders[ref][0], "Delivery within 30 days."]))
            case ["prices.csv"]:
                rows = "".join(
                    f"{name};{price:.2f}\r\n".replace(".", ",") for name, price in prices
                )
                return Answer(f"Trade prices;\r\n;\r\nName;Unit price\r\n{rows}".encode())
            case ["prices.xlsx"]:
                return Answer(files.xlsx([["Trade prices"], ["Name", "Unit price"], *prices]))
            case ["portal", "login"]:
                return Answer(_FORM)
            case ["portal"] if headers.get("Cookie", "").removeprefix("session=") in self._sessions:
                return Answer('<h1>Your account</h1><p>Balance: <b id="balance">€240.00</b></p>')
            case ["portal"]:
                return Answer("", 302, {"Location": "/portal/login"})
            case ["api", "stock"]:
                if headers.get("Authorization", "").removeprefix("Bearer ") not in self._sessions:
                    return Answer({"error": "invalid_token"}, 401)
                start = int(query["offset"]) if query.get("offset", "").isdecimal() else 0
                names = list(self._beans)[start : start + _PAGE_SIZE]
                return Answer({"results": [{"name": name, "bags": len(name)} for name in names]})
        return None

    def post(self, path: str, body: bytes) -> Answer | None:
        token = secrets.token_hex(16)
        if path == "/portal/login":
            if parse_qs(body.decode()).get("password") != [PASSWORD]:
                return Answer(f"<p>Wrong password.</p>{_FORM}")
            self._sessions.add(token)
            return Answer(
                "", 303, {"Location": "/portal", "Set-Cookie": f"session={token}; Path=/"}
            )
        if path == "/oauth/token":
            if json.loads(body).get("client_secret") != PASSWORD:
                return Answer({"error": "invalid_client"}, 401)
            self._sessions.add(token)
            return Answer({"access_token": token})
        return None
