"""A small shop on loopback, for the demo and the examples to scrape."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from typing import Any
from urllib.parse import parse_qs, urlsplit

from scrapline.demo.trade import PASSWORD, Answer, Trade

_PAGE_SIZE = 4
_BEANS = {
    "Ethiopia Guji": "14.50",
    "Kenya Nyeri": "16.00",
    "Colombia Huila": "12.90",
    "Brazil Cerrado": "9.80",
    "Sumatra Gayo": "13.40",
    "Guatemala Antigua": "13.90",
    "Rwanda Huye": "15.20",
    "Peru Cajamarca": "11.60",
    "House Espresso": "10.50",
    "Mountain Decaf": "12.20",
}
_TIPS = ("Grind just before you brew.", "Keep beans out of the light.", "Weigh the water too.")
_CARD = """<article class="bean"><h2><a href="{link}">{name}</a></h2>
<p class="price">€{price}</p></article>"""
_MORE = '<a rel="next" href="?after={after}">Next</a>'
_NEW_CARD = """<div class="tile"><a class="tile-title" href="{link}">{name}</a>
<span class="tile-cost">€{price}</span><span class="shipping">+ €3.90 shipping</span></div>"""
_NEW_MORE = '<a class="pager-next" href="?after={after}">More</a>'
_LOGIN = """<div id="cookies">We use cookies.
<button onclick="parentNode.remove()">Accept</button></div>
<form method="post" action="/account"><input id="user" name="user">
<input id="password" name="password" type="password"><button type="submit">Log in</button></form>"""
_DEALS = """<h1>Deal of the day</h1><div id="deal"></div><script>
fetch("/api/deal").then(answer => answer.json()).then(deal => {
  document.getElementById("deal").innerHTML =
    `<h2>${deal.name}</h2><p class="price">€${deal.price}</p>`
})</script>"""


class Shop(ThreadingHTTPServer):
    """Change its attributes to change what it serves."""

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.machines = {"bambino": "329.00", "barista": "449.00"}
        self.rival = {"bambino": "345.00", "barista": "419.00", "dedica": "189.00"}  # at /south
        self.sold_out: set[str] = set()  # paths
        self.beans = dict(_BEANS)
        self.trade = Trade(self.beans)
        self.deal = {"name": "Hand grinder", "price": "59.00"}
        self.terms = ["Orders ship within two working days.", "Returns are free for 30 days."]
        self._build_times = cycle(range(12, 49))
        self._tips = cycle(_TIPS)
        self.deals_blocked = False
        self.is_redesigned = False
        self.stall = threading.Event()  # while set, /stock hangs
        self.stalled = threading.Event()
        self.closing = threading.Event()
        self.webhooks: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def page(self, path: str, query: dict[str, str]) -> str | dict[str, Any] | None:
        for folder, prices in (("/p/", self.machines), ("/south/", self.rival)):
            if (model := path.removeprefix(folder)) in prices:
                return self._machine(model, prices[model], is_sold_out=path in self.sold_out)
        start = int(query.get("after", "0")) if query.get("after", "0").isdecimal() else 0
        beans = list(self.beans.items())[start : start + _PAGE_SIZE]
        after = start + _PAGE_SIZE if start + _PAGE_SIZE < len(self.beans) else None
        card, more = (_NEW_CARD, _NEW_MORE) if self.is_redesigned else (_CARD, _MORE)
        cards = "".join(
            card.format(name=name, price=price, link=f"/beans/{name.lower().replace(' ', '-')}")
            for name, price in beans
        )
        pages: dict[str, str | dict[str, Any]] = {
            "/beans": f"<h1>Beans</h1>{cards}" + (more.format(after=after) if after else ""),
            "/api/beans": {
                "beans": [{"name": n, "price": float(p)} for n, p in beans],
                "next": after,
            },
            "/api/deal": self.deal,
            "/deals": "<p>Checking your browser before you continue.</p>"
            if self.deals_blocked
            else _DEALS,
            "/login": _LOGIN,
            "/privacy": "<main><h1>Privacy</h1><p>We do not sell your data.</p></main>",
            "/stock": '<h1>Warehouse</h1><p id="bags">1,240 bags</p>',
        }
        return self._terms() if path == "/terms" else pages.get(path)

    def _terms(self) -> str:
        return (
            f"<main><h1>Terms</h1><p>{'</p><p>'.join(self.terms)}</p>"
            f'<div class="tip"><p>{next(self._tips)}</p></div>'
            f"<p>Page built in {next(self._build_times)} ms</p></main>"
        )

    def _machine(self, model: str, price: str, *, is_sold_out: bool) -> str:
        offer = {
            "@type": "Offer",
            "price": price,
            "priceCurrency": "EUR",
            "availability": "OutOfStock" if is_sold_out else "InStock",
        }
        product = {
            "@type": "Product",
            "name": model.title(),
            "sku": f"ESP-{model[:3].upper()}",
            "offers": offer,
        }
        return (
            f'<script type="application/ld+json">{json.dumps(product)}</script>'
            f'<h1>{model.title()}</h1><p class="price">€{price}</p>'
        ) + "<p>Sold out</p>" * is_sold_out


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if address.path == "/stock" and self.server.stall.is_set():
            self.server.stalled.set()
            self.server.closing.wait(60)
            return
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        trade = self.server.trade.get(address.path, query, self.headers)
        self._answer(trade or Answer(self.server.page(address.path, query)))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/hook":
            self.server.webhooks.append(json.loads(body))
            self._answer(Answer({}))
        elif trade := self.server.trade.post(self.path, body):
            self._answer(trade)
        elif parse_qs(body.decode()).get("password") == [PASSWORD]:
            self._answer(Answer('<h1>Your account</h1><p>Points: <b id="points">1,850</b></p>'))
        else:
            self._answer(Answer(f"<p>Wrong password.</p>{_LOGIN}"))

    def log_message(self, *_args: Any) -> None:
        pass

    def _answer(self, answer: Answer) -> None:
        content = answer.content
        if isinstance(content, bytes):
            media, body = "application/octet-stream", content
        elif isinstance(content, dict):
            media, body = "application/json; charset=utf-8", json.dumps(content).encode()
        else:
            page = f'<!doctype html><html lang="en-IE"><title>Crema</title>{content or "Not found"}'
            media, body = "text/html; charset=utf-8", page.encode()
        self.send_response(404 if content is None else answer.status)
        headers = {"Content-Type": media, "Content-Length": str(len(body))} | answer.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
