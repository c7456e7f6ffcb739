"""Synthetic histories, of the kinds that the real set has few of: JSON, feeds, tables and cards.

Each step moves every stamp. Half of them also make one real change, whose words must be told.
"""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape

from benchmarks.accuracy.sets import Case, snapshot_of
from scrapline.domain.snapshots import Snapshot

_WORDS = "amber birch cedar delta ember fjord garnet heron indigo juniper kelp lotus moss".split()
_SEEDS, _STEPS = 4, 12


@dataclass
class _Site:
    chance: random.Random
    tick: int = 0
    notice: str = "All routes run as usual."
    rows: list[dict[str, str]] = field(default_factory=list)

    def phrase(self) -> str:
        return " ".join(self.chance.sample(_WORDS, 3))

    def add(self) -> str:
        number = 100 + len(self.rows)
        row = {"id": f"K-{number}", "title": self.phrase().title(), "state": "Open"}
        self.rows.insert(0, row | {"price": f"{number}.50", "note": self.phrase()})
        return row["title"]

    def change(self) -> str:
        """Makes one real change, and gives the words that an alert must hold."""
        what, words = self.chance.choice(["add", "notice", "state", "note", "price"]), self.phrase()
        if what == "add":
            return self.add()
        if what == "notice":
            self.notice = f"Closed for {words}."
            return words
        value = f"{self.chance.randrange(200, 900)}.25" if what == "price" else words
        self.chance.choice(self.rows)[what] = value
        return value

    def count(self, row: dict[str, str]) -> int:
        return int(row["id"][2:]) + 7 * self.tick + 1

    @property
    def time(self) -> str:
        return f"2026-11-{self.tick + 1:02}T08:{self.tick + 10}:07Z"


def _api(site: _Site) -> tuple[str, str]:
    records = [
        row | {"position": place, "views": site.count(row), "updated_at": site.time}
        for place, row in enumerate(site.rows)
    ]
    about = {"generated_at": site.time, "took_ms": site.tick, "request_id": f"r{site.tick}x"}
    return json.dumps({"meta": about, "notice": site.notice, "data": records}), "application/json"


def _status(site: _Site) -> tuple[str, str]:
    parts = {row["id"]: row | {"lastChecked": 1_790_000_000 + site.tick} for row in site.rows}
    whole = {"page": {"updated": site.time}, "status": {"text": site.notice}, "parts": parts}
    return json.dumps(whole), "application/json"


def _feed(site: _Site) -> tuple[str, str]:
    entries = "".join(
        f"<item><title>{row['title']}</title><link>http://127.0.0.1/{row['id']}</link>"
        f"<guid>{row['id']}-{site.tick}</guid><category>{row['state']}</category>"
        f"<description>{escape('<p>' + row['note'] + ', ' + row['price'] + '</p>')}</description>"
        "</item>"
        for row in site.rows
    )
    head = f"<description>{site.notice}</description><lastBuildDate>{site.time}</lastBuildDate>"
    return (
        f"<rss><channel><title>News</title>{head}{entries}</channel></rss>",
        "application/rss+xml",
    )


def _table(site: _Site) -> tuple[str, str]:
    head = "".join(f"<th>{name}</th>" for name in "# Ref Name State Fee Note Views Seen".split())
    rows = "".join(
        f"<tr><td>{place}</td><td>{row['id']}</td><td>{row['title']}</td><td>{row['state']}</td>"
        f"<td>€{row['price']}</td><td>{row['note']}</td><td>{site.count(row)}</td>"
        f"<td>{site.tick + 2} hours ago</td></tr>"
        for place, row in enumerate(site.rows, 1)
    )
    return _page(site, f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>")


def _cards(site: _Site) -> tuple[str, str]:
    cards = [
        f'<li class="card"><h3><a href="/{row["id"]}">{row["title"]}</a></h3><p>{row["note"]}</p>'
        f'<span class="price">€{row["price"]}</span> <span class="tag">{row["state"]}</span>'
        f"<small>vor {site.tick + 2} Stunden · {site.count(row)} Aufrufe</small></li>"
        for row in site.rows
    ]
    advert = (
        f'<li class="card"><h3><a href="/ad{site.tick}">{site.phrase()}</a></h3><p>Buy it</p>'
        '<span class="price">€9.00</span> <span class="tag">Sponsored</span><small></small></li>'
    )
    cards.insert(site.tick % 4, advert)
    return _page(site, f'<ul class="results">{"".join(cards)}</ul>')


def _page(site: _Site, content: str) -> tuple[str, str]:
    menu = " ".join(f'<a href="/{word}">{word}</a>' for word in _WORDS[: 4 + site.tick % 5])
    return (
        f'<html><body><div class="toolbar">{menu}</div><h1>Register</h1><p>{site.notice}</p>'
        f"<p>{len(site.rows)} results. Last updated {site.tick + 1} November 2026</p>{content}"
        f"<p>Page made in 0.0{site.tick + 11} seconds</p></body></html>"
    ), "text/html"


def made_up() -> Iterator[tuple[list[Case], list[Snapshot]]]:
    """The steps of each series, labelled as the real set's are, and its versions."""
    kinds: list[Callable[[_Site], tuple[str, str]]] = [_api, _status, _feed, _table, _cards]
    for number in range(_SEEDS * len(kinds)):
        site, steps, pages = _Site(random.Random(number)), list[Case](), []
        for _ in range(6 + number):
            site.add()
        for site.tick in range(_STEPS):
            is_real = site.tick and site.chance.random() < 0.5
            steps.append(
                {"label": "real", "must": [site.change()]} if is_real else {"label": "noise"}
            )
            text, media = kinds[number % len(kinds)](site)
            pages.append(snapshot_of(text.encode(), f"{media}; charset=utf-8"))
        yield steps, pages
