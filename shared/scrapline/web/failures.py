"""What went wrong in a run, in plain words, and which buttons may help. It goes by the code."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from scrapline.domain.errors import ErrorCode
from scrapline.web.wording import sentences_of

# `templates/trouble.html` has a button for each.
Remedy = Literal["again", "address", "choose", "edit", "visit", "robots", "optional", "secret"]


@dataclass(frozen=True, slots=True)
class Trouble:
    cause: str
    advice: str
    remedies: tuple[Remedy, ...]  # the likeliest first
    subject: str = ""  # the field or the secret that it is about
    quotation: str = ""  # of the page that came instead


_PASSES = "That often passes by itself."
_REDESIGNED = "The site may have been redesigned. Look at the page, and choose again if so."
_OUR_FAULT = "The site is not at fault."
_UNKNOWN = Trouble("The page could not be read.", "", ("again", "edit"))
_TROUBLES = {
    ErrorCode.DNS: Trouble(
        "The site was not found.",
        "Its address may be misspelt, or the network may be down.",
        ("again", "address"),
    ),
    ErrorCode.CONNECTION: Trouble("The site could not be reached.", _PASSES, ("again", "visit")),
    ErrorCode.TLS: Trouble(
        "The site's security certificate is not trusted.",
        "It may have expired, which the site's owner has to put right.",
        ("again", "visit"),
    ),
    ErrorCode.TIMEOUT: Trouble("The page took too long.", _PASSES, ("again", "visit")),
    ErrorCode.REDIRECTS: Trouble(
        "The address keeps leading on to others.",
        "Open it, and use the address at which you end up.",
        ("address", "visit", "again"),
    ),
    ErrorCode.REFUSED_ADDRESS: Trouble(
        "That address may not be fetched from here.",
        "It leads to a private network, or to something that is no web page.",
        ("address",),
    ),
    ErrorCode.ROBOTS: Trouble(
        "The site asks programs not to read this page.",
        "Go on only if its owner has allowed you to.",
        ("again", "robots"),
    ),
    ErrorCode.BAD_REQUEST: Trouble(
        "The request for the page could not be made.",
        "Something in its address or its settings is not valid.",
        ("edit",),
    ),
    ErrorCode.LOGIN: Trouble(
        "Signing in to the site failed.",
        "The password, or the site's sign-in page, may have changed.",
        ("again", "edit"),
    ),
    ErrorCode.BLOCKED: Trouble(
        "The site turned Scrapline away.",
        "Check it less often, or ask the site for access.",
        ("again", "edit", "visit"),
    ),
    ErrorCode.NOT_FOUND: Trouble(
        "The page is not there.",
        "It may have moved, or been taken down.",
        ("address", "visit", "again"),
    ),
    ErrorCode.HTTP_STATUS: Trouble("The site answered with an error.", _PASSES, ("again", "visit")),
    ErrorCode.BAD_RESPONSE: Trouble(
        "The site's answer could not be understood.",
        "It was damaged, or not of the kind that is watched.",
        ("again", "visit", "edit"),
    ),
    ErrorCode.TOO_LARGE: Trouble(
        "The page is too large.", "Watch a smaller page, or less of it.", ("choose",)
    ),
    ErrorCode.NO_BROWSER: Trouble(
        "The page needs a browser, and Scrapline could not start one.",
        "It has to be installed where the scraps run. The details say how.",
        ("again",),
    ),
    ErrorCode.BROWSER: Trouble("The browser failed on this page.", _PASSES, ("again", "visit")),
    ErrorCode.STEP: Trouble(
        "Something that is to be clicked or filled in was not on the page.",
        "The site may have been redesigned.",
        ("edit", "visit", "again"),
    ),
    ErrorCode.NO_MATCH: Trouble(
        "What is watched was not found on the page.", _REDESIGNED, ("choose", "visit", "again")
    ),
    ErrorCode.BAD_VALUE: Trouble(
        "A value on the page could not be understood.", _REDESIGNED, ("choose", "visit", "again")
    ),
    ErrorCode.BAD_SELECTOR: Trouble(
        "The page is not of the kind that this scrap reads.", _REDESIGNED, ("choose", "visit")
    ),
    ErrorCode.SLOW_REGEX: Trouble(
        "One of its text patterns takes too long.", "Make it simpler, or take it out.", ("edit",)
    ),
    ErrorCode.EMPTY: Trouble(
        "The page had nothing to read, or too little.", _REDESIGNED, ("choose", "visit", "again")
    ),
    ErrorCode.COLLAPSED: Trouble(
        "The page is very unlike what it was.", _REDESIGNED, ("choose", "visit", "again")
    ),
    ErrorCode.OTHER_PAGE: Trouble(
        "The address gave another page than the one that is watched.",
        "If that is now the right page, choose again what to watch on it.",
        ("again", "choose", "address", "visit"),
    ),
    ErrorCode.SECRET: Trouble(
        "A password or key that it needs is missing or unusable.", "", ("edit", "again")
    ),
    ErrorCode.SECRET_LEAK: Trouble(
        "The site led to another one, which would have been given a password or key.",
        "Nothing was sent there. If that is the right site, use its address.",
        ("address",),
    ),
    ErrorCode.DENIED: Trouble(
        "It was not run, as its quota is used up.", "It goes on with the next day or month.", ()
    ),
    ErrorCode.CRASHED: Trouble(
        "The run stopped unexpectedly.",
        "If that keeps happening, the page may be too heavy: watch less of it.",
        ("again", "edit"),
    ),
    ErrorCode.INTERRUPTED: Trouble("The run was interrupted.", _OUR_FAULT, ("again",)),
    ErrorCode.UNAVAILABLE: Trouble(
        "Something that Scrapline needs was out of reach.", _OUR_FAULT, ("again",)
    ),
    ErrorCode.BAD_SETTING: Trouble(
        "Scrapline is set up wrongly where it runs.", "The details say what to change.", ("again",)
    ),
    ErrorCode.UNKNOWN_KEY: Trouble(
        "This scrap was saved by a newer Scrapline.",
        "The one that runs it has to be upgraded.",
        ("again",),
    ),
    ErrorCode.UNDELIVERED: Trouble("An alert could not be sent.", "", ("edit",)),
    ErrorCode.INTERNAL: Trouble("Scrapline made a mistake.", _OUR_FAULT, ("again",)),
}


def trouble_of(code: str | None, error: str) -> Trouble:
    """The code says what kind it is, and the message may add which field, status or page."""
    known = _TROUBLES.get(code, _UNKNOWN) if code else _UNKNOWN  # type: ignore[call-overload]
    usual: Trouble = known
    if code == ErrorCode.OTHER_PAGE:
        cause, *others = sentences_of(error)
        quotation = [one for one in others if one.startswith("It is at ")]
        return replace(usual, cause=cause, quotation=" ".join(quotation))
    if found := re.match(r"Field '([^']+)'( in item)?", error):
        name, where = found[1], " in one of the items" if found[2] else ""
        if code == ErrorCode.NO_MATCH:
            cause = f"The value “{name}” was not found{where or ' on the page'}."
            return Trouble(cause, usual.advice, ("choose", "optional", "visit", "again"), name)
        if code == ErrorCode.BAD_VALUE:
            return replace(usual, cause=f"The value “{name}” could not be understood{where}.")
    if error.startswith("No price or sold-out notice"):
        return replace(usual, cause="No price was found on the page.")
    if found := re.match(r"The (items|lines of text) fell from (\d+) to (\d+)", error):
        return replace(usual, cause=f"The {found[1]} fell from {found[2]} to {found[3]}.")
    if found := re.match(r"The field '([^']+)' was in (\d+) items", error):
        return replace(usual, cause=f"The value “{found[1]}” has gone from all {found[2]} items.")
    if code == ErrorCode.HTTP_STATUS and (
        found := re.search(r"answered ((\d)\d\d[ A-Za-z]*?)( for|,)", error)
    ):
        advice = usual.advice if found[2] == "5" else "It may want a sign-in, or another address."
        return replace(usual, cause=f"The site answered with an error: {found[1]}.", advice=advice)
    if found := re.match(r"The secret (\w+) is not set", error):
        cause = f"The password or key “{found[1]}” has not been given yet."
        return Trouble(
            cause, "It is kept with the secrets, and never shown again.", ("secret",), found[1]
        )
    return usual
