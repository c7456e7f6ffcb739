"""In data, a stamp is known by its name and its value."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from scrapline.domain.stamps.words import ELECTION

_TIME = re.compile(r"\d{4}-\d\d-\d\d.*|\d{10}(\d{3})?(\.\d+)?|.{0,30}\d:\d\d.*|\d+[./]\d+[./]\d+")
_COUNT = re.compile(r"\d+")
_AMOUNT = re.compile(r"\d+(\.\d+)?(e-\d+)? ?(ms|s)?")
_TIME_OR_AMOUNT = re.compile(f"{_TIME.pattern}|{_AMOUNT.pattern}")
_UPTIME = re.compile(r"\d{3,}(\.\d+)?")  # in seconds, and not in per cent
_TOKEN = re.compile(r"\S{1,200}")

_OF_A_TIME = re.compile(
    r"((date|time|last|data|page|feed|sys|utc) )*(updated?|modified|edited|changed|reviewed|checked"
    r"|refreshed|generated|generation|fetched|retrieved|scraped|crawled|cached|synced|indexed|served"
    r"|rendered|timestamp|ts|now|lastmod|lastupdated?|as of|server|current|request|response"
    r"|last (seen|check|sync|activity|active|build|refresh|fetch|pull(ed)?|run|ping|reported"
    r"|heartbeat))"
    r"(?<!^server)(?<!^current)(?<!^request)(?<!^response)"
    r"( (at|on|date|time|datetime|timestamp|ts|utc|gmt|iso|unix|epoch|ms|millis))*"
    r"|(server|current|request|response|system) (time|date|timestamp)( utc| ms)?"
    r"|(.* )?(updated at|last updated|last pulled)|aktualisiert( am)?|date (de )?maj"
    r"|actualizado( en)?"
)
_OF_A_COUNT = re.compile(
    r"((num|n|nb|total|number of) )?(page ?views?|views?|likes?|comments?|repl(y|ies)|(up"
    r"|down)? ?votes?"
    r"|ups|downs|favou?rites?|followers?|retweets?|reblogs?|reactions?|downloads?|visits|visitors"
    r"|plays?|stargazers|watchers|forks|subscribers|reviews?|ratings?(?= count)|shares?(?= count))"
    r"( (count|counter|total))?"
)
_OF_A_PLACE = re.compile(r"position|pos|rank|row (number|index)|sort (order|index)")
_OF_AN_ALLOWANCE = re.compile(r"\b(limits?|quotas?|max|plans?|allowances?|remaining)\b")
_OF_A_POST = re.compile(r"points|score|descendants|karma|kids|children|upvote ratio|hits|index")
_OF_A_DURATION = re.compile(
    r"(server )?(took|elapsed|(server|render|query|processing|execution|response|generation) ?time"
    r"|qtime)( (time|ms|millis|s|secs?|seconds))*"
)
_OF_A_REQUEST = re.compile(r"(x )?(request|req|trace|correlation|ray|query) ?id|nonce|etag|csrf.*")
# What an API says of its own work, and of how much more the caller may ask.
_OF_THE_ANSWER = re.compile(
    r"^(meta )?(quota|rate ?limit) (remaining|used|reset)$|^processing timings |^extensions cost "
)
_RELEVANCE = ("_score", "max_score", "_rankingScore")
# Beside one of the second names, the first is what the data is about.
_SUBJECTS = (
    (re.compile(r"(.* )?votes?( .*)?"), ELECTION),
    (_OF_A_PLACE, re.compile(r"\b(keyword|query|search term|teams?|players?|ticket)\b")),
    (re.compile("downloads?|views?|visits|visitors"), re.compile(r"\b(plans?|tiers?|monthly)\b")),
)
_SOCIAL = re.compile(r"comments|comment_?count|descendants|upvote|permalink|author|\bby\b", re.I)
_WRAPPERS = ("count", "total", "total count", "value", "iso", "utc")


def names_a_stamp(path: str, values: Iterable[Any], *, beside: str, among_posts: bool) -> bool:
    """`path` may have dots. `among_posts` says that a score is of votes, and not of a match.

    `beside` holds the names around it: `votes` is no stamp beside `candidate`.
    """
    if (shape := _shape_of(path, among_posts=among_posts)) is None:
        return False
    if any(subject.search(_words(beside[:2000])) for subject in _subjects_of(path)):
        return False
    given = [value for value in values if value not in (None, "", "null", "[", "[]")]
    parts = (part for value in given for part in (value if isinstance(value, list) else [value]))
    return all(shape.fullmatch(str(part)) for part in parts)


@lru_cache(maxsize=4096)
def _subjects_of(path: str) -> list[re.Pattern[str]]:
    names = list(map(_words, path.split(".")[-2:]))
    return [beside for own, beside in _SUBJECTS if any(map(own.fullmatch, names))]


def is_a_place(name: str) -> bool:
    return _OF_A_PLACE.fullmatch(_words(name)) is not None


def is_social(text: str) -> bool:
    return _SOCIAL.search(text, 0, 5000) is not None


@lru_cache(maxsize=4096)
def _shape_of(path: str, *, among_posts: bool) -> re.Pattern[str] | None:
    """What the value of a stamp with that name looks like."""
    *outer, name = (_words(part) for part in path.split(".")[-2:])
    if outer == ["channel"] and name == "pub date":  # the feed's own, and not an entry's
        return _TIME
    if _OF_THE_ANSWER.search(_words(path)) or path.rpartition(".")[2] in _RELEVANCE:
        return _AMOUNT
    if outer == ["reactions"] or (outer and (name, outer[0][-6:]) == ("count", "rating")):
        return _COUNT
    if outer and name in _WRAPPERS:
        name = outer[0]
    if _OF_A_TIME.fullmatch(name):
        return _TIME_OR_AMOUNT if _OF_A_DURATION.fullmatch(name) else _TIME
    if _OF_A_COUNT.fullmatch(name) or _OF_A_PLACE.fullmatch(name):
        return None if _OF_AN_ALLOWANCE.search(" ".join(outer)) else _COUNT
    if re.fullmatch(r"(server )?uptime( (ms|s|secs?|seconds))?", name):
        return _UPTIME
    if _OF_A_DURATION.fullmatch(name) or (among_posts and _OF_A_POST.fullmatch(name)):
        return _AMOUNT
    return _TOKEN if _OF_A_REQUEST.fullmatch(name) else None


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return " ".join(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().split())
