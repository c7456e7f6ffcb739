"""What a page says without words: a tick in a cell, a booked day, a coloured dot."""

import re
from collections.abc import Iterator
from colorsys import rgb_to_hsv
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.page.documents import visible
from scrapline.page.words import hint_of, words

_LIGHTS = (
    ':is(span, i, div):is([class*="status"], [class*="indicator"], [class*="dot"], '
    '[class*="rounded-"], [data-status], [style*="radius"]):empty, circle:only-child'
)
_CROSS = re.compile(r"([\w-]*[-_])?(cross|times|xmark|excluded)([-_][\w-]*)?")
_CROSSES = (
    'li > :is(img, i, svg):is([src*="cross"], [class*="cross"], [class*="times"], '
    '[class*="xmark"]), li > svg > use[href*="cross"]'
)
_OF_A_LIGHT = words(
    "green|red|amber|yellow|orange|success|danger|warning|online|offline|status (up|down|ok)"
)
_OF_A_DOT = words("status|indicator|dot|rounded (full|circle)")
_IS_ROUND = re.compile(r"border-radius: ?(50%|100%|99+px)")
_OF_A_SWATCH = words("swatch(es)?|colou?rs?|avatar|legend|carousel|slider")
_BACKGROUND = re.compile(r"(?:background(?:-color)?|fill) ?: ?([^;]+)", re.I)
# By the degree on the colour wheel at which each ends.
_HUES = ((18, "red"), (68, "amber"), (175, "green"), (335, ""), (360, "red"))
_LEAST_SATURATION = 0.4
_STATE = words("(un)?available|(fully )?booked|reserved|occupied|vacant|sold ?out|belegt|frei")
_ICON = words(
    "check(mark)?|tick|yes|no|cross|times|xmark|minus|dash|close|included|excluded|on|off"
)


def signs_in(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """Each with what it says."""
    cells = {cell.mem_id: (cell, said) for cell, said in _in_cells(tree)}
    yield from cells.values()
    for cross in tree.css(_CROSSES):  # A tick is only a bullet, and says nothing more.
        if _CROSS.fullmatch(said := _meaning(cross).lower()):
            yield next(node for node in visible.lineage(cross) if node.tag == "li"), said
    for light in filter(_is_a_dot, tree.css(_LIGHTS)):
        around = list(islice(visible.lineage(light), 3))
        is_told = any(node.mem_id in cells for node in around)
        if not is_told and (said := _meaning(light) or _colour(light)):
            yield around[-1] if light.tag == "circle" else light, said  # no text is read in an SVG


def _in_cells(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    """A cell with no words may say yes or no with a picture."""
    for cell in tree.css("td:has(img, i, svg, span:empty)"):
        if cell.text(strip=True) or not visible.is_small(cell, 12):
            continue
        if said := next(filter(None, map(_meaning, cell.traverse())), None):
            yield cell, said
    for cell in tree.css("td[class]:empty"):  # as in a calendar of bookings
        if state := _STATE.search(hint_of(cell.attributes)):
            yield cell, state[0]


def _is_a_dot(node: LexborNode) -> bool:
    """A coloured dot may be all that says how a service stands."""
    attributes = node.attributes
    if node.tag == "circle":
        return node.parent is not None and node.parent.tag == "svg"
    is_round = _IS_ROUND.search(attributes.get("style") or "")
    return bool("data-status" in attributes or is_round or _OF_A_DOT.search(hint_of(attributes)))


def _meaning(icon: LexborNode) -> str:
    attributes = icon.attributes
    labels = map(attributes.get, ("alt", "aria-label", "title", "data-status"))
    label = next(filter(None, labels), "")
    source = attributes.get("src") or attributes.get("href") or ""
    if icon.tag == "use":  # one symbol of an SVG sprite
        source = (source or attributes.get("xlink:href") or "").rpartition("#")[2]
    file = "" if source.startswith("data:") else re.split("[?#.]", source.rpartition("/")[2])[0]
    named = _ICON.search(hint := hint_of(attributes)) or _OF_A_LIGHT.search(hint)
    return visible.fold(label)[:80] or file[:80] or (named[0] if named else "")


def _colour(dot: LexborNode) -> str:
    """Only a traffic light's, so that another shade of green is no change."""
    if any(node and _OF_A_SWATCH.search(hint_of(node.attributes)) for node in (dot, dot.parent)):
        return ""
    styled = _BACKGROUND.search(dot.attrs.sget("style"))
    written = (styled[1] if styled else dot.attrs.sget("fill")).strip().lower()
    if not (rgb := _rgb(written)):
        named = _OF_A_LIGHT.search(written.replace("-", " "))
        return named[0] if named else ""
    hue, saturation, _ = rgb_to_hsv(*rgb)
    is_grey = saturation < _LEAST_SATURATION
    return "" if is_grey else next(name for end, name in _HUES if hue * 360 <= end)


def _rgb(colour: str) -> list[int]:
    if found := re.match(r"#([\da-f]{6}|[\da-f]{3})", colour):
        digits = found[1] if len(found[1]) == 6 else "".join(one * 2 for one in found[1])
        return list(bytes.fromhex(digits))
    found = re.match(r"rgba?\( ?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})", colour)
    return list(map(int, found.groups())) if found else []
