"""Pages that stand in the way of the real one, by what they say."""

import re
from dataclasses import dataclass

from scrapline.page.identity.marks import Marks

_SHORT = 1500  # characters of content; a longer page may hold these words for any reason
_BARE = 600  # too little to be a page that merely has a notice on it


@dataclass(frozen=True, slots=True)
class _Words:
    plain: str  # which hardly any other page says
    loose: str  # which a short page may also say of its own subject, as "unavailable"


_WALLS = {
    "an error": _Words(
        r"page (was |is |could |can)?(not ?|n.t )(be )?(found|available|exists?)"
        r"|page does ?n.t exist"
        r"|(can.?t|cannot|could ?n.t|could not) find (the|that|this|what)"
        r"|(error|http) ?(code)?:? ?(40[0-4]|50[0-4])|(40[0-4]|50[0-4])\W+(error|not found"
        r"|forbidden)"
        r"|something went wrong|(an|unexpected|critical) error (has )?(occurred|on this)"
        r"|(internal server|fatal|application|database|runtime) error|error establishing"
        r"|(connect(ing)? to|connection to) (the )?database|too many (connections|requests)"
        r"|bad gateway|gateway time.?out|service (temporarily )?unavailable|sqlstate"
        r"|traceback \(most"
        r"|seite (wurde |konnte )?nicht gefunden|fehler (ist )?aufgetreten|page introuvable"
        r"|une erreur (est survenue|s.est produite)|p[aá]gina (no|não|non) (encontrada|trovata)"
        r"|se ha producido un error|pagina niet gevonden|nie znaleziono strony|страница не найдена"
        r"|ページが見つかりません|页面不存在",
        r"not found|404|50[023]|oops|error|unavailable|try again|no longer (exists|available)"
        r"|has moved|access denied|forbidden|nicht gefunden|fehler|introuvable|erreur"
        r"|no encontrad[ao]",
    ),
    "a maintenance page": _Words(
        r"(web)?site is (\w+ ){0,3}(down|maintenance|unavailable|offline)|maintenance mode"
        r"|(down|unavailable|undergoing|performing|under) (for |some )?(scheduled "
        r"|planned )?maintenance"
        r"|we.{1,4}ll be (right )?back|be right back|wartungs(arbeiten|modus)|site en maintenance"
        r"|(sitio|web) en mantenimiento|sito in manutenzione|site em manutenção",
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


def wall_in(page: Marks, old: str = "", *, loosely: bool = False) -> str | None:
    """What the page is instead, if it says so in words that the `old` one's text lacks."""
    is_short = len(page.text) < _SHORT
    headline, said_before = f"{page.title}\n{page.heading}", old.casefold()
    said = f"{headline}\n{page.text}" if is_short else headline
    for wall, words in _WALLS.items():
        pattern = f"{words.plain}|{words.loose}" if loosely else words.plain
        for found in re.finditer(rf"(?i)(?<![a-z])({pattern})(?![a-z])", said):
            if found[0].casefold() not in said_before:
                return wall
    return "a login" if loosely and is_short and page.asks_for_a_password else None


def is_only_a_wall(page: Marks) -> str | None:
    """For a page with no earlier one to compare it with."""
    return wall_in(page) if len(page.text) < _BARE else None
