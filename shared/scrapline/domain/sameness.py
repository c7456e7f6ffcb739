"""What does not make one text differ from another: tracking, invisible marks, a time's offset."""

import re
import unicodedata
from datetime import UTC, datetime

_LINK = re.compile(r"https?://[^\s\"<>]*[^\s\"<>,.)]")
_TRACKING = re.compile(
    r"(utm|mtm|pk|hsa|vero|oly|pf_rd|pd_rd|ga)_\w+|(fb|g|d|ms|y|tw|tt|ir|z)clid|[gw]braid|gclsrc"
    r"|gad_\w+|srsltid|_g[al]|_hs(enc|mi)|__hs\w+|mc_[ce]id|mkt_tok|igshid|li_fat_id|epik|s_kwcid"
    r"|ef_id|_openstat|spm|_trk(sid|parms)|trk|tracking_?id|_(pos|sid|ss|fid|psq)|cfid|cftoken"
    r"|x-(amz|goog)-(date|expires|signature|credential|security-token)|qid(?==1\d{9}$)"
    r"|(php|j|asp|os|zen)?c?sess(ion)?[_-]?id\w*(?==[\w.-]{16})|(osc|zen)s?id|sid(?==\w{24})",
    re.I,
)
_SESSION_IN_PATH = re.compile(r";(jsessionid|phpsessid|sid)=[^/?#]*|/\(S\(\w+\)\)", re.I)
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)


def essence(text: str) -> str:
    """For comparing only. Items keep their values as the page gave them."""
    if not text.isascii():
        if _INVISIBLE.search(text):
            text = re.sub("(?m)^ +| +$| +(?= )", "", _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFC", text)
    if text[:1] == "/" and "?" in text and not re.search(r"\s", text):  # a link without its host
        return _untracked(text)
    if "://" in text and ("?" in text or ";" in text or "(S(" in text):
        return _LINK.sub(lambda link: _untracked(link[0]), text)
    return text


def in_utc(text: str) -> str:
    """For a value that is a time, or a list of them: one instant is the same at any offset."""
    if text[10:11] != "T" or not text[:4].isdigit():
        return text
    try:
        moments = [datetime.fromisoformat(one) for one in text.split(", ")]
        return ", ".join((m.astimezone(UTC) if m.tzinfo else m).isoformat() for m in moments)
    except (ValueError, OverflowError):
        return text


def _untracked(link: str) -> str:
    link, mark, fragment = _SESSION_IN_PATH.sub("", link).partition("#")
    path, _, query = link.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _is_tracking(pair))
    return path + (f"?{kept}" if kept else "") + mark + fragment


def _is_tracking(pair: str) -> bool:
    found = _TRACKING.match(pair)
    return found is not None and found[0] == pair.partition("=")[0]
