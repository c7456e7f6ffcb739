"""Pages that stand in the way of the real one, by what they say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scrapline.page.identity.marks import SHORT, Marks

_BARE = 600  # characters; too little to be a page that merely has a notice on it


@dataclass(frozen=True, slots=True)
class _Words:
    plain: str  # which hardly any other page says
    loose: str  # which a short page may also say of its own subject, as "unavailable"


MISSING = "a missing page"
_WALLS = {
    MISSING: _Words(
        r"page (was |is |could |can)?(not ?|n.t )(be )?(found|available|exists?)"
        r"|page does ?n.t exist|nothing was found at this|(error|http) ?(code)?:? ?404"
        r"|(can.?t|cannot|could ?n.t|could not) find (the|that|this|what)|404\W+(error|not found)"
        r"|\A\W*(404|not found)\W*$|domain (name )?(is|may be) for sale|welcome to nginx"
        r"|seite (wurde |konnte )?nicht gefunden|page (introuvable|non trouvée)"
        r"|p[aá]gina (no|não|non) (encontrada|trovata)|pagina niet gevonden"
        r"|nie znaleziono strony|страница не найдена|sidan (hittades|kunde) inte|sivua ei löy\w+"
        r"|siden (blev|ble) ikke fun\w+|stránka nenalezena|sayfa bulunamadı"
        r"|ページが見つかりません|页面不存在|找不到(页面|網頁)|페이지를 찾을 수 없",
        r"not found|404|no longer (exists|available)|has moved|nicht gefunden|introuvable"
        r"|no encontrad[ao]",
    ),
    "an error": _Words(
        r"(error|http) ?(code)?:? ?(40[0-3]|429|50[0-4])|(40[0-3]|50[0-4])\W+(error|forbidden)"
        r"|something went wrong|(an|unexpected|critical) error (has )?(occurred|on this)"
        r"|(internal server|fatal|application|database|runtime) error|error establishing"
        r"|(connect(ing)? to|connection to) (the )?database|too many (connections|requests)"
        r"|bad gateway|gateway time.?out|service (temporarily )?unavailable|sqlstate"
        r"|traceback \(most|\.php on line \d+|connection refused|econn(refused|reset)"
        r"|upstream connect error|no healthy upstream|rate.?limit(ed| exceeded| reached)"
        r"|account has been suspended|(enable|turn on) javascript to"
        r"|\A\W*(50[023]|unauthori[sz]ed|forbidden|loading)\W*$"
        r"|fehler (ist )?aufgetreten|une erreur (est survenue|s.est produite)"
        r"|se ha producido un error|si è verificato un errore|ocorreu um erro|er ging iets mis"
        r"|wystąpił błąd|произошла ошибка|エラーが発生|系统繁忙|服务器错误|오류가 발생",
        r"50[023]|oops|error|unavailable|try again|access ?denied|forbidden|fehler|erreur",
    ),
    "a maintenance page": _Words(
        r"(web)?site is (\w+ ){0,3}(down|maintenance|unavailable|offline)|maintenance mode"
        r"|(down|unavailable|undergoing|performing|under) (for |some )?(scheduled "
        r"|planned )?maintenance"
        r"|we.{1,4}ll be (right )?back|be right back|wartungs(arbeiten|modus)|site en maintenance"
        r"|(sitio|web) en mantenimiento|sito in manutenzione|site em manutenção"
        r"|przerwa techniczna|технические работы|メンテナンス中|(系统|网站)维护|점검 ?중",
        r"maintenance|back (soon|shortly)|wartung|mantenimiento|manutenzione|onderhoud",
    ),
    "a queue": _Words(
        r"you.{1,4}re (now )?in (the |a |our )?(virtual )?(line|queue)|(virtual )?waiting room"
        r"|your (place|position|number|turn) in (the )?(line|queue)|warteschlange|warteraum"
        r"|(file|salle) d.attente|(cola|sala de espera) virtual",
        r"queue|high (demand|traffic)|please wait",
    ),
    "a consent wall": _Words(
        r"(accept|reject|allow) (all|cookies)|(we|site|partners) uses? cookies|before you continue"
        r"|(value|care about|respect) your privacy|your privacy choices|alle akzeptieren"
        r"|(verwenden|nutzen) cookies|tout accepter|utilis(ons|e) des cookies|aceptar (todo|todas"
        r"|cookies)"
        r"|accetta tutt[io]|alles accepteren|(are you|confirm (that )?you are) (over"
        r"|at least) (18|21)",
        r"consent|cookies?|your privacy|einwilligung|zustimmung",
    ),
    "a login": _Words(
        r"(log ?in|sign ?in|anmelden|connectez-vous) (to (continue|view|see|access|read)|required"
        r"|um|pour)"
        r"|please (log|sign) ?in|session (has )?(expired|timed out)|you must be (logged|signed) in",
        r"log ?in|sign ?in|anmeld\w+|connexion|iniciar sesión|accedi",
    ),
    "a teaser": _Words(
        r"(subscribe|register|become a member|upgrade) (now |today )?to (continue|read|see|view"
        r"|unlock)"
        r"|(subscribers|members) only|(available|offered) in your (country|region)",
        r"continue reading",
    ),
}


# How data says that a request has failed, in lines of `path = value`.
_FAILURE = re.compile(
    r"(?im)^(\S*(error|fault|exception)\S* = (?!false$|0$)|(success|ok) = false$"
    r"|\S*(status|code|result) = (err\w*|fail\w*|40[0-3]|429|5\d\d)$"
    r"|.*\b(quota|api key|call frequency|unauthori[sz]ed|access ?denied)\b)"
)


def wall_in(page: Marks, old: str = "", *, loosely: bool = False) -> str | None:
    """What the page is instead, if it says so in words that the `old` one's text lacks."""
    is_short = len(page.text) < SHORT
    parts = [page.title, page.heading, page.text if is_short else ""]
    is_a_login = loosely and is_short and page.asks_for_a_password
    return wall_named(parts, old, loosely=loosely) or ("a login" if is_a_login else None)


def wall_named(texts: Sequence[str], old: str = "", *, loosely: bool = False) -> str | None:
    said_before = old.casefold()
    for wall, words in _WALLS.items():
        either = f"{words.plain}|{words.loose}" if loosely else words.plain
        pattern = re.compile(rf"(?im)(?<![a-z])({either})(?![a-z])")
        found = (one[0] for text in texts for one in pattern.finditer(text))
        if any(phrase.casefold() not in said_before for phrase in found):
            return wall
    return None


def failure_in(members: Mapping[str, str]) -> str | None:
    """For the members that an answer of JSON or XML has, and its forerunner lacked."""
    lines = "\n".join(f"{path} = {value}" for path, value in members.items())
    return "an error" if _FAILURE.search(lines) else wall_named(list(members.values()))


def is_only_a_wall(page: Marks) -> str | None:
    """For a page with no earlier one to compare it with."""
    return wall_in(page) if len(page.text) < _BARE else None


def headlined_wall(page: Marks) -> str | None:
    """One that is too plain to be a baseline. A missing page may be what the user waits on."""
    wall = wall_named([page.title, page.heading])
    return wall if wall not in (None, MISSING) and len(page.text) < _BARE else None
