"""The words by which a stamp is known, in the main languages."""

import re
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_LOCALES = (
    "en de fr es it pt nl sv da nb fi pl cs sk hu ro bg el ru uk tr ar he fa hi id vi th ja ko zh "
    "zh_Hant"
).split()
_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")

_ONE = "an?|one|a few|few|several|a couple of|eine[mr]|wenigen|une?|una|quelques|unos|uma?|een|ett"
_UNIT = "sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|w(?:ee)?ks?|mo(?:nth)?s?|y(?:ea)?rs?"
_SPAN = rf"(?:(?:\d+|{_ONE}) (?:{_UNIT})|\d+ ?(?:{_UNIT}|[smhdwy]))\b\.?"
SPANS = rf"{_SPAN}(?:,? (?:and )?{_SPAN}){{0,3}}"  # "1 day, 2 hours" or "2h 5m"
_ROUGHLY = "(?:(?:about|over|almost|less than|more than) )?"
_LATELY = (
    "just now|(?:a )?moments? ago|seconds ago|yesterday|last (?:week|month|year)"
    "|gerade eben|soeben|(?:vor)?gestern|à l['’]instant|(?:avant-)?hier|hace un momento"
    "|(?:ante)?ayer"
    "|poco fa|ieri|agora mesmo|ontem|zojuist|gisteren|i ?går|wczoraj|včera|только что|вчера|dün"
)
TODAY = "today|heute|aujourd['’]hui|hoy|oggi|hoje|vandaag|i ?dag|dzi[sś](?:iaj)?|dnes|сегодня|bugün"

# "Forms are reviewed on" and "effective as of" set a term, and say nothing of the page.
_NO_TERM = "".join(
    f"(?<!\\b{word} )"
    for word in "be being is are effective apply applies valid force effect".split()
)
# What stands before a time that says when the page, or a record, was last touched or served.
UPDATED = re.compile(
    rf"{_NO_TERM}(?<!next )(?<!nächste )(?<!prochaine )(?<!próxima )"
    r"\b(?:updated?|modified|revised|reviewed|review due|next review|edited|checked|refreshed"
    r"|last (?:change|changed|revision|review|check|build|sync|seen|active|modification)"
    r"|generated|rendered|retrieved|fetched|cached|synced|as of|accessed|printed"
    r"|(?:current|server|local|system|page) (?:time|date)|time now|it is now|the time is|today is"
    r"|page (?:made|built|created|loaded|served)"
    r"|aktualisier(?:t|ung)|geändert|letzte änderung|überprüft|geprüft|gedruckt|druckdatum"
    r"|stand(?=:| vom)|serverzeit"
    r"|mise? à jour|modifiée?|dernière (?:modification|révision)|vérifiée?|révisée?|actualisée?"
    r"|a[ct]{1,2}ualiza(?:d[oa]|ción|ção)|modificad[oa]|revisad[oa]|última revis(?:ión|ão)"
    r"|aggiorna(?:t[oa]|mento)|ultima modifica|bijgewerkt|gewijzigd|uppdaterad(?:es)?|granskad"
    r"|op+datert?e?t?"
    r"|päivitetty|(?:za)?aktualiz\w+|frissítve|обновлен\w*|оновлен\w*|güncelle\w+)\b"
    r"(?: by(?: [\w.]+){1,3}(?= on\b))?"
    r"(?:\W{1,3}(?:on|at|date|time|due|last|am|um|vom|le|à|el|em|il|op|den|tarihi)\b){0,2}\W{0,4}$"
    r"|(?:更新|修改|업데이트|수정)\w{0,3}\W{0,3}$",
    re.I,
)
REVIEW_DUE = re.compile(r"\b(?:review due|next review)\b", re.I)
# What stands before a time that says how far an office has got with its backlog.
BACKLOG = re.compile(
    r"\b(?:current(?:ly)?|now) (?:process|assess|answer|review|work|deal|handl|respond)"
    r"ing\b(?:(?![.!?] (?-i:[A-Z])).)*$",  # in the same sentence
    re.I,
)
# What stands before the age of an event. If that grows less, it has happened again.
LAST_EVENT = re.compile(r"\b(?:last|latest|most recent) \w+(?: \w+){0,4}\W*$", re.I)
# What stands before a span of time that runs down by itself, or after it.
COUNTDOWN_BEFORE = re.compile(
    r"\b(?:(?:ends?|closes|closing|expires|starts?|begins|refresh\w*|update) in|time left"
    r"|order within)\W*$",
    re.I,
)
COUNTDOWN_AFTER = re.compile(r"\s*(?:left|remaining|to go)\b(?! of\b)", re.I)
# The label of a number of days that moves by one each day.
DAYS_COUNTED = r"days (?:left|remaining|to go|until \w+|on (?:the )?market|listed)|resttage"
# What marks a time as that of an appointment, which a clock may happen to agree with.
APPOINTED = re.compile(
    r"\b(?:open|clos|start|begin|end[se]?\b|deadline|due|until|from|by\b|depart|arriv|next|slot"
    r"|geöffnet|ab\b|bis\b|frist|ouvert|jusqu|abierto|hasta)|[-–]\s*$",
    re.I,
)
RENDERING = re.compile(
    rf"{_NO_TERM}\b(?:(?:generat|render|load|serv|execut|process|creat|compil|complet|fetch)ed"
    r"|made|built)"
    r"(?: \w+){0,2} in\W*$|\b(?:took|(?:load|render|generation|execution|query|page) time)\W*$"
    r"|\b(?:results?|ergebnisse) (?:\(|in )$|\b(?:generiert|erstellt|erzeugt|geladen) in\W*$"
    r"|\b(?:générée?|chargée?|(?:gener|cre|ger)a[dt][oa]) (?:en|in|em)\W*$"
    r"|\bseite(?: wurde)? in\W*$|сгенерирована за\W*$",
    re.I,
)
COUNTED = (
    "(?:page ?)?views?|likes?|comments?|repl(?:y|ies)|(?:up|down)?votes?|followers?|retweets?"
    "|reactions?|downloads|visit(?:or)?s|hits|reads|plays|reviews?|ratings|watchers|watching"
    "|(?:people|others|customers|shoppers) (?:are )?(?:currently )?(?:viewing|watching|looking)"
    "|(?:users?|people|members|guests) online|queries|consultas|abfragen|claps"
    "|(?:out of \\d+ )?(?:people )?found this helpful"
    "|aufrufe?|ansichten|kommentare?|antworten|besucher|bewertungen|vues?|commentaires?|j['’]aime"
    "|avis|visiteurs|visitas|vistas|visualiza\\w+|coment[aá]rios?|me gusta|curtidas|visualizzazioni"
    "|commenti|mi piace|weergaven|reacties|keer bekeken|mal (?:gelesen|angesehen|aufgerufen)"
    "|visningar|kommentarer|odwiedzin|wyświetle\\w+|komentarz\\w*"
    "|просмотр\\w*|комментари\\w+|görüntüle\\w+|yorum"
)
COUNTED_UNSPACED = (
    "回視聴|件のコメント|閲覧数?|いいね|次观看|次浏览|次阅读|条评论|(?:阅读|浏览)(?:次数|量)?"
    "|조회수?|댓글|좋아요"
)
# What makes a count a limit or a term, as in "up to 500 views a month".
LIMIT_BEFORE = re.compile(
    r"\b(?:up to|at least|than|max(?:imum)?|min(?:imum)?|limit\w*|first|includes?|after"
    r"|every|needs?|for|by|gets?|(?<!\d )of|(?<![\d ]ms )(?<!seconds )with"
    r"|requires?|reach(?:es)?|bis zu|jusqu['’]à|hasta)(?: (?:of|to|is))?\W*$",
    re.I,
)
ONLY_GROWS = re.compile(r"view(?!ing)|download|visits|hits|reads|plays|aufruf|vues|visitas", re.I)
ELECTION = re.compile(
    r"\b(?:candidates?|party|elections?|precincts?|ballots?|turnout|referendum|constituency)\b",
    re.I,
)
LIMIT_AFTER = re.compile(
    r"\s*(?:/\s?[a-z]|(?:per|an?|each|left|remaining|included|required|needed|pro|par|al)\b)", re.I
)


