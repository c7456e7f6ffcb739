"""Pages whose subject is a state. They may change whole, and in the very words of a wall."""

import re

from scrapline.page.identity.marks import SHORT, Marks

_OF_A_SERVICE = re.compile(
    r"(?i)status\b|\b(operational|outages?|incidents?|degraded|disruptions?|healthy|störung(en)?"
    r"|betriebsbereit|opérationnels?|pannes?|incidencias?|operativos?|storing(en)?|driftinfo\w*)\b"
    r"|\ball systems\b|\A\W*(ok|up|pass)\W*\Z|稼働状況|障害|运行状态|服务状态"
)
_WHAT_IS_BOOKED = (
    r"(appointments?|slots?|tickets?|dates?|places?|vacanc(y|ies)|openings?|availability|spaces?"
    r"|termine?|plätze|rendez-vous|créneaux?|citas?|appuntament[io]|vagas|afspra\w+)"
)
_NOTHING_YET = re.compile(
    rf"(?i)\b(no|keine?|aucune?|pas de|plus de|nessun|não há|geen) (\w+ ){{0,3}}{_WHAT_IS_BOOKED}\b"
    r"|\b(coming soon|fully booked|not yet (open|available|on sale|published)|ausgebucht|demnächst"
    r"|(registration|applications?|bookings?|sales?) (is |are )?(\w+ )?closed|próximamente)\b"
    r"|空きが(ありません|ない)|暂无|нет свободных|brak (wolnych )?termin"
)
_OPEN_OR_NOT = re.compile(
    r"(?i)\b(open|closed|shut|available|sold out|in stock|cancell?ed|postponed|on time|delayed"
    r"|yes|no|geöffnet|geschlossen|ouvert|fermé|abierto|cerrado|aperto|chiuso|gesloten)\b"
)


def reports_on_a_service(page: Marks) -> bool:
    return bool(_OF_A_SERVICE.search(_what_it_says(page)))


def has_nothing_yet(page: Marks) -> bool:
    """As a booking page that is watched for the day when it has."""
    return len(page.text) < SHORT and bool(_NOTHING_YET.search(_what_it_says(page)))


def is_named_by_a_state(page: Marks) -> bool:
    return bool(_OPEN_OR_NOT.search(page.headline))


def _what_it_says(page: Marks) -> str:
    return f"{page.headline}\n{page.text if len(page.text) < SHORT else ''}".strip()