@cache
def relative_times() -> str:
    """A pattern for "2 hours ago" and "vor 2 Stunden", from the Unicode CLDR's data."""
    endings: dict[str, set[str]] = {}
    for data in (locale._data for locale in _locales()):
        for name in (unit + length for unit in _UNITS for length in ("", "-short")):
            for form in data["date_fields"].get(name, {}).get("past", {}).values():
                start, mark, end = " ".join(form.split()).partition("{0}")
                if mark and start != "-":
                    endings.setdefault(start.strip(), set()).add(end.strip().rstrip("."))
    number = rf"(?:\d+|\b(?:{_ONE}))"
    each = (rf"{re.escape(start)} ?{number} ?{_any_of(ends)}" for start, ends in endings.items())
    english = (
        rf"{_ROUGHLY}{SPANS} ago(?-i:(?![a-z]))|\b(?:{_LATELY})\b|刚刚|たった今|昨[天日]|어제|방금"
    )
    return "|".join(
        [english, *(pattern.removeprefix(" ?") + r"(?![a-zà-я])\.?" for pattern in each)]
    )


@cache
def names_of(kind: str) -> str:
    """A pattern for the names of `months` or of `days`, whole or shortened."""
    return _any_of(set(_numbers_of(kind)))


def months() -> dict[str, set[int]]:
    """By name. One name may be another month's in another language."""
    return _numbers_of("months")


@cache
def _numbers_of(kind: str) -> dict[str, set[int]]:
    numbers = {"sept": {9}} if kind == "months" else {}
    for locale, width in product(_locales(), ("wide", "abbreviated")):
        for number, written in getattr(locale, kind)["format"][width].items():
            if (name := written.rstrip(".").lower()).isalpha() and len(name) > 2:
                numbers.setdefault(name, set()).add(number)
    return numbers


@cache
def _locales() -> list["Locale"]:
    from babel import Locale  # slow, and only a text that differs needs it

    return list(map(Locale.parse, _LOCALES))


def _any_of(texts: set[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text))))})"
